package io.riffle.engine.conformance;

import io.riffle.engine.TestEngine;
import io.riffle.engine.conformance.Tables.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Materialized views on materialized views, with indexes, which are made, replaced and dropped at random. Each has the columns of one
 * table and some of its rows, so that a generated query can read it in that table's place. PostgreSQL has them as plain views.
 */
final class Graph {
    private static final int LEVELS = 3;

    private record Stage(String name, Table table, int level) {}

    private record Index(String name, Stage stage, List<Integer> columns, List<String> directions) {}

    private final Dice dice;
    private final Postgres postgres;
    private final TestEngine engine;
    private final List<Stage> stages = new ArrayList<>();
    private final List<Index> indexes = new ArrayList<>();
    private int named;

    Graph(Dice dice, Postgres postgres, TestEngine engine) throws SQLException {
        this.dice = dice;
        this.postgres = postgres;
        this.engine = engine;
        run("CREATE POOL other WITH (tasks = 2)");
        Tables.TAME.forEach(table -> stages.add(new Stage(table.name(), table, 0)));
        for (int level = 1; level <= LEVELS; level++) {
            for (Table table : Tables.TAME) {
                if (dice.oneIn(2)) {
                    Stage stage = new Stage(table.name() + level, table, level);
                    define(stage);
                    stages.add(stage);
                }
            }
            addIndex();
            addIndex();
        }
    }

    /** It does not wait for the input that is under way. */
    private void run(String sql) {
        engine.engine().execute(sql, List.of());
    }

    private String any(Table table, int belowLevel) {
        List<Stage> choices = stages.stream()
                .filter(stage -> stage.table() == table && stage.level() < belowLevel)
                .toList();
        return (dice.oneIn(2) ? choices.get(choices.size() - 1) : dice.pick(choices)).name();
    }

    private void define(Stage stage) throws SQLException {
        String own = any(stage.table(), stage.level());
        String other = any(dice.pick(Tables.TAME), stage.level());
        String byId = any(
                dice.pick(Tables.TAME.stream().filter(table -> table.key() == 1).toList()), stage.level());
        String columns = String.join(", ", stage.table().names());
        int number = dice.below(5);
        String query = switch (dice.below(9)) {
            case 0 -> "SELECT * FROM %s WHERE k IS DISTINCT FROM %s".formatted(own, number);
            case 1 ->
                "SELECT * FROM %s x WHERE %sEXISTS (SELECT 1 FROM %s y WHERE y.k = x.k + 0 AND y.k > %s)"
                        .formatted(own, dice.pick("", "NOT "), other, number - 2);
            case 2 ->
                "SELECT * FROM %s x WHERE %sEXISTS (SELECT 1 FROM %s y WHERE y.%s = x.k)"
                        .formatted(own, dice.pick("", "NOT "), byId, dice.pick("id", "k"));
            case 3 ->
                "SELECT x.* FROM %s x LEFT JOIN %s y ON y.id = x.k WHERE y.k IS DISTINCT FROM %s"
                        .formatted(own, byId, number);
            case 4 -> "SELECT x.* FROM %s x JOIN %s y ON y.id = x.k".formatted(own, byId);
            case 5 ->
                "SELECT * FROM %1$s WHERE k < %2$s UNION ALL SELECT * FROM %1$s WHERE k > %2$s OR k IS NULL"
                        .formatted(own, number);
            case 6 ->
                "SELECT %s FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY %s) AS place FROM %s) q WHERE place <= 2"
                        .formatted(columns, stage.table().names().get(0), own);
            case 7 ->
                "SELECT x.* FROM %s x JOIN (SELECT k, count(*) AS n FROM %s GROUP BY k) y ON y.k = x.k"
                        .formatted(own, other);
            default -> "SELECT * FROM %s ORDER BY k%s".formatted(own, dice.pick("", " DESC"));
        };
        postgres.execute("CREATE OR REPLACE VIEW " + stage.name() + " AS " + query);
        run("CREATE OR REPLACE MATERIALIZED VIEW " + stage.name() + pool() + " AS " + query);
    }

    /** Now and then, the option that puts a view where it can import little. */
    String pool() {
        return dice.oneIn(8) ? " WITH (pool = 'other')" : "";
    }

