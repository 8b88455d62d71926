package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.PlanJson;
import io.riffle.core.time.Job;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.formats.MemoryRegistry;
import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pools, pauses and neighbours, one case at a time. The simulation mixes them with faults. */
class PoolsTest {
    private static final String TABLE = "CREATE TABLE t (k int, n int) WITH (topic = 't');";

    private final TestEngine engine = new TestEngine(TestEngine.TINY, 1, Optional.empty());

    @BeforeEach
    void createTable() {
        engine.createTopic("t", 3);
        engine.execute(TABLE + "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t");
    }

    private void produce(int count) {
        IntStream.range(0, count)
                .forEach(k -> engine.produce("t", k % 3, null, ("{\"k\":" + k + ",\"n\":1}").getBytes(UTF_8)));
    }

    private String rows(String sql) {
        return Answers.rows(engine, sql);
    }

    private void assertRefused(String sql, String cause) {
        assertThatThrownBy(() -> engine.execute(sql))
                .isInstanceOf(SqlException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aFurtherViewAddsNoTopic() {
        Set<String> before = engine.broker().topics();
        produce(5);

        assertThat(rows("CREATE MATERIALIZED VIEW keys AS SELECT count(DISTINCT k) FROM t; SELECT * FROM keys, total"))
                .isEqualTo("[[5,5]]");
        assertThat(engine.broker().topics()).isEqualTo(before);
        assertThat(engine.state("keys").epoch())
                .isGreaterThanOrEqualTo(engine.state("total").epoch());
    }

    @Test
    void aPoolIsMadeResizedAndDroppedWithItsViewsWhole() {
        produce(20);
        engine.execute("""
                CREATE POOL heavy WITH (tasks = 2, threads = 1);
                CREATE MATERIALIZED VIEW apart WITH (pool = 'heavy') AS SELECT count(*) FROM t;
                SELECT * FROM apart, total""");
        Partition.of("t", 3).forEach(partition -> engine.broker().truncate(partition, Long.MAX_VALUE));
        long epoch = engine.state("apart").epoch();
        produce(7);

        assertThat(
                        rows(
                                "ALTER POOL heavy SET (tasks = 5); ALTER POOL main SET (tasks = 1); SELECT * FROM apart, total"))
                .isEqualTo("[[27,27]]");
        assertThat(engine.state("apart").epoch()).isGreaterThan(epoch);
        assertThat(rows("SHOW POOLS")).isEqualTo("[[\"heavy\",5,1,1,\"running\"],[\"main\",1,1,1,\"running\"]]");

        assertRefused("DROP POOL heavy", "it holds apart");
        assertThat(rows("DROP VIEW apart; DROP POOL heavy; DROP POOL IF EXISTS heavy; SHOW POOLS"))
                .doesNotContain("heavy");
        engine.timeline().runFor(1000);
        assertThat(engine.broker().topics())
                .filteredOn(topic -> topic.contains("-pool-"))
                .hasSize(2);
    }

    @Test
    void aViewIsReplacedIntoAnotherPoolAndItsEpochsGoOnGrowing() {
        produce(3);
        engine.execute("CREATE POOL other; SELECT * FROM total");
        long epoch = engine.state("total").epoch();

        assertThat(
                        rows(
                                "CREATE OR REPLACE MATERIALIZED VIEW total WITH (pool = 'other') AS SELECT sum(n) FROM t; SELECT * FROM total"))
                .isEqualTo("[[3]]");
        assertThat(engine.engine().view("total").pool()).isEqualTo("other");
        assertThat(engine.state("total").epoch()).isGreaterThan(epoch);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CREATE POOL main                                                 | pool "main" already exists
            CREATE POOL p WITH (tasks = 0)                                   | tasks must be between 1 and 1024
            CREATE POOL p WITH (task = 2)                                    | unrecognized option "task"
            ALTER POOL p SET (threads = 2)                                   | pool "p" does not exist
            ALTER POOL main START OVER                                       | has not lost any state
            DROP POOL main                                                   | which is the default
            CREATE MATERIALIZED VIEW v WITH (pool = 'p') AS SELECT 1         | pool "p" does not exist
            CREATE VIEW v WITH (pool = 'main') AS SELECT 1                   | is for a materialized view
            CREATE VIEW v AS SELECT 1; ALTER MATERIALIZED VIEW v PAUSE       | is not a materialized view
            ALTER MATERIALIZED VIEW total OWNER TO other                     | PAUSE, RESUME, RENAME or ACKNOWLEDGE
            ALTER SINK total PAUSE                                           | is not a sink
            """)
    void whatMakesNoSenseIsRefusedByName(String sql, String cause) {
        assertRefused(sql, cause);
    }

    @Test
    void theNewWordsAreNotReserved() {
        assertThat(
                        rows(
                                "CREATE TABLE pool (pool int, pause int, resume int); INSERT INTO pool VALUES (1, 2, 3); SELECT pool, pause, resume FROM pool"))
                .isEqualTo("[[1,2,3]]");
    }

    @Test
    void statementsAtStartAreSafeToRepeat() {
        String script =
                "CREATE POOL p WITH (tasks = 2); ALTER POOL p SET (threads = 1); CREATE MATERIALIZED VIEW v WITH (pool = 'p') AS SELECT 1";
        engine.engine().initialize(script);
        String id = engine.find("v").orElseThrow().id();

        engine.engine().initialize(script);

        assertThat(engine.find("v").orElseThrow().id()).isEqualTo(id);
        assertThatThrownBy(() -> engine.engine().initialize("CREATE POOL p WITH (tasks = 3)"))
                .hasMessageContaining("the definition differs");
    }

    @Test
    void aPausedViewOrSinkStaysWhereItIsAndHoldsUpNoOther() {
        produce(2);
        engine.execute("""
                CREATE MATERIALIZED VIEW resting AS SELECT count(*) AS n FROM t;
                CREATE SINK s FROM total WITH (topic = 'out', partitions = 1, envelope = 'diff');
                SELECT * FROM resting, total""");
        engine.execute("ALTER MATERIALIZED VIEW resting PAUSE; ALTER SINK s PAUSE");
        assertThat(rows("SELECT * FROM resting, total")).isEqualTo("[[2,2]]");
        long written = engine.broker().end(new Partition("out", 0));
        produce(3);

        assertThat(rows("SELECT * FROM total")).isEqualTo("[[5]]");
        assertRefused("SELECT * FROM resting", "\"resting\" is paused");
        assertRefused("SELECT * FROM resting, total", "\"resting\" is paused");
        assertThat(engine.engine().sinks().status("s").state()).isEqualTo("paused");
        assertThat(engine.broker().end(new Partition("out", 0))).isEqualTo(written);

        assertThat(rows("ALTER MATERIALIZED VIEW resting RESUME; ALTER SINK s RESUME; SELECT * FROM resting, total"))
                .isEqualTo("[[5,5]]");
        assertThat(engine.engine().sinks().status("s").epoch())
                .isEqualTo(engine.state("total").epoch());
    }

    @Test
    void aSinkThatCannotWriteForThousandsOfEpochsAcrossRestartsGoesOn() {
        engine.execute("CREATE SINK s FROM total WITH (topic = 'out', partitions = 1, envelope = 'diff')");
        produce(1);
        engine.execute("SELECT * FROM total");
        engine.execute("ALTER SINK s PAUSE");
        for (int epoch = 0; epoch < 2600; epoch++) {
            produce(1);
            engine.engine().view("total").awaitFresh(engine.engine().deadline());
        }
        engine.restartTasks();

        engine.execute("ALTER SINK s RESUME");
        engine.timeline().runFor(5000);

        List<String> messages = engine.broker().read(new Partition("out", 0), 0, 100).stream()
                .map(message -> new String(message.value(), UTF_8))
                .toList();
        assertThat(messages.subList(messages.size() - 3, messages.size() - 1).toString())
                .contains("\"diff\":-1,\"row\":{\"sum\":1}", "\"diff\":1,\"row\":{\"sum\":2601}");
    }

    @Test
    void aFailingViewHoldsUpNoOtherAndLosesNoLetter() {
        AtomicBoolean answers = new AtomicBoolean();
        MemoryRegistry schemas = new MemoryRegistry();
        byte[] framing = Framing.of(schemas.register(
                "avro-value", "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"n\",\"type\":\"int\"}]}"));
        Registry flaky = new Registry() {
            @Override
            public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
                if (!answers.get()) {
                    throw SqlState.CANNOT_CONNECT_NOW.error("the registry is away");
                }
                return schemas.find(ids);
            }

            @Override
            public Optional<Registered> latest(String subject) {
                return schemas.latest(subject);
            }

            @Override
            public int register(String subject, String type, String text) {
                return schemas.register(subject, type, text);
            }
        };
        TestEngine both = new TestEngine(TestEngine.TINY, 2, Optional.empty(), flaky);
        both.createTopic("t", 3);
        both.createTopic("avro", 1);
        both.execute(TABLE + """
                CREATE TABLE a WITH (topic = 'avro', format = 'avro');
                CREATE MATERIALIZED VIEW mixed AS SELECT sum(n) FROM (SELECT n FROM t UNION ALL SELECT n FROM a) u;
                CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t""");
        both.produce(
                "avro",
                0,
                null,
                ByteBuffer.allocate(framing.length + 1)
                        .put(framing)
                        .put((byte) 20)
                        .array());
        IntStream.range(0, 30).forEach(k -> both.produce("t", k % 3, null, "{\"n\":1}".getBytes(UTF_8)));

        assertThatThrownBy(() -> both.execute("SELECT * FROM mixed")).hasMessageContaining("the registry is away");
        assertThat(Answers.rows(both, "SELECT * FROM total")).isEqualTo("[[30]]");

        answers.set(true);
        both.timeline().runFor(10_000);
        assertThat(Answers.rows(both, "SELECT * FROM mixed, total")).isEqualTo("[[40,30]]");
    }

    @Test
    void aBackfillTakesEpochsOfItsOwnBesideAViewThatStaysFresh() {
        MemoryBroker broker = new MemoryBroker();
        Pace pace = new Pace(100, 0, 1000, 500, 50, 1 << 14, 1 << 15, 16);
        TestEngine slow = new TestEngine(
                broker,
                new MemoryEngine.Options(
                        TestEngine.TINY, pace, 0, Optional.empty(), Registry.NONE, random -> new Hazards() {
                            @Override
                            public int fetchSize() {
                                return 5;
                            }

                            @Override
                            public long delayMillis() {
                                return random.nextInt(2) * 5L;
                            }
                        }));
        slow.createTopic("t", 1);
        IntStream.range(0, 3000).forEach(k -> slow.produce("t", 0, null, "{\"n\":1}".getBytes(UTF_8)));
        slow.execute(TABLE + "CREATE MATERIALIZED VIEW small AS SELECT count(*) FROM t; SELECT * FROM small");
        slow.execute("CREATE MATERIALIZED VIEW late AS SELECT sum(n) FROM t");

        Set<Long> lateEpochs = new TreeSet<>();
        Set<Long> smallEpochs = new TreeSet<>();
        Running late = slow.engine().view("late");
        for (int sent = 1; late.state().lag(late.endOffsets()) > 50; sent++) {
            slow.produce("t", 0, null, "{\"n\":1}".getBytes(UTF_8));
            long before = slow.timeline().millis();
            assertThat(Answers.of(slow.engine()
                            .execute("SELECT * FROM small", List.of())
                            .get(0)))
                    .isEqualTo("[[" + (3000 + sent) + "]]");
            assertThat(slow.timeline().millis() - before).isLessThan(400);
            lateEpochs.add(late.state().epoch());
            smallEpochs.add(slow.state("small").epoch());
        }

        assertThat(lateEpochs).hasSizeGreaterThan(3).doesNotContainAnyElementsOf(smallEpochs);
    }

    @Test
    void theRowsOfAnEpochThatEndsInAViewsFirstTransactionAreCounted() {
        TestEngine whole = new TestEngine(
                new MemoryBroker(),
                new MemoryEngine.Options(
                        Sizes.DEFAULT, Pace.DEFAULT, 0, Optional.empty(), Registry.NONE, random -> Hazards.NONE));
        whole.execute("CREATE MATERIALIZED VIEW first AS SELECT 1; SELECT * FROM first");

        whole.execute("CREATE MATERIALIZED VIEW v AS VALUES (1), (2); SELECT * FROM v");

        assertThat(whole.state("v").throughput().rowsOut()).isEqualTo(2);
    }

    @Test
    void aReplacementTakesOverInAPoolWhoseEpochsAllTakeLong() {
        boolean[] isSlow = {false};
        TestEngine slow = new TestEngine(
                new MemoryBroker(),
                new MemoryEngine.Options(
                        Sizes.DEFAULT, Pace.DEFAULT, 0, Optional.empty(), Registry.NONE, random -> new Hazards() {
                            @Override
                            public int crews() {
                                return 2;
                            }

                            @Override
                            public long delayMillis() {
                                return isSlow[0] && random.nextInt(2000) > 0 ? 5 : 0;
                            }
                        }));
        slow.createTopic("t", 4);
        slow.execute(TABLE + "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t; SELECT * FROM v");
        isSlow[0] = true;
        slow.timeline().new Process(() -> 0)
                .job("producer", Job.Kind.QUICK, () -> {
                    slow.produce("t", 0, null, "{\"n\":1}".getBytes(UTF_8));
                    return 50;
                })
                .wake();

        slow.engine().execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT sum(n) FROM t", List.of());
        slow.timeline().runFor(300_000);

        assertThat(slow.engine().view("v").relation().sql()).contains("sum(n)");
    }

    @Test
    void anEntryThatCannotBeReadFailsOnlyWhatNamesIt() {
        produce(4);
        engine.execute("CREATE MATERIALIZED VIEW later AS SELECT count(*) FROM t; SELECT * FROM later");
        Entry entry = engine.engine().view("later").entry();
        byte[] whole = PlanJson.write(entry);
        byte[] key = entry.id().getBytes(UTF_8);
        engine.produce(
                "_riffle-catalog",
                0,
                key,
                new String(whole, UTF_8)
                        .replaceFirst("\"version\":2", "\"version\":99")
                        .getBytes(UTF_8));
        engine.produce("_riffle-catalog", 0, "0123456789abcdef".getBytes(UTF_8), "{".getBytes(UTF_8));
        Partition.of("t", 3).forEach(partition -> engine.broker().truncate(partition, Long.MAX_VALUE));
        produce(1);

        assertThat(rows("SELECT * FROM total")).isEqualTo("[[5]]");
        assertRefused("SELECT * FROM later", "version 99");
        assertRefused("CREATE VIEW later AS SELECT 1", "version 99");
        assertRefused("ALTER POOL main SET (tasks = 7)", "its state would be lost");

        engine.produce("_riffle-catalog", 0, key, whole);
        assertThat(rows("SELECT * FROM later, total")).isEqualTo("[[5,5]]");
    }

    @Test
    void viewsOfOtherColumnsShareADecodingAndKeepTheirOwnErrors() {
        engine.createTopic("keyed", 1);
        engine.execute("""
                CREATE TABLE keyed (id numeric PRIMARY KEY, a int, b int) WITH (topic = 'keyed');
                CREATE MATERIALIZED VIEW by_a AS SELECT id::text, a FROM keyed;
                CREATE MATERIALIZED VIEW by_b AS SELECT sum(b) FROM keyed;
                CREATE MATERIALIZED VIEW keys AS SELECT max(k) FROM t;
                SELECT * FROM by_a, by_b, keys""");
        engine.produce("keyed", 0, "1.50".getBytes(UTF_8), "{\"a\":1,\"b\":10}".getBytes(UTF_8));
        produce(3);
        assertThat(rows("SELECT * FROM by_a, by_b, keys, total")).isEqualTo("[[\"1.50\",1,10,2,3]]");

        engine.produce("keyed", 0, "2".getBytes(UTF_8), "{\"a\":\"bad\",\"b\":20}".getBytes(UTF_8));
        engine.produce("t", 0, null, "{\"k\":\"bad\",\"n\":4}".getBytes(UTF_8));

        assertThat(rows("SELECT * FROM by_a, by_b, keys, total")).isEqualTo("[[\"1.50\",1,30,2,7]]");
        assertThat(engine.execute("SELECT * FROM by_b, total").errorCount()).isZero();
        assertThat(engine.execute("SELECT * FROM by_a, keys").errorCount()).isEqualTo(2);
    }
}
