package io.riffle.starter.rest;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.Census;
import io.riffle.topology.time.Watermark;
import java.util.List;
import java.util.Optional;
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

    static ViewStatus of(Running running, Engine engine) {
        return of(
                running,
                engine,
                engine.outdated(running).orElse(null),
                engine.replacement(running.relation().name())
                        .map(next -> of(next, engine, null, null))
                        .orElse(null));
    }

    private static ViewStatus of(
            Running running, Engine engine, @Nullable String outdated, @Nullable ViewStatus replacement) {

        Node.View view = running.view();
        String failure = running.state().failure().orElse(null);
        Optional<Long> lag = running.lag();
        // Read before the figures, so that those of a running view are there.
        String phase = running.phase(lag);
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
                phase,
                failure,
                engine.waitsFor(running).orElse(null),
                outdated,
                census.watermark().flatMap(Watermark::text).orElse(null),
                census.watermark().map(Watermark::heldBy).orElse(null),
                Shown.of(view.fields()),
                view.keyNames(),
                epoch,
                census.rows(),
                lag.orElse(null),
                census.errors(),
                census.bytes(),
                census.arrangements(),
                replacement);
    }
}
