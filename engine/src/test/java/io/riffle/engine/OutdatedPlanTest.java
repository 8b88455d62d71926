package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Explain;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.PlanJson;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Partition;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A corrected function is played by a constant that changes under a view's stored state. */
class OutdatedPlanTest {
    private static final int ROWS = 30;

    /** How many rows a view has, and the error of each copy that it lists. */
    private record Content(long rows, List<String> errors) {}

    static List<String> queries() {
        return List.of(
                "SELECT v + %s FROM t",
                "SELECT v + %s, count(*) FROM t GROUP BY 1",
                "SELECT id, sum(v + %s) FROM t GROUP BY 1",
                "SELECT a.id, b.id AS other FROM t a JOIN t b ON a.v + %s = b.v + 100",
                "SELECT v + %s AS w FROM t ORDER BY w DESC LIMIT 100",
                "SELECT id %% 3, array_agg(v + %s) FROM t GROUP BY 1",
                "SELECT lag(id) OVER (ORDER BY v + %s DESC) FROM t",
                "SELECT id FROM t WHERE 1 / (v - v + 200 - %s) >= 0");
    }

    @ParameterizedTest
    @MethodSource("queries")
    void aRetractionThatFindsNoRowIsListedAndLeavesNoNegativeRow(String query) {
        Content content = afterDeletingAll(query.formatted(100), query.formatted(200));

        assertThat(content.errors()).hasSizeGreaterThanOrEqualTo(ROWS);
        assertThat(content.errors()).allMatch(error -> error.startsWith("a deleted row was not found"));
    }

    @ParameterizedTest
    @MethodSource("queries")
    void retractionsThatMatchAreNoErrors(String query) {
        assertThat(afterDeletingAll(query.formatted(100), query.formatted(100))).isEqualTo(new Content(0, List.of()));
    }

    @Test
    void aViewIsKeptIfMessagesThatItStillCountsWereDeletedBeforeTheirTime() {
        TestEngine engine = new TestEngine(TestEngine.TINY, 0, Optional.empty());
        engine.broker().createTopic("t", 1, Map.of("retention.ms", "604800000", "retention.bytes", "-1"));
        engine.execute("""
                CREATE TABLE t (at timestamptz METADATA FROM 'timestamp') WITH (topic = 't');
                CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t WHERE at > now() - interval '1 hour'""");
        IntStream.range(0, 3)
                .forEach(each -> engine.produce("t", 0, System.currentTimeMillis(), null, "{}".getBytes(UTF_8)));
        engine.execute("SELECT * FROM v");
        engine.broker().truncate(new Partition("t", 0), 2);
        Entry entry = engine.engine().view("v").entry();
        Plan outdated = new Plan(1, entry.plan().buckets(), entry.plan().nodes());

        engine.produce("_riffle-catalog", 0, entry.id().getBytes(UTF_8), PlanJson.write(entry.withPlan(outdated)));
        engine.timeline().runFor(10_000);

        assertThat(Answers.rows(engine, "SELECT * FROM v")).isEqualTo("[[3]]");
        assertThat(engine.engine().outdated(engine.engine().view("v")).orElseThrow())
                .contains("has lost the messages");
    }

    @Test
    void aPlanOfTheFirstReleaseGoesOnKnowingOnlyTheLettersOfAscii() {
        TestEngine engine = TestEngine.steady(TestEngine.TINY);
        String query =
                "SELECT upper(s%1$s), initcap(s%1$s) FROM t WHERE s%1$s ILIKE 'ü%%' OR lower(s%1$s) = 'é' OR s%1$s ~* 'ö'";
        engine.execute("CREATE TABLE t (s text); CREATE MATERIALIZED VIEW v AS %s; CREATE MATERIALIZED VIEW c AS %s"
                .formatted(query.formatted(""), query.formatted(" COLLATE \"C\"")));
        Plan now = engine.engine().view("v").entry().plan();
        Plan ascii = engine.engine().view("c").entry().plan();

        Plan migrated = new Plan(1, now.buckets(), now.nodes(), now.slots(), now.imports(), now.placements());

        assertThat(migrated.nodes()).isNotEqualTo(now.nodes());
        // COLLATE itself shows as a cast.
        assertThat(Explain.lines(migrated))
                .hasToString(Explain.lines(ascii).toString().replace("::text", ""));
    }

    private static Content afterDeletingAll(String asItWas, String asItIs) {
        TestEngine engine = new TestEngine(TestEngine.TINY, 0, Optional.empty());
        engine.createTopic("t", 2);
        // In a pool of their own the views read the topic themselves, as those of the first release do.
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int) WITH (topic = 't');
                CREATE POOL apart;
                CREATE MATERIALIZED VIEW v WITH (pool = 'apart') AS %s;
                CREATE MATERIALIZED VIEW corrected WITH (pool = 'apart') AS %s""".formatted(asItWas, asItIs));
        IntStream.range(0, ROWS)
                .forEach(id ->
                        engine.produce("t", id % 2, ("" + id).getBytes(UTF_8), ("{\"v\":" + id + "}").getBytes(UTF_8)));
        engine.execute("SELECT * FROM v");

        Entry entry = engine.engine().view("v").entry();
        Relation old = entry.relation();
        Plan plan = engine.find("corrected").orElseThrow().plan();
        Plan outdated = new Plan(1, plan.buckets(), plan.nodes());
        Entry kept = entry.withRelation(new Relation(old.id(), old.kind(), "v", old.sql(), null, outdated, old.seen()))
                .with(Map.of("kept", "the test says so"));
        engine.produce("_riffle-catalog", 0, old.id().getBytes(UTF_8), PlanJson.write(kept));
        engine.timeline().runFor(1000);
        IntStream.range(0, ROWS).forEach(id -> engine.produce("t", id % 2, ("" + id).getBytes(UTF_8), null));
        engine.execute("SELECT count(*) FROM v");

        try (Lease lease = engine.lease("v")) {
            List<Batch> rows = new ArrayList<>();
            lease.scan(Lease.Part.ROWS, Batch.EMPTY, rows::add);
            List<String> errors = new ArrayList<>();
            lease.scan(
                    Lease.Part.ERRORS,
                    Batch.EMPTY,
                    batch -> copies(batch).forEach(row -> errors.add(ErrorRows.describe(batch, row))));
            return new Content(
                    rows.stream().mapToLong(batch -> copies(batch).count()).sum(), errors);
        }
    }

    private static IntStream copies(Batch batch) {
        return IntStream.range(0, batch.size()).flatMap(row -> {
            assertThat(batch.diffs().get(row)).isPositive();
            return IntStream.generate(() -> row).limit(batch.diffs().get(row));
        });
    }
}
