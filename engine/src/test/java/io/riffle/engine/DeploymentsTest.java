package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.Field;
import io.riffle.kafka.Partition;
import io.riffle.state.Sizes;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Dumping all definitions, and applying a file of them. */
class DeploymentsTest {
    private static final String SHOP = """
            CREATE SCHEMA mart;
            CREATE POOL side WITH (tasks = 2);
            CREATE FUNCTION taxed(n bigint) RETURNS bigint RETURN n * 2;
            CREATE TABLE orders (id int PRIMARY KEY, customer int, amount int, note varchar(5)) WITH (topic = 'orders');
            CREATE TABLE visits (customer int, seconds int) WITH (topic = 'visits');
            CREATE TABLE customers (id int PRIMARY KEY, region varchar(5) DEFAULT 'north');
            CREATE INDEX ON orders (customer);
            CREATE MATERIALIZED VIEW sales AS SELECT o.id, region, amount FROM orders o JOIN customers c ON c.id = customer;
            CREATE MATERIALIZED VIEW mart.revenue AS SELECT region, sum(amount) AS total FROM sales GROUP BY region;
            CREATE MATERIALIZED VIEW attention WITH (pool = 'side') AS SELECT taxed(sum(seconds)) AS seconds FROM visits;
            CREATE VIEW best AS SELECT max(total) AS total FROM mart.revenue;
            CREATE SINK out FROM mart.revenue WITH (topic = 'out', key = 'region');
            CREATE SINK dead FROM ERRORS OF mart.revenue WITH (topic = 'dead');
            COMMENT ON COLUMN orders.amount IS 'in cents, and it''s gross';
            """;

    private final TestEngine engine = withTopics(new TestEngine(Sizes.DEFAULT, 0, Optional.empty()));
    private int orders;

    private static TestEngine withTopics(TestEngine engine) {
        engine.createTopic("orders", 3);
        engine.createTopic("visits", 2);
        return engine;
    }

    @BeforeEach
    void openShop() {
        engine.execute(SHOP + "INSERT INTO customers VALUES (0, 'north'), (1, 'south')");
        IntStream.range(0, 6).forEach(any -> order());
    }

    private void order() {
        int id = orders++;
        engine.produce(
                "orders",
                id % 3,
                ("" + id).getBytes(UTF_8),
                "{\"customer\": %s, \"amount\": 10}".formatted(id % 2).getBytes(UTF_8));
        engine.produce("visits", id % 2, null, "{\"seconds\": 1}".getBytes(UTF_8));
    }

    private DefinitionFiles files() {
        return engine.engine().definitions();
    }

    private static List<String> changes(List<DefinitionFiles.Step> steps) {
        return steps.stream()
                .filter(DefinitionFiles.Step::changes)
                .map(step -> step.action() + " " + step.name())
                .toList();
    }

    private List<String> begin(String sql, boolean prunes) {
        return changes(files().apply(new DefinitionFiles.Request(sql, prunes, false)));
    }

    private List<String> apply(String sql, boolean prunes) {
        List<String> changes = begin(sql, prunes);
        engine.timeline().runFor(10_000);
        assertThat(files().building()).isEmpty();
        assertThat(begin(sql, prunes)).as("a second time").isEmpty();
        return changes;
    }

    private String rows(String sql) {
        return Answers.rows(engine, sql);
    }

    private long catalogEnd() {
        return engine.broker().end(new Partition("_riffle-catalog", 0));
    }

    /** The last value of each key that is not deleted. */
    private List<String> sunk(String topic) {
        Map<String, String> values = new TreeMap<>();
        for (Partition partition : Partition.of(
                topic, engine.broker().describe(topic).orElseThrow().partitions())) {
            engine.broker()
                    .read(partition, 0, Integer.MAX_VALUE)
                    .forEach(message -> values.compute(
                            new String(message.key(), UTF_8),
                            (key, old) -> message.value() == null ? null : new String(message.value(), UTF_8)));
        }
        return List.copyOf(values.values());
    }

