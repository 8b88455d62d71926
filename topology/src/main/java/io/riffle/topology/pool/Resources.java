package io.riffle.topology.pool;

import io.riffle.core.expr.HostFunctions;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;

/**
 * What all pools of a process share.
 *
 * @param fetchBytes how much of its input a pool may hold before its views have taken it
 */
public record Resources(
        Cluster cluster,
        Registry registry,
        ChunkCache cache,
        Sizes sizes,
        Pace pace,
        long fetchBytes,
        HostFunctions functions) {
    public Resources(Cluster cluster, Registry registry, ChunkCache cache, Sizes sizes, Pace pace, long fetchBytes) {
        this(cluster, registry, cache, sizes, pace, fetchBytes, HostFunctions.NONE);
    }

    public Resources on(Cluster other) {
        return new Resources(other, registry, cache, sizes, pace, fetchBytes, functions);
    }

    public Time time() {
        return cluster.time();
    }
}
