package io.riffle.topology.move;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Parts;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.pool.Address;
import io.riffle.topology.pool.Pieces;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.Task;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fills the topics of a generation that has not run yet. What it copies from must have stopped. */
public final class Copy {
    /** A transaction that a kill left open ends within this time. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static final long MAX_UNSENT_BYTES = 16 << 20;

    private final Cluster cluster;
    private final PoolSpec target;
    private final List<CompletableFuture<Void>> unsent = new ArrayList<>();
    /** Of the large entries that were {@linkplain #put put}. */
    private final Map<ByteBuffer, Integer> partCounts = new HashMap<>();

    private long unsentBytes;

    public Copy(Cluster cluster, PoolSpec target) {
        this.cluster = cluster;
        this.target = target;
        target.createTopics(cluster);
    }

    /** Copies an earlier generation: its clock, the buckets of some views, and the letters that those had not read. */
    public void pool(PoolSpec source, Map<String, ViewSpec> views) {
        for (int task = 0; task < source.tasks(); task++) {
            long[] exchangeOffset = {0};
            read(source.changelog(task), 0, message -> {
                byte[] key = requireNonNull(message.key());
                Address address = Address.of(key);
                ViewSpec view = views.get(address.view());
                if (address.equals(Address.TASK)) {
                    exchangeOffset[0] = Task.offsetOf(message.value());
                } else if (view != null || address.equals(Address.CLOCK)) {
                    write(target.changelog(taskOf(view, address.bucket())), key, message.value());
                }
            });
            read(source.exchange(task), exchangeOffset[0], message -> {
                for (Letter letter : Letter.unpack(requireNonNull(message.value()), 0)) {
                    if (views.containsKey(letter.view())) {
                        send(requireNonNull(views.get(letter.view())), letter);
                    }
                }
            });
        }
    }

    private int taskOf(@Nullable ViewSpec view, int bucket) {
        return view == null || bucket == Letter.CLOCK ? 0 : view.taskOf(bucket, target.tasks());
    }

    Cluster cluster() {
        return cluster;
    }

    /** Gives the committed messages of a partition from an offset on, once no transaction is open there. */
    void read(Partition partition, long from, Consumer<Messages.Plain> reader) {
        Scan.Range rest = new Scan.Range(partition, from, cluster.offset(partition, Cluster.Bound.END));
        Scan.read(cluster, List.of(rest), PATIENCE, messages -> messages.plain().forEach(reader));
    }

    /** Writes, or with no value deletes, an entry of a bucket. */
    void put(ViewSpec view, int bucket, byte[] key, byte @Nullable [] value) {
        Partition changelog = target.changelog(taskOf(view, bucket));
        byte[] whole = new Address(view.id(), bucket).key(key);
        List<byte[]> parts = value == null ? List.of() : Parts.of(value);
        int before = Objects.requireNonNullElse(partCounts.remove(ByteBuffer.wrap(whole)), 1);
        for (int index = 0; index < Math.max(before, parts.size()); index++) {
            write(changelog, Parts.key(whole, index), index < parts.size() ? parts.get(index) : null);
        }
        if (parts.size() > 1) {
            partCounts.put(ByteBuffer.wrap(whole), parts.size());
        }
    }

    void send(ViewSpec view, Letter letter) {
        Letter.pack(Pieces.cut(letter))
                .forEach(envelope -> write(target.exchange(taskOf(view, letter.to())), null, envelope));
    }

    private void write(Partition partition, byte @Nullable [] key, byte @Nullable [] value) {
        unsent.add(cluster.send(new Outgoing(partition, key, value)));
        unsentBytes += 256 + (value == null ? 0 : value.length);
        if (unsentBytes > MAX_UNSENT_BYTES) {
            flush();
        }
    }

    /** Returns once Kafka has all that was written. */
    public void flush() {
        unsent.forEach(Cluster::await);
        unsent.clear();
        unsentBytes = 0;
    }
}
