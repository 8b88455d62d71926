package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.engine.InputErrors;
import io.riffle.engine.Result;
import io.riffle.engine.TestEngine;
import io.riffle.kafka.Partition;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An engine with the tables a and b, whose watermarks lie five seconds behind. Event times count in seconds from a start. */
final class EventFeed {
    static final Instant START = Instant.parse("2024-01-01T00:00:00Z");
    static final Map<String, Integer> PARTITIONS = Map.of("a", 3, "b", 2);
    static final int DELAY_SECONDS = 5;

    final TestEngine engine;
    private Instant now = START.plus(Duration.ofDays(1));

    EventFeed(TestEngine engine, String options) {
        this.engine = engine;
        engine.setClock(now);
        for (String table : List.of("a", "b")) {
            engine.createTopic(table, PARTITIONS.get(table));
            engine.execute(
                    "CREATE TABLE %1$s (k int, v int, at timestamptz, WATERMARK FOR at AS at - interval '%2$s seconds') WITH (topic = '%1$s'%3$s)"
                            .formatted(table, DELAY_SECONDS, options));
        }
    }

    /** Returns the message's offset. */
    long send(String table, int partition, Integer key, int value, long second) {
        engine.produce(
                table,
                partition,
                now.toEpochMilli(),
                null,
                "{\"k\": %s, \"v\": %s, \"at\": \"%s\"}"
                        .formatted(key, value, START.plusSeconds(second))
                        .getBytes(UTF_8));
        return engine.broker().end(new Partition(table, partition)) - 1;
    }

    /** Takes all watermarks to a time, with rows whose value is negative. */
    void advanceTo(long second) {
        for (String table : List.of("a", "b")) {
            IntStream.range(0, PARTITIONS.get(table))
                    .forEach(partition -> send(table, partition, -1, -1, second + DELAY_SECONDS));
        }
    }

    void pass(Duration time) {
        now = now.plus(time);
        engine.setClock(now);
        engine.timeline().runFor(3000);
    }

    List<String> rows(String query) {
        return Answer.of(engine.execute(query)).sorted().rows().stream()
                .map(row -> String.join(":", row))
                .toList();
    }

    /** The errors of a view, each as its topic, partition and offset, and what it says. */
    Map<String, String> errors(String view) {
        engine.execute("SELECT 1 FROM " + view + " LIMIT 1");
        try (Lease lease = engine.lease(view)) {
            List<Batch> all = new ArrayList<>();
            Lease.drain(after -> lease.errors(runs -> runs.scan(after, 1000)), all::add);
            return Answer.of(new Result("", ErrorRows.FIELDS, all, 0, InputErrors.NONE)).rows().stream()
                    .collect(Collectors.toMap(row -> String.join(":", row.subList(2, 5)), row -> row.get(1)));
        }
    }

    /** The rows that a view's operators store, once it has rested. */
    long stateRows(String view) {
        engine.timeline().runFor(5000);
        return stateRowsNow(view);
    }

    long stateRowsNow(String view) {
        return engine.state(view).buckets().stream()
                .flatMap(List::stream)
                .flatMap(bucket -> bucket.usage().stream())
                .filter(usage -> !usage.operator().equals("View"))
                .mapToLong(Dataflow.Usage::records)
                .sum();
    }

    /** The values of a sink's topic. */
    List<String> written(String topic) {
        engine.execute("");
        return IntStream.range(0, engine.broker().describe(topic).orElseThrow().partitions())
                .mapToObj(partition -> engine.broker().read(new Partition(topic, partition), 0, Integer.MAX_VALUE))
                .flatMap(List::stream)
                .map(message -> new String(message.value(), UTF_8))
                .sorted()
                .toList();
    }
}
