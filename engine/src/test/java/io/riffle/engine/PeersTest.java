package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Plan;
import io.riffle.state.ChunkCache;
import io.riffle.topology.read.Anchor;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ReportCodec;
import io.riffle.topology.read.ViewState;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Buckets on two instances that hear of each other late, through the bytes of their reports. */
class PeersTest {
    private static final int BUCKETS = 4;

    private final Plan plan = plan();
    private final List<ViewState> instances = List.of(new ViewState("v", plan, 0), new ViewState("v", plan, 0));
    private final int[] owners = {0, 1, 0, 1};
    private final Buckets buckets = new Buckets(plan, index -> instances.get(owners[index]));
    private final ReportCodec codec = new ReportCodec(plan.view(), buckets::store, new ChunkCache(1 << 20));

    private static Plan plan() {
        Sandbox schema = new Sandbox(Buckets.TINY, 0, Optional.empty());
        schema.createTopic("t", BUCKETS);
        schema.execute("""
                CREATE TABLE t (a int, b int) WITH (topic = 't');
                CREATE MATERIALIZED VIEW v AS
                SELECT k, sum(n) FROM (SELECT a AS k, 1 AS n FROM t UNION ALL SELECT b, -1 FROM t) halves GROUP BY k""");
        return schema.find("v").orElseThrow().plan();
    }

    private void work(Random random) {
        int index = random.nextInt(BUCKETS);
        if (random.nextInt(8) == 0) {
            buckets.input("t", index, null, "{\"a\":" + random.nextInt(12) + ",\"b\":" + random.nextInt(12) + "}");
        } else {
            buckets.work(index);
        }
    }

    private void report(int from) {
        instances
                .get(1 - from)
                .hear(
                        "" + from,
                        codec.read(ReportCodec.write(instances.get(from).report())));
    }

    private Map<Long, Long> read(Lease lease) {
        // A reader waits for the report that replaces runs which are gone.
        report(0);
        report(1);
        Map<Long, Long> sums = new TreeMap<>();
        lease.scan(Lease.Part.ROWS, Batch.EMPTY, rows -> {
            for (int row = 0; row < rows.size(); row++) {
                assertThat(sums.put(((LongColumn) rows.column(0)).get(row), ((LongColumn) rows.column(1)).get(row)))
                        .isNull();
            }
        });
        assertThat(sums.values().stream().mapToLong(Long::longValue).sum()).isZero();
        return sums;
    }

    private void start() {
        instances.get(0).meet(Set.of("1"));
        instances.get(1).meet(Set.of("0"));
        IntStream.range(0, BUCKETS).forEach(buckets::open);
    }

    private void run(Random random, int steps) {
        for (int step = 0; step < steps; step++) {
            work(random);
            if (random.nextInt(30) == 0) {
                report(random.nextInt(2));
            }
        }
    }

    private void move(int bucket) {
        instances.get(owners[bucket]).withdraw(bucket);
        owners[bucket] = 1 - owners[bucket];
        buckets.open(bucket);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aLeaseKeepsItsEpochWhileBucketsMergeAndMoveElsewhere(int seed) {
        Random random = new Random(seed);
        start();
        run(random, 500);
        for (int round = 0; round < 12; round++) {
            report(0);
            report(1);
            try (Lease lease = instances.get(random.nextInt(2)).lease(Instant.now())) {
                // Nobody has heard of the lease yet.
                IntStream.range(0, 200).forEach(step -> work(random));
                Map<Long, Long> first = read(lease);
                move(random.nextInt(BUCKETS));
                run(random, 300);
                assertThat(read(lease)).isEqualTo(first);
            }
        }
        ViewState view = instances.get(0);
        assertThat(view.epoch()).isGreaterThan(50);
        assertThat(view.buckets().orElseThrow())
                .noneMatch(bucket -> bucket.rows().separates(view.epoch() / 2));
    }

    @Test
    void aSinksEpochOutlastsItsInstance() {
        Random random = new Random(6);
        Anchor first = instances.get(0).anchor();
        Anchor second = instances.get(1).anchor();
        start();
        first.settle(instances.get(0).term());
        run(random, 500);
        report(1);
        Lease committed = instances.get(0).lease(Instant.now());
        Map<Long, Long> content = read(committed);
        run(random, 500);

        instances.get(1).meet(Set.of());
        for (int step = 0; step < 100; step++) {
            buckets.work(1);
            buckets.work(3);
        }
        move(0);
        move(2);
        run(random, 1000);

        Lease again = instances.get(1).leaseAgain(committed.epoch());
        second.settle(instances.get(1).term());
        run(random, 500);
        assertThat(read(again)).isEqualTo(content);
    }

    @Test
    void aSubscriberThatFallsFarBehindIsCutOffAndHoldsNothingBack() {
        Random random = new Random(7);
        Arrays.fill(owners, 0);
        IntStream.range(0, BUCKETS).forEach(buckets::open);
        run(random, 500);
        Lease slow = instances.get(0).follow(Instant.now());
        while (instances.get(0).epoch() <= slow.epoch() + 1200) {
            buckets.input("t", 0, null, "{\"a\":1,\"b\":1}");
            IntStream.range(0, 5 * BUCKETS).forEach(step -> buckets.work(step % BUCKETS));
        }

        assertThatThrownBy(slow::errorCount).hasMessageContaining("its reader was too slow");
        assertThat(instances.get(0).isRead()).isFalse();
    }
}
