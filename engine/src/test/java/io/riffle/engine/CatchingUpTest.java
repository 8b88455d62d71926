package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Plan;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A bucket with a backlog keeps the epoch open for all, but not for long. */
class CatchingUpTest {
    private static final int CALLS_PER_SECOND = 50;

    private ViewState view;
    private Buckets buckets;

    @BeforeEach
    void oneBucketIsBehindAndOneIsLevel() {
        Sandbox sandbox = new Sandbox(Buckets.TINY, 0, Optional.empty());
        sandbox.createTopic("t", 2);
        sandbox.execute(
                "CREATE TABLE t (k int PRIMARY KEY, n int) WITH (topic = 't'); CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t");
        Plan plan = sandbox.find("v").orElseThrow().plan();
        view = new ViewState("v", plan, 0);
        buckets = new Buckets(plan, index -> view);
        IntStream.range(0, 2).forEach(buckets::open);
        buckets.finish();
        buckets.input("t", 1, "1", "{\"n\":1}", true);
        work(1);
        buckets.input("t", 0, "2", "{\"n\":10}");
        work(2);
        assertThat(view.epoch()).isEqualTo(1);
    }

    @Test
    void theBacklogIsOneEpoch() {
        buckets.input("t", 1, "1", "{\"n\":2}");
        work(2);

        assertThat(view.epoch()).isEqualTo(2);
        assertThat(total()).isEqualTo(12);
    }

    @Test
    void aBacklogThatGoesOnHoldsNobodyUpForEver() {
        work((int) (Pace.SLICED.catchUpMillis() / 1000));

        assertThat(total()).isEqualTo(11);
    }

    private void work(int seconds) {
        IntStream.range(0, seconds * CALLS_PER_SECOND).forEach(call -> buckets.work(call % 2));
    }

    private long total() {
        try (Lease lease = view.lease(Instant.now())) {
            return ((LongColumn) lease.rows(runs -> runs.scan(null, 100)).rows().column(0)).get(0);
        }
    }
}
