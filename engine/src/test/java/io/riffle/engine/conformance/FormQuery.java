package io.riffle.engine.conformance;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * A random query that groups values which have several forms, such as 1.5 and 1.50. SQL leaves open which form stands for
 * a group, so answers can only be compared up to equality, and that would hide a form that no row has. Hence the query
 * itself says, in its last column, whether some row has the very text that a group shows.
 */
record FormQuery(Dice dice) {
    private static final Set<Family> WITH_FORMS = EnumSet.of(Family.NUM, Family.FLOAT, Family.SPAN, Family.JSON);

    Generated next() {
        Tables.Table table = dice.pick(
                Tables.TAME.stream().filter(each -> !withForms(each).isEmpty()).toList());
        if (table.key() > 0 && dice.oneIn(5)) {
            String key = String.join(", ", table.names().subList(0, table.key()));
            return new Generated("SELECT * FROM " + table.name() + " GROUP BY " + key, Generated.Check.BY_TEXT);
        }
        Term first = dice.pick(withForms(table));
        String value = dice.oneIn(4)
                ? new Expressions(dice).tame(first.family(), table.terms("x"), 1, (family, scope) -> null)
                : first.sql();
        String second = dice.pick(
                value, "ARRAY[" + value + "]", dice.pick(table.terms("x")).sql());
        return new Generated(
                ("WITH source AS (SELECT %s AS c0, %s AS c1, x.k FROM %s x) SELECT *, EXISTS (SELECT 1 FROM source s"
                                + " WHERE (g.c0 IS NULL OR g.c0::text = s.c0::text)"
                                + " AND (g.c1 IS NULL OR g.c1::text = s.c1::text)) AS is_real FROM (%s) g")
                        .formatted(value, second, table.name(), groups()),
                Generated.Check.BY_VALUE);
    }

    private static List<Term> withForms(Tables.Table table) {
        return table.terms("x").stream()
                .filter(term -> WITH_FORMS.contains(term.family()))
                .toList();
    }

    /** A query of the source that has the columns c0 and c1. */
    private String groups() {
        return dice.pick(
                "SELECT c0, c1, count(*) AS n, max(k) FROM source GROUP BY c0, c1",
                "SELECT c0, c1, count(*) AS n FROM source GROUP BY " + dice.pick("ROLLUP", "CUBE") + " (c0, c1)",
                "SELECT DISTINCT c0, c1 FROM source",
                "SELECT DISTINCT ON (c0, c1) c0, c1 FROM source",
                "SELECT c0, c1 FROM source %s SELECT c0, c1 FROM source WHERE k > 1"
                        .formatted(dice.pick("UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")),
                "SELECT unnest(array_agg(DISTINCT c0)) AS c0, NULL::int AS c1 FROM source GROUP BY k",
                "SELECT l.* FROM source o, LATERAL (SELECT DISTINCT o.c0, c1 FROM source WHERE c1::text = o.c1::text) l");
    }
}
