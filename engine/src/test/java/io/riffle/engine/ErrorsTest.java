package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.ErrorRows;
import io.riffle.engine.status.ErrorPage;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Messages;
import io.riffle.serdes.row.Header;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Caller;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Lease;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Errors as users page, acknowledge and forward them, and how those of an endless stream stay bounded. */
class ErrorsTest {
    private static final String EVENTS = """
            CREATE TABLE events (n int, at timestamptz, WATERMARK FOR at AS at - interval '1 second') WITH (topic = 'events');
            CREATE MATERIALIZED VIEW v AS SELECT n, 100 / n AS share FROM events""";
    private static final String DEAD = "CREATE SINK dead FROM ERRORS OF %s WITH (topic = 'dead', partitions = 1)";
    private static final String LATE = "{\"n\": 1, \"at\": \"2020-01-01 00:00Z\"}";

    private TestEngine engine = new TestEngine(Answers.TINY, 1, Optional.empty());

    private void send(String value) {
        engine.produce("events", 0, null, value.getBytes(UTF_8));
    }

    private void sendRow(int n) {
        send("{\"n\": " + n + ", \"at\": \"2024-01-01 00:00Z\"}");
    }

    private void start() {
        engine.createTopic("events", 1);
        engine.execute(EVENTS);
    }

    /** One in which thousands of rows take no time, and whose tasks still restart now and then. */
    private void startLarge() {
        engine = new TestEngine(new Sizes(512, 64 << 10, 1024), 1, Optional.empty());
        start();
        sendRow(1);
    }

    private void sendLate(int count) {
        IntStream.range(0, count).forEach(each -> send(LATE));
        settle();
    }

    private void settle() {
        engine.execute("SELECT count(*) FROM v");
        engine.timeline().runFor(4000);
    }

    private ErrorPage page(String view, String search, String cursor, int limit) {
        settle();
        return engine.engine()
                .statuses()
                .errors(engine.find(view).orElseThrow(), new ErrorPage.Query(Expr.TRUE, search, true, cursor, limit));
    }

    private static List<String> values(ErrorPage page) {
        return page.errors().stream()
                .map(error -> error.message()
                        .map(found -> new String(found.value(), UTF_8))
                        .orElse("none"))
                .toList();
    }

    private String counts(String name) {
        settle();
        return Answers.rows(
                engine,
                "SELECT error_count, unacknowledged_error_count FROM riffle_status WHERE name = '" + name + "'");
    }

    private long listed(String view) {
        long[] rows = {0};
        try (Lease lease = engine.lease(view)) {
            lease.scan(Lease.Part.ERRORS, Batch.EMPTY, errors -> rows[0] += errors.size());
        }
        return rows[0];
    }

    private List<Messages.Plain> letters() {
        settle();
        return engine.broker().read(new Partition("dead", 0), 0, Integer.MAX_VALUE);
    }

    private static String header(Messages.Plain letter, String name) {
        return letter.headers().stream()
                .filter(each -> each.name().equals(name))
                .map(each -> new String(each.value(), UTF_8))
                .findFirst()
                .orElse(null);
    }

    private void assertLettersAreOfOffsets(int first, int last) {
        assertThat(letters().stream()
                        .map(letter -> Integer.parseInt(header(letter, "riffle.error.offset")))
                        .toList())
                .isEqualTo(IntStream.rangeClosed(first, last).boxed().toList());
    }

