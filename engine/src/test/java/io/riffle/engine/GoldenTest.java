package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.PlanJson;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkProgress;
import io.riffle.serdes.TableMessage;
import io.riffle.state.Arrangement;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Layout;
import io.riffle.state.MemoryEntries;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Hold;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.Report;
import io.riffle.topology.read.ReportCodec;
import io.riffle.topology.read.ViewState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
        Sandbox today = new Sandbox(Buckets.TINY, 0, Optional.empty());
        today.createTopic("events", PARTITIONS);
        today.createTopic("latest", PARTITIONS);
        today.execute(TABLES + "CREATE MATERIALIZED VIEW v AS " + query);
        Entry entry = Entry.read(golden(
                name + ".catalog.json",
                () -> PlanJson.write(Entry.of(today.find("v").orElseThrow(), Set.of("events", "latest")))));
        Plan plan = entry.relation().plan();
        List<Sent> messages = messages();
        byte[] stored =
                golden(name + ".state.json", () -> PlanJson.write(begin(plan, messages.subList(0, STORED_MESSAGES))));

        ViewState view = new ViewState("v", plan, 0);
        Buckets buckets = new Buckets(plan, index -> view, PlanJson.read(stored, Buckets.Stored.class, 1));
        IntStream.range(0, plan.buckets()).forEach(buckets::open);
        messages.subList(STORED_MESSAGES, messages.size()).forEach(sent -> send(sent, plan, buckets));
        buckets.finish();

        messages.forEach(sent -> today.produce(sent.topic(), sent.partition(), bytes(sent.key()), bytes(sent.value())));
        Result expected = today.execute("SELECT * FROM v");
        try (Lease lease = view.lease(Instant.now())) {
            List<Batch> rows = new ArrayList<>();
            new Changes(null, lease).scan(rows::add);
            assertThat(JavaValues.rows(
                            Object.class, new Result("SELECT", plan.view().fields(), rows, 0, InputErrors.NONE)))
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(JavaValues.rows(Object.class, expected));
            assertThat(lease.errorCount()).isEqualTo(expected.errorCount());
        }
    }

    private static Buckets.Stored begin(Plan plan, List<Sent> messages) {
        ViewState view = new ViewState("v", plan, 0);
        Buckets buckets = new Buckets(plan, index -> view);
        IntStream.range(0, plan.buckets()).forEach(buckets::open);
        Random random = new Random(2);
        for (Sent sent : messages) {
            IntStream.range(0, 6).forEach(step -> buckets.work(random.nextInt(plan.buckets())));
            send(sent, plan, buckets);
        }
        return buckets.stored();
    }

    private static void send(Sent sent, Plan plan, Buckets buckets) {
        if (plan.sources().stream().anyMatch(source -> source.table().topic().equals(sent.topic()))) {
            buckets.input(sent.topic(), sent.partition(), sent.key(), sent.value());
        }
    }

    private static byte[] bytes(String text) {
        return text == null ? null : text.getBytes(UTF_8);
    }

    private static Batch everyType() {
        return Batch.concat(
                new Sandbox(Sizes.DEFAULT, 0, Optional.empty()).execute("""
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
        assertThat(golden("table-message.bin", () -> TableMessage.encode(rows))).isEqualTo(TableMessage.encode(rows));
    }

    @Test
    void aReportAndTheProgressOfASinkOpen() throws IOException {
        Sandbox sandbox = new Sandbox(Sizes.DEFAULT, 0, Optional.empty());
        sandbox.execute("CREATE MATERIALIZED VIEW v AS VALUES (1), (2); SELECT * FROM v");
        ReportCodec codec = new ReportCodec(sandbox.state("v").view(), bucket -> key -> null, new ChunkCache(1));
        SinkProgress progress = new SinkProgress(1, 7, 9, 1024);

        Report report = codec.read(
                golden("report.bin", () -> ReportCodec.write(sandbox.state("v").report())));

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
                () -> Message.decode(later, 0),
                () -> new ReportCodec(plan.view(), bucket -> key -> null, new ChunkCache(1)).read(later),
                () -> new Arrangement(0, Layout.ascending(0), Sizes.DEFAULT, always(later), new ChunkCache(1)),
                () -> PlanJson.read(bytes("{\"version\":99}"), SinkProgress.class, SinkProgress.VERSION),
                () -> PlanJson.read(
                        bytes(entry.replaceFirst("\"version\":1", "\"version\":99")), Entry.class, Entry.VERSION),
                () -> PlanJson.read(
                        bytes(entry.replace("\"plan\":{\"version\":1", "\"plan\":{\"version\":99")),
                        Entry.class,
                        Entry.VERSION)));
        Buckets buckets = new Buckets(plan, index -> new ViewState("v", plan, 0));
        buckets.stored().stores().get(0).put("00", later);
        reads.add(() -> buckets.open(0));

        assertThat(reads).allSatisfy(read -> assertThatThrownBy(read).hasMessageContaining("version 99"));
    }

    private static Entries.Writable always(byte[] value) {
        MemoryEntries entries = new MemoryEntries(100);
        entries.put(new byte[17], value);
        return entries;
    }
}
