package io.riffle.kafka;

import io.riffle.core.batch.Parts;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.serdes.Messages;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a compacted topic of one partition, whose content means something only as a whole. A large value is written as {@link Parts}, with
 * the first last, so that a reader has the others when that comes.
 */
public final class CompactedTopic implements TopicReader.Receiver, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CompactedTopic.class);

    private final Cluster cluster;
    private final Partition partition;
    private final Consumer<List<Messages.Plain>> apply;

    private final List<Messages.Plain> pending = new ArrayList<>();
    private final Map<ByteBuffer, byte[]> laterParts = new HashMap<>();

    /** The keys of the later parts that the topic holds. */
    private final Set<ByteBuffer> partKeys = ConcurrentHashMap.newKeySet();

    private @Nullable TopicReader reader;
    private boolean closed;
    private long position;
    private @Nullable SqlException failure;

    /** Takes what applies messages, which is called by one thread at a time. */
    public CompactedTopic(Cluster cluster, String topic, Consumer<List<Messages.Plain>> apply) {
        this.cluster = cluster;
        this.partition = new Partition(topic, 0);
        this.apply = apply;
    }

    /** Makes the topic unless it is there, and begins to read it. If that fails, or the reading does later, it may be called again. */
    public CompactedTopic start() {
        String topic = partition.topic();
        cluster.createTopic(topic, 1, Cluster.COMPACTED);
        String policy = cluster.retention(topic).policy().orElse(TopicConfig.CLEANUP_POLICY_COMPACT);
        if (!policy.equals(TopicConfig.CLEANUP_POLICY_COMPACT)) {
            throw SqlState.DATA_CORRUPTED.error(
                    "topic %s has cleanup.policy=%s, under which its messages can expire; set it to compact",
                    topic, policy);
        }
        // Compaction leaves a log's start where it is. Only retention or a request to delete moves it.
        long start = cluster.offset(partition, Cluster.Bound.START);
        if (start > 0) {
            throw SqlState.DATA_CORRUPTED.error(
                    "topic %s has lost its messages before offset %s; restore it from a copy", topic, start);
        }
        synchronized (this) {
            if (!closed && (reader == null || failure != null)) {
                reader = reader == null ? cluster.reader(topic, true, this) : reader;
                failure = null;
                pending.clear();
                reader.read(partition, position);
            }
        }
        return this;
    }

    /** For a value that is known to be small. */
    public Outgoing message(byte[] key, byte @Nullable [] value) {
        return new Outgoing(partition, key, value);
    }

    /** For a value of any size. They must be written in one transaction, by a writer that has read the topic to its end. */
    public List<Outgoing> messages(byte[] key, byte @Nullable [] value) {
        List<byte[]> parts = value == null ? List.of() : Parts.of(value);
        List<Outgoing> messages = new ArrayList<>();
        for (int index = 1;
                index < parts.size() || partKeys.contains(ByteBuffer.wrap(Parts.key(key, index)));
                index++) {
            messages.add(message(Parts.key(key, index), index < parts.size() ? parts.get(index) : null));
        }
        messages.add(message(key, value == null ? null : parts.get(0)));
        return messages;
    }

    /** Waits until all that the topic holds now has been applied. */
    public void catchUp(Duration patience) {
        await(end(), patience);
    }

    public long end() {
        return cluster.offset(partition, Cluster.Bound.END);
    }

    public void await(long offset, Duration patience) {
        if (!reaches(offset, patience)) {
            throw SqlState.CANNOT_CONNECT_NOW.error("cannot read topic %s to its end", partition.topic());
        }
    }

    /** Whether the messages before an offset are applied in time. An open transaction holds them up. */
    public synchronized boolean reaches(long offset, Duration patience) {
        Deadline deadline = cluster.time().after(patience);
        while (position < offset && failure == null && deadline.pause(this)) {
            // Each block ends the pause.
        }
        if (failure != null) {
            throw failure;
        }
        return position >= offset;
    }

    public synchronized boolean isFollowing() {
        return failure == null;
    }

    /** A transaction is applied whole, so a block that may end within one waits for the next. */
    @Override
    public void take(Block block) {
        block.read(piece -> pending.addAll(piece.plain()));
        boolean endsWithMessage =
                !pending.isEmpty() && pending.get(pending.size() - 1).offset() == block.to() - 1;
        if (block.isLast() || !endsWithMessage) {
            apply.accept(joined(pending));
            pending.clear();
            synchronized (this) {
                position = block.to();
                notifyAll();
            }
        }
    }

    /** A value that lacks a part is handed on cut short, and so cannot be read. Compaction does that only to one that a later replaces. */
    private List<Messages.Plain> joined(List<Messages.Plain> messages) {
        List<Messages.Plain> whole = new ArrayList<>();
        for (Messages.Plain message : messages) {
            byte[] key = Objects.requireNonNullElse(message.key(), new byte[0]);
            byte[] value = message.value();
            if (!Parts.isOfLaterPart(key)) {
                byte[] all = Parts.join(
                        index -> index == 0 ? value : laterParts.get(ByteBuffer.wrap(Parts.key(key, index))));
                whole.add(all == null ? message : message.withValue(all));
                laterParts.clear();
            } else if (value == null) {
                partKeys.remove(ByteBuffer.wrap(key));
            } else {
                partKeys.add(ByteBuffer.wrap(key));
                laterParts.put(ByteBuffer.wrap(key), value);
            }
        }
        return whole;
    }

    @Override
    public synchronized void fail(Partition failed, long offset, SqlException cause) {
        LOG.error("Cannot follow topic {}: {}", failed.topic(), cause.detail());
        failure = cause;
        notifyAll();
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (reader != null) {
            reader.close();
        }
    }
}
