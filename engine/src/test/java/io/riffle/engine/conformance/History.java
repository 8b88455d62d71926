package io.riffle.engine.conformance;

import io.riffle.core.error.SqlException;
import io.riffle.engine.TestEngine;
import io.riffle.engine.conformance.Tables.Table;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes the same random changes to the tables in PostgreSQL and in Riffle: an engine, or else a server, where all tables are its own. */
record History(Dice dice, Postgres postgres, TestEngine engine, Jdbc server) {

    History(Dice dice, Postgres postgres, TestEngine engine) {
        this(dice, postgres, engine, null);
    }

    private static final int REST_ODDS = 30;

    void createTables() throws SQLException {
        postgres.clear();
        for (Table table : Tables.ALL) {
            postgres.execute(table.create());
            String options = "partitions = " + table.partitions();
            if (server != null) {
                server.execute(table.create() + " WITH (" + options + ")");
                continue;
            }
            if (table.isTopic()) {
                engine.createTopic(table.name(), table.partitions());
                options = "topic = '" + table.name() + "'" + table.options();
            }
            engine.engine().execute(table.create() + " WITH (" + options + ")", List.of());
        }
        postgres.execute(Tables.FUNCTIONS + Tables.ATTEMPTS);
        if (server != null) {
            server.execute(Tables.FUNCTIONS.replace("CREATE FUNCTION", "CREATE OR REPLACE FUNCTION"));
        } else {
            engine.execute(Tables.FUNCTIONS);
        }
    }

    void fill() throws SQLException {
        for (Table table : Tables.ALL) {
            for (int row = table == Tables.WILD ? 30 : 3 + dice.below(7); row > 0; row--) {
                insert(table);
            }
        }
    }

    void change() throws SQLException {
        for (Table table : Tables.ALL) {
            boolean appends = table.isTopic() && table.key() == 0;
            for (int change = dice.below(appends ? 3 : 5); change > 0; change--) {
                String where = " WHERE " + table.names().get(dice.below(2)) + dice.pick(" = ", " = ", " = ", " > ")
                        + dice.below(5);
                if (appends || dice.oneIn(2)) {
                    insert(table);
                } else if (dice.oneIn(2)) {
                    apply(table, "DELETE FROM " + table.name() + (dice.oneIn(10) ? "" : where));
                } else {
                    int first = table.isTopic() ? 1 : 0;
                    int column = first + dice.below(table.names().size() - first);
                    apply(
                            table,
                            "UPDATE %s SET %s = %s%s"
                                    .formatted(table.name(), table.names().get(column), value(table, column), where));
                }
            }
        }
    }

    private void insert(Table table) throws SQLException {
        apply(
                table,
                IntStream.range(0, table.names().size())
                        .mapToObj(column -> value(table, column))
                        .collect(Collectors.joining(", ", "INSERT INTO " + table.name() + " VALUES (", ")")));
    }

    private String value(Table table, int column) {
        if (column == 0 && (table.key() > 0 || table.isTopic())) {
            return Integer.toString(dice.below(table == Tables.WILD ? 100 : 7));
        }
        String type = table.types().get(column);
        Family family = Family.ofType(type);
        String value = dice.pick(table == Tables.WILD ? family.wild : family.tame);
        // Most values that do not fit their column are drawn again, or few wild rows would get in.
        boolean fits = switch (type) {
            case "smallint" -> Long.parseLong(value) == (short) Long.parseLong(value);
            case "int" -> Long.parseLong(value) == (int) Long.parseLong(value);
            case "numeric(12,3)" -> value.length() < 20 && !value.endsWith("Infinity");
            default -> true;
        };
        if (!fits && !dice.oneIn(20)) {
            return value(table, column);
        }
        return dice.oneIn(7) ? "NULL" : "'" + value + "'";
    }

    /** A statement must fail in both or in neither. What changes in a topic's table is sent as messages. */
    private void apply(Table table, String sql) throws SQLException {
        List<List<String>> changed = List.of();
        String expected = "";
        try {
            changed = postgres.query(
                            sql + " RETURNING " + table.names().get(0) + ", to_json(" + table.name() + ")::text")
                    .rows();
        } catch (SQLException e) {
            expected = e.getSQLState();
        }
        if (table.isTopic() && server == null) {
            for (List<String> row : changed) {
                String value = sql.startsWith("DELETE") ? null : row.get(1);
                Producers.send(engine, table.name(), table.partitioner(), row.get(0), value);
            }
            return;
        }
        String actual = "";
        try {
            // Mostly the engine does not come to rest first, so that its runs are not all merged.
            if (server != null) {
                Answer returned =
                        server.query(sql + " RETURNING " + table.names().get(0));
                if (!firstValues(returned.rows()).equals(firstValues(changed))) {
                    throw new AssertionError(sql + " returned " + returned.rows() + ", not " + changed);
                }
            } else if (dice.oneIn(REST_ODDS)) {
                engine.execute(sql);
            } else {
                engine.engine().execute(sql, List.of());
            }
        } catch (SqlException e) {
            actual = e.state().code();
        } catch (SQLException e) {
            actual = e.getSQLState();
        }
        if (!actual.equals(expected)) {
            throw new AssertionError("SQLSTATE '" + actual + "', not '" + expected + "', for " + sql);
        }
    }

    private static List<String> firstValues(List<List<String>> rows) {
        return rows.stream().map(row -> String.valueOf(row.get(0))).sorted().toList();
    }
}
