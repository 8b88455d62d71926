package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.topology.pool.Address;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexesTest extends EngineCases {
    private static final String JOIN =
            "CREATE MATERIALIZED VIEW %s AS SELECT c.id, sum(amount) FROM customers c JOIN orders o ON o.customer = c.id WHERE amount > %s GROUP BY 1";

    @BeforeEach
    void fill() {
        engine.execute("""
                CREATE TABLE orders (id int PRIMARY KEY, customer int, amount numeric(6,2));
                CREATE TABLE customers (id bigint PRIMARY KEY, name text);
                INSERT INTO orders SELECT n, n % 10, n FROM generate_series(1, 100) n;
                INSERT INTO customers VALUES (1, 'ann'), (2, 'bob')""");
    }

    private List<String> reads(String query) {
        return Answers.plan(engine, query).stream()
                .filter(line -> line.startsWith("As a SELECT: "))
                .map(line -> line.substring(13))
                .toList();
    }

    private String indexes() {
        return JavaValues.rows(Map.class, engine.execute("SHOW INDEXES")).stream()
                .map(row -> row.get("name") + " for " + row.get("used_by"))
                .collect(Collectors.joining("; "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            id = 7                                      | Lookup orders (id) key=(7)                                             | 1
            id > 97                                     | Lookup orders (id) above=97                                            | 3
            customer IN (1, 2, 99)                      | Lookup orders (id, customer) index=by_customer keys=3                  | 20
            customer = ANY(ARRAY[1, 2])                 | Lookup orders (id, customer) index=by_customer keys=2                  | 20
            customer = 1 AND amount < 21.001            | Lookup orders (id, customer, amount) index=by_customer key=(1) to=21.00 | 3
            customer = 1 ORDER BY amount DESC LIMIT 2   | Lookup orders (id, customer, amount) index=by_customer key=(1) first=2 | 2
            customer = 1 ORDER BY amount LIMIT 2        | Lookup orders (id, customer, amount) index=by_customer key=(1) last=2  | 2
            true LIMIT 5                                | Lookup orders (id) first=5                                             | 5
            amount = 5                                  | Scan orders (id, amount)                                               | 1
            """)
    void aQueryReadsWhatAnArrangementNarrowsItTo(String condition, String read, long count) {
        engine.execute("CREATE INDEX by_customer ON orders (customer, amount DESC)");
        String query = "SELECT id FROM orders WHERE " + condition;

        assertThat(reads(query)).containsExactly(read);
        assertThat(engine.execute(query).rowCount()).isEqualTo(count);
    }

    @Test
    void aJoinInAQueryProbesTheSideThatIsNotNarrowed() {
        engine.execute("CREATE INDEX by_customer ON orders (customer)");
        String query = "SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer WHERE ";

        assertThat(reads(query + "c.id = 1"))
                .containsExactly("Probe orders (customer) index=by_customer", "Lookup customers (id) key=(1)");
        assertThat(reads(query + "o.id = 1"))
                .containsExactly("Lookup orders (id, customer) key=(1)", "Probe customers (id)");
        assertThat(rows(query + "c.id = 1")).isEqualTo("[[10]]");
    }

    @Test
    void theFirstJoinMakesAnIndexThatOthersShareAndTheLastFrees() {
        long before = census("orders").bytes();
        engine.execute(JOIN.formatted("a", 0) + ";" + JOIN.formatted("b", 50));

        assertThat(rows("SELECT * FROM a JOIN b USING (id) ORDER BY id"))
                .isEqualTo("[[1,460.00,355.00],[2,470.00,360.00]]");
        assertThat(indexes()).isEqualTo("orders_customer_auto for a, b");
        assertThat(census("a").arrangements()).noneMatch(part -> part.operator().equals("Join"));
        assertThat(census("orders").bytes()).isGreaterThan(before);
        assertRefused("DROP INDEX orders_customer_auto", "a join of a, b");

        engine.execute("DROP VIEW a");
        assertThat(indexes()).isEqualTo("orders_customer_auto for b");
        engine.execute("DROP VIEW b");
        assertThat(stored()).containsOnly(Address.TASK.view(), id("orders"), id("customers"));
        assertThat(census("orders").bytes()).isEqualTo(before);
    }

    @Test
    void anIndexIsNamedAndUnnamedWithoutBeingBuiltAgain() {
        engine.execute(JOIN.formatted("a", 0));
        String index = id("orders_customer_auto");

        engine.execute("CREATE INDEX ON orders (customer)");
        assertThat(indexes()).isEqualTo("orders_customer_idx for a");
        assertThat(rows("EXPLAIN MATERIALIZED VIEW a")).contains("index=orders_customer_idx");

        engine.execute("DROP INDEX orders_customer_idx; UPDATE orders SET amount = 1 WHERE customer = 2");
        assertThat(id("orders_customer_auto")).isEqualTo(index);
        assertThat(rows("SELECT * FROM a ORDER BY id")).isEqualTo("[[1,460.00],[2,10.00]]");
    }

    @Test
    void anIndexFollowsItsViewAndGoesWithIt() {
        String view = "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT id, %s FROM orders";
        engine.execute(view.formatted("customer") + "; CREATE INDEX i ON v (customer);"
                + view.formatted("customer + 1 AS customer"));

        assertThat(reads("SELECT id FROM v WHERE customer = 10"))
                .containsExactly("Lookup v (id, customer) index=i key=(10)");
        assertThat(rows("SELECT min(id) FROM v WHERE customer = 10")).isEqualTo("[[9]]");
        assertRefused(view.formatted("amount"), "index \"i\" cannot follow");
        assertRefused("CREATE VIEW plain AS SELECT 1 AS n; CREATE INDEX ON plain (n)", "whose rows are not stored");
        engine.execute("DROP VIEW v");
        assertThat(indexes()).isEmpty();
    }

    @Test
    void aScriptThatIsRunAgainMakesNoSecondIndex() {
        engine.engine().initialize("CREATE INDEX ON orders (amount)");
        engine.engine().initialize("create index on orders (amount)");

        assertThat(indexes()).isEqualTo("orders_amount_idx for ");
    }
}
