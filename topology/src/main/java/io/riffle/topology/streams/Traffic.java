package io.riffle.topology.streams;

import io.riffle.serdes.Messages;
import io.riffle.topology.epoch.BucketState;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** What has gone through the buckets of a view that run in this process. */
public final class Traffic {
    private final LongAdder messagesIn = new LongAdder();
    private final LongAdder rowsOut = new LongAdder();
    private volatile long freshnessMillis;

    public long messagesIn() {
        return messagesIn.sum();
    }

    /** The diffs that the view has committed. */
    public long rowsOut() {
        return rowsOut.sum();
    }

    /** From the timestamp of a recent message to the commit of its epoch. */
    public long freshnessMillis() {
        return freshnessMillis;
    }

    /** Watches one bucket, on its thread. It follows one message at a time. */
    final class Watch {
        private @Nullable String topic;
        private long offset;
        private long timestampMillis;
        private long epoch = -1;

        void took(Messages messages) {
            messagesIn.add(messages.size());
            if (topic == null && messages.size() > 0) {
                topic = messages.topic();
                offset = messages.offset(0);
                timestampMillis = messages.timestampMillis(0);
            }
        }

        void committed(BucketState state) {
            if (epoch >= 0 && state.rows().separates(epoch)) {
                rowsOut.add(state.rows().upTo(state.epoch()).after(epoch).records());
            }
            epoch = state.epoch();
            if (topic != null && state.covered().getOrDefault(topic, 0L) > offset) {
                freshnessMillis = Math.max(0, System.currentTimeMillis() - timestampMillis);
                topic = null;
            }
        }
    }
}