    @Test
    void pagesGiveTheNewestFirstWithTheirMessagesAlsoOnceThoseHaveExpired() {
        start();
        sendRow(0);
        Stream.of("broken", "{\"n\": \"Seven\"}", LATE).forEach(this::send);
        settle();
        engine.broker().truncate(new Partition("events", 0), 4);

        ErrorPage first = page("v", "", null, 2);
        send("newer");
        ErrorPage second = page("v", "", first.next(), 2);

        assertThat(values(first)).containsExactly(LATE, "{\"n\": \"Seven\"}");
        assertThat(values(second)).containsExactly("broken", "none");
        assertThat(second.next()).isNull();
        assertThat(values(page("v", "2020-01-01 00:00z", null, 9))).containsExactly(LATE);
        assertThat(
                        Answers.rows(
                                engine,
                                "SELECT \"offset\", convert_from(value, 'UTF8') FROM riffle_errors WHERE \"offset\" IN (1, 4) ORDER BY 1"))
                .isEqualTo("[[1,\"broken\"],[4,\"newer\"]]");
        assertThatThrownBy(() -> page("v", "", "nope", 1)).hasMessageContaining("is not a cursor");
    }

    @Test
    void onlyTheAdminRoleSeesOrSearchesMessages() {
        start();
        send("{\"n\": \"x\", \"card\": \"4111\"}");
        settle();

        assertThat(Answers.of(engine.engine()
                        .execute("SELECT \"offset\", value FROM riffle_errors", List.of(), Caller.of(Access.READ))
                        .get(0)))
                .isEqualTo("[[0,null]]");
        assertThat(engine.engine()
                        .statuses()
                        .errors(engine.find("v").orElseThrow(), new ErrorPage.Query(Expr.TRUE, "4111", false, null, 9))
                        .errors())
                .isEmpty();
        assertThatThrownBy(() -> engine.engine()
                        .execute(
                                "SELECT * FROM riffle_errors",
                                List.of(),
                                Caller.of(new Access(false, Map.of("v", Map.of())))))
                .hasMessageContaining("only the rows of its views");
    }

    @Test
    void aNewErrorIsUnacknowledgedAlsoWhenSeenOnesHaveGone() {
        engine.createTopic("stock", 1);
        engine.execute("""
                CREATE TABLE stock (id int PRIMARY KEY, n int) WITH (topic = 'stock');
                CREATE MATERIALIZED VIEW v AS SELECT id, 100 / n AS share FROM stock""");
        BiConsumer<Integer, String> put = (id, n) ->
                engine.produce("stock", 0, id.toString().getBytes(UTF_8), ("{\"n\": " + n + "}").getBytes(UTF_8));
        put.accept(1, "0");
        put.accept(2, "\"bad\"");
        assertThat(counts("v")).isEqualTo("[[2,2]]");
        assertThat(values(page("v", "", null, 9))).containsExactly("{\"n\": \"bad\"}", "none");

        engine.execute("ALTER MATERIALIZED VIEW v ACKNOWLEDGE ERRORS");
        assertThat(counts("v")).isEqualTo("[[2,0]]");

        put.accept(1, "5");
        put.accept(2, "5");
        put.accept(3, "0");
        put.accept(4, "\"bad\"");
        assertThat(counts("v")).isEqualTo("[[2,2]]");
    }

    @Test
    void anErrorIsAcknowledgedAlsoInTheViewsAboveButTheirOwnAreNot() {
        start();
        engine.execute(
                "CREATE MATERIALIZED VIEW above AS SELECT 1 / (n - 5) FROM v; CREATE MATERIALIZED VIEW top AS SELECT count(*) FROM above");
        sendRow(0);
        sendRow(5);
        send("broken");
        settle();

        engine.execute("ALTER MATERIALIZED VIEW v ACKNOWLEDGE ERRORS");
        assertThat(List.of(counts("v"), counts("above"), counts("top")))
                .containsExactly("[[2,0]]", "[[3,1]]", "[[3,1]]");

        engine.execute("ALTER MATERIALIZED VIEW top ACKNOWLEDGE ERRORS; ALTER MATERIALIZED VIEW v ACKNOWLEDGE ERRORS");
        assertThat(List.of(counts("above"), counts("top"))).containsExactly("[[3,1]]", "[[3,0]]");
    }

