package io.riffle.engine;

import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.catalog.PoolEntry;
import io.riffle.engine.peer.Peers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** All that an instance does by itself. Each change of the catalog wakes it, and it brings what runs here in line with that. */
final class Control implements AutoCloseable {
    private static final long SWEEP_MILLIS = 60_000;
    private static final long MEMBERS_MILLIS = 500;

    private final Plans plans;
    private final Pools pools;
    private final Sinks sinks;
    private final List<Job> jobs = new ArrayList<>();

    Control(
            Time time,
            Plans plans,
            Sinks sinks,
            Peers peers,
            Mover mover,
            Switchover switchover,
            Leftovers leftovers,
            TableUpkeep tables) {
        this.plans = plans;
        this.pools = leftovers.pools();
        this.sinks = sinks;
        Catalog catalog = leftovers.catalog();
        Job moving = time.job("Moving pools", Job.Kind.UPKEEP, mover::advance);
        Job sweeping = time.job("Removing leftovers", Job.Kind.UPKEEP, () -> {
            leftovers.sweep();
            return SWEEP_MILLIS;
        });
        AtomicReference<List<PoolEntry>> swept = new AtomicReference<>(List.of());
        jobs.add(moving);
        Job failing = time.job("Passing on failures", Job.Kind.QUICK, () -> {
            plans.passOnFailures();
            return Time.NEVER;
        });
        plans.onFailure(failing::wake);
        jobs.add(failing);
        jobs.add(new LagGroups(plans, leftovers.cluster(), leftovers.names()).start());
        jobs.add(time.job("Forgetting deleted keys", Job.Kind.CALL, new DeletedKeys(plans, pools, time)::advance));
        List<Job> ofTables = tables.start(time, plans, pools);
        jobs.add(time.job("Replacing views", Job.Kind.UPKEEP, switchover::advance));
        jobs.add(time.job("Following the catalog", Job.Kind.UPKEEP, () -> {
            Contents contents = reconcile();

            boolean dropped = contents.entries(Entry.Role.DROPPED).stream().anyMatch(entry -> entry.version() == 1);
            leftovers.reap();
            List<PoolEntry> now = List.copyOf(contents.pools());
            if (!now.equals(swept.getAndSet(now)) || dropped) {
                sweeping.wake();
            }
            return Time.NEVER;
        }));
        List<Job> following = List.copyOf(jobs);
        catalog.onChange(() -> following.forEach(Job::wake));
        jobs.add(sweeping);

        // Streams tells nobody who its members are.
        jobs.add(time.job("Looking for other instances", Job.Kind.UPKEEP, () -> {
            if (peers.refresh()) {
                moving.wake();
            }
            return peers.self() == null ? Time.NEVER : MEMBERS_MILLIS;
        }));
        jobs.forEach(Job::wake);
        jobs.addAll(ofTables);
    }

    private Contents reconcile() {
        Plans.Snapshot snapshot = plans.snapshot();
        sinks.reconcile();
        pools.reconcile(snapshot);
        return snapshot.contents();
    }

    @Override
    public void close() {
        jobs.forEach(Job::close);
        sinks.close();
        plans.close();
        pools.close();
    }
}
