package io.riffle.topology.memory;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.PoolHost;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Runs pools for one process on a {@link MemoryBroker}. Each task belongs to the member of its group whose turn it is. */
public final class MemoryHost implements PoolHost {
    private final MemoryCluster cluster;
    private final String address;
    private final Map<String, List<MemoryCrew>> running = new TreeMap<>();

    public MemoryHost(MemoryCluster cluster, String address) {
        this.cluster = cluster;
        this.address = address;
    }

    @Override
    public String instanceId() {
        return address;
    }

    @Override
    public int threads() {
        return 2;
    }

    @Override
    public Application start(Pool pool, Consumer<Optional<SqlException>> onState) {
        MemoryBroker broker = cluster.broker();
        String group = pool.spec().applicationId();
        pool.watchDisk(() ->
                Optional.of("the disk is full").filter(any -> cluster.hazards().isDiskFull()));
        int crews = cluster.hazards().crews();
        List<MemoryCrew> own = IntStream.range(0, crews)
                .mapToObj(crew -> new MemoryCrew(pool, task -> task / 2 % crews == crew, cluster, address))
                .toList();
        List<Runnable> standbys = IntStream.range(
                        0, cluster.hazards().hasStandbys() ? pool.spec().tasks() : 0)
                .mapToObj(index -> pool.standIns()
                        .offer(index, new MemoryStandby(cluster, pool.spec().changelog(index))))
                .toList();
        Runnable wake = () -> own.forEach(MemoryCrew::wake);
        // An instance that was counted out joins again as soon as it runs.
        Job rejoin = cluster.time().job("rejoin", Job.Kind.QUICK, () -> {
            broker.join(group, address);
            wake.run();
            return Time.NEVER;
        });
        Runnable stopListening = broker.listenToGroup(group, rejoin::wake);
        running.put(group, own);
        pool.onChange(wake);
        rejoin.wake();
        onState.accept(Optional.empty());
        return new Application() {
            @Override
            public List<String> members() {
                return broker.members(group);
            }

            @Override
            public void close(boolean leaves) {
                stopListening.run();
                rejoin.close();
                standbys.forEach(Runnable::run);
                own.forEach(MemoryCrew::close);
                running.remove(group);
                if (leaves) {
                    broker.leave(group::equals, address);
                }
            }
        };
    }

    /** Has all tasks look at the clock again. */
    public void wake() {
        running.values().forEach(own -> own.forEach(MemoryCrew::wake));
    }

    public boolean runs(String applicationId) {
        return running.containsKey(applicationId);
    }

    @Override
    public Set<String> localState() {
        return Set.of();
    }

    @Override
    public void deleteLocalState(String applicationId) {
        // A store lasts only as long as its task.
    }
}
