package io.riffle.core.plan;

/** When a table's rows take effect. */
public record Timing(Markers markers) {
    public static final Timing NONE = new Timing(Markers.NONE);

    /**
     * The topic that says where the transactions of a table's source end. For a table of diffs it is the table's own.
     *
     * @param topicId Kafka's id of it
     */
    public record Markers(String topic, String topicId) {
        public static final Markers NONE = new Markers("", "");
    }

    public Timing withMarkers(Markers changed) {
        return new Timing(changed);
    }
}
