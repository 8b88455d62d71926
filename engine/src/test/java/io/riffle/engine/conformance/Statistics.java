package io.riffle.engine.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Random percentiles, regressions and the other aggregates that are rarer than sums, on expressions that cannot fail. */
record Statistics(Dice dice, Function<Family, String> value, String filter) {
    String of(Family family) {
        List<String> calls = new ArrayList<>(
                List.of(within("percentile_disc(" + fraction() + ")", family), within("mode()", family)));
        switch (family) {
            case INT ->
                calls.addAll(List.of(
                        call(dice.pick("bit_and", "bit_or", "bit_xor"), value.apply(family)),
                        call(
                                "count",
                                "DISTINCT (" + value.apply(Family.any(dice)) + ", " + value.apply(Family.any(dice))
                                        + ")"),
                        call("regr_count", pair())));
            case FLOAT ->
                calls.addAll(List.of(
                        within(
                                "percentile_cont(" + fraction() + ")",
                                dice.pick(List.of(Family.INT, Family.NUM, Family.FLOAT))),
                        "floor(4 * "
                                + call(
                                        dice.pick(
                                                "corr",
                                                "covar_pop",
                                                "covar_samp",
                                                "regr_slope",
                                                "regr_intercept",
                                                "regr_r2"),
                                        pair())
                                + " + 0.001)",
                        "floor(4 * "
                                + call(dice.pick("regr_avgx", "regr_avgy", "regr_sxx", "regr_syy", "regr_sxy"), pair())
                                + " + 0.001)"));
            case SPAN -> calls.add(within("percentile_cont(" + fraction() + ")", family));
            case INTS ->
                calls.add(
                        "(" + within("percentile_disc(ARRAY[0.9, NULL, " + fraction() + "])", Family.INT) + ")::int[]");
            case TEXT -> calls.add(json());
            case BOOL -> calls.addAll(List.of(check(), check(), check()));
            default -> {}
        }
        return dice.pick(calls);
    }

    private String fraction() {
        return dice.pick("0", "0.25", "0.5", "0.5", "0.75", "1");
    }

    private String call(String function, String arguments) {
        return function + "(" + arguments + ")" + filter;
    }

    private String within(String call, Family family) {
        return call + " WITHIN GROUP (ORDER BY " + value.apply(family) + new Clauses(dice).direction() + ")" + filter;
    }

    private String pair() {
        return value.apply(dice.oneIn(3) ? Family.FLOAT : Family.INT) + ", "
                + value.apply(dice.oneIn(3) ? Family.NUM : Family.INT);
    }

    private String json() {
        String number = value.apply(Family.INT);
        return "("
                + dice.pick(
                        call("json_agg", "%1$s ORDER BY %1$s".formatted(number)),
                        call("json_agg", "ROW(%1$s, 'a') ORDER BY %1$s".formatted(number)),
                        call("json_object_agg", "coalesce(%1$s, 7), %1$s ORDER BY %1$s".formatted(number)))
                + ")::text";
    }

    /** PostgreSQL lacks these, so Riffle is asked whether each keeps its promise, and PostgreSQL where that is to be true. */
    private String check() {
        String number = value.apply(dice.pick(List.of(Family.INT, Family.NUM))) + " * 123.456";
        String fraction = fraction();
        String exact = "percentile_disc(" + fraction + ") WITHIN GROUP (ORDER BY " + number + ")" + filter;
        String promise = dice.pick(
                call("any_value", number) + " = ANY(" + call("array_agg", number) + ")",
                "abs(" + call("approx_percentile", number + ", " + fraction) + " - " + exact + ") <= 0.01 * abs("
                        + exact + ")",
                "abs(nullif(" + call("approx_count_distinct", number) + ", 0) - " + call("count", "DISTINCT " + number)
                        + ") <= 1");
        return "⟦" + promise + "‖CASE WHEN " + call("count", number) + " > 0 THEN true END⟧";
    }
}
