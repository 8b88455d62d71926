package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Plan;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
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

    private static Content afterDeletingAll(String asItWas, String asItIs) {
        Plan before = outdated(asItWas);
        ViewState old = new ViewState("v", before, 0);
        Buckets filled = new Buckets(before, index -> old);
        IntStream.range(0, before.buckets()).forEach(filled::open);
        IntStream.range(0, ROWS).forEach(id -> filled.input("t", id % 2, "" + id, "{\"v\":" + id + "}"));
        filled.finish();

        Plan after = outdated(asItIs);
        ViewState view = new ViewState("v", after, 0);
        Buckets emptied = new Buckets(after, index -> view, filled.stored());
        IntStream.range(0, after.buckets()).forEach(emptied::open);
        IntStream.range(0, ROWS).forEach(id -> emptied.input("t", id % 2, "" + id, null));
        emptied.finish();

        try (Lease lease = view.lease(Instant.now())) {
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

    private static Plan outdated(String query) {
        Sandbox sandbox = new Sandbox(Buckets.TINY, 0, Optional.empty());
        sandbox.createTopic("t", 2);
        sandbox.execute("CREATE TABLE t (id int PRIMARY KEY, v int) WITH (topic = 't'); CREATE MATERIALIZED VIEW v AS "
                + query);
        Plan plan = sandbox.find("v").orElseThrow().plan();
        return new Plan(1, plan.buckets(), plan.nodes());
    }
}
