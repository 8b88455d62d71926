package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.Conversion;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.PlanJson;
import io.riffle.core.plan.Table;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkProgress;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.TableMessage;
import io.riffle.state.Arrangement;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Hold;
import io.riffle.state.Layout;
import io.riffle.state.MemoryEntries;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.read.Cut;
import io.riffle.topology.read.Report;
import io.riffle.topology.read.ReportCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What was once stored must open for ever. With {@code -Dgolden.write}, a golden file that is missing is written.
 * One that a release has is never changed, and a new version of a format gets files beside it.
 */
class GoldenTest {
    private static final Path FILES = Path.of("src/test/golden/v1");
    private static final int PARTITIONS = 2;
    private static final int STORED_MESSAGES = 24;
    private static final String TABLES = """
            CREATE TABLE events (g int, n bigint, x double precision, d numeric, s text, at timestamp, j jsonb) WITH (topic = 'events');
            CREATE TABLE latest (id int PRIMARY KEY, g int, s text) WITH (topic = 'latest');
            """;

    private record Sent(String topic, int partition, String key, String value) {}

    /** All that the first release had in Kafka: for each bucket its store, its unread envelopes, and the next offset of each topic. */
    private record Stored(
            int version,
            long nowMillis,
            List<Map<String, byte[]>> stores,
            List<List<byte[]>> inboxes,
            List<Map<String, Long>> offsets) {}

    private static byte[] golden(String name, Supplier<byte[]> today) throws IOException {
        Path file = FILES.resolve(name);
        if (!Files.exists(file) && Boolean.getBoolean("golden.write")) {
            Files.createDirectories(FILES);
            Files.write(file, today.get());
        }
        return Files.readAllBytes(file);
    }

    private static List<Sent> messages() {
        Random random = new Random(1);
        List<Sent> all = new ArrayList<>();
        for (int each = 0; each < STORED_MESSAGES; each++) {
            String text = "\"é" + random.nextInt(4) + "\"";
            String event =
                    "{\"g\":%d,\"n\":%d,\"x\":%de%d,\"d\":1.%d,\"s\":%s,\"at\":\"%d-01-02 03:04:05.000006\",\"j\":[1,{\"a\":%d}]}"
                            .formatted(
                                    random.nextInt(3),
                                    random.nextLong(),
                                    random.nextInt(9),
                                    random.nextInt(60),
                                    random.nextInt(200),
                                    text,
                                    each % 3 == 0 ? 1900 : 2900,
                                    each % 2);
            all.add(new Sent("events", random.nextInt(PARTITIONS), null, each == 3 ? "{\"g\": \"bad\"}" : event));
            int id = random.nextInt(6);
            all.add(new Sent(
                    "latest",
                    id % PARTITIONS,
                    "" + id,
                    random.nextInt(5) == 0 ? null : "{\"g\":" + random.nextInt(3) + ",\"s\":" + text + "}"));
        }
        return all;
    }

