package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expander;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The calls in one clause of functions that give rows. They advance side by side, unless one takes another's values. */
final class Expansions {
    private final Columns columns;
    private final Map<Expr.Call, Ref> calls = new LinkedHashMap<>();

    Expansions(Columns columns) {
        this.columns = columns;
    }

    Optional<Ref> find(Expr.Call call) {
        return Optional.ofNullable(calls.get(call));
    }

    /** The column that stands for a call. */
    Ref add(Expr.Call call) {
        if (Expander.columns(call).size() > 1) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "a row as a value is not supported: call %s in FROM", call.function());
        }
        return calls.computeIfAbsent(call, added -> columns.fresh(added.type()));
    }

    /** What the calls read. */
    List<Expr> reads() {
        return calls.keySet().stream()
                .flatMap(call -> call.arguments().stream())
                .toList();
    }

    boolean isEmpty() {
        return calls.isEmpty();
    }

    boolean areReadBy(List<Expr> expressions) {
        return Columns.used(expressions).stream().anyMatch(calls::containsValue);
    }

    void refuseIn(List<Expr> expressions, String clause) {
        if (areReadBy(expressions)) {
            throw forbiddenIn(clause);
        }
    }

    static SqlException forbiddenIn(String clause) {
        return SqlState.FEATURE_NOT_SUPPORTED.error("set-returning functions are not allowed in %s", clause);
    }

    /** Adds the calls' columns to a relation. The rewrite is applied to their arguments. */
    Sequenced expand(Sequenced input, UnaryOperator<Expr> rewrite) {
        if (calls.isEmpty()) {
            return input;
        }
        Sequenced rows =
                input.keepingTogether(Columns.used(reads().stream().map(rewrite).toList()), columns);
        Rel rel = rows.rel();
        Sequence sequence = rows.sequence();
        Map<Expr.Call, Ref> waiting = new LinkedHashMap<>(calls);
        while (!waiting.isEmpty()) {
            List<Expr.Call> ready = waiting.keySet().stream()
                    .filter(call -> Columns.used(List.of(call)).stream().noneMatch(waiting::containsValue))
                    .toList();
            List<Ref> outputs = ready.stream().map(waiting::remove).toList();
            Ref number = columns.fresh(Type.BIGINT);
            sequence = sequence.pairedWith(Sequence.numberedBy(number));
            rel = new Rel.Expand(
                    rel,
                    rel.columns(),
                    ready.stream()
                            .map(call -> new Expr.Call(
                                    call.function(),
                                    call.arguments().stream().map(rewrite).toList(),
                                    call.type()))
                            .toList(),
                    Columns.concat(outputs, List.of(number)),
                    false);
        }
        return new Sequenced(rel, sequence);
    }
}
