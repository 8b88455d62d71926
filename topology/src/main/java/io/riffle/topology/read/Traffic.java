package io.riffle.topology.read;

import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import io.riffle.topology.epoch.BucketState;
import org.jspecify.annotations.Nullable;

/** What has gone through the buckets of a view that run in this process. Its view's lock guards it. */
final class Traffic {
    /** The one message that is being followed from its topic into an epoch. */
    private record Followed(Partition partition, long offset, long timestampMillis) {}

    /** How long a measure of freshness says something of the present. */
    private static final long TELLING_MILLIS = 30_000;

    private long messagesIn;
    private long rowsOut;
    private long freshnessMillis;
    private long measuredAtMillis;
    private @Nullable Followed followed;

    void took(Messages messages) {
        messagesIn += messages.size();
        if (followed == null && messages.size() > 0) {
            followed = new Followed(
                    new Partition(messages.topic(), messages.partition()),
                    messages.offset(0),
                    messages.timestampMillis(0));
        }
    }

    void committed(long epochBefore, BucketState now, long wallMillis) {
        if (epochBefore < now.epoch() && now.rows().separates(epochBefore)) {
            rowsOut += now.rows().upTo(now.epoch()).after(epochBefore).records();
        }
        if (followed != null && now.covered().getOrDefault(followed.partition(), 0L) > followed.offset()) {
            freshnessMillis = Math.max(0, wallMillis - followed.timestampMillis());
            measuredAtMillis = wallMillis;
            followed = null;
        }
    }

    void forgetFollowed() {
        followed = null;
    }

    ViewState.Throughput throughput(long wallMillis) {
        return new ViewState.Throughput(
                messagesIn, rowsOut, wallMillis - measuredAtMillis > TELLING_MILLIS ? 0 : freshnessMillis);
    }
}
