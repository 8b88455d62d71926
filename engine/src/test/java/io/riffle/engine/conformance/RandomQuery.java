package io.riffle.engine.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One random query over the tame tables. It has one right answer: whatever cuts rows by their order sorts them by all
 * their columns, and nothing in it can fail.
 */
final class RandomQuery {
    /** An item of FROM. */
    private record From(String sql, List<Term> terms) {}

    /** A query of WITH. */
    private record Named(String name, List<Family> families) {}

    private final Dice dice;
    private final Expressions expressions;
    private final Clauses clauses;
    private final List<Named> named = new ArrayList<>();
    /** How many more joins and nested queries there may be. */
    private int budget;

    private int aliases;

    RandomQuery(Dice dice) {
        this.dice = dice;
        this.expressions = new Expressions(dice);
        this.clauses = new Clauses(dice);
        this.budget = 1 + dice.below(6);
    }

    Generated next() {
        String with = "";
        if (dice.oneIn(8)) {
            List<Family> families = families();
            with = "WITH common AS (" + query(families, List.of()) + ") ";
            named.add(new Named("common", families));
        }
        List<Family> families = families();
        String query = query(families, List.of());
        return dice.oneIn(4)
                ? new Generated(
                        with + "SELECT * FROM (" + query + ") o ORDER BY " + clauses.order(0, families.size()),
                        Generated.Check.IN_ORDER)
                : new Generated(with + (with.isEmpty() ? query : "(" + query + ")"), Generated.Check.BY_VALUE);
    }

    private List<Family> families() {
        return dice.upTo(3, () -> Family.any(dice));
    }

    private boolean affords(int odds) {
        boolean affords = budget > 0 && dice.oneIn(odds);
        budget -= affords ? 1 : 0;
        return affords;
    }

    /** Its columns are c0, c1 and so on. */
    String query(List<Family> families, List<Term> outer) {
        String body;
        if (affords(7)) {
            body = "(%s) %s%s (%s)"
                    .formatted(
                            query(families, outer),
                            dice.pick("UNION", "UNION", "INTERSECT", "EXCEPT"),
                            dice.pick("", " ALL"),
                            query(families, outer));
        } else if (dice.oneIn(15)) {
            return select("DISTINCT ON (c0) ", families, outer) + " ORDER BY c0" + clauses.direction()
                    + (families.size() > 1 ? ", " + clauses.order(1, families.size()) : "");
        } else {
            body = select(dice.oneIn(8) ? "DISTINCT " : dice.oneIn(10) ? clauses.hint() : "", families, outer);
        }
        return dice.oneIn(6) ? body + " ORDER BY " + clauses.order(0, families.size()) + clauses.limit() : body;
    }