    /** The catalog entry and the plan, and the chunks, manifests, cursors and envelopes of a view that stopped in mid-epoch. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sums    | SELECT g, count(*), sum(n) AS n, sum(x) AS x, avg(d), count(DISTINCT s) AS s, min(at) FROM events GROUP BY g
            join    | SELECT l.id, e.s, e.n FROM latest l LEFT JOIN events e ON e.g = l.g AND e.s = l.s
            top     | SELECT g, id, rank() OVER (PARTITION BY g ORDER BY s DESC) AS place FROM latest QUALIFY place <= 2
            first   | SELECT DISTINCT ON (g) g, n FROM events ORDER BY g, n DESC
            sets    | SELECT s FROM events EXCEPT ALL SELECT s FROM latest UNION ALL VALUES ('x')
            windows | SELECT n, lag(s) OVER w, sum(g) OVER w FROM events WINDOW w AS (PARTITION BY s ORDER BY n)
            recent  | SELECT n FROM events WHERE at > now() - interval '1 hour'
            nested  | SELECT g, string_agg(e.value::text, ',' ORDER BY n, e.value::text) FROM events, jsonb_array_elements(j) e GROUP BY g
            """)
    void aStoredViewGoesOnToTheRightAnswer(String name, String query) throws IOException {
        TestEngine today = new TestEngine(TestEngine.TINY, 0, Optional.empty());
        today.createTopic("events", PARTITIONS);
        today.createTopic("latest", PARTITIONS);
        today.execute(TABLES + "CREATE MATERIALIZED VIEW v AS " + query);
        messages()
                .forEach(sent -> today.produce(sent.topic(), sent.partition(), bytes(sent.key()), bytes(sent.value())));
        Result expected = today.execute("SELECT * FROM v");

        Result upgraded = TestEngine.on(stored(name), TestEngine.SLICED).execute("SELECT * FROM v");

        assertThat(JavaValues.rows(Object.class, upgraded))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(JavaValues.rows(Object.class, expected));
        assertThat(upgraded.errorCount()).isEqualTo(expected.errorCount());
    }

    /** A cluster as the first release left it. What the view had read has expired, and more has come. */
    private static MemoryBroker stored(String name) throws IOException {
        Entry entry = Entry.read(Files.readAllBytes(FILES.resolve(name + ".catalog.json")));
        Stored stored = PlanJson.read(Files.readAllBytes(FILES.resolve(name + ".state.json")), Stored.class, 1);
        PoolSpec application = new PoolSpec(
                "_riffle-view-" + entry.id(), entry.relation().plan().buckets(), 0);
        MemoryBroker broker = new MemoryBroker();
        List.of("events", "latest").forEach(topic -> broker.createTopic(topic, PARTITIONS, Map.of()));
        broker.createTopic("_riffle-catalog", 1, Cluster.COMPACTED);
        broker.createTopic(application.exchangeTopic(), application.tasks(), Map.of());
        broker.createTopic(application.changelogTopic(), application.tasks(), Cluster.COMPACTED);
        messages()
                .forEach(sent -> append(
                        broker, new Partition(sent.topic(), sent.partition()), bytes(sent.key()), bytes(sent.value())));
        Map<String, List<Long>> starts = new HashMap<>();
        entry.relation()
                .plan()
                .sources()
                .forEach(source -> starts.put(source.table().topic(), List.of(0L, 0L)));
        append(
                broker,
                new Partition("_riffle-catalog", 0),
                bytes(entry.id()),
                PlanJson.write(entry.reading(starts, Map.of())));
        for (int bucket = 0; bucket < application.tasks(); bucket++) {
            Partition changelog = application.changelog(bucket);
            Partition exchange = application.exchange(bucket);
            Map<String, Long> offsets = stored.offsets().get(bucket);
            stored.stores()
                    .get(bucket)
                    .forEach((key, value) ->
                            append(broker, changelog, HexFormat.of().parseHex(key), value));
            LongStream.range(0, offsets.getOrDefault("exchange", 0L))
                    .forEach(read -> append(broker, exchange, null, null));
            stored.inboxes().get(bucket).forEach(envelope -> append(broker, exchange, null, envelope));
            for (String topic : starts.keySet()) {
                broker.truncate(new Partition(topic, bucket), offsets.getOrDefault(topic, 0L));
            }
        }
        return broker;
    }

    private static void append(MemoryBroker broker, Partition partition, byte[] key, byte[] value) {
        broker.append(new Outgoing(partition, key, value), 0);
    }

    @Test
    void aViewWhoseStateIsOfALaterVersionFailsAlone() throws IOException {
        MemoryBroker broker = stored("sums");
        String changelog = broker.topics().stream()
                .filter(topic -> topic.endsWith("-changelog"))
                .findFirst()
                .orElseThrow();
        append(broker, new Partition(changelog, 0), new byte[1], new byte[] {99});
        TestEngine engine = TestEngine.on(broker, TestEngine.SLICED);

        assertThatThrownBy(() -> engine.execute("SELECT * FROM v")).hasMessageContaining("version 99");
        assertThat(Answers.rows(engine, "CREATE MATERIALIZED VIEW w AS SELECT 1; SELECT * FROM w"))
                .isEqualTo("[[1]]");
        assertThat(broker.topics()).contains(changelog);
    }

    private static byte[] bytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    private static Batch everyType() {
        return Batch.concat(
                new TestEngine(Sizes.DEFAULT, 0, Optional.empty()).execute("""
                SELECT true AS a, 1::smallint AS b, n, 2.5::real AS c, '-Infinity'::float8 AS d, 12.50 AS e, 1e30 AS f, 'né' AS g,
                       '\\x00ff'::bytea AS h, '00000000-0000-4000-8000-000000000001'::uuid AS i, date '2024-02-29' AS j,
                       time '01:02:03' AS k, timestamp '2024-02-29 12:00:00.000042' AS l, interval '1 mon 2 days 3 s' AS m,
                       '{"b": [1.0, null], "a": "x"}'::jsonb AS o, ARRAY[1, NULL] AS p
                FROM (VALUES (1), (NULL)) t (n) ORDER BY n""").rows());
    }

