package io.riffle.sql.schema;

import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.parse.Script;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table, a view, an index, a sink or a function.
 *
 * @param id never used again, even if the name is
 * @param sql the statement that would create it as it is now. An index that a join made has none
 * @param table null but for a table
 * @param plan what runs for it: that of a materialized view, a stored table, an index, or a sink of a plain view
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

    public boolean isIndex() {
        return kind == Statement.ObjectKind.INDEX;
    }

    /** Whether it is an index that stays only while a plan imports it. */
    public boolean isAutomatic() {
        return isIndex() && sql.isEmpty();
    }

    public boolean isOwnTable() {
        return table != null && table.envelope() == Table.Envelope.BATCHES;
    }

    /** Those of an own table's columns, by their names. */
    public Map<String, Statement.Default> defaults() {
        return isOwnTable() && sql.toLowerCase(Locale.ROOT).contains("default")
                ? ((Statement.CreateTable) new Script(sql).parse().get(0).statement()).defaults()
                : Map.of();
    }

    public Relation withSql(String changed) {
        return new Relation(id, kind, name, changed, table, plan, seen);
    }

    public Relation withPlan(@Nullable Plan changed) {
        return new Relation(id, kind, name, sql, table, changed, seen);
    }
}
