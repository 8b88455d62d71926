package io.riffle.starter.rest;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.engine.status.Status;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.Census;
import io.riffle.topology.time.Watermark;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/** What {@code /v1/views} says of a view. The lag is null when Kafka does not answer, and the replacement unless one is being built. */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
record ViewStatus(
        String name,
        String sql,
        String pool,
        String state,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String failure,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String waitingFor,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String outdated,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String watermark,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String watermarkHeldBy,
        List<Shown> columns,
        List<String> key,
        long epoch,
        long rowCount,
        @Nullable Long lagMessages,
        long errorCount,
        @Nullable Long unacknowledgedErrorCount,
        long stateBytes,
        List<Dataflow.Usage> arrangements,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ViewStatus replacement) {

    /** A column of the view. */
    record Shown(String name, String type) {
        static List<Shown> of(List<Field> fields) {
            return fields.stream()
                    .map(field -> new Shown(field.name(), field.type().toString()))
                    .toList();
        }
    }

    static ViewStatus of(Running running, Engine engine, Function<Running, Status.Run> look) {
        return of(
                running,
                engine,
                look.apply(running),
                engine.outdated(running).orElse(null),
                engine.replacement(running.relation().name())
                        .map(next -> of(next, engine, look.apply(next), null, null))
                        .orElse(null));
    }

    private static ViewStatus of(
            Running running,
            Engine engine,
            Status.Run run,
            @Nullable String outdated,
            @Nullable ViewStatus replacement) {

        Node.View view = running.view();

        // With this lock no bucket commits between reading the epoch and reading its runs.
        Census present;
        long epoch;
        synchronized (running.state()) {
            present = running.state().censusSoFar();
            epoch = running.state().epoch();
        }
        Census census = engine.withIndexes(running, present);
        return new ViewStatus(
                running.relation().name(),
                running.relation().sql(),
                running.pool(),
                run.state(),
                run.failure(),
                run.waitingFor(),
                outdated,
                census.watermark().flatMap(Watermark::text).orElse(null),
                census.watermark().map(Watermark::heldBy).orElse(null),
                Shown.of(view.fields()),
                view.keyNames(),
                epoch,
                census.rows(),
                run.lagMessages(),
                census.errors(),
                run.unacknowledgedErrorCount(),
                census.bytes(),
                census.arrangements(),
                replacement);
    }
}
