package io.riffle.core.plan;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.type.Interval;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Expressions on points in time, of which frontiers are made. Their leaves are watermarks and {@code now()}. */
public final class TimeExprs {
    private static final String WATERMARK = "watermark";

    /** No zone sets its clocks back by more than this, or does so twice within it. */
    private static final long ZONE_JUMP_MICROS = 3 * Times.MICROS_PER_HOUR;

    /** An expression as another one plus a constant. */
    record Shifted(Expr base, long micros) {
        static Shifted of(Expr expr) {
            if (expr instanceof Expr.Call call
                    && call.type().kind().isTimestamp()
                    && call.function().matches("[-+]")) {
                int place = call.arguments().get(0).type().kind() == Kind.INTERVAL ? 1 : 0;
                OptionalLong length = lengthOf(call.arguments().get(1 - place));
                if (length.isPresent()
                        && call.arguments().get(place).type().kind().isTimestamp()) {
                    Shifted inner = of(call.arguments().get(place));
                    return new Shifted(
                            inner.base, inner.micros + (call.function().equals("-") ? -1 : 1) * length.getAsLong());
                }
            }
            return new Shifted(expr, 0);
        }
    }

    private TimeExprs() {}

    public static boolean isPoint(Type type) {
        return type.kind().isTimestamp() || type.kind() == Kind.DATE;
    }

    static Expr watermark(String table, Type type) {
        return Expr.call(WATERMARK, Type.of(type.kind()), new Expr.Literal(table, Type.TEXT));
    }

    static Expr now() {
        return Expr.call(Forms.NOW, Type.of(Kind.TIMESTAMPTZ));
    }

    private static Optional<String> tableOf(Expr expr) {
        return expr instanceof Expr.Call call && call.function().equals(WATERMARK)
                ? Optional.ofNullable(((Expr.Literal) call.arguments().get(0)).text())
                : Optional.empty();
    }

    private static Stream<Expr> parts(Expr expr) {
        return Stream.concat(
                Stream.of(expr),
                expr instanceof Expr.Call call ? call.arguments().stream().flatMap(TimeExprs::parts) : Stream.empty());
    }

    static List<String> watermarksIn(Expr frontier) {
        return parts(frontier).flatMap(part -> tableOf(part).stream()).toList();
    }

    static boolean readsClock(Expr frontier) {
        return parts(frontier).anyMatch(now()::equals);
    }

    /** The length of a constant interval that has no months, and is under a thousand years. */
    public static OptionalLong lengthOf(Expr expr) {
        long mostDays = 365_000;
        return expr instanceof Expr.Literal literal
                        && literal.value() instanceof Interval interval
                        && interval.months() == 0
                        && Math.abs((long) interval.days()) + Math.abs(interval.micros() / Times.MICROS_PER_DAY)
                                < mostDays
                ? OptionalLong.of(interval.fixedMicros())
                : OptionalLong.empty();
    }

    static Expr interval(long micros) {
        return Expr.Literal.of(Interval.ofMicros(micros), Type.of(Kind.INTERVAL));
    }

    /** A timestamp plus a constant. */
    public static Expr shift(Expr time, long micros) {
        Shifted before = Shifted.of(time);
        long sum = before.micros() + micros;
        return sum == 0
                ? before.base()
                : Expr.call(sum < 0 ? "-" : "+", Type.of(time.type().kind()), before.base(), interval(Math.abs(sum)));
    }

    static Expr least(Expr one, Expr other) {
        Map<Expr, Expr> byBase = new LinkedHashMap<>();
        Stream.of(one, other)
                .flatMap(each ->
                        each instanceof Expr.Call call && call.function().equals(Forms.LEAST)
                                ? call.arguments().stream()
                                : Stream.of(each))
                .forEach(term -> byBase.merge(
                        Shifted.of(term).base(),
                        term,
                        (first, second) ->
                                Shifted.of(first).micros() <= Shifted.of(second).micros() ? first : second));
        List<Expr> terms = List.copyOf(byBase.values());
        return terms.size() == 1
                ? terms.get(0)
                : new Expr.Call(Forms.LEAST, terms, Type.of(one.type().kind()));
    }

    /** The least that an expression can be, given the least that some columns can. */
    static Optional<Expr> lowerBound(Expr expr, Map<Integer, Expr> ofColumns) {
        if (!(expr instanceof Expr.Call call)) {
            return expr instanceof Expr.Ref ref ? Optional.ofNullable(ofColumns.get(ref.column())) : Optional.empty();
        }
        Shifted shifted = Shifted.of(call);
        if (shifted.base() != call) {
            return lowerBound(shifted.base(), ofColumns).map(bound -> shift(bound, shifted.micros()));
        }
        List<Expr> varying = call.arguments().stream()
                .filter(argument -> !(argument instanceof Expr.Literal literal && literal.text() != null))
                .toList();
        if (!isPoint(call.type()) || varying.size() != 1) {
            return Optional.empty();
        }
        UnaryOperator<Expr> on = bound -> new Expr.Call(
                call.function(),
                call.arguments().stream()
                        .map(argument -> argument == varying.get(0) ? bound : argument)
                        .toList(),
                call.type());
        Optional<Expr> inner = lowerBound(varying.get(0), ofColumns);
        boolean isSecond = call.arguments().indexOf(varying.get(0)) == 1;
        return switch (call.function()) {
            case Forms.CAST -> inner.map(on);
            case "+", "-" ->
                inner.filter(any -> call.type().kind() == Kind.DATE).map(on);
            case "date_bin", "date_trunc" -> inner.filter(any -> isSecond).map(on);
            case "timezone" ->
                inner.map(bound ->
                        least(on.apply(bound), shift(on.apply(shift(bound, ZONE_JUMP_MICROS)), -ZONE_JUMP_MICROS)));
            default -> Optional.empty();
        };
    }

    /**
     * A frontier's value as its type stores it, or {@link Long#MIN_VALUE} while that is not known.
     *
     * @param watermarks by table, in microseconds as the time is
     */
    public static long valueOf(Expr frontier, long nowMicros, Map<String, Long> watermarks) {
        List<Column> leaves = new ArrayList<>();
        Evaluator evaluator = Evaluator.of(onColumns(frontier, leaves, nowMicros, watermarks));
        RowErrors errors = new RowErrors(1);
        LongColumn value = (LongColumn) evaluator.evaluate(Batch.inserts(leaves, 1), errors);
        return errors.isEmpty() && !value.isNull(0) ? value.get(0) : Long.MIN_VALUE;
    }

    private static Expr onColumns(Expr expr, List<Column> leaves, long nowMicros, Map<String, Long> watermarks) {
        if (!(expr instanceof Expr.Call call)) {
            return expr;
        }
        Optional<String> table = tableOf(call);
        if (table.isPresent() || call.equals(now())) {
            leaves.add(LongColumn.of(table.map(name -> watermarks.getOrDefault(name, Long.MIN_VALUE))
                    .orElse(nowMicros)));
            return new Expr.Ref(leaves.size() - 1, call.type());
        }
        return new Expr.Call(
                call.function(),
                call.arguments().stream()
                        .map(argument -> onColumns(argument, leaves, nowMicros, watermarks))
                        .toList(),
                call.type());
    }
}
