package io.riffle.engine.status;

import io.riffle.kafka.Partition;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a table, a view, an index or a sink is doing. What does not apply to it, or cannot be known now, is null.
 *
 * @param kind {@code table}, {@code view}, {@code materialized_view}, {@code index} or {@code sink}
 * @param reads the relations that its statement names
 * @param topic the one of a user's that it reads or writes
 */
public record Status(
        String name,
        String kind,
        List<String> reads,
        @Nullable String topic,
        @Nullable Run run) {
    /**
     * The part that only something with a plan has.
     *
     * @param freshnessMillis how much older than its input it is
     * @param rowsOut the diffs that its buckets have made since they came to their instances
     */
    public record Run(
            String pool,
            String state,
            @Nullable String failure,
            @Nullable String waitingFor,
            long epoch,
            @Nullable Long rowCount,
            long stateBytes,
            List<Lag> partitions,
            @Nullable Long lagMessages,
            @Nullable Long freshnessMillis,
            @Nullable Long errorCount,
            @Nullable Long unacknowledgedErrorCount,
            long rowsOut) {}

    /** How far it has got in a partition, and where that ends. */
    public record Lag(
            Partition partition, long offset, @Nullable Long end) {
        public @Nullable Long messages() {
            return end == null ? null : Math.max(0, end - offset);
        }
    }

    /** The columns of {@code riffle_status} that have a value. */
    public Map<String, Object> columns() {
        Row row = new Row().with("name", name).with("kind", kind);
        if (run != null) {
            row.with("pool", run.pool)
                    .with("state", run.state)
                    .with("failure", run.failure)
                    .with("waiting_for", run.waitingFor)
                    .with("epoch", run.epoch)
                    .with("row_count", run.rowCount)
                    .with("state_bytes", run.stateBytes)
                    .with("lag_messages", run.lagMessages)
                    .with("freshness_seconds", run.freshnessMillis == null ? null : run.freshnessMillis / 1000.0)
                    .with("error_count", run.errorCount)
                    .with("unacknowledged_error_count", run.unacknowledgedErrorCount);
        }
        return row.values();
    }

    /** Its rows of {@code riffle_lag}, likewise. */
    public List<Map<String, Object>> lagRows() {
        return Stream.ofNullable(run)
                .flatMap(each -> each.partitions.stream())
                .map(lag -> new Row()
                        .with("name", name)
                        .with("topic", lag.partition.topic())
                        .with("partition", lag.partition.index())
                        .with("current_offset", lag.offset)
                        .with("end_offset", lag.end)
                        .with("lag_messages", lag.messages())
                        .values())
                .toList();
    }
}
