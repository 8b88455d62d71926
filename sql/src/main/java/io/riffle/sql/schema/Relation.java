package io.riffle.sql.schema;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table, a view or a sink.
 *
 * @param id never used again, even if the name is
 * @param sql the statement that created it, and for a table those that altered it
 * @param table null for a view or a sink
 * @param plan what keeps its rows; null for a sink, and for a table over a user's topic
 */
public record Relation(
        String id,
        String name,
        String sql,
        @Nullable Table table,
        @Nullable Plan plan) {
    public boolean isView() {
        return kind() == Statement.ObjectKind.VIEW;
    }

    public Statement.ObjectKind kind() {
        return table != null
                ? Statement.ObjectKind.TABLE
                : plan != null ? Statement.ObjectKind.VIEW : Statement.ObjectKind.SINK;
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
