package io.riffle.topology.time;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Timing;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import java.util.HashMap;
import java.util.Map;

/** The event time of a source that a one-off query reads from its start. Only its messages' timestamps say which partitions are idle. */
public final class Replay {
    private final Node.Source source;
    private final long nowMillis;
    private final Map<Integer, Mark> marks = new HashMap<>();

    public Replay(Node.Source source, long nowMillis) {
        this.source = source;
        this.nowMillis = nowMillis;
    }

    /** Takes the next messages of a partition, and gives their rows without those that are late. */
    public Decoder.Decoded judge(Messages messages, Decoder.Decoded decoded) {
        return source.table().hasWatermark()
                ? marks.computeIfAbsent(messages.partition(), any -> new Mark(nowMillis))
                        .judge(source, messages, decoded, Watermark.UNKNOWN, nowMillis)
                : decoded;
    }

    public long watermark() {
        Timing.EventTime time = source.table().timing().eventTime();
        if (time == null) {
            return Watermark.UNKNOWN;
        }
        long byClock = time.advancesWhenIdle() ? nowMillis * 1000 - time.delayMicros() : Watermark.UNKNOWN;
        return marks.values().stream()
                .filter(mark -> nowMillis - mark.writtenMillis < time.idleMillis())
                .mapToLong(mark -> mark.watermark(time))
                .min()
                .orElseGet(() -> marks.values().stream()
                        .mapToLong(mark -> mark.watermark(time))
                        .reduce(byClock, Math::max));
    }
}
