package io.riffle.topology.pool;

import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.state.Entries;
import io.riffle.state.Layout;
import io.riffle.state.RunReader;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.operator.Dataflow;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads the buckets that have lost their instance from the stores of standby tasks, until Streams has moved them.
 *
 * <p>A standby applies committed changes in their order, but may be at any place among them. A manifest follows the chunks that it
 * names, and those never change. So once it has a manifest that is as late as the last one reported, it has that report's epoch whole. A
 * chunk that has gone since means that a later manifest is on its way.
 */
public final class StandIns implements AutoCloseable {
    private static final long LOOK_MILLIS = 50;

    /** One bucket in one store. */
    private final class Copy {
        private final Entries store;
        private final Entries entries;
        private final int arrangement;
        private final RunReader rows;
        private final RunReader errors;
        private byte[][] manifests = {};
        private @Nullable BucketState known;
        private @Nullable BucketState state;

        Copy(Entries store, ViewSpec spec, Address address) {
            Node.View view = spec.plan().view();
            Layout layout = new Layout(new RowOrder(view.order()), view.filterWidth());
            this.store = store;
            this.entries = key -> store.get(address.key(key));
            this.arrangement = Dataflow.rowsArrangement(spec.plan());
            this.rows = new RunReader(layout, entries, pool.resources().cache());
            this.errors =
                    new RunReader(Layout.ascending(0), entries, pool.resources().cache());
        }

        /** Null if it has not come so far. */
        @Nullable
        BucketState asLateAs(BucketState last) {
            byte[][] now = {rows.manifest(arrangement), errors.manifest(arrangement + 1)};
            if (last != known || !Arrays.deepEquals(now, manifests)) {
                RunSet ofRows = rows.read(arrangement, now[0]);
                RunSet ofErrors = errors.read(arrangement + 1, now[1]);
                boolean isLevel = ofRows.isAsLateAs(last.rows()) && ofErrors.isAsLateAs(last.errors());
                state = isLevel
                        ? new BucketState(
                                last.epoch(),
                                last.covered(),
                                last.pins(),
                                ofRows,
                                ofErrors,
                                last.usage(),
                                last.figures(),
                                last.watermarks(),
                                entries)
                        : null;
                known = last;
                manifests = now;
            }
            return state;
        }
    }

    private final Pool pool;
    private final Job job;
    private final Map<Integer, Entries> stores = new ConcurrentHashMap<>();
    private Map<Address, Copy> copies = Map.of();

    StandIns(Pool pool) {
        this.pool = pool;
        this.job = pool.resources().time().job("Reading from standbys", Job.Kind.CALL, this::look);
    }

    /** Takes the committed entries of a task's store, whatever its role, until the result is run. */
    public Runnable offer(int task, Entries store) {
        stores.put(task, store);
        job.wake();
        return () -> {
            stores.remove(task, store);
            job.wake();
        };
    }

    void wake() {
        job.wake();
    }

    private long look() {
        Map<Address, Copy> before = copies;
        Map<Address, Copy> needed = new HashMap<>();
        for (Roster.Member member : pool.roster().members().values()) {
            ViewSpec spec = member.spec();
            Map<Integer, BucketState> found = new HashMap<>();
            member.state().vacancies().forEach((bucket, last) -> {
                Entries store = stores.get(spec.taskOf(bucket, pool.spec().tasks()));
                if (store != null) {
                    Address address = new Address(spec.id(), bucket);
                    Copy kept = before.get(address);
                    Copy copy = kept != null && kept.store == store ? kept : new Copy(store, spec, address);
                    needed.put(address, copy);
                    found.compute(bucket, (same, none) -> copy.asLateAs(last));
                }
            });
            member.state().standIn(found);
        }
        copies = needed;
        return needed.isEmpty() ? Time.NEVER : LOOK_MILLIS;
    }

    @Override
    public void close() {
        job.close();
        stores.clear();
        pool.roster().members().values().forEach(member -> member.state().standIn(Map.of()));
    }
}
