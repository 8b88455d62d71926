package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expander;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.TimeExprs;
import io.riffle.core.type.Field;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.bind.FromBinder.Bound;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Decorrelator;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;

/** Binds the calls in FROM. Their arguments may read the items before them. */
record TableFunctions(Binding binding, Scope scope) {
    /** A row goes into every window that holds its time, so this bounds how much a window multiplies its input. */
    private static final long MAX_OVERLAP = 100_000;

    static boolean isCall(SqlNode node) {
        return Syntax.formName(node).endsWith("rows");
    }

    /**
     * Takes a way to bind a table that is an argument.
     *
     * @param alias the name of the item if it is given one, which is also that of a column with no name of its own
     */
    Bound bind(SqlNode node, Optional<String> alias, Function<SqlNode, Bound> table) {
        SqlNode call = Syntax.operands(node).get(0);
        String name = Syntax.functionName(call);
        boolean numbered = !Syntax.formName(node).equals("rows");
        return PlacedException.placing(
                node,
                () -> name.matches("tumble|hop") && !numbered
                        ? windows(name, Syntax.operands(call), table)
                        : name.equals("session")
                                        && !numbered
                                        && !Syntax.operands(call).isEmpty()
                                        && isTable(Syntax.operands(call).get(0))
                                ? sessions(Syntax.operands(call), table)
                                : rows(
                                        call,
                                        Syntax.operands(node).stream().skip(1).toList(),
                                        alias,
                                        numbered));
    }

    /** Takes the names and types, in turn, that AS declares. */
    private Bound rows(SqlNode node, List<SqlNode> declared, Optional<String> alias, boolean numbered) {
        String name = Syntax.functionName(node).isEmpty() ? Syntax.formName(node) : Syntax.functionName(node);
        ExprBinder binder = new ExprBinder(binding, scope, "functions in FROM");
        FunctionCalls functions = new FunctionCalls(binder);
        Arguments arguments = functions.arguments(node);
        if (declared.isEmpty() == name.matches("jsonb?_to_record(set)?")) {
            throw SqlState.SYNTAX_ERROR.error(
                    declared.isEmpty()
                            ? "%s needs its columns and their types, as in AS t (a int)"
                            : "%s has its own columns, which take no types",
                    name);
        }
        Optional<Query> own = FunctionCalls.isBuiltIn(name) ? Optional.empty() : functions.rows(name, arguments);
        if (own.isPresent()) {
            return ofFunction(own.get(), binder, name, alias, numbered);
        }
        List<Field> fields = IntStream.range(0, declared.size() / 2)
                .mapToObj(place -> new Field(
                        ((SqlIdentifier) declared.get(2 * place)).getSimple(), Types.of(declared.get(2 * place + 1))))
                .collect(Collectors.toCollection(ArrayList::new));
        List<Expr> bound = !declared.isEmpty()
                ? fields.stream()
                        .map(field -> recordColumn(name, arguments, field))
                        .toList()
                : name.equals("unnest") && arguments.placed().size() > 1
                        ? arguments.ofBuiltIn(name).stream()
                                .map(array -> Coercions.call(name, array))
                                .toList()
                        : List.of(functions.bind(name, arguments));
        if (!bound.stream().allMatch(ExprBinder::givesRows)) {
            return oneRow(Coercions.typed(bound.get(0)), binder, name, alias, numbered);
        }
        List<Expr.Call> calls = bound.stream().map(Expr.Call.class::cast).toList();
        if (declared.isEmpty()) {
            calls.forEach(call -> fields.addAll(Expander.columns(call)));
        }
        if (fields.size() == 1 && fields.get(0).name().equals(name)) {
            fields.set(0, new Field(alias.orElse(name), fields.get(0).type()));
        }
        fields.add(new Field("ordinality", Type.BIGINT));
        List<Ref> outputs = fields.stream()
                .map(field -> binding.columns().fresh(field.type()))
                .toList();
        return new Bound(
                new Rel.Expand(
                        binder.subqueries().join(Rel.Rows.UNIT, UnaryOperator.identity()),
                        List.of(),
                        calls,
                        outputs,
                        false),
                IntStream.range(0, fields.size() - (numbered ? 0 : 1))
                        .mapToObj(place ->
                                new Scope.Name(name, fields.get(place).name(), outputs.get(place), false, List.of()))
                        .toList(),
                Sequence.numberedBy(outputs.get(outputs.size() - 1)));
    }

