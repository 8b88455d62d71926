package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicLook;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.kafka.sets.ClusterWithSets;
import io.riffle.serdes.Messages;
import io.riffle.serdes.Survey;
import io.riffle.serdes.protobuf.ProtoFiles;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.TopicFacts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Looks at users' topics, and at their schemas. */
record UsersTopics(ClusterWithSets cluster, Registry registry, Names names) implements TopicFacts {
    private static final int SAMPLED_MESSAGES = 1000;
    private static final int GLIMPSED_MESSAGES = 10;
    private static final int MAX_SAMPLED_PARTITIONS = 16;
    private static final long MAX_SAMPLE_BYTES = 32 << 20;
    private static final int MAX_DESCRIPTOR_BYTES = 1 << 20;
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final List<Field> LISTED = List.of(
            new Field("name", Type.TEXT),
            new Field("partitions", Type.INTEGER),
            new Field("messages", Type.BIGINT),
            new Field("format", Type.TEXT),
            new Field("envelope", Type.TEXT));

    @Override
    public Reading.Start end(String topic, int partitions) {
        return new Reading.Start(
                cluster.endOffsets(topic, partitions), cluster.required(topic).id());
    }

    @Override
    public Reading.Start startAt(String topic, int partitions, long timestampMillis) {
        if (timestampMillis > cluster.time().wallMillis()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "start lies in the future; use 'latest', and filter by time in the view");
        }
        return new Reading.Start(
                cluster.offsetsAt(Partition.of(topic, partitions), Math.max(0, timestampMillis)),
                cluster.required(topic).id());
    }

    @Override
    public Optional<TopicLook> look(String topic) {
        return survey(topic).look();
    }

    @Override
    public Optional<TopicSchema> schema(String topic, Reading reading, Table.Envelope envelope) {
        return survey(topic).schema(reading, envelope);
    }

    private Survey survey(String topic) {
        return new Survey(
                cluster.topicsOf(topic),
                () -> {
                    List<Messages> sample = new ArrayList<>();
                    long[] bytes = {0};
                    Scan.read(cluster, newest(whole(topic), SAMPLED_MESSAGES), PATIENCE, messages -> {
                        if (bytes[0] < MAX_SAMPLE_BYTES) {
                            sample.add(messages);
                            bytes[0] += messages.data().length;
                        }
                    });
                    return sample;
                },
                registry);
    }

    private List<Scan.Range> whole(String topic) {
        List<Partition> partitions = Partition.of(topic, cluster.required(topic).partitions());
        return Scan.ranges(
                topic,
                cluster.offsets(partitions, Cluster.Bound.START),
                cluster.offsets(partitions, Cluster.Bound.STABLE));
    }

    /** The last few offsets of the fullest partitions, about so many in all. Some may be the markers of transactions. */
    private static List<Scan.Range> newest(List<Scan.Range> whole, int count) {
        List<Scan.Range> filled = whole.stream()
                .filter(range -> range.from() < range.until())
                .sorted(Comparator.comparingLong(range -> range.from() - range.until()))
                .limit(Math.min(MAX_SAMPLED_PARTITIONS, count / GLIMPSED_MESSAGES))
                .toList();
        return filled.stream()
                .map(range -> new Scan.Range(
                        range.partition(),
                        Math.max(range.from(), range.until() - count / filled.size()),
                        range.until()))
                .toList();
    }

    @Override
    public String descriptors(String file) {
        byte[] content;
        try {
            Path path = Path.of(file);
            if (!Files.isRegularFile(path)) {
                throw new NoSuchFileException(file);
            }
            try (InputStream in = Files.newInputStream(path)) {
                content = in.readNBytes(MAX_DESCRIPTOR_BYTES + 1);
            }
        } catch (IOException | InvalidPathException e) {
            throw SqlState.UNDEFINED_OBJECT.error("the server has no file %s that it can read", TextForm.quote(file));
        }
        if (content.length > MAX_DESCRIPTOR_BYTES) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "a descriptor file may have at most %s bytes", MAX_DESCRIPTOR_BYTES);
        }
        return ProtoFiles.pack(
                file.endsWith(".proto")
                        ? List.of(ProtoFiles.parse(new String(content, UTF_8), List.of()))
                        : ProtoFiles.parseSet(content));
    }

    /** Answers SHOW TOPICS. What cannot be found out about a topic is null. */
    Result show() {
        Map<String, List<Scan.Range>> topics = new TreeMap<>();
        for (String topic : cluster.topics()) {
            if (!names.isInternal(topic)) {
                topics.put(topic, unlessRefused(() -> whole(topic)).orElse(List.of()));
            }
        }
        // One reader for all is far faster, but a topic that it may not read ends it.
        Map<String, List<Messages>> all =
                unlessRefused(() -> glimpse(topics.values())).orElse(null);
        List<List<@Nullable String>> rows = new ArrayList<>();
        topics.forEach((topic, ranges) -> {
            Supplier<List<Messages>> sample =
                    () -> (all == null ? glimpse(List.of(ranges)) : all).getOrDefault(topic, List.of());
            Optional<TopicLook> look = unlessRefused(() -> new Survey(List.of(topic), sample, registry).look())
                    .flatMap(found -> found);
            long messages = ranges.stream()
                    .mapToLong(range -> range.until() - range.from())
                    .sum();
            rows.add(Arrays.asList(
                    topic,
                    ranges.isEmpty() ? null : Integer.toString(ranges.size()),
                    ranges.isEmpty() ? null : Long.toString(messages),
                    look.map(found -> word(found.format())).orElse(null),
                    look.map(TopicLook::envelope)
                            .filter(found -> found != Table.Envelope.APPEND)
                            .map(UsersTopics::word)
                            .orElse(null)));
        });
        return Result.typed("SHOW", LISTED, rows);
    }

    /** The messages are copied, so that the rest of their batches is not kept. */
    private Map<String, List<Messages>> glimpse(Collection<List<Scan.Range>> topics) {
        Map<String, List<Messages>> samples = new HashMap<>();
        Scan.read(
                cluster,
                topics.stream()
                        .flatMap(ranges -> newest(ranges, GLIMPSED_MESSAGES).stream())
                        .toList(),
                PATIENCE,
                messages -> samples.computeIfAbsent(messages.topic(), topic -> new ArrayList<>())
                        .add(Messages.of(
                                messages.topic(), messages.partition(), messages.plain(), messages.nextOffset())));
        return samples;
    }

    /** Kafka or a registry that does not answer ends the statement, and is not waited for at each topic. */
    private static <T> Optional<T> unlessRefused(Supplier<T> work) {
        try {
            return Optional.of(work.get());
        } catch (SqlException e) {
            if (Cluster.isPassing(e)) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
