package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import io.riffle.serdes.TableMessage;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the topics of Riffle's own tables about as large as their rows. Once one holds mostly history, a single write takes all rows out
 * and puts them in again. That changes nothing for a view that has read on, and a new view can start at the second half. When all views
 * have passed it, the catalog records that start, and only then are the messages before it deleted.
 */
final class TableHistories {
    private static final byte[] START = "start".getBytes(UTF_8);
    private static final long ROUND_MILLIS = 2000;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** A topic may hold this many times what its rows take. */
    private static final int GROWTH = 3;

    /** What an offset is taken to hold that was written before this process counted. */
    private static final long UNKNOWN_OFFSET_SHARE = 256;

    private static final long LEAST_SEGMENT_BYTES = 2 << 20;

    /** @param ends the offsets that every view must have read */
    private record Rewritten(List<Long> starts, Map<Partition, Long> ends) {}

    /** What a topic held when this process began to count. */
    private record Baseline(long bytes, long counted) {}

    private final Catalog catalog;
    private final Cluster cluster;
    private final Plans plans;
    private final TableLog log;
    private final long leastBytes;
    private final Map<String, Rewritten> pending = new HashMap<>();
    private final Map<String, Baseline> baselines = new HashMap<>();
    private final Map<String, List<Long>> truncated = new HashMap<>();

    TableHistories(Catalog catalog, Cluster cluster, Plans plans, TableLog log, long leastBytes) {
        this.catalog = catalog;
        this.cluster = cluster;
        this.plans = plans;
        this.log = log;
        this.leastBytes = leastBytes;
    }

    /** Only whole segments are deleted, so they follow the table's size. */
    static Map<String, String> topicConfig(long partitionBytes) {
        return Map.of(
                TopicConfig.SEGMENT_BYTES_CONFIG,
                Long.toString(Math.min(1 << 30, Math.max(LEAST_SEGMENT_BYTES, partitionBytes))));
    }

    /** Looks after the tables whose bucket 0 is here. Returns when to look again. */
    long advance() {
        List<Running> tables = catalog.standing().stream()
                .filter(entry -> entry.relation().isOwnTable())
                .flatMap(entry -> plans.find(entry.id()).stream())
                .filter(table -> table.state().leads())
                .toList();
        List<String> ids = tables.stream().map(table -> table.relation().id()).toList();
        Stream.of(pending, baselines, truncated).forEach(known -> known.keySet().retainAll(ids));
        boolean goesOn = false;
        for (Running table : tables) {
            try {
                goesOn |= advance(table.writer().orElseThrow());
            } catch (SqlException | RetiredException e) {
                // The table says itself what is wrong, and its history does no harm.
                goesOn = true;
            }
        }
        return goesOn ? ROUND_MILLIS : Time.NEVER;
    }

    private boolean advance(TableWriter writer) {
        Running table = writer.rows();
        String id = table.relation().id();
        String topic = writer.table().topic();
        if (pending.containsKey(id) && !record(topic, requireNonNull(pending.get(id)))) {
            return true;
        }
        pending.remove(id);
        List<Long> starts = requireNonNull(catalog.findById(id)
                .orElseThrow(() -> new RetiredException(id))
                .starts()
                .get(topic));
        if (!starts.equals(truncated.get(id)) && starts.stream().anyMatch(start -> start > 0)) {
            cluster.truncate(IntStream.range(0, starts.size())
                    .boxed()
                    .collect(Collectors.toMap(index -> new Partition(topic, index), starts::get)));
            truncated.put(id, starts);
        }
        Optional<Long> content = table.state().census().map(Census::bytes);
        Baseline baseline = baselines.get(id);
        if (baseline == null) {
            long offsets = cluster.endOffsets(topic, starts.size()).stream()
                            .mapToLong(Long::longValue)
                            .sum()
                    - starts.stream().mapToLong(Long::longValue).sum();
            baseline = new Baseline(offsets * leastBytes / UNKNOWN_OFFSET_SHARE, log.bytesWritten(topic));
            baselines.put(id, baseline);
        }
        long held = baseline.bytes() + log.bytesWritten(topic) - baseline.counted();
        if (held <= leastBytes || held <= GROWTH * content.orElse(0L)) {
            return false;
        }
        if (content.isPresent() && writer.turn.tryTake()) {
            pending.put(id, rewrite(writer, content.get()));
            baselines.put(id, new Baseline(content.get(), log.bytesWritten(topic)));
        }
        return true;
    }

