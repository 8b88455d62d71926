package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.plan.Keys;
import io.riffle.core.plan.Plan;
import io.riffle.engine.status.OperatorStatus;
import io.riffle.engine.status.Status;
import io.riffle.kafka.Partition;
import io.riffle.state.ChunkCache;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Report;
import io.riffle.topology.read.ReportCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is told of views that run: their operators, their lag and their freshness. */
class StatusTest {
    private final TestEngine engine = TestEngine.steady(Sizes.DEFAULT);

    @BeforeEach
    void createTables() {
        engine.createTopic("clicks", 4);
        engine.execute("""
                CREATE TABLE clicks (shop text, day date, n int) WITH (topic = 'clicks');
                CREATE TABLE shops (shop text PRIMARY KEY, region text)""");
    }

    private void send(int count, IntFunction<String> shop) {
        for (int n = 0; n < count; n++) {
            engine.produce(
                    "clicks",
                    n % 4,
                    null,
                    "{\"shop\": \"%s\", \"day\": \"2024-02-29\", \"n\": %s}"
                            .formatted(shop.apply(n), n)
                            .getBytes(UTF_8));
        }
    }

    private OperatorStatus operator(String view, String name) {
        engine.execute("SELECT count(*) FROM " + view);
        return engine.engine().statuses().operators(engine.find(view).orElseThrow()).stream()
                .filter(each -> each.operator().equals(name))
                .reduce((first, last) -> last)
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            Reduce | shop = 'big', day = '2024-02-29' | SELECT shop, day, count(*) FROM clicks GROUP BY shop, day
            Join   | shop = 'big'                     | SELECT n, region FROM clicks JOIN shops USING (shop)
            Window | shop = 'big'                     | SELECT n, lag(n) OVER (PARTITION BY shop ORDER BY n) FROM clicks
            """)
    void theOperatorWithAHotKeyNamesIt(String name, String key, String query) {
        engine.execute("INSERT INTO shops VALUES ('big', 'north'); CREATE MATERIALIZED VIEW v AS " + query);
        send(20_000, n -> n % 5 < 3 ? "big" : "shop " + n);

        assertThat(operator("v", name).hotKeys()).singleElement().satisfies(hot -> {
            assertThat(hot.key()).isEqualTo(key);
            assertThat(hot.share()).isBetween(0.5, 0.82);
        });
        assertThat(Answers.plan(engine, "ANALYZE MATERIALIZED VIEW v"))
                .filteredOn(line -> line.contains("hot="))
                .singleElement()
                .asString()
                .startsWith(name)
                .contains("hot=(" + key + ")", "time=", "state=");
    }

    @Test
    void evenKeysAreNotHotAndRowsAreCountedExactly() {
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT shop, count(*) FROM clicks WHERE n < 15000 GROUP BY shop");
        send(20_000, n -> "shop " + n % 100);

        assertThat(operator("v", "Reduce").hotKeys()).isEmpty();
        assertThat(Answers.rows(
                        engine,
                        "SELECT rows_in, rows_out, seconds > 0, skew FROM riffle_operators WHERE operator = 'Filter'"))
                .isEqualTo("[[20000,15000,true,1]]");
    }

    @Test
    void aKeyThatFillsOneBucketShowsAsSkewAlsoOnceTheViewIsPaused() {
        engine.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT n, lag(n) OVER (PARTITION BY shop ORDER BY n) FROM clicks");
        send(1000, n -> "big");
        engine.execute("SELECT count(*) FROM v; ALTER MATERIALIZED VIEW v PAUSE");

        assertThat(operator("v", "Window").skew()).isEqualTo(4);
        assertThat(operator("v", "Source").skew()).isEqualTo(1);
    }

    @Test
    void figuresReachOtherInstancesInReports() {
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT shop, count(*) FROM clicks GROUP BY shop");
        send(1000, n -> "big");
        OperatorStatus here = operator("v", "Reduce");
        Plan plan = engine.find("v").orElseThrow().plan();

        Report heard = new ReportCodec(plan.view(), bucket -> key -> null, new ChunkCache(1 << 20))
                .read(ReportCodec.write(engine.state("v").report()));

        assertThat(here.hotKeys()).hasSize(1);
        assertThat(OperatorStatus.of(
                        plan, new Keys(plan, imported -> Optional.empty()), new TreeMap<>(heard.buckets())))
                .contains(here);
    }

    @Test
    void theManualsExamplesRunAndItsPlanIsTheirs() throws IOException {
        String page = Files.readString(Path.of("../docs/monitoring.md"));
        List<String> examples = Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL)
                .matcher(page)
                .results()
                .map(found -> found.group(1))
                .toList();
        engine.execute("DROP TABLE clicks;" + examples.get(0));
        for (int n = 0; n < 20_000; n++) {
            engine.produce(
                    "clicks",
                    n % 4,
                    null,
                    "{\"shop\": \"%s\", \"price\": 1}"
                            .formatted(n % 10 == 0 ? "s" + n : "big")
                            .getBytes(UTF_8));
        }
        engine.produce("clicks", 0, null, "broken".getBytes(UTF_8));

        assertThat(examples.subList(1, examples.size())).allSatisfy(example -> {
            Result result = engine.execute(example);
            assertThat(result.rowCount() > 0).as(example).isEqualTo(example.matches("(?s)(SELECT|EXPLAIN).*"));
        });
        engine.timeline().runFor(4000);
        assertThat(engine.broker().read(new Partition("dead-letters", 0), 0, 9)).hasSize(1);
        assertThat(page)
                .contains(Answers.plan(engine, "ANALYZE VIEW spent").stream()
                        .map(line -> line.replaceFirst("time=.*", ""))
                        .toList());
    }

    @Test
    void onlyWhatRunsCanBeAnalyzed() {
        engine.execute("CREATE VIEW plain AS SELECT n FROM clicks; CREATE SINK s FROM plain WITH (topic = 'out')");

        assertThat(Answers.plan(engine, "ANALYZE SINK s"))
                .anyMatch(line -> line.startsWith("Source") && line.contains("in=0"));
        assertThatThrownBy(() -> engine.execute("EXPLAIN ANALYZE VIEW plain"))
                .hasMessageContaining("not a materialized view");
        assertThatThrownBy(() -> engine.execute("EXPLAIN ANALYZE SELECT 1"))
                .hasMessageContaining("anything but a MATERIALIZED VIEW");
    }

    @Test
    void lagAndFreshnessGrowWhileAViewIsPausedAndAreZeroOnceItIsLevel() {
        String status = "SELECT state, lag_messages, floor(freshness_seconds / 60) FROM riffle_status WHERE name = 'v'";
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM clicks");
        // These are dated 1970.
        send(4, n -> "a");
        assertThat(Answers.rows(engine, status)).isEqualTo("[[\"running\",0,0]]");

        engine.execute("ALTER MATERIALIZED VIEW v PAUSE");
        engine.setClock(engine.clock().plusSeconds(60));
        send(6, n -> "a");
        assertThat(Answers.rows(engine, status)).isEqualTo("[[\"paused\",6,0]]");
        engine.timeline().runFor(150_000);

        assertThat(Answers.rows(engine, status)).isEqualTo("[[\"paused\",6,2]]");
        assertThat(
                        Answers.rows(
                                engine,
                                "SELECT partition, current_offset, end_offset, lag_messages FROM riffle_lag WHERE name = 'v' ORDER BY 1"))
                .isEqualTo("[[0,1,3,2],[1,1,3,2],[2,1,2,1],[3,1,2,1]]");
        engine.execute("ALTER MATERIALIZED VIEW v RESUME");
        assertThat(Answers.rows(engine, status)).isEqualTo("[[\"running\",0,0]]");
    }

    @Test
    void aViewThatHasCaughtUpIsRunningAlsoIfItIsBehindWhenFirstAsked() {
        engine.execute("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM clicks");
        engine.timeline().runFor(11_000);
        send(6, n -> "a");

        Status.Run run = engine.engine().statuses().of("v").run();

        assertThat(run.lagMessages()).isEqualTo(6);
        assertThat(run.state()).isEqualTo("running");
    }

    @Test
    void aConsumerGroupFollowsAViewWhileItMovesAndGoesWithIt() {
        engine.execute(
                "CREATE MATERIALIZED VIEW v AS SELECT n FROM clicks; CREATE MATERIALIZED VIEW above AS SELECT count(*) FROM v");
        send(6, n -> "a");
        engine.timeline().runFor(11_000);
        Map<Partition, Long> offsets = engine.broker().offsets("_riffle-lag-above");
        assertThat(Partition.of("clicks", 4).stream().map(offsets::get)).containsExactly(2L, 2L, 1L, 1L);

        offsets.clear();
        engine.timeline().runFor(60_000);
        assertThat(offsets).as("written while idle").isEmpty();

        assertThat(engine.broker().offsets("_riffle-lag-v")).hasSize(4);
        engine.execute("DROP VIEW v CASCADE");
        engine.timeline().runFor(6000);
        assertThat(engine.broker().offsets("_riffle-lag-v")).isEmpty();
    }
}
