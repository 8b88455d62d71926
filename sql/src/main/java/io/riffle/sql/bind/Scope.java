package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlWithItem;
import org.jspecify.annotations.Nullable;

/** The names that an expression can see: those of its own FROM, then those of the queries around it.
 *
 * @param arguments in the body of a function, those of its call, by each name that they have there
 */
record Scope(
        @Nullable Scope outer,
        List<Scope.Name> names,
        Map<String, Scope.Definition> definitions,
        Map<String, Expr> arguments) {
    static final Scope EMPTY = new Scope(null, List.of(), Map.of(), Map.of());

    /**
     * A column of FROM.
     *
     * @param table its table's name or alias; empty if it has none
     * @param needsTable whether only its qualified name finds it, since USING has merged it with another
     * @param tableKey the primary key of its table, or none
     */
    record Name(String table, String name, Ref column, boolean needsTable, List<Ref> tableKey) {
        /** That of a column which no query can name: see {@link WholeRows#marked}. */
        static final String MARK = "";

        boolean isMark() {
            return name.equals(MARK);
        }
    }

    /**
     * A query of WITH, and the scope in which it was written.
     *
     * @param rows what stands for it, if it is recursive
     */
    record Definition(
            SqlWithItem item, Scope scope, @Nullable Supplier<Query> rows) {}

    /** The columns that the arguments read are those of a query around the body. */
    static Scope ofFunction(Map<String, Expr> arguments) {
        List<Name> read = Columns.used(List.copyOf(arguments.values())).stream()
                .map(column -> new Name("", Name.MARK, column, true, List.of()))
                .toList();
        return new Scope(null, read, Map.of(), arguments).inner(List.of());
    }

    /** The columns of the nearest item of FROM that has a name. */
    List<Name> table(String table) {
        List<Name> here =
                names.stream().filter(each -> each.table().equals(table)).toList();
        return here.isEmpty() && outer != null ? outer.table(table) : here;
    }

    /** The end of a message about a column that does not exist. */
    String hint(SqlIdentifier identifier) {
        Stream<String> columns = levels().flatMap(level -> level.visible(identifier))
                .filter(each -> !each.isMark())
                .map(Name::name);
        return Spelling.hint(
                identifier.names.get(identifier.names.size() - 1),
                Stream.concat(columns, arguments.keySet().stream()).toList());
    }

    private Stream<Scope> levels() {
        return Stream.iterate(this, Objects::nonNull, Scope::outer);
    }

    Scope inner(List<Name> innerNames) {
        return new Scope(this, innerNames, Map.of(), arguments);
    }

    Scope defining(SqlWithItem item, @Nullable Supplier<Query> rows) {
        return new Scope(this, List.of(), Map.of(item.name.getSimple(), new Definition(item, this, rows)), arguments);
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
        for (Scope level = this; level != null; level = level.outer) {
            Optional<Ref> here = level.findHere(identifier);
            if (here.isPresent()
                    || (identifier.names.size() > 1
                            && level.visible(identifier).findAny().isPresent())) {
                return here;
            }
        }
        if (identifier.names.size() > 1 && !arguments.containsKey(identifier.toString())) {
            throw missingTable(identifier);
        }
        return Optional.empty();
    }

    /** The columns that {@code *} or {@code t.*} stands for. */
    List<Name> expand(SqlIdentifier star) {
        List<Name> found = visible(star).filter(each -> !each.isMark()).toList();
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

    private PlacedException missingTable(SqlIdentifier identifier) {
        String table = identifier.names.get(identifier.names.size() - 2);
        List<String> tables = levels().flatMap(level -> level.names.stream())
                .map(Name::table)
                .filter(name -> !name.isEmpty())
                .toList();
        return PlacedException.at(
                identifier,
                SqlState.UNDEFINED_TABLE,
                "missing FROM-clause entry for table \"%s\"%s",
                table,
                Spelling.hint(table, tables));
    }
}
