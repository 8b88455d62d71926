package io.riffle.topology.memory;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Parts;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.Messages;
import io.riffle.state.Entries;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A standby's store. It takes some more of the changelog before each read, so that a reader finds it at any place there. */
final class MemoryStandby implements Entries {
    private static final int FETCHES = 8;

    private final MemoryCluster cluster;
    private final Partition changelog;
    private final Map<byte[], byte @Nullable []> entries = new TreeMap<>(Arrays::compareUnsigned);
    private long offset;

    MemoryStandby(MemoryCluster cluster, Partition changelog) {
        this.cluster = cluster;
        this.changelog = changelog;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        if (cluster.broker().describe(changelog.topic()).isPresent()) {
            for (Messages.Plain message : cluster.broker()
                    .read(changelog, offset, FETCHES * cluster.hazards().fetchSize())) {
                entries.put(requireNonNull(message.key()), message.value());
                offset = message.offset() + 1;
            }
        }
        return Parts.join(index -> entries.get(Parts.key(key, index)));
    }
}
