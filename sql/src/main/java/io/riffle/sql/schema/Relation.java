package io.riffle.sql.schema;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table, a view or a sink.
 *
 * @param id never used again, even if the name is
 * @param sql the statement that created it, and for a table those that altered it
 * @param table null for a view or a sink
 * @param plan what runs for it: that of a materialized view, a table of Riffle's own, or a sink of a plain view
 * @param seen for a view, the columns that each relation in its text had when it was made; these are what {@code *} means
 */
public record Relation(
        String id,
        Statement.ObjectKind kind,
        String name,
        String sql,
        @Nullable Table table,
        @Nullable Plan plan,
        Map<String, List<String>> seen) {
    public static Relation ofTable(String id, String sql, Table table, @Nullable Plan plan) {
        return new Relation(id, Statement.ObjectKind.TABLE, table.name(), sql, table, plan, Map.of());
    }

    public boolean isMaterializedView() {
        return kind == Statement.ObjectKind.VIEW && plan != null;
    }

    /** The kept rows, as a table for one-off queries. */
    public Table stored() {
        Node.View view = requireNonNull(plan).view();
        return new Table(
                name,
                view.stored(),
                IntStream.range(0, view.keyWidth()).boxed().toList(),
                List.of(),
                Table.Envelope.STORED,
                id,
                1);
    }
}
