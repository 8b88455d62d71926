package io.riffle.topology.streams;

import io.riffle.kafka.Cluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.nio.file.Path;
import java.util.Map;

/**
 * What all views of a process share.
 *
 * @param streams Streams properties that take the place of Riffle's defaults
 * @param threads the most stream threads that a view gets
 */
public record Resources(
        Cluster cluster,
        Registry registry,
        Map<String, String> streams,
        Path stateDir,
        ChunkCache cache,
        long rocksBytes,
        int threads,
        Sizes sizes,
        Pace pace) {}
