package io.riffle.engine.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Job;
import io.riffle.core.time.SystemTime;
import io.riffle.core.time.Time;
import io.riffle.engine.TestEngine;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit of many lots, on real threads and with a clock so fast that it takes many transactions, against one of a single lot. */
class TopicTargetTest {
    private static final int PARTITIONS = 2;

    @TempDir
    private Path directory;

    private final TestEngine engine = new TestEngine(TestEngine.TINY, 1, Optional.empty());
    private final Cluster cluster =
            new MemoryCluster(engine.broker(), engine.timeline().new Process(() -> 0), Hazards.NONE);
    private final SinkLedger ledger = new SinkLedger(cluster, "ledger");
    private final SystemTime threads = new SystemTime();
    private final AtomicInteger lotsBeside = new AtomicInteger();

    @BeforeEach
    void fill() {
        cluster.createTopic("ledger", 1, Cluster.COMPACTED);
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int, at timestamptz);
                CREATE MATERIALIZED VIEW v AS SELECT * FROM t;
                INSERT INTO t SELECT n, n, '2026-01-01' FROM generate_series(1, 90) n""");
    }

    @AfterEach
    void stop() {
        ledger.close();
        threads.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"upsert", "debezium", "diff", "append"})
    void aCommitThatIsBrokenOffAgainAndAgainWritesTheSameMessagesInTheSameOrder(String envelope) {
        Lease before = freshLease();
        engine.execute("UPDATE t SET v = -v WHERE id % 3 = 0; DELETE FROM t WHERE id % 3 = 1");
        Changes changes = new Changes(envelope.equals("append") ? null : before, freshLease());
        Map<String, String> options = new HashMap<>(Map.of("envelope", envelope, "key", "id"));
        if (envelope.equals("debezium")) {
            options.put("transaction_topic", "markers");
        }
        try (SinkTargets.Target target = open(create(options), cluster, Sizes.DEFAULT)) {
            target.commit(changes, () -> {});
        }
        List<String> expected = messages();

        SinkSpec spec = create(options);
        int tries = 0;
        for (boolean isDone = false; !isDone; tries++) {
            AtomicInteger transactions = new AtomicInteger();
            try (SinkTargets.Target target = open(spec, hurried(), TestEngine.TINY)) {
                isDone = target.commit(changes, () -> {
                    if (transactions.incrementAndGet() > 2) {
                        throw SqlState.CONNECTION_FAILURE.error("gone");
                    }
                });
            } catch (SqlException e) {
                assertThat(e.detail()).isEqualTo("gone");
            }
        }

        assertThat(messages()).hasSizeGreaterThanOrEqualTo(60).isEqualTo(expected);
        assertThat(tries).isGreaterThan(2);
        assertThat(lotsBeside).hasValueGreaterThan(10);
    }

    @Test
    void aRowThatCannotBeEncodedOnAnotherThreadFailsItsCommitByName() {
        engine.execute("UPDATE t SET at = '1960-01-01' WHERE id = 1");
        SinkSpec spec = create(Map.of("envelope", "upsert", "key", "id", "timestamp", "at"));
        try (SinkTargets.Target target = open(spec, hurried(), TestEngine.TINY)) {
            assertThatThrownBy(() -> target.commit(new Changes(null, freshLease()), () -> {}))
                    .isInstanceOf(SqlException.class)
                    .hasMessageContaining("a message's timestamp cannot be 1960");
        }

        assertThat(lotsBeside).hasPositiveValue();
        assertThat(messages()).isEmpty();
    }

    private Lease freshLease() {
        engine.execute("SELECT * FROM v");
        return engine.lease("v");
    }

    /** Starts with empty topics and no progress. */
    private SinkSpec create(Map<String, String> given) {
        Map<String, String> options = new HashMap<>(given);
        options.put("topic", "out");
        for (String topic : List.of("out", "markers")) {
            engine.broker().deleteTopic(topic);
            engine.broker().createTopic(topic, PARTITIONS, Map.of());
        }
        ledger.forget("id");
        return new SinkSpec(
                "id",
                "s",
                "",
                options,
                engine.find("v").orElseThrow().plan(),
                cluster.required("out").id(),
                false,
                List.of());
    }

    private SinkTargets.Target open(SinkSpec spec, Cluster on, Sizes sizes) {
        Scratch.Space space = new Scratch.Space(directory, new ChunkCache(1 << 16), sizes, 1 << 20);
        return new Targets(on, Registry.NONE, space, ledger, id -> id, SinkTargets.NONE).open(spec);
    }

    private List<String> messages() {
        return Stream.of("out", "markers")
                .flatMap(topic -> Partition.of(topic, PARTITIONS).stream())
                .flatMap(partition -> engine.broker().read(partition, 0, 1000).stream()
                        .map(message -> partition + " " + text(message.key()) + " " + text(message.value())))
                .toList();
    }

    private static String text(byte[] bytes) {
        return bytes == null ? "null" : new String(bytes, UTF_8).replaceAll("\"ts_ms\":\\d+", "");
    }

    /** The cluster, with a clock that goes on by three seconds whenever it is read. */
    private Cluster hurried() {
        Time time = new Time() {
            private long millis;

            @Override
            public long millis() {
                millis += 3000;
                return millis;
            }

            @Override
            public void beside(Runnable work) {
                lotsBeside.incrementAndGet();
                threads.beside(work);
            }

            @Override
            public long wallMillis() {
                return threads.wallMillis();
            }

            @Override
            public long randomLong() {
                return threads.randomLong();
            }

            @Override
            public void waitOn(Object monitor, long untilMillis) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void sleep(long pause) {
                throw new UnsupportedOperationException();
            }

            @Override
            public Job job(String name, Job.Kind kind, LongSupplier step) {
                throw new UnsupportedOperationException();
            }
        };
        return (Cluster) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Cluster.class},
                (proxy, method, arguments) ->
                        method.getName().equals("time") ? time : method.invoke(cluster, arguments));
    }
}
