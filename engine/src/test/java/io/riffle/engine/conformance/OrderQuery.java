package io.riffle.engine.conformance;

import java.util.List;

/**
 * A random query whose answer depends on the order in which a subquery, a function or VALUES gives its rows. These
 * have an integer c0 and a text c1, and those that tie in the order are equal.
 */
record OrderQuery(Dice dice) {
    private static final List<Family> COLUMNS = List.of(Family.INT, Family.TEXT);

    Generated next() {
        String sql = dice.pick(
                "SELECT string_agg(c1, ','), array_agg(c0) FILTER (WHERE c1 <> 'a'), jsonb_agg(c0) FROM %s s",
                "WITH given AS %s SELECT jsonb_object_agg(coalesce(c1, ''), c0) FROM given",
                "SELECT ARRAY(SELECT c0 FROM %s s WHERE c0 IS DISTINCT FROM 2)",
                "SELECT *, row_number() OVER (), rank() OVER () FROM %s s",
                "SELECT *, " + dice.pick("lag(c1)", "first_value(c1)", "nth_value(c0, 2)", "ntile(2)", "array_agg(c0)")
                        + " OVER () FROM %s s",
                "SELECT *, sum(c0) OVER (ROWS BETWEEN "
                        + dice.pick("1 PRECEDING AND CURRENT ROW", "1 FOLLOWING AND UNBOUNDED FOLLOWING")
                        + ") FROM %s s",
                "SELECT * FROM %s s" + dice.pick(" LIMIT 1", " LIMIT 2 OFFSET 1", " OFFSET 2"),
                "SELECT DISTINCT ON (c0) c0, unnest(ARRAY[c1, 'z', 'y']) FROM %s s ORDER BY c0, c1 DESC",
                // With no order at all, each place of the two arrays still holds one row.
                "SELECT unnest(array_agg(c0)) AS c0, unnest(array_agg(c1)) AS c1 FROM (SELECT DISTINCT * FROM %s s) s");
        return new Generated(sql.replace("%s", "(" + source() + ")"), Generated.Check.BY_VALUE);
    }

    private String source() {
        return switch (dice.below(7)) {
            case 0 -> "SELECT c0, (-c0)::text AS c1 FROM unnest(" + array() + ") c0";
            case 1 -> "SELECT * FROM (VALUES " + String.join(", ", dice.upTo(5, this::row)) + ") v (c0, c1)";
            case 2 -> "SELECT e AS c0, c1 FROM (" + sorted() + ") q, unnest(ARRAY[3, c0, 1]) e";
            case 3 -> "SELECT unnest(ARRAY[3, c0, 1]) AS c0, c1 FROM (" + sorted() + ") q";
            case 4 -> "(" + source() + ") UNION ALL (" + source() + ")";
            default -> sorted();
        };
    }

    /** Distinct, since equal rows are one row with a count, whose elements would not stay apart. */
    private String sorted() {
        return "SELECT DISTINCT * FROM (" + new RandomQuery(dice).query(COLUMNS, List.of()) + ") q ORDER BY "
                + new Clauses(dice).order(0, COLUMNS.size());
    }

    private String array() {
        return "ARRAY[" + String.join(", ", dice.upTo(5, () -> literal(Family.INT))) + "]";
    }

    private String row() {
        return "(" + literal(Family.INT) + ", " + literal(Family.TEXT) + ")";
    }

    private String literal(Family family) {
        return family.literal(dice.pick(family.tame));
    }
}
