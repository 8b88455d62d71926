package io.riffle.starter.rest;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.riffle.core.error.SqlState;
import io.riffle.engine.DefinitionFiles;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.engine.status.Status;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/** All definitions as one text: what {@code riffle dump} and {@code riffle apply} call. */
@RestController
@RequestMapping("/v1/definitions")
public class DefinitionRoutes {
    record Text(String sql) {}

    record Request(
            @Nullable String sql,
            @Nullable Boolean prune,
            @JsonProperty("dry_run") @Nullable Boolean dryRun) {}

    record Change(String action, String kind, String name, String why) {}

    record Changes(List<Change> steps) {}

    /** One of the plans that are catching up. Its figures are null until it has started. */
    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    record Building(
            String name,
            @Nullable Long lagMessages,
            @Nullable Long rowCount,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String failure) {}

    private final Engine engine;
    private final Permissions permissions;

    DefinitionRoutes(Engine engine, Optional<Permissions> permissions) {
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @ModelAttribute
    void checkCaller() {
        permissions.requireWhole();
    }

    @GetMapping
    Text dump() {
        return new Text(engine.definitions().dump());
    }

    @PostMapping(consumes = MediaType.APPLICATION_JSON_VALUE)
    Changes apply(@RequestBody Request request) {
        permissions.grant().access().check(false);
        if (request.sql() == null) {
            throw SqlState.PROTOCOL_VIOLATION.error("the request needs the property \"sql\"");
        }
        return new Changes(engine
                .definitions()
                .apply(new DefinitionFiles.Request(
                        request.sql(), Boolean.TRUE.equals(request.prune()), Boolean.TRUE.equals(request.dryRun())))
                .stream()
                .map(step ->
                        new Change(step.action().name().toLowerCase(Locale.ROOT), step.kind(), step.name(), step.why()))
                .toList());
    }

    @GetMapping("/pending")
    List<Building> pending() {
        Function<Running, Status.Run> look = engine.statuses().look();
        return engine.definitions().building().stream()
                .map(plan -> {
                    Status.Run run = look.apply(plan);
                    return new Building(plan.relation().name(), run.lagMessages(), run.rowCount(), run.failure());
                })
                .toList();
    }

    @DeleteMapping("/pending")
    List<Building> cancel() {
        permissions.grant().access().check(false);
        engine.definitions().cancel();
        return pending();
    }
}
