package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.serdes.JsonOutput;
import io.riffle.sql.schema.Access;
import io.riffle.topology.read.Lease;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The state and the errors of views. */
@RestController
@RequestMapping("/v1/views")
public class ViewRoutes {

    private static final int LISTED_ERRORS = 1000;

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
        return engine.views().stream()
                .filter(view -> access.allows(view.relation().name()))
                .map(view -> status(view, access))
                .toList();
    }

    @GetMapping("/{name}")
    Record view(@PathVariable String name) {
        Access access = permissions.grant().access();
        return status(engine.view(name, access), access);
    }

    private Record status(Running view, Access access) {
        return access.isLimited()
                ? new Outline(
                        view.relation().name(),
                        ViewStatus.Shown.of(view.view().fields()),
                        view.view().keyNames())
                : ViewStatus.of(view, engine);
    }

    @GetMapping("/{name}/errors")
    void errors(@PathVariable String name, HttpServletResponse response) throws IOException {
        permissions.requireWhole();
        try (Lease lease = engine.view(name).state().lease(engine.deadline())) {
            Page page = Page.read(
                    (after, wanted) -> lease.slice(Lease.Part.ERRORS, Batch.EMPTY, after, (int) wanted),
                    null,
                    LISTED_ERRORS);
            long count = lease.errorCount();
            Json.respond(response, out -> {
                out.writeNumberProperty("error_count", count);
                Json.writeCopies(
                        out,
                        "errors",
                        page.rows(),
                        (batch, row) -> JsonOutput.writeObject(out, ErrorRows.FIELDS, batch, row));
            });
        }
    }
}
