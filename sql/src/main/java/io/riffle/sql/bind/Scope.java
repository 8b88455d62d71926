package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.sql.syntax.PlacedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlWithItem;
import org.jspecify.annotations.Nullable;

/** The names that an expression can see: those of its own FROM, then those of the queries around it. */
record Scope(@Nullable Scope outer, List<Scope.Name> names, Map<String, Scope.Definition> definitions) {
    static final Scope EMPTY = new Scope(null, List.of(), Map.of());

    /**
     * A column of FROM.
     *
     * @param table its table's name or alias; empty if it has none
     * @param needsTable whether only its qualified name finds it, since USING has merged it with another
     * @param tableKey the primary key of its table, or none
     */
    record Name(String table, String name, Ref column, boolean needsTable, List<Ref> tableKey) {}

    /** A query of WITH, and the scope in which it was written. */
    record Definition(SqlWithItem item, Scope scope) {}

    Scope inner(List<Name> innerNames) {
        return new Scope(this, innerNames, Map.of());
    }

    Scope defining(SqlWithItem item) {
        return new Scope(this, List.of(), Map.of(item.name.getSimple(), new Definition(item, this)));
    }

    Optional<Definition> definition(String name) {
        return definitions.containsKey(name) || outer == null
                ? Optional.ofNullable(definitions.get(name))
                : outer.definition(name);
    }

    /** The column of this query level that a name means. */
    Optional<Ref> findHere(SqlIdentifier identifier) {
        String name = identifier.names.get(identifier.names.size() - 1);
        List<Name> found =
                visible(identifier).filter(each -> each.name().equals(name)).toList();
        if (found.size() > 1) {
            throw PlacedException.at(
                    identifier, SqlState.AMBIGUOUS_COLUMN, "column reference \"%s\" is ambiguous", identifier);
        }
        return found.stream().map(Name::column).findFirst().or(() -> valueOf(identifier));
    }

    /** The name of an item whose one column is {@code value}, as that of {@code jsonb_array_elements}, means that column. */
    private Optional<Ref> valueOf(SqlIdentifier identifier) {
        List<Name> columns = names.stream()
                .filter(each -> identifier.names.equals(List.of(each.table())))
                .toList();
        return columns.size() == 1 && columns.get(0).name().equals("value")
                ? Optional.of(columns.get(0).column())
                : Optional.empty();
    }

    /** Whether a column is one of a query around this one. */
    boolean isOuter(int column) {
        return outer != null
                && (outer.names.stream().anyMatch(name -> name.column().column() == column) || outer.isOuter(column));
    }

    Optional<Ref> find(SqlIdentifier identifier) {
        Optional<Ref> here = findHere(identifier);
        boolean tableIsHere =
                identifier.names.size() > 1 && visible(identifier).findAny().isPresent();
        if (here.isPresent() || tableIsHere) {
            return here;
        }
        if (outer == null && identifier.names.size() > 1) {
            throw missingTable(identifier);
        }
        return outer == null ? Optional.empty() : outer.find(identifier);
    }

    /** The columns that {@code *} or {@code t.*} stands for. */
    List<Name> expand(SqlIdentifier star) {
        List<Name> found = visible(star).toList();
        if (found.isEmpty()) {
            throw star.names.size() > 1
                    ? missingTable(star)
                    : PlacedException.at(star, SqlState.SYNTAX_ERROR, "SELECT * with no tables specified is not valid");
        }
        return found;
    }

    private Stream<Name> visible(SqlIdentifier identifier) {
        int parts = identifier.names.size();
        return names.stream()
                .filter(each -> parts == 1 ? !each.needsTable() : each.table().equals(identifier.names.get(parts - 2)));
    }

    private static PlacedException missingTable(SqlIdentifier identifier) {
        return PlacedException.at(
                identifier,
                SqlState.UNDEFINED_TABLE,
                "missing FROM-clause entry for table \"%s\"",
                identifier.names.get(identifier.names.size() - 2));
    }
}
