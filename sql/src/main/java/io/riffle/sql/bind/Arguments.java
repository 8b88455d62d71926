package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Functions;
import io.riffle.core.type.Type;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;

/** The arguments of a call: some by their places, and after those some by name. */
record Arguments(List<Expr> placed, Map<String, Expr> named) {
    /** It has the empty name if it cannot be named. */
    record Parameter(String name, Optional<Expr> fallback) {}

    static Arguments bind(List<SqlNode> nodes, Function<SqlNode, Expr> binder) {
        Arguments bound = new Arguments(new ArrayList<>(), new LinkedHashMap<>());
        for (SqlNode node : nodes) {
            if (Syntax.formName(node).equals("named")) {
                String name = Syntax.text(Syntax.operands(node).get(0));
                if (bound.named.put(name, binder.apply(Syntax.operands(node).get(1))) != null) {
                    throw PlacedException.at(
                            node, SqlState.SYNTAX_ERROR, "argument name \"%s\" used more than once", name);
                }
            } else if (bound.named.isEmpty()) {
                bound.placed.add(binder.apply(node));
            } else {
                throw PlacedException.at(
                        node, SqlState.SYNTAX_ERROR, "positional argument cannot follow named argument");
            }
        }
        return bound;
    }

    /** One for each parameter, if they fit those. */
    Optional<List<Expr>> arranged(List<Parameter> parameters) {
        List<Parameter> rest = parameters.stream().skip(placed.size()).toList();
        List<Expr> all = new ArrayList<>(placed);
        rest.forEach(parameter -> Optional.ofNullable(named.get(parameter.name()))
                .or(parameter::fallback)
                .ifPresent(all::add));
        boolean fit = all.size() == parameters.size()
                && rest.stream().map(Parameter::name).toList().containsAll(named.keySet());
        return fit ? Optional.of(all) : Optional.empty();
    }

    /** All of them by their places, as a function that is built in takes them. */
    List<Expr> ofBuiltIn(String function) {
        Optional<List<Expr>> arranged = Functions.overloads(function).stream()
                .filter(definition -> !definition.namedParameters().isEmpty())
                .flatMap(definition -> arranged(definition.namedParameters().stream()
                                .map(each -> new Parameter(
                                        each.name(), each.fallback().map(text -> new Expr.Literal(text, Type.UNKNOWN))))
                                .toList())
                        .stream())
                .findFirst();
        if (arranged.isEmpty() && !named.isEmpty()) {
            throw undefined(function, "");
        }
        return arranged.orElse(placed);
    }

    SqlException undefined(String function, String hint) {
        Stream<String> written = Stream.concat(
                placed.stream().map(argument -> argument.type().kind().sqlName()),
                named.entrySet().stream()
                        .map(argument -> argument.getKey() + " => "
                                + argument.getValue().type().kind().sqlName()));
        return SqlState.UNDEFINED_FUNCTION.error(
                "function %s(%s) does not exist or is not supported%s",
                function, written.collect(Collectors.joining(", ")), hint);
    }
}
