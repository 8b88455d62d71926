package io.riffle.kafka;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a compacted topic of one partition, whose content means something only as a whole. */
public final class CompactedTopic implements TopicReader.Receiver, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CompactedTopic.class);

    private final Cluster cluster;
    private final Partition partition;
    private final Consumer<List<Messages.Plain>> apply;
    private final TopicReader reader;
    private final List<Messages.Plain> pending = new ArrayList<>();
    private long position;
    private @Nullable SqlException failure;

    /** Makes the topic unless it is there. Takes what applies messages, which is called by one thread at a time. */
    public CompactedTopic(Cluster cluster, String topic, Consumer<List<Messages.Plain>> apply) {
        this.cluster = cluster;
        this.partition = new Partition(topic, 0);
        this.apply = apply;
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
        this.reader = cluster.reader(topic, true, this);
    }

    public CompactedTopic start() {
        reader.read(partition, 0);
        return this;
    }

    public Outgoing message(byte[] key, byte @Nullable [] value) {
        return new Outgoing(partition, key, value);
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
            apply.accept(List.copyOf(pending));
            pending.clear();
            synchronized (this) {
                position = block.to();
                notifyAll();
            }
        }
    }

    @Override
    public synchronized void fail(Partition failed, long offset, SqlException cause) {
        LOG.error("Cannot follow topic {}: {}", failed.topic(), cause.detail());
        failure = cause;
        notifyAll();
    }

    @Override
    public void close() {
        reader.close();
    }
}
