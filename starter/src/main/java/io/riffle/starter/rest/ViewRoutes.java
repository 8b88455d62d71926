package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.serdes.JsonOutput;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The state, rows and errors of views. */
@RestController
@RequestMapping("/v1/views")
public class ViewRoutes {
    private static final long DEFAULT_LIMIT = 10_000;
    private static final long MAX_LIMIT = 1_000_000;
    private static final int LISTED_ERRORS = 1000;
    private static final Set<String> OPTIONS = Set.of("_limit", "_cursor", "_min_epoch", "_fresh");

    private final Engine engine;
    private final Pages pages;

    ViewRoutes(Engine engine, Pages pages) {
        this.engine = engine;
        this.pages = pages;
    }

    @GetMapping
    List<ViewStatus> views() {
        return engine.views().stream().map(view -> ViewStatus.of(view, engine)).toList();
    }

    @GetMapping("/{name}")
    ViewStatus view(@PathVariable String name) {
        return ViewStatus.of(engine.view(name), engine);
    }

    @GetMapping("/{name}/rows")
    void rows(
            @PathVariable String name, @RequestParam MultiValueMap<String, String> query, HttpServletResponse response)
            throws IOException {
        Map<String, String> parameters = RowFilter.single(query);
        Map<String, String> filters = new HashMap<>(parameters);
        filters.keySet().removeAll(OPTIONS);

        long limit = (Long) option(parameters, "_limit", Type.BIGINT, DEFAULT_LIMIT);
        if (limit < 1 || limit > MAX_LIMIT) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("_limit must be between 1 and %s", MAX_LIMIT);
        }
        String cursor = parameters.get("_cursor");
        Pages.Resumed start = cursor == null
                ? engine.reading(name, running -> start(running, parameters, filters))
                : pages.resume(name, cursor);
        try (Lease lease = start.lease()) {
            if (!filters.isEmpty() && !filters.equals(start.position().filter().given())) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("the cursor is of a read with other filters");
            }
            Node.View view = lease.view();
            Page page = Page.read(lease, Lease.Part.ROWS, start.position(), limit);
            String next = page.next() == null ? null : pages.remember(name, lease, page.next());
            List<Batch> rows = page.rows().stream()
                    .filter(batch -> !batch.isEmpty())
                    .map(batch -> batch.project(view.shown()))
                    .toList();
            List<Field> fields = view.fields();
            long errors = lease.errorCount();
            Json.respond(response, out -> {
                out.writeNumberProperty("epoch", lease.epoch());
                Json.writeCopies(out, "rows", rows, (batch, row) -> JsonOutput.writeObject(out, fields, batch, row));
                out.writeNumberProperty("error_count", errors).writeStringProperty("next", next);
            });
        }
    }

    private Pages.Resumed start(Running running, Map<String, String> parameters, Map<String, String> filters) {
        RowFilter filter = RowFilter.ofStored(running.view(), filters);

        ViewState state = running.state();
        Deadline deadline = engine.deadline();
        state.awaitEpoch((Long) option(parameters, "_min_epoch", Type.BIGINT, 0L), deadline);
        if ((Boolean) option(parameters, "_fresh", Type.BOOLEAN, false)) {
            running.awaitFresh(deadline);
        }
        return new Pages.Resumed(state.lease(deadline), new Page.Position(filter, null));
    }

    private static Object option(Map<String, String> parameters, String name, Type type, Object otherwise) {
        String text = parameters.get(name);
        try {
            return text == null ? otherwise : TextForm.parse(text, type);
        } catch (SqlException e) {
            throw e.within(name);
        }
    }

    @GetMapping("/{name}/errors")
    void errors(@PathVariable String name, HttpServletResponse response) throws IOException {
        try (Lease lease = engine.view(name).state().lease(engine.deadline())) {
            Page page = Page.read(lease, Lease.Part.ERRORS, new Page.Position(RowFilter.NONE, null), LISTED_ERRORS);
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
