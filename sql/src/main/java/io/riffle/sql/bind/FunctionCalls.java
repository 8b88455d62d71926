package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Definition;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Functions;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Query;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;

/** Finds the function that a call means: one that is built in, one of CREATE FUNCTION, or one of the program around the engine. */
record FunctionCalls(ExprBinder binder) {
    /** Those that the binder itself makes. */
    private static final Set<String> SPECIAL = Set.of(
            Forms.COALESCE,
            Forms.GREATEST,
            Forms.LEAST,
            "nullif",
            "grouping",
            "pg_typeof",
            "row",
            "now",
            "transaction_timestamp",
            "statement_timestamp",
            "json_to_record",
            "json_to_recordset",
            "jsonb_to_record",
            "jsonb_to_recordset");

    /** A user's function that some arguments fit, with those in the types of its parameters. */
    private record Candidate<T>(T function, List<Expr> arguments, int fit) {
        static <T> Optional<Candidate<T>> of(T function, List<Kind> kinds, Optional<List<Expr>> arranged) {
            return arranged.filter(all -> all.size() == kinds.size()).flatMap(all -> {
                List<Kind> given =
                        all.stream().map(argument -> argument.type().kind()).toList();
                return Coercions.takes(kinds, given)
                        ? Optional.of(new Candidate<>(function, all, Coercions.fit(given, kinds)))
                        : Optional.empty();
            });
        }

        List<Expr> as(List<Kind> kinds) {
            return IntStream.range(0, kinds.size())
                    .mapToObj(place -> Coercions.widen(arguments.get(place), kinds.get(place)))
                    .toList();
        }
    }

    static boolean isBuiltIn(String name) {
        return !Functions.overloads(name).isEmpty()
                || SPECIAL.contains(name)
                || Constructors.NAMES.contains(name)
                || needsOrGivesRows(name);
    }

    /** Whether a name is that of an aggregate, a window function or one that gives rows. */
    static boolean needsOrGivesRows(String name) {
        return AggregateCall.exists(name)
                || WindowCalls.NAMES.contains(name)
                || Functions.overloads(name).stream().anyMatch(Definition::givesRows);
    }

    private Binding binding() {
        return binder.binding();
    }

    Arguments arguments(SqlNode call) {
        return Arguments.bind(
                Syntax.operands(call), node -> binder.wholeRows().argumentOf(Syntax.functionName(call), node));
    }

    /** The call, which may be of a function that is built in and gives rows. */
    Expr bind(String name, Arguments arguments) {
        if (isBuiltIn(name) || !Character.isLetter(name.charAt(0)) && name.charAt(0) != '_') {
            List<Expr> given = arguments.ofBuiltIn(name);
            return SystemBinder.ofVector(name, given).orElseGet(() -> builtIn(name, given));
        }
        return inSql(name, arguments, (function, given) -> {
                    if (function.written().givesRows()) {
                        throw SqlState.FEATURE_NOT_SUPPORTED.error(
                                "a function of CREATE FUNCTION that gives rows is not supported outside FROM");
                    }
                    return function.value(binder, given);
                })
                .or(() -> ofHost(binding().schema().hostFunctions(), name, arguments))
                .or(() -> arguments.named().isEmpty()
                        ? new SystemBinder(binder).call(name, arguments.placed())
                        : Optional.empty())
                .orElseThrow(() -> arguments.undefined(name, hint(name)));
    }

    /** The rows of a function of CREATE FUNCTION, if the name is that of one which gives any. */
    Optional<Query> rows(String name, Arguments arguments) {
        return inSql(name, arguments, (function, given) -> function.rows(binding(), given));
    }

    private <T> Optional<T> inSql(String name, Arguments arguments, BiFunction<SqlFunction, List<Expr>, T> inline) {
        return best(
                        name,
                        FunctionBinder.named(name, binding().schema()).stream().flatMap(relation -> {
                            SqlFunction function = SqlFunction.of(relation);
                            return Candidate.of(
                                    Map.entry(relation, function),
                                    function.kinds(),
                                    arguments.arranged(function.inBody(() -> function.parameters(binding()))))
                                    .stream();
                        }))
                .map(found -> {
                    SqlFunction function = found.function().getValue();
                    List<Expr> given = found.as(function.kinds());
                    return binding()
                            .inlining(
                                    found.function().getKey(),
                                    () -> function.inBody(() -> inline.apply(function, given)));
                });
    }

