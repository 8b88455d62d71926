package io.riffle.engine.conformance;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The random parts of a query that hold no other query of their own making. Columns are c0, c1 and so on. */
record Clauses(Dice dice) {
    String hint() {
        return "/*+ GROUP_SIZE(" + dice.pick("1", "8", "1000") + ") */ ";
    }

    String limit() {
        return dice.pick(
                " LIMIT 1",
                " LIMIT 2",
                " LIMIT 5",
                " LIMIT 2 OFFSET 1",
                " OFFSET 2",
                " LIMIT 1 OFFSET 2",
                " FETCH FIRST 2 ROWS WITH TIES",
                dice.pick(" LIMIT 0", " LIMIT ALL", " LIMIT 3"));
    }

    String order(int from, int to) {
        List<String> keys = IntStream.range(from, to)
                .mapToObj(column -> "c" + column + direction())
                .collect(Collectors.toList());
        Collections.rotate(keys, dice.below(keys.size()));
        return String.join(", ", keys);
    }

    String direction() {
        return dice.pick("", "", " DESC", " NULLS FIRST", " DESC NULLS LAST");
    }

    String groupBy(List<Term> keys) {
        String all = list(keys);
        String first = keys.get(0).sql();
        return dice.oneIn(4)
                ? dice.pick(
                        "ROLLUP (" + all + ")",
                        "CUBE (" + all + ")",
                        "GROUPING SETS ((" + all + "), (" + first + "), ())",
                        first + ", ROLLUP (" + all + ")")
                : all;
    }

    String ranked(String query, int width) {
        String function = dice.pick("row_number", "rank", "dense_rank");
        String order = order(0, function.equals("row_number") ? width : 1 + dice.below(width));
        return "SELECT * FROM (SELECT %s*, %s() OVER (%sORDER BY %s) AS r FROM (%s) q) q WHERE %s"
                .formatted(
                        dice.oneIn(3) ? hint() : "",
                        function,
                        dice.oneIn(3) ? "" : "PARTITION BY c" + dice.below(width) + " ",
                        order,
                        query,
                        dice.pick(
                                "r = 1", "r <= 2", "r < 4", "r BETWEEN 2 AND 3", "2 >= r", "r = 2", "r > 1", "r <> 2"));
    }

    static String list(List<Term> terms) {
        return terms.stream().map(Term::sql).collect(Collectors.joining(", "));
    }
}
