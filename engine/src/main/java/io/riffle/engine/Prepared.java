package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Contents;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.Parameters;
import io.riffle.topology.local.DirectRun;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement that is planned once for any values of its parameters, and again only when the catalog or its caller's settings have
 * changed. Where a plan needs a value, as for a LIMIT, it is made for each run. It is safe for many threads.
 */
public final class Prepared {

    /** @param columns none if it gives no rows */
    public record Description(List<Type> parameters, List<Field> columns) {}

    /** What one run is to do. The statement has its names as the caller's search path finds them. */
    record Bound(SqlStatement statement, Command command) {}

    /**
     * @param command null if it cannot be planned without values
     * @param lasts whether it stays good while the catalog does
     * @param isQuick whether it is a {@linkplain DirectRun#isQuick quick look-up} for any values
     */
    private record Planned(
            Contents contents,
            CatalogSchema schema,
            SqlStatement statement,
            @Nullable Command command,
            List<Expr> placeholders,
            boolean needsValues,
            boolean lasts,
            boolean isQuick) {
        boolean holdsFor(CatalogSchema now) {
            return lasts
                    && contents == now.catalog().contents()
                    && (schema == now
                            || (schema.caller().equals(now.caller())
                                    && schema.unindexed().equals(now.unindexed())));
        }

        Command filled(Parameters values) {
            Command open = requireNonNull(command);
            return placeholders.isEmpty() ? open : open.map(expr -> Placeholders.fill(expr, values::text));
        }
    }

    private final SqlStatement statement;
    private final List<Kind> declared;
    private final boolean namesRelations;
    private volatile @Nullable Planned planned;

    /** A parameter whose kind is unknown, or is not given, takes that of its place. */
    public Prepared(SqlStatement statement, List<Kind> declared) {
        this.statement = statement;
        this.declared = Stream.concat(declared.stream(), Stream.generate(() -> Kind.UNKNOWN))
                .limit(Math.max(declared.size(), statement.parameterCount()))
                .toList();
        this.namesRelations = statement.namesRelations();
    }

    public SqlStatement statement() {
        return statement;
    }

    List<Kind> declared() {
        return declared;
    }

    List<Type> declaredTypes() {
        return declared.stream()
                .map(kind -> kind == Kind.UNKNOWN ? Type.TEXT : Type.of(kind))
                .toList();
    }

    boolean namesRelations() {
        return namesRelations;
    }

    private Planned plan(CatalogSchema schema) {
        Contents contents = schema.catalog().contents();
        Planned known = planned;
        if (known != null && known.holdsFor(schema)) {
            return known;
        }
        SqlStatement qualified = statement.qualified(schema);
        Parameters open = Parameters.open(declared);
        List<Expr> placeholders = new ArrayList<>();
        Command command = null;
        try {
            command = statement.isQuery() || statement.writes()
                    ? qualified.compile(schema, open, Optional.empty())
                    : null;
        } catch (SqlException e) {
            // It is said again, or goes away, once there are values.
        }
        if (command != null) {
            command.map(expr -> {
                Placeholders.in(expr).forEach(placeholders::add);
                return expr;
            });
        }
        placeholders.addAll(open.pinned());
        Planned made = new Planned(
                contents,
                schema,
                qualified,
                command,
                placeholders,
                !open.pinned().isEmpty(),
                command != null && lasts(command, schema),
                command instanceof Command.Select select
                        && open.pinned().isEmpty()
                        && statement.copyOptions().isEmpty()
                        && DirectRun.isQuick(select.plan()));
        planned = made;
        return made;
    }

    /** A topic may gain partitions, an index may become ready, and the system's relations show sizes. */
    private static boolean lasts(Command command, CatalogSchema schema) {
        Plan plan = command instanceof Command.Select select
                ? select.plan()
                : command instanceof Command.Write write ? write.plan() : null;
        return plan != null
                && plan.sources().isEmpty()
                && !(command instanceof Command.Select select && select.functions() != schema.hostFunctions())
                && plan.importedNames().stream()
                        .flatMap(name -> schema.find(name).stream())
                        .flatMap(relation -> schema.indexesOf(relation).stream())
                        .allMatch(schema::isReady);
    }

    Bound bind(
            CatalogSchema schema,
            List<? extends @Nullable String> texts,
            long nowMicros,
            Optional<Node.TopK.Form> topKForm) {
        Planned plan = plan(schema);
        Command command = plan.command();
        Parameters values =
                new Parameters(declared.subList(0, Math.min(declared.size(), texts.size())), texts, nowMicros);
        if (command == null || plan.needsValues() || texts.size() < statement.parameterCount()) {
            return new Bound(plan.statement(), plan.statement().compile(schema, values, topKForm));
        }
        return new Bound(plan.statement(), plan.filled(values));
    }

    private @Nullable Planned quickPlan(CatalogSchema schema) {
        Planned known = planned;
        return known != null && known.isQuick() && known.holdsFor(schema) ? known : null;
    }

    /** Whether it is planned already, and as a quick look-up. */
    boolean isQuick(CatalogSchema schema) {
        return quickPlan(schema) != null;
    }

    /** Null unless that is so. It never plans. */
    Command.@Nullable Select bindQuick(CatalogSchema schema, List<? extends @Nullable String> texts, long nowMicros) {
        Planned plan = quickPlan(schema);
        return plan == null || texts.size() != declared.size()
                ? null
                : (Command.Select) plan.filled(new Parameters(declared, texts, nowMicros));
    }

    /** For a query or a change. A parameter that nothing gives a type is text. */
    Description describe(CatalogSchema schema) {
        Planned plan = plan(schema);
        List<Type> types = new ArrayList<>(declaredTypes());
        for (Expr placeholder : plan.placeholders()) {
            int place = Placeholders.number(placeholder) - 1;
            if (place >= 0
                    && declared.get(place) == Kind.UNKNOWN
                    && types.get(place).equals(Type.TEXT)) {
                types.set(place, placeholder.type());
            }
        }
        Command command = plan.command() != null ? plan.command() : withoutValues(plan.statement(), schema);
        return new Description(
                types,
                command instanceof Command.Select select
                        ? select.plan().view().fields()
                        : command instanceof Command.Write write
                                ? write.change().returning().fields()
                                : List.of());
    }

    /** Few places that need a constant take a null, so a number is tried too. */
    private Command withoutValues(SqlStatement qualified, CatalogSchema schema) {
        try {
            return qualified.compile(
                    schema, new Parameters(declared, Collections.nCopies(declared.size(), null), 0), Optional.empty());
        } catch (SqlException first) {
            try {
                return qualified.compile(
                        schema,
                        new Parameters(declared, Collections.nCopies(declared.size(), "1"), 0),
                        Optional.empty());
            } catch (SqlException e) {
                throw first;
            }
        }
    }
}