    static Optional<Expr> ofHost(HostFunctions functions, String name, Arguments arguments) {
        Optional<List<Expr>> placed =
                Optional.of(arguments.placed()).filter(all -> arguments.named().isEmpty());
        return best(
                        name,
                        functions.named(name).stream()
                                .flatMap(function -> Candidate.of(function, function.parameters(), placed).stream()))
                .map(found -> found.function().call(found.as(found.function().parameters())));
    }

    private static <T> Optional<Candidate<T>> best(String name, Stream<Candidate<T>> candidates) {
        List<Candidate<T>> all = candidates
                .sorted(Comparator.comparingInt(candidate -> -candidate.fit()))
                .toList();
        if (all.size() > 1 && all.get(0).fit() == all.get(1).fit()) {
            throw SqlState.AMBIGUOUS_FUNCTION.error(
                    "the call fits more than one function %s equally well; add a cast", name);
        }
        return all.stream().findFirst();
    }

    private String hint(String name) {
        Schema schema = binding().schema();
        List<String> own = Stream.concat(
                        schema.names(Statement.ObjectKind.FUNCTION).stream(),
                        schema.hostFunctions().overloads().stream()
                                .map(each -> Functions.signature(each.name(), each.parameters())))
                .toList();
        List<String> namesakes = own.stream()
                .filter(each -> FunctionBinder.withoutTypes(each).equals(name))
                .sorted()
                .toList();
        return namesakes.isEmpty()
                ? hint(name, own.stream().map(FunctionBinder::withoutTypes).toList())
                : "; there is " + String.join(" and ", namesakes);
    }

    /** Takes the names that are known beside those that are built in. */
    static String hint(String name, List<String> more) {
        return Spelling.hint(
                name,
                Stream.of(Functions.names(), SPECIAL, Constructors.NAMES, AggregateCall.NAMES, WindowCalls.NAMES, more)
                        .flatMap(Collection::stream)
                        .filter(known -> !known.contains(" "))
                        .toList());
    }

    private Expr builtIn(String name, List<Expr> arguments) {
        if (name.matches("now|transaction_timestamp|statement_timestamp") && arguments.isEmpty()) {
            return binder.now();
        }
        if (Set.of(Forms.COALESCE, Forms.GREATEST, Forms.LEAST).contains(name) && !arguments.isEmpty()) {
            List<Expr> unified = Coercions.unify(arguments, name.toUpperCase(Locale.ROOT));
            return Coercions.fold(name, unified, unified.get(0).type());
        }
        if (name.equals("nullif") && arguments.size() == 2) {
            return nullIf(arguments.get(0), arguments.get(1));
        }
        if (name.equals("pg_typeof") && arguments.size() == 1) {
            return new Expr.Literal(
                    arguments
                            .get(0)
                            .type()
                            .toString()
                            .replaceFirst("\\(.*\\)", "")
                            .replace("bpchar", "character"),
                    Type.TEXT);
        }
        if (name.matches("jsonb?_to_record(set)?")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "%s is not supported outside FROM, where AS lists its columns and their types", name);
        }
        return Constructors.call(name, arguments).orElseGet(() -> Coercions.call(name, arguments));
    }

    /** The result has the type in which {@code =} takes its left operand, and within a family that is its own. */
    private static Expr nullIf(Expr first, Expr second) {
        Expr equal = Coercions.compare(Forms.EQUALS, first, second);
        Kind left = first.type().kind();
        Kind right = second.type().kind();
        boolean keepsType =
                left.isFloat() || (left.isInteger() && right.isInteger()) || left == Kind.DATE || left.isTimestamp();
        Kind kind = keepsType
                ? left
                : left.isNumber() && right.isFloat()
                        ? Kind.DOUBLE
                        : left.isText()
                                ? Coercions.comparedAs(first, second)
                                : Coercions.unify(List.of(first, second), "NULLIF")
                                        .get(0)
                                        .type()
                                        .kind();
        Expr value = Coercions.widen(first, kind);
        return Coercions.fold(Forms.CASE, List.of(equal, new Expr.Literal(null, value.type()), value), value.type());
    }
}