    @Test
    void aDumpReplaysAndAppliesOnAnEmptyServerAndChangesNothingOnItsOwn() {
        engine.execute("""
                ALTER TABLE customers ADD COLUMN since date; ALTER TABLE orders RENAME note TO remark; ALTER SINK out SET (commit_interval = '1s');
                ALTER POOL side SET (threads = 1); CREATE MATERIALIZED VIEW everyone AS SELECT * FROM customers; ALTER TABLE customers ADD vip boolean""");
        String dump = files().dump();
        TestEngine replayed = withTopics(TestEngine.steady(Sizes.DEFAULT));
        replayed.execute(dump);
        TestEngine applied = withTopics(TestEngine.steady(Sizes.DEFAULT));
        applied.engine().definitions().apply(new DefinitionFiles.Request(dump, false, false));
        applied.timeline().runFor(10_000);

        assertThat(dump)
                .contains(
                        "remark varchar(5) FIELD 'note'",
                        "since date, vip boolean)",
                        "commit_interval = '1s'",
                        "threads = 1",
                        "it''s gross");
        for (TestEngine other : List.of(replayed, applied)) {
            assertThat(other.engine().definitions().dump()).isEqualTo(dump);
            assertThat(other.execute("SELECT * FROM everyone").columns())
                    .extracting(Field::name)
                    .containsExactly("id", "region", "since");
        }
        long end = catalogEnd();
        assertThat(begin(dump, true)).isEmpty();
        assertThat(begin(dump.replace("\n", "\n  -- laid out anew\n").replace("SELECT", "select"), true))
                .isEmpty();
        assertThat(catalogEnd()).isEqualTo(end);
    }

    private String edited() {
        return files().dump()
                        .replace("amount int", "amount bigint")
                        .replace("region varchar(5)", "region text")
                        .replace("FROM orders o JOIN customers c", "FROM stg_orders o JOIN stg_customers c")
                        .replace("sum(amount) AS total", "count(*) AS n, sum(amount)::bigint AS total")
                + """
                CREATE VIEW stg_orders AS SELECT id, customer, amount + 1 AS amount FROM orders;
                CREATE MATERIALIZED VIEW stg_customers AS SELECT id, upper(region) AS region FROM customers;
                """;
    }

    @Test
    void anEditedDumpTakesOverUnderLoadAndNoReaderSeesAMix() {
        String sql = edited();
        assertThat(begin(sql, false))
                .containsExactly(
                        "REBUILD customers",
                        "REBUILD orders",
                        "REBUILD orders_customer_idx",
                        "REBUILD sales",
                        "REBUILD mart.revenue",
                        "CREATE stg_orders",
                        "CREATE stg_customers");

        Set<String> seen = new LinkedHashSet<>();
        for (int round = 0; round < 12; round++) {
            order();
            String both = Answers.of(engine.engine()
                    .execute(
                            "SELECT (SELECT min(region) FROM sales), sum(total)::bigint / %s, min(region) FROM mart.revenue"
                                    .formatted(orders),
                            List.of())
                    .get(0));
            seen.add(both);
            engine.engine().execute("INSERT INTO customers VALUES (%s)".formatted(2 + round), List.of());
        }

        assertThat(seen).containsExactly("[[\"north\",10,\"north\"]]", "[[\"NORTH\",11,\"NORTH\"]]");
        assertThat(apply(sql, false)).isEmpty();
        assertThat(sunk("out"))
                .containsExactly(
                        "{\"region\":\"NORTH\",\"n\":9,\"total\":99}", "{\"region\":\"SOUTH\",\"n\":9,\"total\":99}");
        assertThat(rows("SELECT count(*), (SELECT total FROM best) FROM customers"))
                .isEqualTo("[[14,99]]");
    }

    /** The engine that is left behind never runs again, and its open transactions stay open. */
    @ParameterizedTest
    @ValueSource(ints = {0, 30, 120, 400, 1500})
    void aKillLeavesTheOldDefinitionsOrTheNew(int steps) {
        String before = files().dump();
        String sql = edited();
        begin(sql, false);
        IntStream.range(0, steps).forEach(any -> engine.step());

        TestEngine next = TestEngine.on(engine.broker(), TestEngine.SLICED);
        String found = next.engine().definitions().dump();
        next.timeline().runFor(60_000);

        assertThat(found).isIn(before, next.engine().definitions().dump());
        assertThat(changes(next.engine().definitions().apply(new DefinitionFiles.Request(sql, true, true))))
                .isEmpty();
        assertThat(sunk("out"))
                .containsExactly(
                        "{\"region\":\"NORTH\",\"n\":3,\"total\":33}", "{\"region\":\"SOUTH\",\"n\":3,\"total\":33}");
    }

    @Test
    void aDryRunChangesNothingAndTheOldFileCancelsTheNew() {
        String before = files().dump();
        long end = catalogEnd();
        Set<String> topics = Set.copyOf(engine.broker().topics());
        String sql = edited()
                + "CREATE POOL p; CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v WITH (pool = 'p') AS SELECT * FROM t; CREATE SINK s FROM v WITH (topic = 's')";

        assertThat(files().apply(new DefinitionFiles.Request(sql, false, true)))
                .map(step -> step.action() + " " + step.name() + ": " + step.why())
                .contains(
                        "REBUILD orders: column \"amount\" goes from integer to bigint",
                        "KEEP attention: ",
                        "CREATE s: ",
                        "REBUILD sales: its words have changed");
        assertThat(catalogEnd()).isEqualTo(end);
        assertThat(engine.broker().topics()).isEqualTo(topics);

        begin(edited(), false);
        assertThatThrownBy(() -> engine.engine().execute("DROP VIEW mart.revenue CASCADE", List.of()))
                .hasMessageContaining("still catching up");
        assertThat(apply(before, false)).isEmpty();
        assertThat(files().dump()).isEqualTo(before);
        assertThat(rows("INSERT INTO customers VALUES (7); SELECT count(*) FROM customers"))
                .isEqualTo("[[3]]");
    }