    @Test
    void aSinkOfAPlainViewHasErrorsOfItsOwn() {
        start();
        engine.execute("CREATE VIEW plain AS SELECT n FROM events; CREATE SINK out FROM plain WITH (topic = 'out')");
        send("broken");
        assertThat(counts("out")).isEqualTo("[[1,1]]");

        engine.execute("ALTER SINK out ACKNOWLEDGE ERRORS");

        assertThat(counts("out")).isEqualTo("[[1,0]]");
        assertThat(counts("v")).isEqualTo("[[1,1]]");
        assertThat(values(page("out", "", null, 9))).containsExactly("broken");
        assertThatThrownBy(() -> engine.execute(DEAD.formatted("plain")))
                .hasMessageContaining("not a materialized view");
    }

    @Test
    void aLetterHasItsMessagesBytesAndTheCause() {
        start();
        engine.execute(DEAD.formatted("v"));
        byte[] value = {0, -1, 7};
        engine.broker()
                .append(
                        new Outgoing(
                                new Partition("events", 0),
                                new byte[] {-2},
                                value,
                                new Labels(List.of(new Header("trace", "t1".getBytes(UTF_8))), 1234)),
                        0);
        settle();
        sendRow(0);
        sendRow(5);

        List<Messages.Plain> letters = letters();

        assertThat(letters).hasSize(2);
        assertThat(letters.get(0).key()).containsExactly(-2);
        assertThat(letters.get(0).value()).isEqualTo(value);
        assertThat(Stream.of("view", "topic", "partition", "offset", "timestamp")
                        .map(name -> header(letters.get(0), "riffle.error." + name)))
                .containsExactly("v", "events", "0", "0", "1234");
        assertThat(header(letters.get(0), "trace")).isEqualTo("t1");
        assertThat(header(letters.get(1), "riffle.error.code")).isEqualTo("22012");
        assertThat(header(letters.get(1), "riffle.error.detail")).contains("division by zero", "n = 0");
    }