    private void addIndex() {
        Stage stage = dice.pick(stages.stream()
                .filter(each -> each.level() > 0
                        || each.table().key() > 0
                        || !each.table().isTopic())
                .toList());
        List<Integer> columns =
                dice
                        .upTo(
                                3,
                                () -> dice.below(
                                        dice.oneIn(2)
                                                ? 2
                                                : stage.table().names().size()))
                        .stream()
                        .distinct()
                        .toList();
        Index index = new Index(
                "index" + named++,
                stage,
                columns,
                columns.stream()
                        .map(column -> dice.pick("", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"))
                        .toList());
        run("CREATE INDEX %s ON %s (%s)".formatted(index.name(), stage.name(), order(index, index.directions())));
        indexes.add(index);
    }

    private static String order(Index index, List<String> directions) {
        return IntStream.range(0, directions.size())
                .mapToObj(place ->
                        index.stage().table().names().get(index.columns().get(place)) + directions.get(place))
                .collect(Collectors.joining(", "));
    }

    void change() throws SQLException {
        for (int changes = 1 + dice.below(3); changes > 0; changes--) {
            Stage stage = dice.pick(stages);
            if (stage.level() > 0) {
                define(stage);
            } else if (dice.oneIn(2) || indexes.size() < 2) {
                addIndex();
            } else {
                run("DROP INDEX " + indexes.remove(dice.below(indexes.size())).name());
            }
        }
    }

    /** A query on views in the place of its tables. */
    Generated over(Generated query) {
        String sql = query.sql();
        for (Table table : Tables.TAME) {
            String view = any(table, LEVELS + 1);
            sql = sql.replaceAll("(?<![.\\w'])" + table.name() + "(?![\\w'])", view);
        }
        return new Generated(sql, query.check());
    }

    /** A query of each view, and some that indexes can narrow. */
    List<Generated> checks() {
        Stream<Generated> whole = stages.stream()
                .filter(stage -> stage.level() > 0)
                .map(stage -> new Generated("SELECT * FROM " + stage.name(), Generated.Check.BY_TEXT));
        return Stream.concat(
                        whole,
                        indexes.stream()
                                .flatMap(index ->
                                        Stream.generate(() -> narrowed(index)).limit(3)))
                .toList();
    }

    private Generated narrowed(Index index) {
        Table table = index.stage().table();
        List<String> conditions = new ArrayList<>(List.of("true"));
        for (int column : index.columns().subList(0, dice.below(index.columns().size() + 1))) {
            Supplier<String> value =
                    () -> "'" + dice.pick(Family.ofType(table.types().get(column)).tame) + "'";
            String name = "x." + table.names().get(column);
            conditions.add(
                    switch (dice.below(7)) {
                        case 0, 1 -> name + " = " + value.get();
                        case 2 -> name + " IN (" + value.get() + ", " + value.get() + ", NULL)";
                        case 3 -> name + " IS NULL";
                        case 4 -> name + " BETWEEN " + value.get() + " AND " + value.get();
                        case 5 -> value.get() + dice.pick(" < ", " <= ", " > ", " >= ") + name;
                        default -> name + dice.pick(" < ", " <= ", " > ", " >= ") + value.get();
                    });
        }
        String rows = index.stage().name() + " x WHERE " + String.join(" AND ", conditions)
                + dice.pick("", "", " AND x.k <> 1");
        if (dice.oneIn(3)) {
            return new Generated(
                    "SELECT x.*, y.k AS other FROM %s y %sJOIN %s"
                            .formatted(
                                    any(dice.pick(Tables.TAME), LEVELS + 1),
                                    dice.pick("", "LEFT ", "RIGHT "),
                                    rows.replace(
                                            " x WHERE",
                                            " x ON y.k = x."
                                                    + dice.pick(
                                                            "k", table.names().get(0)) + " WHERE")),
                    Generated.Check.BY_TEXT);
        }
        List<String> directions = dice.oneIn(2)
                ? index.directions()
                : index.directions().stream().map(Graph::reversed).toList();
        return dice.oneIn(3)
                ? new Generated("SELECT * FROM " + rows, Generated.Check.BY_TEXT)
                : new Generated(
                        "SELECT %s FROM %s ORDER BY %s LIMIT %s OFFSET %s"
                                .formatted(
                                        order(index, Collections.nCopies(directions.size(), "")),
                                        rows,
                                        order(index, directions),
                                        1 + dice.below(3),
                                        dice.below(2)),
                        Generated.Check.IN_ORDER);
    }

    private static String reversed(String direction) {
        return Map.of("", " DESC", " DESC", "", " NULLS FIRST", " DESC NULLS LAST", " DESC NULLS LAST", " NULLS FIRST")
                .get(direction);
    }
}
