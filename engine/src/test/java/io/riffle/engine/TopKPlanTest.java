package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Node.TopK.Form;
import io.riffle.state.Sizes;
import io.riffle.topology.operator.Dataflow;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TopKPlanTest {
    private TestEngine engine = engine(Optional.empty());

    private static TestEngine engine(Optional<Form> form) {
        TestEngine engine = new TestEngine(Answers.TINY, 1, form);
        engine.createTopic("log", 4);
        engine.execute(
                "CREATE TABLE t (id int PRIMARY KEY, g int, v int); CREATE TABLE log (id int, g int, v int) WITH (topic = 'log')");
        return engine;
    }

    /** The top-k stages and exchanges, from the view down. */
    private String stages(String query) {
        return Answers.plan(engine, query).stream()
                .filter(line -> line.matches("(TopK|Exchange|Reduce|Negate).*"))
                .map(line -> line.startsWith("TopK") ? line.substring(5, line.indexOf(" group=")) : line.split(" ")[0])
                .collect(Collectors.joining(" < "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT DISTINCT ON (g) g, v FROM t ORDER BY g, v                           | final dropped < Exchange < bucket dropped
            SELECT /*+ GROUP_SIZE(8) */ DISTINCT ON (g) g, v FROM t ORDER BY g, v      | final kept < Exchange
            SELECT /*+ GROUP_SIZE(2) */ DISTINCT ON (g) g, v FROM t ORDER BY g, v      | final kept < Exchange
            SELECT /*+ GROUP_SIZE(1) */ DISTINCT ON (g) g, v FROM t ORDER BY g, v      | final dropped < Exchange
            SELECT /*+ GROUP_SIZE(1000) */ DISTINCT ON (g) g, v FROM t ORDER BY g, v   | final kept < Exchange < bucket kept
            SELECT /*+ GROUP_SIZE(8) */ v FROM t ORDER BY v LIMIT 8                    | final dropped < Exchange
            SELECT /*+ GROUP_SIZE(15) */ v FROM t ORDER BY v LIMIT 6 OFFSET 2          | final dropped < Exchange
            SELECT /*+ GROUP_SIZE(16) */ v FROM t ORDER BY v LIMIT 6 OFFSET 2          | final kept < Exchange
            SELECT v FROM t ORDER BY v OFFSET 2                                        | Exchange < Negate < final dropped
            SELECT DISTINCT ON (id) id, v FROM t                                       | final dropped
            SELECT v FROM log ORDER BY v FETCH FIRST 3 ROWS ONLY                       | final monotonic < Exchange < bucket monotonic
            SELECT g, max(v) FROM log GROUP BY g                                       | final monotonic < Exchange < bucket monotonic
            SELECT g, v FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY v) <= 3    | final dropped < Exchange < bucket dropped
            """)
    void stagesFollowTheHintAndTheInput(String query, String expected) {
        assertThat(stages(query)).isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource(names = {"KEPT", "DROPPED"})
    void aSettingForcesTheForm(Form form) {
        engine = engine(Optional.of(form));

        assertThat(stages("SELECT v FROM log ORDER BY v LIMIT 1"))
                .isEqualTo(
                        "final X < Exchange < bucket X".replace("X", form.name().toLowerCase(Locale.ROOT)));
    }

    @Test
    void aRankIsComputedOnlyInTheFinalStageAndOnlyIfShown() {
        String ranked =
                "(SELECT g, v, row_number() OVER (PARTITION BY g ORDER BY v) AS n FROM t) x WHERE n BETWEEN 2 AND 4";

        assertThat(Answers.plan(engine, "SELECT g, v FROM " + ranked))
                .noneMatch(line -> line.contains("ranks=") || line.startsWith("Filter"));
        assertThat(Answers.plan(engine, "SELECT * FROM " + ranked))
                .filteredOn(line -> line.contains("ranks="))
                .singleElement()
                .asString()
                .contains("final", "limit=3 offset=1");
    }

    @Test
    void rowsAreKeyedOnceAndTheHintIsInThePlan() {
        List<String> plan =
                Answers.plan(engine, "SELECT /*+ GROUP_SIZE(1000) */ DISTINCT ON (g) g, v FROM t ORDER BY g, v");

        assertThat(plan.stream().map(line -> line.split(" ")[0]))
                .containsSubsequence("TopK", "Exchange", "TopK", "Import");
        assertThat(plan.stream().dropWhile(line -> !line.startsWith("TopK")).limit(3))
                .noneMatch(line -> line.startsWith("Project"));
        assertThat(plan).filteredOn(line -> line.startsWith("TopK")).allMatch(line -> line.contains("group_size=1000"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8 | 1 | t   | 160 | 20
            8 | 8 | t   | 160 | 0
            1 | 1 | t   | 160 | 0
            8 | 1 | log | 0   | 20
            """)
    void aStageStoresNoMoreThanItsFormAllows(int hint, int limit, String table, long input, long kept) {
        engine = new TestEngine(new Sizes(64, 10_000, 256), 1, Optional.empty());
        engine.createTopic("rows", 4);
        engine.execute("CREATE TABLE " + table + " (id int " + (table.equals("t") ? "PRIMARY KEY" : "")
                + ", g int, v int) WITH (topic = 'rows')");
        engine.execute(
                "CREATE MATERIALIZED VIEW best AS SELECT /*+ GROUP_SIZE(%d) */ g, v FROM %s QUALIFY row_number() OVER (PARTITION BY g ORDER BY v) <= %d"
                        .formatted(hint, table, limit));
        for (int id = 0; id < 160; id++) {
            engine.produce(
                    "rows",
                    id % 4,
                    ("" + id).getBytes(UTF_8),
                    "{\"g\":%d,\"v\":%d}".formatted(id % 20, -id).getBytes(UTF_8));
            engine.step();
        }

        assertThat(engine.execute("SELECT * FROM best").rowCount()).isEqualTo(20L * limit);
        Map<String, Long> records = engine.state("best").buckets().orElseThrow().stream()
                .flatMap(bucket -> bucket.usage().stream())
                .filter(usage -> usage.operator().equals("TopK"))
                .collect(Collectors.groupingBy(
                        usage -> usage.name().split(" ")[0], Collectors.summingLong(Dataflow.Usage::records)));
        assertThat(records).isEqualTo(Map.of("input", input, "kept", kept));
    }

    @Test
    void aViewIsReadInItsOrderEvenByAHiddenColumn() {
        engine.execute("""
                CREATE MATERIALIZED VIEW board AS SELECT id FROM t ORDER BY v DESC NULLS LAST, g;
                INSERT INTO t VALUES (1, 0, 5), (2, 0, NULL), (3, 1, 9), (4, 0, 9), (5, 0, -1)""");

        assertThat(Answers.rows(engine, "SELECT * FROM board")).isEqualTo("[[4],[3],[1],[5],[2]]");
        assertThat(Answers.rows(engine, "SELECT id FROM board WHERE id <> 4 LIMIT 2"))
                .isEqualTo("[[3],[1]]");
    }

    @Test
    void nestedDistinctOnTakesAliasesAndOrdinals() {
        engine.execute("""
                CREATE MATERIALIZED VIEW best AS SELECT DISTINCT ON (odd) k % 2 AS odd, v
                  FROM (SELECT DISTINCT ON (1) g AS k, v FROM t ORDER BY 1, 2 DESC) tops ORDER BY odd, v;
                INSERT INTO t VALUES (1, 1, 5), (2, 1, 7), (3, 3, 6), (4, 2, 1), (5, 2, 4)""");

        assertThat(Answers.rows(engine, "SELECT * FROM best")).isEqualTo("[[0,4],[1,6]]");
    }

    @Test
    void aViewOnAViewBreaksTiesAsThatViewDoes() {
        engine.execute("""
                CREATE MATERIALIZED VIEW first AS SELECT id, v FROM t ORDER BY g LIMIT 1;
                CREATE MATERIALIZED VIEW its_value AS SELECT v FROM first;
                INSERT INTO t VALUES (2, 0, 1), (1, 0, 9)""");

        assertThat(Answers.rows(engine, "SELECT * FROM first")).isEqualTo("[[1,9]]");
        assertThat(Answers.rows(engine, "SELECT * FROM its_value")).isEqualTo("[[9]]");
    }
}
