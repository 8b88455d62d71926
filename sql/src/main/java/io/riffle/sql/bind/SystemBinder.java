package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.parse.Script;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import io.riffle.sql.system.SystemCatalog;
import io.riffle.sql.system.SystemFunctions;
import io.riffle.sql.system.SystemRelations;
import io.riffle.sql.system.SystemTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.calcite.sql.SqlNode;

/** Binds what concerns {@code pg_catalog} and {@code information_schema}: their relations, functions and types. */
record SystemBinder(ExprBinder binder) {

    /** Takes a name that {@link SystemRelations} has. */
    static Query rows(Binding binding, String name) {
        SystemCatalog catalog = binding.system(name);
        Statement definition = SystemRelations.find(name).orElseThrow();
        if (definition instanceof Statement.CreateView view) {
            return QueryBinder.bindView(binding, view);
        }
        List<Statement.ColumnDefinition> columns = ((Statement.CreateTable) definition).columns();
        List<String> names =
                columns.stream().map(column -> column.name().getSimple()).toList();
        List<Ref> refs = columns.stream()
                .map(column ->
                        binding.columns().fresh(systemType(column.type()).orElseGet(() -> Types.of(column.type()))))
                .toList();
        List<List<Expr.Literal>> rows = new ArrayList<>();
        for (Map<String, Object> row : catalog.rows(name.substring(name.indexOf('.') + 1))) {
            List<Expr.Literal> values = new ArrayList<>();
            for (int place = 0; place < refs.size(); place++) {
                Object value = row.get(names.get(place));
                Statement.Default usual = columns.get(place).fallback();
                values.add(new Expr.Literal(
                        value != null ? value.toString() : usual == null ? null : Syntax.text(usual.value()),
                        refs.get(place).type()));
            }
            rows.add(values);
        }
        return new Query(new Rel.Rows(refs, rows), names, refs, List.of());
    }

    /** None if its definition cannot be bound now. */
    static List<Field> columnsOfPlainView(Relation view, Schema schema) {
        try {
            return QueryBinder.bindView(
                            Binding.forOneRun(schema, Parameters.NONE).again(view), (Statement.CreateView)
                                    new Script(view.sql()).parse().get(0).statement())
                    .fields();
        } catch (PlacedException | SqlException e) {
            return List.of();
        }
    }

    Optional<Expr> call(String name, List<Expr> arguments) {
        if (name.equals("_pg_expandarray") && arguments.size() == 1) {
            Expr array = plain(Coercions.typed(arguments.get(0)));
            Expr place = binder.expand(
                    (Expr.Call) Coercions.call("generate_series", number(1), Coercions.call("cardinality", array)));
            return Optional.of(Coercions.cast(
                    Constructors.array(List.of(Constructors.subscript(List.of(array, place)), place), Type.INTEGER),
                    SystemTypes.NUMBERED_ELEMENT));
        }
        if (!SystemFunctions.exists(name)) {
            return Optional.empty();
        }
        if (name.equals(SystemFunctions.RANDOM_UUID) && !binder.allowsChance()) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "%s is supported only in a DEFAULT and in the VALUES of an INSERT", name);
        }
        List<Expr> given = new ArrayList<>(arguments);
        if (name.equals("format_type") && given.size() == 2) {
            given.set(
                    1, Expr.call(Forms.COALESCE, Type.INTEGER, Coercions.cast(given.get(1), Type.INTEGER), number(-1)));
        }
        return FunctionCalls.ofHost(binder.binding().system(name).functions(), name, new Arguments(given, Map.of()))
                .map(call -> name.startsWith("to_reg")
                        ? Coercions.cast(
                                call, SystemTypes.named(name.substring(3)).orElseThrow())
                        : call);
    }

    private static Expr number(long value) {
        return Expr.Literal.of(value, Type.INTEGER);
    }

    private static Optional<Type> systemType(SqlNode type) {
        return Syntax.formName(type).equals("type")
                ? SystemTypes.named(Syntax.text(Syntax.operands(type).get(0)))
                : Optional.empty();
    }

    /** Nothing unless the type is one of the catalog's own. */
    Optional<Expr> cast(SqlNode value, SqlNode written) {
        return systemType(written).map(type -> {
            Binding binding = binder.binding();
            binding.system("the type " + Syntax.text(Syntax.operands(written).get(0)));
            Expr given = binder.bind(value);
            Optional<String> reference = SystemTypes.referenceOf(type);
            if (reference.isPresent() && given.type().kind().widensTo(Kind.TEXT)) {
                given = call(reference.get() + "in", List.of(given)).orElseThrow();
            }
            return Coercions.cast(type.kind().isText() ? named(binding, given) : given, type);
        });
    }

    /** A {@code regclass} or the like as the name that it stands for, and a vector as its text. Anything else stays as it is. */
    static Expr named(Binding binding, Expr value) {
        if (SystemTypes.countsFromZero(value.type())) {
            return Coercions.call("array_to_string", value, new Expr.Literal(" ", Type.TEXT));
        }
        return SystemTypes.referenceOf(value.type())
                .flatMap(type -> FunctionCalls.ofHost(
                        binding.system(type).functions(), type + "out", new Arguments(List.of(value), Map.of())))
                .orElse(value);
    }

    /** A query whose columns are {@link #named}. */
    static Query shown(Binding binding, Query query) {
        Rel rel = query.rel();
        List<Ref> shown = new ArrayList<>();
        for (Ref column : query.shown()) {
            Expr name = named(binding, column);
            shown.add(name == column ? column : binding.columns().fresh(Type.TEXT));
            rel = name == column
                    ? rel
                    : rel.extend(
                            shown.subList(shown.size() - 1, shown.size()).stream()
                                    .toList(),
                            List.of(name));
        }
        return new Query(rel, query.names(), shown, query.order(), query.sequence());
    }

    static Expr field(Supplier<Expr> operand, String name) {
        Expr row = name.matches("x|n") ? operand.get() : null;
        if (row == null || !row.type().equals(SystemTypes.NUMBERED_ELEMENT)) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a field of a row is not supported");
        }
        return Constructors.subscript(
                List.of(Coercions.cast(row, Type.INTEGER.array()), number(name.equals("x") ? 1 : 2)));
    }

    /** Takes an array and its subscripts. */
    static List<Expr> countedFromOne(List<Expr> operands) {
        return !SystemTypes.countsFromZero(operands.get(0).type())
                ? operands
                : Columns.concat(
                        List.of(plain(operands.get(0))),
                        operands.stream()
                                .skip(1)
                                .map(place -> Coercions.call("+", place, number(1)))
                                .toList());
    }

    /** The call of a function that tells of subscripts, if its array counts from 0. */
    static Optional<Expr> ofVector(String name, List<Expr> arguments) {
        if (arguments.size() != (name.equals("unnest") ? 1 : 2)
                || !SystemTypes.countsFromZero(arguments.get(0).type())) {
            return Optional.empty();
        }
        Expr last = Coercions.call("-", Coercions.call("cardinality", arguments.get(0)), number(1));
        return switch (name) {
            case "generate_subscripts" -> Optional.of(Coercions.call("generate_series", number(0), last));
            case "unnest" -> Optional.of(Coercions.call(name, plain(arguments.get(0))));
            case "array_lower" -> Optional.of(number(0));
            case "array_upper" -> Optional.of(last);
            case "array_position" -> Optional.of(Coercions.call("-", Coercions.call(name, arguments), number(1)));
            default -> Optional.empty();
        };
    }

    private static Expr plain(Expr vector) {
        return Coercions.cast(vector, Type.of(vector.type().kind()));
    }
}