    @Test
    void onlyPruningDrops() {
        String less = SHOP.replaceAll(
                "(?m)^(CREATE (SINK|INDEX|VIEW|FUNCTION|MATERIALIZED VIEW (mart|attention))|COMMENT).*$", "");
        assertThat(apply(less, false)).isEmpty();
        assertThatThrownBy(() -> begin(less.replace(", note varchar(5)", ""), false))
                .hasMessageContaining("would lose its column \"note\"");

        assertThat(apply(less.replace(", note varchar(5)", ""), true))
                .containsExactly(
                        "REBUILD orders",
                        "REBUILD sales",
                        "DROP attention",
                        "DROP best",
                        "DROP dead",
                        "DROP mart.revenue",
                        "DROP orders_customer_idx",
                        "DROP out",
                        "DROP taxed(bigint)");
        assertThat(rows("SELECT count(*) FROM sales")).isEqualTo("[[6]]");
        assertThat(files().dump()).doesNotContain("COMMENT", "INDEX", "revenue");
    }

    @Test
    void aChangeReachesWhatTookItInAndWhatTheFileLeavesOut() {
        assertThat(apply("CREATE FUNCTION taxed(n bigint) RETURNS bigint RETURN n * 3", false))
                .containsExactly("ALTER taxed(bigint)", "REBUILD attention");
        assertThat(apply("CREATE TABLE visits (customer int, seconds smallint) WITH (topic = 'visits')", false))
                .containsExactly("ALTER visits", "REBUILD attention");
        assertThat(apply(
                        "CREATE TABLE visits (page text, customer int, seconds smallint) WITH (topic = 'visits')",
                        false))
                .containsExactly("ALTER visits");
        assertThat(apply(
                        "CREATE SINK out FROM mart.revenue WITH (topic = 'out', key = 'region', commit_interval = '2s')",
                        false))
                .containsExactly("ALTER out");
        assertThat(apply("CREATE SINK out FROM mart.revenue WITH (topic = 'other', key = 'region')", false))
                .containsExactly("REBUILD out");

        assertThat(rows("SELECT * FROM attention")).isEqualTo("[[18]]");
        assertThat(sunk("other")).hasSize(2).isEqualTo(sunk("out"));
    }

