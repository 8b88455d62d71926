package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Hashing;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.kafka.Partition;
import io.riffle.state.RunGoneException;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Looks at every epoch of every view on every instance as it appears, and holds it to the promises. */
final class Witness {
    private record Moment(String view, long epoch) {}

    private record Tick(String pool, long epoch, Partition partition) {}

    /** The views of one engine, and which of them have changed since they were last looked at. */
    private static final class Watch {
        private final Engine engine;
        private final Map<Running, Boolean> seen = new IdentityHashMap<>();

        /** Another object after each change of the catalog. */
        private List<Running> catalog = List.of();

        Watch(Engine engine) {
            this.engine = engine;
        }

        List<Running> changed() {
            List<Running> changed = new ArrayList<>();
            for (Running view : engine.views()) {
                if (seen.putIfAbsent(view, false) == null) {
                    view.state().listen(() -> seen.put(view, false));
                }
                if (!seen.put(view, true)) {
                    changed.add(view);
                }
            }
            return changed;
        }
    }

    private final World world;
    private final Map<Engine, Watch> views = new IdentityHashMap<>();
    private final Map<ViewState, Long> lastEpochs = new IdentityHashMap<>();
    private final Map<Engine, Map<String, Long>> lastEpochsOfNames = new IdentityHashMap<>();
    private final Map<Moment, Map<Partition, Long>> cuts = new HashMap<>();
    private final Map<Tick, Long> ticks = new HashMap<>();

    /** The names that were dropped and made again in another pool, which may give the same epochs again. */
    private final Set<String> madeAgain = new HashSet<>();

    private final Map<String, String> firstPools = new HashMap<>();

    /** By the view's name. */
    private final Map<Moment, Bag> answers = new HashMap<>();

    /** Sums up all that it has seen, in its order. */
    private long digest;

    Witness(World world) {
        this.world = world;
    }

    long digest() {
        return digest;
    }

    int epochs() {
        return answers.size();
    }

    /** Checks what somebody has of a view against what that had at the epoch, if it was seen. */
    void check(Bag rows, String name, long epoch, String who) {
        assertThat(rows.counts().values()).as("%s at epoch %s", who, epoch).allMatch(copies -> copies > 0);
        if (answers.containsKey(new Moment(name, epoch)) && !madeAgain.contains(name)) {
            assertThat(rows).as("%s at epoch %s", who, epoch).isEqualTo(answers.get(new Moment(name, epoch)));
        }
    }

    void look() {
        world.oracle.read();
        for (Instance instance : world.instances) {
            if (!instance.isDead() && instance.engine() != null) {
                Engine engine = instance.engine();
                Watch watch = views.computeIfAbsent(engine, Watch::new);
                if (watch.catalog != engine.views()) {
                    watch.catalog = engine.views();
                    Deployer.checkWhole(engine);
                }
                watch.changed().forEach(view -> look(engine, view));
            }
        }
    }

    private void look(Engine engine, Running view) {
        ViewState state = view.state();
        long epoch = state.epoch();
        state.failure().ifPresent(cause -> assertThat(cause).doesNotContain("java."));
        if (epoch == 0 || epoch == lastEpochs.getOrDefault(state, 0L)) {
            return;
        }
        String name = view.relation().name();
        if (state.spec().epochBase() == 0
                && !firstPools.computeIfAbsent(name, unused -> view.pool()).equals(view.pool())) {
            madeAgain.add(name);
        }
        Long before = lastEpochsOfNames
                .computeIfAbsent(engine, unused -> new HashMap<>())
                .put(name, epoch);
        assertThat(epoch)
                .as("the epoch of %s", name)
                .isGreaterThanOrEqualTo(before == null || state.spec().epochBase() == 0 ? 0 : before);
        List<BucketState> buckets = state.buckets().orElse(List.of());
        if (buckets.isEmpty() || buckets.stream().anyMatch(bucket -> bucket.epoch() != epoch)) {
            return;
        }
        lastEpochs.put(state, epoch);
        Map<Partition, Long> cut = new HashMap<>();
        buckets.forEach(bucket -> cut.putAll(bucket.covered()));
        digest = Hashing.combine(digest, world.timeline.millis() + epoch * 31 + cut.hashCode());
        assertThat(cuts.computeIfAbsent(new Moment(state.spec().id(), epoch), unused -> cut))
                .as("the cut of %s at epoch %s, seen again", name, epoch)
                .isEqualTo(cut);
        cut.forEach((partition, offset) -> assertThat(
                        ticks.computeIfAbsent(new Tick(view.pool(), epoch, partition), unused -> offset))
                .as("%s in epoch %s of %s, against another view", partition, epoch, name)
                .isEqualTo(offset));
        if (Books.checks(name)) {
            read(view, buckets, epoch).ifPresent(rows -> world.books.check(name, rows, epoch));
        }
        Query.of(view.relation().sql()).ifPresent(query -> {
            Bag expected = world.oracle.answer(state.spec().id(), epoch, cut);

            answers.put(new Moment(name, epoch), expected);
            read(view, buckets, epoch)
                    .ifPresent(rows ->
                            assertThat(rows).as("%s at epoch %s", name, epoch).isEqualTo(expected));
        });
    }

    /** Nothing if a chunk cannot be had just now. */
    private static Optional<Bag> read(Running view, List<BucketState> buckets, long epoch) {
        RunSet runs = buckets.stream()
                .map(bucket -> bucket.rows().upTo(epoch))
                .reduce(RunSet::plus)
                .orElseThrow();
        Bag rows = new Bag();
        try {
            Lease.drain(
                    after -> runs.scan(after, 1000),
                    batch -> rows.add(batch.project(view.view().shown())));
            return Optional.of(rows);
        } catch (RunGoneException e) {
            return Optional.empty();
        }
    }
}