    @Test
    void aSinkOfErrorsRefusesWhatItCannotDo() {
        start();

        assertThatThrownBy(() -> engine.execute("CREATE SINK s FROM ERRORS OF v WITH (topic = 'events')"))
                .hasMessageContaining("cannot write there");
        assertThatThrownBy(() -> engine.execute("CREATE SINK s FROM ERRORS OF v WITH (topic = 't', format = 'avro')"))
                .hasMessageContaining("format");
        assertThatThrownBy(() -> engine.execute("CREATE SINK s FROM ERRORS OF v WITH (partitions = 1)"))
                .hasMessageContaining("needs the option topic");
        assertThatThrownBy(() -> engine.execute("CREATE SINK s FROM v WITH (topic = 't', envelope = 'errors')"))
                .hasMessageContaining("envelope must be");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void eachErrorIsWrittenOnceThroughRestartsPausesAndChangesOfItsView(long seed) {
        engine = new TestEngine(Answers.TINY, seed, Optional.empty());
        start();
        engine.execute(DEAD.formatted("v"));
        Random random = new Random(seed);
        for (int offset = 0; offset < 90; offset++) {
            send("broken " + offset);
            for (int steps = random.nextInt(12); steps > 0; steps--) {
                engine.step();
            }
            switch (offset) {
                case 10, 50 -> engine.restartTasks();
                case 20 -> engine.execute("ALTER SINK dead PAUSE");
                case 30 -> engine.execute("ALTER SINK dead RESUME");
                case 40 -> engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n FROM events");
                case 55 -> engine.execute("ALTER MATERIALIZED VIEW v RENAME TO w; ALTER SINK dead RENAME TO letters");
                case 65 -> engine.execute("ALTER MATERIALIZED VIEW w RENAME TO v; ALTER SINK letters RENAME TO dead");
                case 75 ->
                    engine.engine()
                            .definitions()
                            .apply(new DefinitionFiles.Request(
                                    EVENTS.replace("n int", "n bigint") + ";" + DEAD.formatted("v"), false, false));
                default -> {}
            }
        }

        assertLettersAreOfOffsets(0, 89);
        assertThat(engine.find("v").orElseThrow().sql()).contains("share");
    }

    @Test
    void oldLateRowsAreOnlyCountedInTheViewAndInThoseAboveIt() {
        startLarge();
        engine.execute("CREATE MATERIALIZED VIEW above AS SELECT count(*) FROM v");
        sendLate(3000);
        engine.execute("ALTER MATERIALIZED VIEW v ACKNOWLEDGE ERRORS");
        sendLate(12_000);
        sendLate(5000);

        assertThat(counts("v")).isEqualTo("[[20000,17000]]");
        assertThat(counts("above")).isEqualTo("[[20000,17000]]");
        assertThat(listed("v")).isBetween(10_001L, 11_251L).isEqualTo(listed("above"));
        assertThat(Answers.rows(engine, "SELECT sum(count), max(\"offset\") FROM riffle_errors WHERE name = 'v'"))
                .isEqualTo("[[20000,20000]]");

        engine.execute(DEAD.formatted("v"));

        List<Messages.Plain> letters = letters();
        assertThat(header(letters.get(0), "riffle.error.detail")).isEqualTo(ErrorRows.SUMMARY);
        assertThat(letters.stream()
                        .mapToInt(letter -> Integer.parseInt(header(letter, "riffle.error.count")))
                        .sum())
                .isEqualTo(20_000);
    }

    @Test
    void aStoredTableSumsUpMessagesThatNameNoKeyAndKeepsTheErrorsThatCanGo() {
        startLarge();
        engine.createTopic("stock", 1);
        engine.execute("""
                CREATE TABLE stock (id int PRIMARY KEY, n int) WITH (topic = 'stock');
                CREATE MATERIALIZED VIEW levels AS SELECT * FROM stock""");
        engine.produce("stock", 0, "1".getBytes(UTF_8), "{\"n\": \"bad\"}".getBytes(UTF_8));
        IntStream.range(0, 500)
                .forEach(each ->
                        engine.produce("stock", 0, null, "x".repeat(32 << 10).getBytes(UTF_8)));
        assertThat(counts("levels")).isEqualTo("[[501,501]]");
        assertThat(listed("levels")).isLessThan(350);
        assertThat(values(page("levels", "\"bad\"", null, 9))).containsExactly("{\"n\": \"bad\"}");

        engine.produce("stock", 0, "1".getBytes(UTF_8), "{\"n\": 1}".getBytes(UTF_8));

        assertThat(counts("levels")).isEqualTo("[[500,500]]");
        assertThat(engine.execute("SELECT * FROM stock").errorCount()).isEqualTo(500);
    }

    @Test
    void largeMessagesAreBoundedByTheirBytes() {
        startLarge();
        IntStream.range(0, 600).forEach(each -> send("x".repeat(32 << 10)));

        assertThat(counts("v")).isEqualTo("[[600,600]]");
        assertThat(listed("v")).isBetween(300L, 345L);
        assertThat(page("v", "", null, 1000).errors()).hasSizeBetween(100, 128);
    }

    @ParameterizedTest
    @ValueSource(strings = {"v", "above"})
    void noErrorIsSummedUpBeforeItsSinkHasWrittenItAndNoneIsWrittenAgainAfterAReplacement(String sunk) {
        startLarge();
        engine.execute("CREATE MATERIALIZED VIEW above AS SELECT count(*) FROM v");
        engine.execute(DEAD.formatted(sunk) + "; ALTER SINK dead PAUSE");
        sendLate(13_000);
        sendLate(10);
        assertThat(listed("v")).isEqualTo(13_010);

        engine.execute("ALTER SINK dead RESUME");
        IntStream.range(0, 3).forEach(each -> sendLate(10));
        assertThat(listed("v")).isLessThan(10_100);

        engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n, 200 / n AS share FROM events");
        sendLate(10);

        assertLettersAreOfOffsets(1, 13_050);
        assertThat(counts(sunk)).isEqualTo("[[13050,13050]]");
    }
}