    /** The caller has the table's turn, which this gives back. */
    private Rewritten rewrite(TableWriter writer, long bytes) {
        Table table = writer.table();
        long[] counts = new long[table.partitions()];
        Map<Partition, Long> ends;
        try {
            cluster.wish(table.topic(), topicConfig(bytes / table.partitions()));
            TableLog.Term term = log.term(TableLog.timeoutFor(GROWTH * bytes));
            writer.catchUp();
            try (Lease lease = writer.rows().state().lease(cluster.time().after(PATIENCE))) {
                List<Outgoing> starts = Partition.of(table.topic(), table.partitions()).stream()
                        .map(partition -> new Outgoing(partition, START, TableMessage.empty(table)))
                        .toList();
                ends = log.await(log.submit(
                        term,
                        Lazily.concat(List.of(
                                Lazily.slices(after -> slice(lease, after), rows -> messages(writer, rows.negate())),
                                starts,
                                Lazily.slices(after -> slice(lease, after), rows -> {
                                    List<Outgoing> messages = messages(writer, rows);
                                    messages.forEach(message ->
                                            counts[message.partition().index()]++);
                                    return messages;
                                })))));
            }
        } finally {
            writer.turn.give();
        }
        return new Rewritten(
                IntStream.range(0, counts.length)
                        .mapToObj(index ->
                                requireNonNull(ends.get(new Partition(table.topic(), index))) - counts[index] - 1)
                        .toList(),
                ends);
    }

    private static Slice slice(Lease lease, @Nullable Batch after) {
        return lease.slice(Lease.Part.ROWS, Batch.EMPTY, after, Sizes.DEFAULT.sliceRows());
    }

    private static List<Outgoing> messages(TableWriter writer, Batch rows) {
        return new TableDiffs(writer.table(), writer.rows().view(), rows).messages();
    }

    /** Has all plans that read a topic start later. Returns false if some have yet to read what lies before. */
    private boolean record(String topic, Rewritten rewritten) {
        if (!readers(topic).allMatch(entry -> hasPassed(entry, rewritten))) {
            return false;
        }
        // Another producer's message among the rows would have moved them.
        if (!startsThere(topic, rewritten.starts())) {
            return true;
        }
        return catalog.exclusively(() -> {
            List<Entry> readers = readers(topic).toList();
            if (catalog.contents().hasUnreadable()
                    || !readers.stream().allMatch(entry -> hasPassed(entry, rewritten))) {
                return false;
            }
            catalog.put(readers.stream()
                    .map(entry -> {
                        Map<String, List<Long>> starts = new HashMap<>(entry.starts());
                        starts.merge(topic, rewritten.starts(), Lineage::later);
                        return entry.reading(starts, entry.topicIds());
                    })
                    .toList());
            return true;
        });
    }

    private Stream<Entry> readers(String topic) {
        return catalog.entries().stream()
                .filter(entry -> entry.isLive() && entry.starts().containsKey(topic));
    }

    private boolean hasPassed(Entry reader, Rewritten rewritten) {
        return plans.find(reader.id())
                .filter(plan -> plan.state().lag(rewritten.ends()) == 0)
                .isPresent();
    }

    private boolean startsThere(String topic, List<Long> starts) {
        List<Messages.Plain> found = new ArrayList<>();
        Scan.read(
                cluster,
                Scan.ranges(
                        topic, starts, starts.stream().map(start -> start + 1).toList()),
                PATIENCE,
                messages -> found.addAll(messages.plain()));
        return found.stream()
                        .filter(message -> Arrays.equals(message.key(), START))
                        .count()
                == starts.size();
    }
}
