package io.riffle.engine.conformance;

import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;

/** A random query, and how its answers are compared. What PostgreSQL lacks is written twice, as ⟦Riffle's‖its⟧. */
record Generated(String sql, Check check) {
    /** Column types are always compared. */
    enum Check {
        /** Rows in any order, and values up to equality. */
        BY_VALUE,
        /** As that, but in order. */
        IN_ORDER,
        /** Rows in any order, and values to the letter. */
        BY_TEXT,
        /** As that, for a query of the wild table that may fail on some of its rows. */
        ROW_BY_ROW
    }

    static Generated any(Dice dice) {
        if (dice.oneIn(5)) {
            return dice.oneIn(2) ? new FormQuery(dice).next() : new OrderQuery(dice).next();
        }
        if (!dice.oneIn(3)) {
            return new RandomQuery(dice).next();
        }
        if (dice.oneIn(10)) {
            return new Generated(aggregates(dice), Check.BY_TEXT);
        }
        Family family = dice.oneIn(2) ? Family.any(dice) : dice.pick(List.of(Family.values()));
        String value = new Expressions(dice).wild(family, Tables.WILD.terms("w"), 1 + dice.below(3));
        return new Generated("SELECT w.id, " + value + " AS c0 FROM wild w", Check.ROW_BY_ROW);
    }

    /** Floats are left out: PostgreSQL's sums of them depend on the order of the rows. */
    private static String aggregates(Dice dice) {
        List<String> calls = dice.upTo(
                3,
                () -> dice.oneIn(4)
                        ? dice.pick("min", "max", "count") + "("
                                + dice.pick("i", "l", "p", "t", "v", "dt", "ts", "tz", "tm") + ")"
                        : dice.pick("sum", "avg") + "(" + dice.pick("s", "i", "l", "n", "p", "iv") + ")");
        return calls.stream()
                .distinct()
                .map(call -> call + " AS " + call.replaceAll("\\W", "_"))
                .collect(Collectors.joining(", ", "SELECT b, ", " FROM wild GROUP BY b"));
    }

    String asView() {
        return choose(sql, "$1");
    }

    String asSelect(Instant now) {
        return at(now, asView());
    }

    String forPostgres(Instant now) {
        return at(now, choose(sql, "$2"));
    }

    /** From the innermost choices outward. */
    private static String choose(String text, String group) {
        String chosen = text.replaceAll("⟦([^⟦‖]*)‖([^⟦⟧]*)⟧", group);
        return chosen.equals(text) ? text : choose(chosen, group);
    }

    private static String at(Instant now, String query) {
        return query.replace("current_date", "now()::date").replace("now()", "'" + now + "'::timestamptz");
    }

    Answer comparable(Answer answer) {
        return switch (check) {
            case BY_VALUE -> answer.byValue().sorted();
            case IN_ORDER -> answer.byValue();
            case BY_TEXT, ROW_BY_ROW -> answer.sorted();
        };
    }
}