    @Test
    void everyTypeHashesAndIsStoredAsItWas() throws IOException {
        Batch rows = everyType();
        String hashes = rows.columns().stream()
                .map(column -> Arrays.toString(Hashing.ofRows(List.of(column), rows.size())) + " bucket "
                        + Hashing.bucket(Hashing.ofRows(List.of(column), rows.size())[0], 100) + "\n")
                .collect(Collectors.joining());

        assertThat(new String(golden("hashes.txt", () -> bytes(hashes)), UTF_8)).isEqualTo(hashes);
        Batch stored = BatchCodec.decode(golden("chunk.bin", () -> BatchCodec.encode(rows)));
        assertThat(RowOrder.ASCENDING
                        .consolidate(Batch.concat(List.of(stored, rows.negate())))
                        .size())
                .isZero();
        assertThat(golden("table-message.bin", () -> new TableMessage(rows, 0).toBytes()))
                .isEqualTo(new TableMessage(rows, 0).toBytes());
    }

    @Test
    void anAlteredTableAndAMessageOfItsLaterLayoutOpen() throws IOException {
        Entry entry = Entry.read(golden("../v2/altered-table.json", () -> {
            TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
            engine.execute(
                    "CREATE TABLE t (a int); ALTER TABLE t ADD b int NOT NULL DEFAULT 7; ALTER TABLE t ALTER a TYPE bigint USING 2 * a; ALTER TABLE t RENAME TO u");
            return PlanJson.write(Entry.of(engine.find("u").orElseThrow(), Set.of(), "main", 0));
        }));
        Table table = entry.relation().table();
        Batch rows = Batch.inserts(List.of(LongColumn.of(3)), 1);
        for (Conversion conversion : table.past().conversions()) {
            rows = conversion.apply(rows, new RowErrors(1));
        }
        byte[] message = TableMessage.encode(table, rows);

        assertThat(table.stateName()).isEqualTo("t");
        assertThat(rows.columns()).map(column -> ((LongColumn) column).get(0)).containsExactly(6L, 7L);
        assertThat(golden("../v2/altered-table-message.bin", () -> message)).isEqualTo(message);
    }

    @Test
    void aReportAndTheProgressOfASinkOpen() throws IOException {
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        engine.execute("CREATE MATERIALIZED VIEW v AS VALUES (1), (2); SELECT * FROM v");
        ReportCodec codec = new ReportCodec(engine.state("v").view(), bucket -> key -> null, new ChunkCache(1));
        SinkProgress progress = new SinkProgress(1, 7, 9, 1024);

        Report report = codec.read(
                golden("report.bin", () -> ReportCodec.write(engine.state("v").report())));

        assertThat(report.hold()).isEqualTo(new Hold(1, List.of()));
        assertThat(report.buckets().get(0).rows().copies()).isEqualTo(2);
        assertThat(PlanJson.read(
                        golden("sink-progress.json", () -> PlanJson.write(progress)),
                        SinkProgress.class,
                        SinkProgress.VERSION))
                .isEqualTo(progress);
    }

    @Test
    void aLaterVersionOfAnyFormatIsRefused() throws IOException {
        byte[] later = {99, 0, 0, 0, 0, 0, 0, 0};
        String entry = Files.readString(FILES.resolve("sums.catalog.json"));
        Plan plan = PlanJson.read(bytes(entry), Entry.class, Entry.VERSION)
                .relation()
                .plan();
        List<ThrowableAssert.ThrowingCallable> reads = new ArrayList<>(List.of(
                () -> BatchCodec.decode(later),
                () -> Letter.unpack(later, 0),
                () -> Cut.read(later),
                () -> new ReportCodec(plan.view(), bucket -> key -> null, new ChunkCache(1)).read(later),
                () -> new Arrangement(0, Layout.ascending(0), Sizes.DEFAULT, always(later), new ChunkCache(1)),
                () -> PlanJson.read(bytes("{\"version\":99}"), SinkProgress.class, SinkProgress.VERSION),
                () -> PlanJson.read(
                        bytes(entry.replaceFirst("\"version\":1", "\"version\":99")), Entry.class, Entry.VERSION),
                () -> PlanJson.read(
                        bytes(entry.replace("\"plan\":{\"version\":1", "\"plan\":{\"version\":99")),
                        Entry.class,
                        Entry.VERSION)));
        assertThat(reads).allSatisfy(read -> assertThatThrownBy(read).hasMessageContaining("version 99"));
    }

    private static Entries.Writable always(byte[] value) {
        MemoryEntries entries = new MemoryEntries(100);
        entries.put(new byte[17], value);
        return entries;
    }
}
