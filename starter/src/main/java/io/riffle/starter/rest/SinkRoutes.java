package io.riffle.starter.rest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.error.SqlException;
import io.riffle.starter.engine.Engine;
import io.riffle.starter.sink.SinkRunner;
import io.riffle.starter.sink.SinkSpec;
import io.riffle.starter.sink.SinkTargets;
import io.riffle.topology.streams.ViewRunner;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/** The state of sinks, and compaction on request. */
@RestController
@RequestMapping("/v1/sinks")
public class SinkRoutes {
    /** What is said of a sink. Its files are null until its table has been opened. */
    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    record SinkStatus(
            String name,
            String sql,
            String view,
            Map<String, String> options,
            String state,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String failure,

            long epoch,
            @Nullable String metadataLocation,
            @Nullable Long dataFileCount) {}

    private final Engine engine;

    SinkRoutes(Engine engine) {
        this.engine = engine;
    }

    @GetMapping
    List<SinkStatus> sinks() {
        return engine.sinks().stream().map(SinkRoutes::status).toList();
    }

    @GetMapping("/{name}")
    SinkStatus sink(@PathVariable String name) {
        return status(engine.sink(name));
    }

    @PostMapping("/{name}/compact")
    SinkStatus compact(@PathVariable String name) {
        SinkRunner sink = engine.sink(name);
        ViewRunner view = engine.view(requireNonNull(sink.spec().options().get(SinkSpec.VIEW)))
                .runner();
        view.state().awaitOffsets(view.endOffsets(), engine.deadline());
        sink.compact();
        return status(sink);
    }

    private static SinkStatus status(SinkRunner sink) {
        SinkSpec spec = sink.spec();
        // Read before the files, so that those hold at least this epoch.
        long epoch = sink.epoch();
        String failure = sink.failure();
        Optional<SinkTargets.Files> files = Optional.empty();
        try {
            files = sink.files();
        } catch (SqlException e) {
            failure = Objects.requireNonNullElse(failure, e.detail());
        }
        Map<String, String> options = new TreeMap<>(spec.options());
        String view = requireNonNull(options.remove(SinkSpec.VIEW));
        return new SinkStatus(
                spec.name(),
                spec.sql(),
                view,
                options,
                failure != null ? "failing" : epoch == 0 ? "starting" : "running",
                failure,
                epoch,
                files.map(SinkTargets.Files::metadataLocation).orElse(null),
                files.map(SinkTargets.Files::dataFileCount).orElse(null));
    }
}