    private String select(String modifier, List<Family> families, List<Term> outer) {
        From from = joined(outer);
        while (affords(8)) {
            From next = item(outer, from.terms());
            from = new From(from.sql() + ", " + next.sql(), concat(from.terms(), next.terms()));
        }
        List<Term> own = from.terms();
        List<String> conditions = new ArrayList<>();
        if (!outer.isEmpty() && !dice.oneIn(4)) {
            conditions.add(link(own, outer));
        }
        if (from.sql().contains(", t") && !dice.oneIn(4)) {
            conditions.add(link(own, own));
        }
        if (affords(3)) {
            conditions.add(subquery(Family.BOOL, concat(own, outer)));
        } else if (dice.oneIn(3)) {
            conditions.add(expression(Family.BOOL, concat(own, outer)));
        }
        if (dice.oneIn(5)) {
            conditions.add(timed(own));
        }
        String rest =
                " FROM " + from.sql() + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions));
        List<Term> visible = concat(concat(own, own), outer);
        if (dice.oneIn(3)) {
            List<Term> keys = dice.oneIn(3) ? List.of() : dice.upTo(3, () -> key(own));
            visible = concat(
                    keys, families.stream().map(each -> aggregate(each, own)).toList());
            if (!keys.isEmpty()) {
                rest += " GROUP BY " + clauses.groupBy(keys);
                if (dice.oneIn(5)) {
                    visible = concat(
                            visible, List.of(new Term("grouping(" + Clauses.list(keys) + ")", Family.INT, false)));
                }
            }
            rest += dice.oneIn(4) ? " HAVING " + expression(Family.BOOL, concat(visible, outer)) : "";
        }
        List<String> items = new ArrayList<>();
        for (Family family : families) {
            String value = family == Family.INT && dice.oneIn(40)
                    ? "unnest(" + plain(Family.INTS, visible) + ")"
                    : expression(family, visible);
            items.add(value + " AS c" + items.size());
        }
        return "SELECT " + modifier + String.join(", ", items) + rest;
    }

    private String timed(List<Term> own) {
        return dice.pick(
                        "%s > now() - interval '1 day'",
                        "%s >= now() - interval '36 hours'",
                        "%s <= now()",
                        "now() > %s + interval '12 hours'",
                        "%s BETWEEN now() - interval '2 days' AND now() + interval '1 day'",
                        "%s::date = current_date",
                        "now() - %s < interval '25 hours'",
                        "%s >= date_trunc('day', now())",
                        "extract(epoch FROM %s) * 1000 > extract(epoch FROM now()) * 1000 - 86400000")
                .formatted(plain(Family.STAMP, own));
    }

    private Term key(List<Term> own) {
        Term column = dice.pick(own);
        return dice.oneIn(5)
                ? new Term(
                        "coalesce(%s, %s)".formatted(column.sql(), plain(column.family(), own)), column.family(), false)
                : column;
    }

    /** An average is rounded, since its scale depends on how the values are spelled. */
    private Term aggregate(Family family, List<Term> own) {
        String argument = dice.pick("", "", "", "DISTINCT ") + expression(family, own);
        String filter = dice.oneIn(5) ? " FILTER (WHERE " + plain(Family.BOOL, own) + ")" : "";
        if (dice.oneIn(4)) {
            return new Term(
                    "(" + new Statistics(dice, each -> plain(each, own), filter).of(family) + ")", family, false);
        }
        String call = "(" + argument + ")" + filter;
        // PostgreSQL makes a bare min or max a subquery with LIMIT 1, which wrongly takes WITH TIES from the query
        // around it.
        String extreme = dice.pick("min", "max") + call + (filter.isEmpty() ? "⟦‖ FILTER (WHERE true)⟧" : "");
        String sql = switch (family) {
            case INT ->
                dice.pick(
                        "count(*)" + filter,
                        "count(" + dice.pick("", "DISTINCT ") + dice.pick(own).sql() + ")" + filter,
                        "(sum" + call + ")::bigint",
                        extreme);
            case NUM, FLOAT ->
                dice.pick(
                        "sum" + call,
                        "floor(4 * " + dice.pick("avg", "avg", "variance", "stddev_pop") + call + " + 0.001)",
                        extreme);
            case TEXT -> dice.pick(extreme, collected("string_agg", plain(family, own), ", ','") + filter);
            case INTS -> dice.pick(extreme, collected("array_agg", plain(Family.INT, own) + "::int", "") + filter);
            case JSON ->
                dice.oneIn(2) && own.stream().anyMatch(RandomQuery::isWholeRow)
                        ? rowsOf(own.stream()
                                        .filter(RandomQuery::isWholeRow)
                                        .findFirst()
                                        .orElseThrow())
                                + filter
                        : collected("jsonb_agg", plain(dice.pick(List.of(family, Family.TEXT)), own), "") + filter;
            case SPAN -> dice.pick("sum" + call, extreme);
            case BOOL -> dice.pick("bool_and", "bool_or", "every") + call;
            case UUID, BYTES -> "CASE WHEN count" + call + " > 1 THEN " + plain(family, List.of()) + " END";
            default -> extreme;
        };
        return new Term("(" + sql + ")", family, false);
    }

    private static boolean isWholeRow(Term term) {
        return term.sql().matches("to_jsonb\\(\\w+\\)");
    }

    private static String rowsOf(Term row) {
        return row.sql().replaceFirst("to_jsonb\\((.*)\\)", "jsonb_agg($1 ORDER BY to_jsonb($1))");
    }

    private String collected(String function, String value, String more) {
        return "%s(%s%s%s ORDER BY %s%s)"
                .formatted(function, dice.pick("", "", "DISTINCT "), value, more, value, clauses.direction());
    }

    private From joined(List<Term> outer) {
        From left = item(outer, List.of());
        while (affords(3)) {
            String kind = dice.pick("", "", "LEFT ", "LEFT ", "RIGHT ", "FULL ");
            boolean full = kind.equals("FULL ");
            From right = item(outer, full || kind.equals("RIGHT ") ? List.of() : left.terms());
            if (affords(8)) {
                From third = item(outer, List.of());
                right = new From(
                        "(%s %sJOIN %s ON %s)"
                                .formatted(
                                        right.sql(),
                                        dice.pick("", "LEFT "),
                                        third.sql(),
                                        link(right.terms(), third.terms())),
                        concat(right.terms(), third.terms()));
            }
            List<Term> terms = concat(left.terms(), right.terms());
            String on = "ON " + link(left.terms(), right.terms());
            if (left.sql().matches("t\\w+ \\w+") && right.sql().matches("t\\w+ \\w+") && dice.oneIn(4)) {
                String alias = "x" + aliases++;
                String join = left.sql() + " " + kind + "JOIN " + right.sql() + " USING (k)";
                // Unless it is kept from merging the subquery, PostgreSQL takes k and l for one column in grouping
                // sets.
                return new From(
                        "(SELECT k, %s AS l, %s AS r FROM %s⟦‖ OFFSET 0⟧) %s"
                                .formatted(
                                        left.terms().get(0).sql(),
                                        right.terms().get(0).sql(),
                                        join,
                                        alias),
                        Stream.of("k", "l", "r")
                                .map(name -> new Term(alias + "." + name, Family.INT, true))
                                .toList());
            }
            on += dice.oneIn(4) ? " AND " + link(left.terms(), right.terms()) : "";
            on += dice.oneIn(4) ? " AND " + expression(Family.BOOL, concat(terms, outer)) : "";
            on += dice.oneIn(12) ? " AND " + timed(terms) : "";
            left = new From(left.sql() + " " + kind + "JOIN " + right.sql() + " " + on, terms);
        }
        return left;
    }

    /** Mostly an equality, and mostly of the first columns, by which the tables are partitioned. */
    private String link(List<Term> left, List<Term> right) {
        Term one = left.get(dice.below(dice.oneIn(3) ? left.size() : Math.min(2, left.size())));
        List<Term> fitting = right.stream()
                .filter(term -> term.family() == one.family() || (isNumber(term) && isNumber(one)))
                .toList();
        String other = fitting.isEmpty()
                ? plain(one.family(), right)
                : fitting.get(dice.below(dice.oneIn(3) ? fitting.size() : Math.min(2, fitting.size())))
                        .sql();
        return one.sql() + (dice.oneIn(4) ? dice.pick(" < ", " >= ", " <> ", " IS NOT DISTINCT FROM ") : " = ") + other;
    }

    private static boolean isNumber(Term term) {
        return term.family().compareTo(Family.FLOAT) <= 0;
    }

    private From item(List<Term> outer, List<Term> before) {
        String alias = "x" + aliases++;
        if (!named.isEmpty() && dice.oneIn(2)) {
            return derived(named.get(0).name(), alias, named.get(0).families());
        }
        List<Family> families = families();
        if (dice.oneIn(20)) {
            List<String> rows = dice.upTo(
                    3,
                    () -> families.stream()
                            .map(family -> plain(family, outer))
                            .collect(Collectors.joining(", ", "(", ")")));
            return derived("(VALUES " + String.join(", ", rows) + ")", alias, families);
        }
        if (dice.oneIn(before.isEmpty() ? 40 : 5)) {
            return function(alias, concat(before, outer));
        }
        if (dice.oneIn(20)) {
            return windowsInTime(alias);
        }
        if (affords(7)) {
            List<Term> calls = new WindowTerms(dice, families).next();
            boolean lateral = !before.isEmpty() && dice.oneIn(3);
            return derived(
                    "%s(SELECT *, %s FROM (%s) q)"
                            .formatted(
                                    lateral ? "LATERAL " : "",
                                    Clauses.list(calls),
                                    query(families, lateral ? concat(before, outer) : outer)),
                    alias,
                    concat(families, calls.stream().map(Term::family).toList()));
        }
        if (!affords(before.isEmpty() ? 4 : 3)) {
            Tables.Table table = dice.pick(Tables.TAME);
            List<Term> whole =
                    dice.oneIn(2) ? List.of(new Term("to_jsonb(" + alias + ")", Family.JSON, false)) : List.of();
            return new From(table.name() + " " + alias, concat(table.terms(alias), whole));
        }
        boolean lateral = !before.isEmpty() && dice.oneIn(2);
        String query = query(families, lateral ? concat(before, outer) : outer);
        if (dice.oneIn(3)) {
            query = clauses.ranked(query, families.size());
            return derived((lateral ? "LATERAL (" : "(") + query + ")", alias, concat(families, List.of(Family.INT)));
        }
        return derived((lateral ? "LATERAL (" : "(") + query + ")", alias, families);
    }

    private From function(String alias, List<Term> scope) {
        if (dice.oneIn(6)) {
            return derived("above(" + plain(Family.INT, scope) + ")", alias, List.of(Family.INT, Family.TEXT));
        }
        if (dice.oneIn(6)) {
            String objects = "jsonb_path_query_array(" + plain(Family.JSON, scope)
                    + ", 'strict $.** ? (@.type() == \"object\")')";
            return new From(
                    "jsonb_to_recordset(" + objects + ") AS " + alias + " (n numeric, s text)",
                    List.of(new Term(alias + ".n", Family.NUM, true), new Term(alias + ".s", Family.TEXT, true)));
        }
        boolean ofJson = dice.oneIn(3);
        String call = ofJson
                ? dice.pick("jsonb_array_elements('[]'::jsonb || %s)", "jsonb_path_query(%s, '$[*]')")
                        .formatted(plain(Family.JSON, scope))
                : dice.pick(
                        "unnest(" + plain(Family.INTS, scope) + ")",
                        "generate_series(1, " + plain(Family.INT, scope) + " % 4)");
        List<Family> families = List.of(ofJson ? Family.JSON : Family.INT);
        return dice.oneIn(3)
                ? derived(call + " WITH ORDINALITY", alias, concat(families, List.of(Family.INT)))
                : derived(call, alias, families);
    }

    /** PostgreSQL is asked to join the rows with all the windows that tame times can lie in. */
    private From windowsInTime(String alias) {
        Tables.Table table = dice.pick(
                Tables.TAME.stream().filter(each -> each.names().contains("ts")).toList());
        String size = dice.pick("'12 hours'", "'1 day'", "'2 days'");
        String slide = dice.oneIn(2) ? size : dice.pick("'12 hours'", "'18 hours'");
        String offset = dice.pick("'0'", "'-5 hours'");
        String call = (slide.equals(size) ? "tumble(%s, ts, " : "hop(%s, ts, " + slide + ", ")
                        .formatted(dice.pick("%s", "%s AS t", "(SELECT * FROM %s) t")
                                .formatted(table.name()))
                + size + ", " + offset + ")";
        String joined =
                ("(SELECT t.*, s AS window_start, s + %2$s AS window_end FROM %1$s t JOIN generate_series(timestamp '2023-12-19' + %4$s, '2024-03-01', %3$s) s"
                                + " ON s <= ts AND ts < s + %2$s)")
                        .formatted(table.name(), size, slide, offset);
        return new From(
                "⟦" + call + "‖" + joined + "⟧ " + alias,
                concat(
                        table.terms(alias),
                        Stream.of(".window_start", ".window_end")
                                .map(name -> new Term(alias + name, Family.STAMP, true))
                                .toList()));
    }

    private static From derived(String sql, String alias, List<Family> families) {
        List<String> names = IntStream.range(0, families.size())
                .mapToObj(column -> "d" + column)
                .toList();
        return new From(
                sql + " " + alias + " (" + String.join(", ", names) + ")",
                IntStream.range(0, names.size())
                        .mapToObj(column -> new Term(alias + "." + names.get(column), families.get(column), true))
                        .toList());
    }

    private String expression(Family family, List<Term> scope) {
        return expressions.tame(
                family, scope, 1 + dice.below(2), (wanted, terms) -> affords(9) ? subquery(wanted, terms) : null);
    }

    private String plain(Family family, List<Term> scope) {
        return expressions.tame(family, scope, 1, (wanted, terms) -> null);
    }

    private String subquery(Family family, List<Term> scope) {
        List<Term> outer = dice.oneIn(4)
                ? List.of()
                : scope.stream().filter(Term::isColumn).toList();
        if (family == Family.BOOL && !dice.oneIn(10)) {
            if (dice.oneIn(3)) {
                return "(" + dice.pick("", "NOT ") + "EXISTS (" + query(families(), outer) + "))";
            }
            if (dice.oneIn(10)) {
                return "(" + plain(Family.TEXT, scope) + dice.pick(" LIKE ANY (", " NOT ILIKE ALL (")
                        + query(List.of(Family.TEXT), outer) + "))";
            }
            List<Family> families = dice.upTo(dice.oneIn(3) ? 2 : 1, () -> Family.any(dice));
            String subject = families.stream().map(each -> plain(each, scope)).collect(Collectors.joining(", "));
            String test = dice.pick("IN", "IN", "NOT IN", "NOT IN", "> ANY", "<= ALL", "<> ANY", "= ALL");
            return "((" + subject + ") " + test + " (" + query(families, outer) + "))";
        }
        List<Term> divisors =
                outer.stream().filter(term -> term.family() == Family.INT).toList();
        if (family == Family.INT && !divisors.isEmpty() && dice.oneIn(4)) {
            return "CASE WHEN %1$s <> 0 THEN (SELECT max(g.k / %1$s) FROM ta g WHERE g.id %2$s %1$s) END"
                    .formatted(dice.pick(divisors).sql(), dice.pick("=", ">"));
        }
        if (family == Family.INT && !divisors.isEmpty() && dice.oneIn(4)) {
            return "latest(" + dice.pick(divisors).sql() + ")";
        }
        if (dice.oneIn(3)) {
            return "(" + select("", List.of(family), outer) + " ORDER BY 1" + clauses.direction() + " LIMIT 1)";
        }
        From from = joined(outer);
        String where = outer.isEmpty() ? "" : " WHERE " + link(from.terms(), outer);
        return "(SELECT " + aggregate(family, from.terms()).sql() + " FROM " + from.sql() + where + ")";
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
