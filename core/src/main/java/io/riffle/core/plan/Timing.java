package io.riffle.core.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** When a table's rows take effect. */
public record Timing(
        Markers markers,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable EventTime eventTime) {
    public static final Timing NONE = new Timing(Markers.NONE, null);

    /**
     * What {@code WATERMARK FOR} declares.
     *
     * @param delayMicros how far a row may lie behind the latest of its partition
     * @param idleMillis how long a partition must be quiet before it no longer holds the watermark back
     * @param advancesWhenIdle whether the watermark follows the clock while all partitions are so
     */
    public record EventTime(int column, long delayMicros, long idleMillis, boolean advancesWhenIdle) {}

    /**
     * The topic that says where the transactions of a table's source end. For a table of diffs it is the table's own.
     *
     * @param topicId Kafka's id of it
     */
    public record Markers(String topic, String topicId) {
        public static final Markers NONE = new Markers("", "");
    }

    public Timing withMarkers(Markers changed) {
        return new Timing(changed, eventTime);
    }

    public Timing withEventTime(EventTime changed) {
        return new Timing(markers, changed);
    }

    /** With all of another timing that a running plan can take: not the watermark's column or delay. */
    Timing with(Timing other) {
        EventTime theirs = other.eventTime;
        return new Timing(
                other.markers,
                eventTime == null || theirs == null
                        ? eventTime
                        : new EventTime(
                                eventTime.column, eventTime.delayMicros, theirs.idleMillis, theirs.advancesWhenIdle));
    }
}
