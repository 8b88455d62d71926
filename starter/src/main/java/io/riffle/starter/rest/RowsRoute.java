package io.riffle.starter.rest;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Node;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.sql.schema.Access;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Pages of a view's rows. */
@RestController
public class RowsRoute {

    private static final long DEFAULT_LIMIT = 10_000;
    private static final long MAX_LIMIT = 1_000_000;
    private static final Set<String> OPTIONS = Set.of("_limit", "_cursor", "_min_epoch", "_fresh");

    /** A column of such a name wins over the option. */
    private static final Set<String> YIELDING_OPTIONS = Set.of("_skip", "_values");

    /** What a read wants, and how it is had from one arrangement. */
    private record Reading(Running rows, Excerpt excerpt, RowSource source) {}

    private record Start(
            Lease lease,
            Reading reading,
            Map<String, String> wanted,
            @Nullable Batch rest) {}

    private final Engine engine;
    private final Pages pages;
    private final Permissions permissions;

    RowsRoute(Engine engine, Pages pages, Optional<Permissions> permissions) {
        this.engine = engine;
        this.pages = pages;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @GetMapping("/v1/views/{name}/rows")
    void rows(
            @PathVariable String name, @RequestParam MultiValueMap<String, String> query, HttpServletResponse response)
            throws IOException {
        Access access = permissions.grant().access();
        Map<String, String> parameters = RowQuery.single(query);
        Map<String, String> yielding = new TreeMap<>(parameters);
        yielding.keySet().retainAll(YIELDING_OPTIONS);
        if (!yielding.isEmpty()) {
            engine.view(name, access).view().fields().forEach(field -> yielding.remove(field.name()));
        }
        ValueForm form = ValueForm.of(yielding.get("_values"), "_values");
        long skip = (Long) option(yielding, "_skip", Type.BIGINT, 0L);
        if (skip < 0 || skip > MAX_LIMIT) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("_skip must be between 0 and %s", MAX_LIMIT);
        }
        Map<String, String> wanted = new TreeMap<>(parameters);
        wanted.keySet().removeAll(yielding.keySet());
        wanted.keySet().removeAll(OPTIONS);
        long limit = (Long) option(parameters, "_limit", Type.BIGINT, DEFAULT_LIMIT);
        if (limit < 1 || limit > MAX_LIMIT) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("_limit must be between 1 and %s", MAX_LIMIT);
        }
        String cursor = parameters.get("_cursor");
        try {
            Start start =
                    cursor == null ? start(name, parameters, wanted, access) : resume(name, cursor, wanted, access);
            try (Lease lease = start.lease()) {
                RowSource source = start.reading().source();
                Page page = Page.read(source.on(lease), start.rest(), skip, limit);
                Batch rest = page.rest();
                String next = rest == null
                        ? null
                        : pages.remember(
                                lease,
                                new Cursor(
                                        name,
                                        start.reading().rows().relation().id(),
                                        lease.epoch(),
                                        start.wanted(),
                                        access.conditionsOn(name),
                                        rest));
                Excerpt excerpt = start.reading().excerpt();
                List<Batch> rows = page.rows().stream()
                        .filter(batch -> !batch.isEmpty())
                        .map(batch -> Excerpt.compute(excerpt.values(), source.shown(batch), HostFunctions.NONE))
                        .toList();
                List<Field> fields = excerpt.fields();
                long errors = access.isLimited() ? 0 : lease.errorCount();
                Json.respond(response, out -> {
                    out.writeNumberProperty("epoch", lease.epoch());
                    Json.writeCopies(out, "rows", rows, (batch, row) -> form.writeObject(out, fields, batch, row));
                    out.writeNumberProperty("error_count", errors).writeStringProperty("next", next);
                });
            }
        } catch (SqlException e) {
            throw access.told(e);
        }
    }

    private Start start(String name, Map<String, String> parameters, Map<String, String> wanted, Access access) {
        long leastEpoch = (Long) option(parameters, "_min_epoch", Type.BIGINT, 0L);
        boolean isFresh = (Boolean) option(parameters, "_fresh", Type.BOOLEAN, false);
        Running view = engine.view(name, access);
        Deadline deadline = engine.deadline();
        try {
            Reading best = reading(view, view, wanted, access);
            view.state().awaitEpoch(leastEpoch, deadline);
            // An index lacks the columns that only give a view its order.
            boolean showsOrder = wanted.containsKey("_order")
                    || view.view().keyNames().size() == view.view().keyWidth();
            for (Running index : (wanted.isEmpty() && !access.isLimited())
                            || !showsOrder
                            || best.source().isBest()
                    ? List.<Running>of()
                    : engine.indexesOf(view)) {
                Reading other = reading(view, index, wanted, access);
                best = other.source().worth() > best.source().worth()
                                && index.state().epoch() >= leastEpoch
                        ? other
                        : best;
            }
            if (isFresh) {
                best.rows().awaitFresh(deadline);
            }
            return new Start(best.rows().state().lease(deadline), best, wanted, null);
        } catch (RetiredException e) {
            return start(name, parameters, wanted, access);
        }
    }

    private Start resume(String name, String given, Map<String, String> wanted, Access access) {
        engine.view(name, access);
        Pages.Resumed resumed = pages.resume(name, given);
        Cursor cursor = resumed.cursor();
        try {
            if (!(wanted.isEmpty() || wanted.equals(cursor.parameters()))
                    || !access.conditionsOn(name).equals(cursor.conditions())) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("the cursor is of a read with other filters");
            }
            Running rows = engine.running(cursor.arrangement()).orElseThrow(Pages::expired);
            Running view = rows.relation().isIndex()
                    ? engine.running(requireNonNull(rows.relation().plan())
                                    .imports()
                                    .get(0)
                                    .id())
                            .orElseThrow(Pages::expired)
                    : rows;
            return new Start(
                    resumed.lease(),
                    reading(view, rows, cursor.parameters(), access),
                    cursor.parameters(),
                    cursor.rest());
        } catch (RuntimeException e) {
            resumed.lease().close();
            throw e;
        }
    }

    /** Takes a view, and itself or one of its indexes. */
    private static Reading reading(Running view, Running rows, Map<String, String> wanted, Access access) {
        Node.View shape = view.view();
        List<Field> fields = shape.fields();
        RowQuery query = RowQuery.of(fields, wanted);
        Excerpt excerpt = query.excerpt().where(access.condition(view.relation().name(), fields));
        List<RowQuery.Sort> order = !query.order().isEmpty() || rows == view
                ? query.order()
                : IntStream.range(0, shape.keyNames().size())
                        .mapToObj(place -> new RowQuery.Sort(
                                fields.indexOf(shape.stored().get(place)),
                                new RowOrder(shape.order()).direction(place)))
                        .toList();
        return new Reading(rows, excerpt, new RowSource(rows.view(), excerpt.condition(), order));
    }

    private static Object option(Map<String, String> parameters, String name, Type type, Object otherwise) {
        String text = parameters.get(name);
        try {
            return text == null ? otherwise : TextForm.parse(text, type);
        } catch (SqlException e) {
            throw e.within(name);
        }
    }
}