    /** A function that gives one value. */
    private Bound oneRow(Expr value, ExprBinder binder, String name, Optional<String> alias, boolean numbered) {
        List<Expr> values = numbered ? List.of(value, Expr.Literal.of(1L, Type.BIGINT)) : List.of(value);
        List<Ref> outputs = binding.columns().fresh(values);
        return new Bound(
                new Rel.Project(binder.subqueries().join(Rel.Rows.UNIT, UnaryOperator.identity()), outputs, values),
                IntStream.range(0, values.size())
                        .mapToObj(place -> new Scope.Name(
                                name,
                                place == 0 ? alias.orElse(name) : "ordinality",
                                outputs.get(place),
                                false,
                                List.of()))
                        .toList(),
                Sequence.keyedBy(List.of()));
    }

    /** The columns of a record are each a function of its own, and those advance side by side. */
    private static Expr recordColumn(String function, Arguments arguments, Field column) {
        Kind kind = function.startsWith("jsonb") ? Kind.JSONB : Kind.JSON;
        List<Expr> given = arguments.ofBuiltIn(function);
        if (given.size() != 1 || !given.get(0).type().kind().widensTo(kind)) {
            throw arguments.undefined(function, "");
        }
        return Coercions.call(
                "column of record",
                Coercions.widen(given.get(0), kind),
                Expr.Literal.of(function.endsWith("set"), Type.BOOLEAN),
                new Expr.Literal(column.name(), Type.TEXT),
                new Expr.Literal(null, column.type()));
    }

