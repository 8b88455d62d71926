package io.riffle.topology.streams;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.Messages;
import io.riffle.state.Entries;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/**
 * Notices that a view may have missed a delete. Compaction drops a tombstone {@code delete.retention.ms} after it was
 * written at the soonest, and leaves only a gap in the offsets. So a gap is harmless while all that the view has not
 * read is younger than that, and after that it fails the view.
 */
final class Tombstones {
    /** A running view is seen to be up to date only every ten seconds, so it cannot be held to a shorter time than this. */
    private static final long LEAST_PATIENCE_MILLIS = 30_000;

    private static final long FOR_EVER = Long.MAX_VALUE / 2;
    private static final int VERSION = 1;

    /** No arrangement has a key this short. */
    private static final byte[] KEY = {1};

    private final List<String> topics;
    private final Map<String, Long> lifeMillis = new ConcurrentHashMap<>();

    /** When this process last knew that a partition had nothing unread. An idle bucket writes nothing down. */
    private final Map<TopicPartition, Long> upToDateAtMillis = new ConcurrentHashMap<>();

    Tombstones(List<Node.Source> sources) {
        topics = sources.stream()
                .map(Node.Source::table)
                .filter(Table::isUpserted)
                .map(Table::topic)
                .distinct()
                .sorted()
                .toList();
    }

    /** The topics whose tombstones matter. */
    List<String> topics() {
        return topics;
    }

    void setLife(String topic, Optional<Duration> life) {
        lifeMillis.put(
                topic, life.map(kept -> Math.min(kept.toMillis(), FOR_EVER)).orElse(FOR_EVER));
    }

    void upToDate(TopicPartition partition, long atMillis) {
        upToDateAtMillis.merge(partition, atMillis, Math::max);
    }

    /**
     * What one bucket knows, as one entry of its store.
     *
     * <pre>
     * watch = version:byte (since deadline)*               one pair for each topic, in the order of their names
     * </pre>
     */
    final class Watch {
        private final Entries.Writable entries;

        /** For each topic, a time before which nothing unread was written. */
        private final long[] since = new long[topics.size()];

        /** When the first unread tombstone could go, by the setting of the time. Raising that brings none back. 0 if unknown. */
        private final long[] deadlines = new long[topics.size()];

        Watch(Entries.Writable entries) {
            this.entries = entries;
            byte[] saved = entries.get(KEY);
            if (saved != null) {
                ByteReader in = new ByteReader(saved).expectVersion("a bucket's watch on tombstones", VERSION);
                for (int topic = 0; topic < since.length; topic++) {
                    since[topic] = in.readLong();
                    deadlines[topic] = in.readLong();
                }
            }
        }

        /**
         * Throws if a tombstone may have lain among messages, or before them.
         *
         * @param position the offset up to which the bucket has read
         * @param isFirst whether it has read nothing yet, and so holds no row that a lost tombstone would delete
         */
        void check(Messages all, long position, boolean isFirst, boolean moreIsWaiting, long nowMillis) {
            int topic = topics.indexOf(all.topic());
            if (topic < 0 || all.nextOffset() <= position) {
                return;
            }
            TopicPartition partition = new TopicPartition(all.topic(), all.partition());
            long life = requireNonNull(lifeMillis.get(all.topic()));
            if (isFirst) {
                upToDate(partition, nowMillis);
            }
            long upToDateAt = upToDateAtMillis.getOrDefault(partition, 0L);
            advance(topic, upToDateAt, life);
            Messages messages = all.from(position);
            if (nowMillis > upToDateAt + LEAST_PATIENCE_MILLIS && isOverdue(topic, life, nowMillis)) {
                long expected = position;
                for (int message = 0; message <= messages.size() && isOverdue(topic, life, nowMillis); message++) {
                    boolean isEnd = message == messages.size();
                    long offset = isEnd ? messages.nextOffset() : messages.offset(message);
                    if (offset > expected) {
                        throw missed(partition, expected);
                    }
                    expected++;
                    advance(topic, isEnd ? 0 : Math.min(messages.timestampMillis(message), nowMillis), life);
                }
            }
            if (!moreIsWaiting) {
                upToDate(partition, nowMillis);
                advance(topic, nowMillis, life);
            } else if (messages.size() > 0) {
                advance(topic, Math.min(messages.timestampMillis(messages.size() - 1), nowMillis), life);
            }
            save();
        }

        private boolean isOverdue(int topic, long life, long nowMillis) {
            return nowMillis > Math.min(deadlines[topic], since[topic] + life);
        }

        private void advance(int topic, long toMillis, long life) {
            if (toMillis > since[topic] || deadlines[topic] == 0) {
                since[topic] = Math.max(toMillis, since[topic]);
                deadlines[topic] = since[topic] + life;
            }
        }

        private void save() {
            ByteWriter out = new ByteWriter(32).writeByte(VERSION);
            for (int topic = 0; topic < since.length; topic++) {
                out.writeLong(since[topic]).writeLong(deadlines[topic]);
            }
            entries.put(KEY, out.toBytes());
        }
    }

    private static SqlException missed(TopicPartition partition, long offset) {
        return SqlState.DATA_EXCEPTION.error(
                "the view may have missed deletes: it was behind for longer than the delete.retention.ms of topic"
                        + " \"%s\", and partition %s has no message at offset %s; CREATE OR REPLACE reads the table anew",
                partition.topic(), partition.partition(), offset);
    }
}
