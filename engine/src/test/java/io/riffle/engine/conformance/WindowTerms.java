package io.riffle.engine.conformance;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.function.BiConsumer;

/** Random window functions over the columns c0, c1 and so on, all with one partition and order. */
record WindowTerms(Dice dice, List<Family> families) {
    /** A window, and whether its order tells all rows apart, so that a function may depend on their places. */
    private record Window(String sql, boolean isTotal, int sortColumn) {}

    List<Term> next() {
        Clauses clauses = new Clauses(dice);
        String partition = dice.oneIn(3) ? "" : "PARTITION BY c" + dice.below(families.size());
        int sortColumn = dice.below(families.size());
        Window window = dice.oneIn(2)
                ? new Window(partition + " ORDER BY " + clauses.order(0, families.size()), true, -1)
                : dice.oneIn(6)
                        ? new Window(partition, false, -1)
                        : new Window(partition + " ORDER BY c" + sortColumn + clauses.direction(), false, sortColumn);
        return dice.upTo(3, () -> call(window));
    }

    private Term call(Window window) {
        int column = dice.below(families.size());
        Family family = families.get(column);
        String value = "c" + column;
        String over = " OVER (" + window.sql() + frame(window) + ")";
        String filtered = (dice.oneIn(5) ? " FILTER (WHERE c0 IS NOT NULL)" : "") + over;
        List<Term> calls = new ArrayList<>();
        BiConsumer<Family, String> add = (result, sql) -> calls.add(new Term(sql, result, true));
        add.accept(Family.INT, dice.pick("rank()", "dense_rank()") + over);
        add.accept(Family.INT, dice.pick("count(*)", "count(" + value + ")") + filtered);
        add.accept(Family.FLOAT, "floor(8 * " + dice.pick("percent_rank()", "cume_dist()") + over + ")");
        if (!EnumSet.of(Family.BOOL, Family.UUID, Family.BYTES, Family.JSON).contains(family)) {
            add.accept(family, dice.pick("min(", "max(") + value + ")" + filtered);
        }
        if (family.compareTo(Family.FLOAT) <= 0) {
            add.accept(family, "(sum(" + value + ")" + filtered + ")" + (family == Family.INT ? "::bigint" : ""));
            add.accept(
                    Family.NUM,
                    "round((" + dice.pick("avg(", "stddev(", "var_pop(") + value + ")" + filtered
                            + ")::numeric + 0.000001, 2)");
        }
        if (family == Family.INT) {
            add.accept(family, dice.pick("bit_and(", "bit_or(") + value + ")" + filtered);
            add.accept(
                    Family.FLOAT,
                    "floor(4 * " + dice.pick("corr(", "regr_slope(") + value + ", " + value + " % 3)" + filtered
                            + " + 0.001)");
        }
        if (window.isTotal()) {
            add.accept(Family.INT, dice.pick("row_number()", "ntile(3)") + over);
            add.accept(
                    family,
                    dice.pick("lag(", "lead(") + value
                            + dice.pick("", ", 2", ", 0", ", -1", ", 1, " + family.literal(family.tame.get(0))) + ")"
                            + over);
            add.accept(family, dice.pick("first_value(", "last_value(") + value + ")" + over);
            add.accept(family, "nth_value(" + value + ", " + (1 + dice.below(3)) + ")" + over);
            if (family != Family.INTS) {
                add.accept(family, ignoringNulls(value, window, over));
                add.accept(family, ignoringNulls(value, window, over));
            }
            if (family == Family.INT) {
                add.accept(Family.INTS, "array_agg((" + value + " % 100)::int)" + filtered);
            }
        }
        return dice.pick(calls);
    }

    /** PostgreSQL is asked for an element of the array of the values that are not null. */
    private String ignoringNulls(String value, Window window, String over) {
        int number = 1 + dice.below(3);
        String function = dice.pick("first_value", "last_value", "nth_value", "lag", "lead");
        String counted = switch (function) {
            case "lag" -> " OVER (" + window.sql() + " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)";
            case "lead" -> " OVER (" + window.sql() + " ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)";
            default -> over;
        };
        boolean isNumbered = !function.matches("first_value|last_value");
        int place = isNumbered ? number : 1;
        return "⟦%s(%s) IGNORE NULLS%s‖(array_agg(%s) FILTER (WHERE %4$s IS NOT NULL)%s)[%s]⟧"
                .formatted(
                        function,
                        value + (isNumbered ? ", " + number : ""),
                        over,
                        value,
                        counted,
                        function.matches("lag|last_value")
                                ? "count(" + value + ")" + counted + " + 1 - " + place
                                : place);
    }

    private String frame(Window window) {
        if (dice.oneIn(4)) {
            return "";
        }
        boolean inRows = window.isTotal() && !dice.oneIn(5);
        boolean inGroups = window.sql().contains("ORDER BY") && dice.oneIn(4);
        List<String> offsets = inRows || inGroups
                ? List.of("0", "1", "2", "5")
                : window.sortColumn() < 0
                        ? List.of()
                        : switch (families.get(window.sortColumn())) {
                            case INT -> List.of("0", "1", "2");
                            case NUM, FLOAT -> List.of("0", "0.5", "1");
                            case DATE, STAMP, SPAN -> List.of("'1 day'", "interval '12 hours'");
                            case TIME -> List.of("'12 hours'");
                            default -> List.of();
                        };
        List<String> bounds = new ArrayList<>(List.of("UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"));
        if (!offsets.isEmpty()) {
            bounds.addAll(2, List.of(dice.pick(offsets) + " FOLLOWING", dice.pick(offsets) + " FOLLOWING"));
            bounds.addAll(1, List.of(dice.pick(offsets) + " PRECEDING", dice.pick(offsets) + " PRECEDING"));
        }
        int start = dice.below(bounds.size() - 1);
        int end = Math.max(1, start + dice.below(bounds.size() - start));
        return (inGroups ? " GROUPS" : inRows ? " ROWS" : " RANGE") + " BETWEEN " + bounds.get(start) + " AND "
                + bounds.get(end)
                + (dice.oneIn(4)
                        ? " EXCLUDE " + dice.pick("CURRENT ROW", "CURRENT ROW", "GROUP", "TIES", "NO OTHERS")
                        : "");
    }
}