    /** The body of a function of CREATE FUNCTION is a LATERAL subquery. */
    private Bound ofFunction(Query body, ExprBinder binder, String name, Optional<String> alias, boolean numbered) {
        if (numbered) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "WITH ORDINALITY is not supported on a function of CREATE FUNCTION");
        }
        Rel operands = binder.subqueries().join(Rel.Rows.UNIT, UnaryOperator.identity());
        return new Bound(
                operands.equals(Rel.Rows.UNIT)
                        ? body.needed()
                        : Decorrelator.join(
                                binding.columns(), Rel.JoinKind.INNER, operands, operands, body.needed(), Expr.TRUE),
                IntStream.range(0, body.names().size())
                        .mapToObj(place -> new Scope.Name(
                                name,
                                body.names().equals(List.of(name))
                                        ? alias.orElse(name)
                                        : body.names().get(place),
                                body.shown().get(place),
                                false,
                                List.of()))
                        .toList(),
                body.sequence());
    }

    /** {@code tumble(table, time, size [, offset])} and {@code hop(table, time, slide, size [, offset])}. */
    private Bound windows(String name, List<SqlNode> arguments, Function<SqlNode, Bound> table) {
        int lengths = name.equals("hop") ? 2 : 1;
        if (arguments.size() < 2 + lengths || arguments.size() > 3 + lengths || !isTable(arguments.get(0))) {
            throw SqlState.UNDEFINED_FUNCTION.error(
                    "%s takes a table, its time, %sthe size of a window, and optionally an offset",
                    name, lengths == 2 ? "the slide, " : "");
        }
        Bound source = table.apply(arguments.get(0));
        ExprBinder binder = new ExprBinder(binding, scope.inner(source.names()), name);
        Expr time = time(arguments.get(1), binder);
        Expr.Literal slide = length(arguments.get(2), binder, 1);
        Expr.Literal size = length(arguments.get(1 + lengths), binder, 1);
        Expr epoch = Expr.Literal.of(0L, Type.of(time.type().kind()));
        Expr origin = arguments.size() == 2 + lengths
                ? epoch
                : Coercions.call("+", epoch, length(arguments.get(2 + lengths), binder, Long.MIN_VALUE));
        if (micros(size) / micros(slide) > MAX_OVERLAP) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "a window may be at most %s times as long as its slide", MAX_OVERLAP);
        }
        Rel rows = binder.subqueries().join(source.rel(), UnaryOperator.identity());
        Ref start = binding.columns().fresh(epoch.type());
        Ref end = binding.columns().fresh(epoch.type());
        Rel started = slide.equals(size)
                ? rows.where(List.of(Coercions.call("isfinite", time)))
                        .extend(List.of(start), List.of(Coercions.call("date_bin", size, time, origin)))
                : new Rel.Expand(
                        rows,
                        rows.columns(),
                        List.of((Expr.Call) Coercions.call("window starts", time, slide, size, origin)),
                        List.of(start, binding.columns().fresh(Type.BIGINT)),
                        false);

        List<Scope.Name> names = new ArrayList<>(source.names());
        String owner = names.isEmpty() ? "" : names.get(0).table();
        names.add(new Scope.Name(owner, "window_start", start, false, List.of()));
        names.add(new Scope.Name(owner, "window_end", end, false, List.of()));
        return new Bound(
                started.extend(List.of(end), List.of(Coercions.call("+", start, size))),
                names,
                source.sequence().pairedWith(Sequence.keyedBy(slide.equals(size) ? List.of() : List.of(start))));
    }

    private static boolean isTable(SqlNode argument) {
        return argument instanceof SqlIdentifier || argument.getKind() == SqlKind.AS || argument.isA(SqlKind.QUERY);
    }

    /** {@code session(table, time, gap [, key...])}. */
    private Bound sessions(List<SqlNode> arguments, Function<SqlNode, Bound> table) {
        if (arguments.size() < 3) {
            throw SqlState.UNDEFINED_FUNCTION.error(
                    "session takes a table, its time, the gap that ends a session, and the keys that have sessions of their own");
        }
        Bound source = table.apply(arguments.get(0));
        ExprBinder binder = new ExprBinder(binding, scope.inner(source.names()), "session");
        Expr time = time(arguments.get(1), binder);
        long gap = TimeExprs.lengthOf(length(arguments.get(2), binder, 1))
                .orElseThrow(() ->
                        SqlState.INVALID_PARAMETER_VALUE.error("the gap of a session must be under a thousand years"));
        List<Expr> keys = arguments.stream()
                .skip(3)
                .map(key -> Coercions.sortable(binder.bind(key)))
                .toList();
        Rel rows = binder.subqueries()
                .join(source.rel(), UnaryOperator.identity())
                .where(List.of(Coercions.call("isfinite", time)));
        Computed computed = new Computed(binding.columns(), rows);
        rows.columns().forEach(computed::column);
        List<Ref> keyColumns = keys.stream()
                .map(key -> computed.column(key.canonical()))
                .distinct()
                .toList();
        Ref timeColumn = computed.column(time);
        Ref start = binding.columns().fresh(Type.of(time.type().kind()));
        Ref end = binding.columns().fresh(start.type());
        List<Scope.Name> names = new ArrayList<>(source.names());
        String owner = names.isEmpty() ? "" : names.get(0).table();
        boolean isKeyedByColumns = keys.stream().allMatch(Ref.class::isInstance);
        names.add(new Scope.Name(owner, "window_start", start, false, List.of()));
        names.add(new Scope.Name(
                owner,
                "window_end",
                end,
                false,
                isKeyedByColumns ? Columns.concat(Columns.used(keys), List.of(start)) : List.of()));
        binding.sessionEnds().add(end);
        return new Bound(
                new Rel.Sessions(computed.rel(), keyColumns, timeColumn, gap, start, end, false),
                names,
                source.sequence());
    }

    private static Expr time(SqlNode node, ExprBinder binder) {
        boolean isDescriptor = Syntax.functionName(node).equals("descriptor")
                && Syntax.operands(node).size() == 1;
        Expr time = binder.bind(isDescriptor ? Syntax.operands(node).get(0) : node);
        if (!time.type().kind().widensTo(Kind.TIMESTAMPTZ)) {
            throw PlacedException.at(
                    node,
                    SqlState.DATATYPE_MISMATCH,
                    "the time of a window must be a timestamp, not type %s",
                    time.type());
        }
        return time.type().kind().isTimestamp() ? time : Coercions.widen(time, Kind.TIMESTAMP);
    }

    private static Expr.Literal length(SqlNode node, ExprBinder binder, long leastMicros) {
        if (Coercions.typed(binder.bind(node), Kind.INTERVAL) instanceof Expr.Literal literal
                && literal.value() instanceof Interval interval
                && interval.months() == 0
                && interval.fixedMicros() >= leastMicros) {
            return literal;
        }
        throw PlacedException.at(
                node,
                SqlState.INVALID_PARAMETER_VALUE,
                "this must be a constant interval%s, without months or years",
                leastMicros > 0 ? " above zero" : "");
    }

    private static long micros(Expr.Literal length) {
        return ((Interval) requireNonNull(length.value())).fixedMicros();
    }
}
