package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.live.Subscription;
import io.riffle.kafka.Partition;
import io.riffle.topology.pool.Address;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ViewsOnViewsTest extends EngineCases {
    private static final String PER_ACCOUNT =
            "CREATE OR REPLACE MATERIALIZED VIEW spent AS SELECT account, %s AS n FROM payments GROUP BY account";

    @BeforeEach
    void pay() {
        engine.createTopic("payments", 2);
        engine.execute("CREATE TABLE payments (account int, amount bigint) WITH (topic = 'payments');"
                + PER_ACCOUNT.formatted("sum(amount)::bigint"));
        IntStream.range(0, 10).forEach(each -> pay(each % 5, 10));
    }

    private void pay(int account, long amount) {
        send("payments", account % 2, null, "{'account':%s,'amount':%s}".formatted(account, amount));
    }

    @Test
    void aViewAboveSeesWhatHasExpiredAndIsReplacedWithNoTopic() {
        expire("payments", 0);
        expire("payments", 1);

        assertThat(rows("CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM spent; SELECT * FROM total"))
                .isEqualTo("[[100]]");
        assertThat(
                        rows(
                                "CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT max(n) AS n FROM spent; SELECT * FROM total"))
                .isEqualTo("[[20]]");
        assertThat(rows("EXPLAIN MATERIALIZED VIEW total"))
                .contains("Import spent (n)")
                .doesNotContain("Source");
        assertRefused(
                "CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT max(amount) AS n FROM payments",
                "only view \"spent\" still accounts for");
        assertRefused(
                "CREATE POOL p; CREATE MATERIALIZED VIEW apart WITH (pool = 'p') AS SELECT * FROM spent",
                "would miss rows");
    }

    @Test
    void viewsAboveAReplacedOneTakeTheDifferenceAndKeepWhatOnlyTheyHold() {
        engine.createTopic("visits", 1);
        IntStream.range(0, 3).forEach(account -> send("visits", 0, null, "{'account':" + account + "}"));
        engine.execute("""
                CREATE TABLE visits (account int) WITH (topic = 'visits');
                CREATE MATERIALIZED VIEW visitors AS SELECT account, n FROM visits JOIN spent USING (account);
                CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM visitors""");
        expire("visits", 0);
        List<String> ids = List.of(id("visitors"), id("total"));
        String replaced = id("spent");

        assertThat(rows(PER_ACCOUNT.formatted("count(*) AS other, sum(amount + 1)::bigint") + "; SELECT * FROM total"))
                .isEqualTo("[[66]]");
        pay(0, 9);

        assertThat(rows("SELECT * FROM total")).isEqualTo("[[76]]");
        assertThat(List.of(id("visitors"), id("total"))).isEqualTo(ids);
        assertThat(stored()).containsAll(ids).doesNotContain(replaced);
    }

    @Test
    void aViewIsBuiltAgainFromStoredRowsIfAColumnThatItUsesChangesItsType() {
        engine.execute("CREATE MATERIALIZED VIEW halves AS SELECT DISTINCT n / 8 AS part FROM spent");
        String before = id("halves");

        assertThat(rows(PER_ACCOUNT.formatted("sum(amount)::float8") + "; SELECT * FROM halves"))
                .isEqualTo("[[2.5]]");
        assertThat(id("halves")).isNotEqualTo(before);
    }

    @Test
    void aViewIsBuiltAgainIfItsRowsWouldComeToLieElsewhereThanItSays() {
        engine.execute("""
                CREATE MATERIALIZED VIEW twice AS SELECT account, 2 * n AS n FROM spent;
                CREATE OR REPLACE MATERIALIZED VIEW spent AS SELECT DISTINCT ON (account) account, amount AS n FROM (SELECT * FROM payments LIMIT 100) p;
                CREATE MATERIALIZED VIEW joined AS SELECT account FROM twice JOIN payments USING (account)""");

        assertThat(rows("SELECT count(*) FROM joined")).isEqualTo("[[10]]");
    }

    @Test
    void aReplacedDefinitionStaysUntilAPausedImporterHasTakenTheDifference() {
        engine.execute(
                "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM spent; SELECT * FROM total; ALTER MATERIALIZED VIEW total PAUSE");
        String first = id("spent");
        engine.execute(PER_ACCOUNT.formatted("count(*)") + ";" + PER_ACCOUNT.formatted("2 * count(*)"));

        assertThat(stored()).contains(first);
        assertRefused("SELECT * FROM total", "is paused");
        assertThat(rows("ALTER MATERIALIZED VIEW total RESUME; SELECT * FROM total"))
                .isEqualTo("[[20]]");
        assertThat(stored()).doesNotContain(first);
    }

    @Test
    void aViewThatFailsInMidEpochIsNamedAboveAndItsReplacementShowsNoMixedState() {
        engine.execute("""
                CREATE MATERIALIZED VIEW copy AS SELECT * FROM spent;
                CREATE MATERIALIZED VIEW top AS SELECT * FROM copy;
                CREATE MATERIALIZED VIEW paid AS SELECT count(*) FROM payments;
                SELECT * FROM top;
                ALTER MATERIALIZED VIEW spent PAUSE""");
        pay(0, 1000);
        pay(1, 1000);
        // The clock comes to know of both payments, and so puts them in one epoch. What was fetched is forgotten.
        engine.execute("SELECT * FROM paid");
        engine.timeline().runFor(30_000);
        engine.broker().truncate(new Partition("payments", 1), Long.MAX_VALUE);
        engine.restartTasks();
        List<String> seen = new ArrayList<>();
        try (Subscription subscription = engine.subscribe("top")) {
            engine.execute("ALTER MATERIALIZED VIEW spent RESUME");
            assertRefused("SELECT * FROM top", "it reads \"spent\", which is failing", "has lost messages");

            engine.execute(PER_ACCOUNT
                    .replace("spent AS", "spent WITH (allow_truncated = true) AS")
                    .formatted("count(*)"));

            assertThat(rows("SELECT * FROM top ORDER BY 1")).isEqualTo("[[0,3],[2,2],[4,2]]");
            engine.drain(subscription)
                    .forEach(event ->
                            seen.add(event.complete() + " " + event.changes().size()));
        }
        assertThat(seen).containsExactly("true 5", "true 8");
    }

    @Test
    void aPausedViewHoldsUpThoseAboveItByName() {
        engine.execute(
                "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM spent; SELECT * FROM total; ALTER MATERIALIZED VIEW spent PAUSE");

        assertThat(rows("SELECT * FROM total")).isEqualTo("[[100]]");
        pay(0, 1);
        assertRefused("SELECT * FROM total", "\"spent\" is paused");
        assertThat(rows("ALTER MATERIALIZED VIEW spent RESUME; SELECT * FROM total"))
                .isEqualTo("[[101]]");
    }

    @Test
    void errorsComeAndGoWithTheRows() {
        engine.execute(PER_ACCOUNT.formatted("100 / sum(amount)::bigint")
                + "; CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM spent");
        pay(0, -20);
        assertThat(engine.execute("SELECT * FROM total").errors().describe())
                .isEqualTo("1 error in the input: division by zero, in (100 / sum(amount)::bigint)"
                        + " for the row with account = 0, sum(amount) = 0");

        pay(0, 20);
        assertThat(engine.execute("SELECT * FROM total").errorCount()).isZero();
    }

    @Test
    void nothingBelowASinkThatOnlyAddsIsReplaced() {
        engine.execute("""
                CREATE MATERIALIZED VIEW large AS SELECT * FROM payments WHERE amount > 5;
                CREATE MATERIALIZED VIEW first AS SELECT * FROM large WHERE account = 0;
                CREATE SINK log FROM first WITH (topic = 'log', envelope = 'append')""");

        assertRefused(
                "CREATE OR REPLACE MATERIALIZED VIEW large AS SELECT * FROM payments", "sink \"log\" cannot follow");
        assertRefused("CREATE SINK back FROM first WITH (topic = 'payments')", "the view reads topic \"payments\"");
        engine.execute(
                "DROP SINK log; CREATE OR REPLACE MATERIALIZED VIEW large AS SELECT account, max(amount) AS amount FROM payments GROUP BY 1");
        assertRefused(
                "CREATE SINK log FROM first WITH (topic = 'log2', envelope = 'append')",
                "cannot say that a row has gone");
    }

    @Test
    void dependenciesReachThroughImports() {
        engine.execute(
                "CREATE MATERIALIZED VIEW a AS SELECT * FROM spent; CREATE MATERIALIZED VIEW b AS SELECT * FROM a");

        assertRefused("DROP TABLE payments", "others depend on it: a, b, spent");
        assertRefused("CREATE OR REPLACE MATERIALIZED VIEW spent AS SELECT * FROM b", "cannot read itself");
        engine.execute("DROP TABLE payments CASCADE");
        assertThat(stored()).containsExactly(Address.TASK.view());
    }
}
