package io.riffle.starter.rest;

import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.engine.status.Status;
import io.riffle.sql.schema.Access;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The state of views. */
@RestController
@RequestMapping("/v1/views")
public class ViewRoutes {

    /** All that a limited caller is told of a view. */
    record Outline(String name, List<ViewStatus.Shown> columns, List<String> key) {}

    private final Engine engine;
    private final Permissions permissions;

    ViewRoutes(Engine engine, Optional<Permissions> permissions) {
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @GetMapping
    List<Record> views() {
        Access access = permissions.grant().access();
        Function<Running, Status.Run> look = engine.statuses().look();
        return engine.views().stream()
                .filter(view -> access.allows(view.relation().name()))
                .map(view -> status(view, access, look))
                .toList();
    }

    @GetMapping("/{name}")
    Record view(@PathVariable String name) {
        Access access = permissions.grant().access();
        return status(engine.view(name, access), access, engine.statuses().look());
    }

    private Record status(Running view, Access access, Function<Running, Status.Run> look) {
        return access.isLimited()
                ? new Outline(
                        view.relation().name(),
                        ViewStatus.Shown.of(view.view().fields()),
                        view.view().keyNames())
                : ViewStatus.of(view, engine, look);
    }
}