    @Test
    void aStarTakesTheColumnsThatTheFileGivesItsTable() {
        String file =
                "CREATE TABLE t (a int PRIMARY KEY); CREATE MATERIALIZED VIEW every AS SELECT * FROM t; CREATE MATERIALIZED VIEW one AS SELECT a FROM t";
        apply(file, false);
        engine.execute("INSERT INTO t VALUES (1)");

        assertThat(apply(file.replace("a int", "b int DEFAULT 7, a int"), false))
                .containsExactly("REBUILD t", "REBUILD every");
        assertThat(rows("SELECT * FROM every, one")).isEqualTo("[[7,1,1]]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CREATE VIEW a AS SELECT 1 AS n; INSERT INTO customers VALUES (9)                | false | run this statement with riffle sql (line 1, column 33)
            CREATE VIEW a AS SELECT 1 AS n; CREATE VIEW a AS SELECT 2 AS n                  | false | defines "a" twice
            CREATE VIEW a AS SELECT * FROM b; CREATE VIEW b AS SELECT * FROM a                              | false | relation "a" does not exist
            CREATE VIEW orders AS SELECT 1 AS n                                             | false | the name of a table that stands
            CREATE INDEX orders_customer_idx ON orders (amount)                             | false | stands in other words
            CREATE SINK out FROM mart.revenue WITH (topic = 'out', key = 'total')           | false | cannot change its option key
            CREATE MATERIALIZED VIEW mart.revenue AS SELECT region FROM sales               | false | sink "out" cannot follow
            CREATE MATERIALIZED VIEW sales AS SELECT id FROM orders                         | false | view "mart.revenue" cannot follow
            CREATE TABLE customers (id int PRIMARY KEY, region varchar(2))                  | false | value too long
            CREATE VIEW a AS SELECT * FROM orders                                                   | true  | this needs "orders"
            -- nothing                                                                      | true  | would drop everything
            """)
    void aFileThatCannotTakeEffectIsRefusedWithNothingChanged(String sql, boolean prunes, String cause) {
        long end = catalogEnd();
        assertThatThrownBy(() -> begin(sql, prunes))
                .isInstanceOf(SqlException.class)
                .hasMessageContaining(cause);
        assertThat(catalogEnd()).isEqualTo(end);
    }

    @Test
    void statementsJoinAReplacementThatIsStillCatchingUp() {
        engine.execute("""
                CREATE MATERIALIZED VIEW a AS SELECT id, amount FROM orders; CREATE MATERIALIZED VIEW b AS SELECT id, customer FROM orders;
                CREATE MATERIALIZED VIEW slow AS SELECT count(*) AS n FROM visits;
                CREATE MATERIALIZED VIEW top AS SELECT sum(amount + customer) AS n FROM a JOIN b USING (id);
                ALTER MATERIALIZED VIEW slow PAUSE""");
        order();
        String init = """
                CREATE OR REPLACE MATERIALIZED VIEW a AS SELECT id, amount * n AS amount, n FROM orders, slow;
                CREATE OR REPLACE MATERIALIZED VIEW b AS SELECT id, 0::bigint AS customer FROM orders;
                CREATE MATERIALIZED VIEW later AS SELECT max(n) AS n FROM a""";

        engine.engine().initialize(init);
        long end = catalogEnd();
        engine.engine().initialize(init);
        assertThat(catalogEnd()).isEqualTo(end);
        assertThat(rows("SELECT * FROM top")).isEqualTo("[[73]]");

        engine.execute("ALTER MATERIALIZED VIEW slow RESUME");
        engine.timeline().runFor(10_000);
        assertThat(rows("SELECT * FROM top, later")).isEqualTo("[[490,7]]");
    }

    @Test
    void acceptingALossIsNoChangeOfWords() {
        engine.execute(
                "CREATE VIEW seen AS SELECT seconds FROM visits; CREATE MATERIALIZED VIEW total AS SELECT sum(seconds) FROM seen; SELECT * FROM total");
        engine.broker().truncate(new Partition("visits", 0), 2);
        String same = "CREATE OR REPLACE VIEW seen WITH (allow_truncated = true) AS SELECT seconds FROM visits";

        assertThat(rows(same + "; SELECT * FROM total")).isEqualTo("[[6]]");
        assertThat(apply(same, false)).isEmpty();
        assertThatThrownBy(() -> begin("CREATE VIEW seen AS SELECT seconds, 1 AS n FROM visits", false))
                .hasMessageContaining("would miss rows");
        assertThat(apply(same.replace("seconds", "seconds, 1 AS n"), false))
                .containsExactly("ALTER seen", "REBUILD total");
        assertThat(rows("SELECT * FROM total")).isEqualTo("[[4]]");
    }

    @Test
    void aScriptThatAltersAndRenamesIsSafeToRepeat() {
        String init = """
                CREATE TABLE t (a int, gone int); INSERT INTO t VALUES (1, 2); CREATE VIEW v AS SELECT a FROM t; COMMENT ON TABLE t IS 'x';
                ALTER TABLE t DROP gone; ALTER TABLE t RENAME a TO b; ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (3);""";
        engine.engine().initialize(init);
        engine.engine().initialize(init);
        assertThat(rows("SELECT sum(a) FROM v")).isEqualTo("[[4]]");

        assertThatThrownBy(() -> engine.engine().initialize("CREATE TABLE u (b int, c int)"))
                .hasMessageContaining("does not say OR REPLACE");
        engine.engine().initialize("CREATE OR REPLACE TABLE u (b int, c int DEFAULT 5)");
        assertThat(rows("SELECT sum(b * c) FROM u")).isEqualTo("[[20]]");
    }

    @Test
    void definitionsCanBeLookedAt() {
        assertThat(rows("DESCRIBE customers"))
                .isEqualTo(
                        "[[\"id\",\"integer\",false,true,null,null],[\"region\",\"character varying(5)\",true,false,\"'north'\",null]]");
        assertThat(rows("DESCRIBE best")).isEqualTo("[[\"total\",\"bigint\",true,false,null,null]]");
        assertThat(rows("SHOW CREATE VIEW best"))
                .isEqualTo("[[\"best\",\"CREATE VIEW best AS SELECT max(total) AS total FROM mart.revenue\"]]");
        assertThat(rows("SHOW CREATE FUNCTION taxed")).contains("RETURN n * 2");
        assertThat(rows("SHOW VIEWS")).contains("best", "sales");
        assertThat(rows("SHOW MATERIALIZED VIEWS")).contains("sales").doesNotContain("best");
    }
}
