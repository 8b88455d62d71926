package io.riffle.starter.rest;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Node;
import io.riffle.starter.engine.Running;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.streams.ViewRunner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/** What {@code /v1/views} says of a view. The lag is null when Kafka does not answer. */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
record ViewStatus(
        String name,
        String sql,
        String state,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String failure,
        List<Shown> columns,
        List<String> key,
        long epoch,
        long rowCount,
        @Nullable Long lagMessages,
        long errorCount,
        long stateBytes,
        List<Dataflow.Usage> arrangements) {

    /** A view that has caught up once counts as running until it falls this far behind. */
    private static final long RUNNING_LAG = 100_000;

    /** A column of the view. */
    record Shown(String name, String type) {}

    static ViewStatus of(Running running) {
        ViewRunner runner = running.runner();
        Node.View view = running.view();
        SqlException failure = runner.state().failure();
        Long lag = lag(runner);
        // With this lock no bucket commits between reading the epoch and reading its runs.
        Optional<List<BucketState>> present;
        long epoch;
        synchronized (runner.state()) {
            present = runner.state().buckets();
            epoch = runner.state().epoch();
        }
        List<BucketState> buckets = present.orElse(List.of());
        Map<String, Dataflow.Usage> usage = new LinkedHashMap<>();
        buckets.forEach(bucket -> bucket.usage().forEach(part -> usage.merge(part.name(), part, Dataflow.Usage::plus)));
        boolean behind = runner.isCatchingUp() || (lag != null && lag > RUNNING_LAG);
        return new ViewStatus(
                running.relation().name(),
                running.relation().sql(),
                failure != null ? "failing" : present.isEmpty() ? "starting" : behind ? "catching_up" : "running",
                failure == null ? null : failure.detail(),
                view.fields().stream()
                        .map(field -> new Shown(field.name(), field.type().toString()))
                        .toList(),
                view.keyNames(),
                epoch,
                buckets.stream()
                        .mapToLong(bucket -> bucket.rows().upTo(epoch).copies())
                        .sum(),
                lag,
                buckets.stream()
                        .mapToLong(bucket -> bucket.errors().upTo(epoch).copies())
                        .sum(),
                usage.values().stream().mapToLong(Dataflow.Usage::bytes).sum(),
                List.copyOf(usage.values()));
    }

    private static @Nullable Long lag(ViewRunner runner) {
        try {
            return runner.state().lag(runner.endOffsets());
        } catch (SqlException e) {
            return null;
        }
    }
}
