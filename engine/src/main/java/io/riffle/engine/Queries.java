package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Deadline;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.Relation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Answers one-off queries, from running views and from users' topics. */
record Queries(
        Plans plans, Pools pools, Cluster cluster, Registry registry, Duration readTimeout, Duration queryTimeout) {
    /** Runs a plan on all that its inputs hold now. */
    Result run(Plan plan) {
        return run(plan, null, relation -> true);
    }

    /**
     * Runs the query of a write, and fails if it had to leave anything out. An error of one of Riffle's own tables is a
     * stranger's message in its topic, which hides no row.
     *
     * @param recent the writes to the table that spare its writer the wait
     */
    Result runWhole(Plan plan, @Nullable RecentWrites recent) {
        Result result = run(plan, recent, Relation::isMaterializedView);
        result.errors().refuseWrite();
        return result;
    }

    private Result run(Plan plan, @Nullable RecentWrites recent, Predicate<Relation> errorsCount) {
        Deadline deadline = cluster.time().after(readTimeout);
        Map<Boolean, Set<String>> read = plan.sources().stream()
                .map(Node.Source::table)
                .collect(Collectors.partitioningBy(
                        table -> table.envelope() == Table.Envelope.STORED,
                        Collectors.mapping(Table::topic, Collectors.toCollection(TreeSet::new))));
        Set<String> stored = requireNonNull(read.get(true));
        try (Snapshot snapshot = new Snapshot()) {
            if (recent != null && stored.remove(recent.tableId())) {
                snapshot.addLatest(plans.of(recent.tableId()), deadline);
            }
            snapshot.add(stored.stream().map(plans::of).toList(), requireNonNull(read.get(false)), pools, deadline);
            return OneRun.answer(
                            plan, cluster.time(), queryTimeout, (source, sink) -> read(source, snapshot, recent, sink))
                    .withMoreErrors(snapshot.leases().entrySet().stream()
                            .filter(lease ->
                                    errorsCount.test(plans.of(lease.getKey()).relation()))
                            .map(lease -> lease.getValue().errors(InputErrors::of))
                            .reduce(InputErrors.NONE, InputErrors::plus));
        }
    }

    private void read(
            Node.Source source, Snapshot snapshot, @Nullable RecentWrites recent, Consumer<Decoder.Decoded> sink) {
        String id = source.table().topic();
        if (source.table().envelope() == Table.Envelope.STORED) {
            OneRun.readStored(
                    source,
                    requireNonNull(snapshot.leases().get(id)),
                    recent != null && recent.tableId().equals(id) ? recent : null,
                    sink);
        } else {
            readTopic(source, snapshot, sink);
        }
    }

    /** Reads a user's topic from its start. */
    private void readTopic(Node.Source source, Snapshot snapshot, Consumer<Decoder.Decoded> sink) {
        Table table = source.table();
        Decoder decoder = Decoder.of(source, registry);
        List<Long> starts = new Starts(cluster).of(table);
        if (!table.reading().allowsTruncated()) {
            new Starts(cluster).lostBeginning(table, starts).ifPresent(loss -> {
                throw SqlState.DATA_EXCEPTION.error(
                        "the query would miss rows of table \"%s\": %s. To accept this, run ALTER TABLE %s SET"
                                + " (allow_truncated = true)",
                        table.name(), loss, table.name());
            });
        }
        List<Long> ends = cluster.endOffsets(table.topic(), table.partitions());
        List<Scan.Range> ranges = Scan.ranges(table.topic(), starts, ends).stream()
                .map(range -> new Scan.Range(
                        range.partition(), range.from(), snapshot.until(range.partition(), range.until())))
                .toList();
        Scan.read(cluster, ranges, readTimeout, messages -> sink.accept(decoder.decode(messages)));
    }
}
