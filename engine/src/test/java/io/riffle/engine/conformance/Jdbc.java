package io.riffle.engine.conformance;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** A connection of pgjdbc, to PostgreSQL or to Riffle. */
public class Jdbc implements AutoCloseable {

    private Connection connection;

    Jdbc() {}

    /** To a Riffle on loopback, by the extended protocol. */
    public static Jdbc toRiffle(int port) throws SQLException {
        Jdbc riffle = new Jdbc();
        riffle.connect("jdbc:postgresql://127.0.0.1:" + port + "/riffle?user=suite");
        return riffle;
    }

    final void connect(String url) throws SQLException {
        connection = DriverManager.getConnection(url);
        execute("SET TIME ZONE 'UTC'");
    }

    /** Drops all tables, and the views on them. */
    public void clear() throws SQLException {
        for (List<String> table : query("SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'")
                .rows()) {
            execute("DROP TABLE " + table.get(0) + " CASCADE");
        }
    }

    public void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    public Answer query(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            ResultSet result = statement.executeQuery(sql);
            ResultSetMetaData columns = result.getMetaData();
            List<String> types = new ArrayList<>();
            for (int column = 1; column <= columns.getColumnCount(); column++) {
                types.add(columns.getColumnTypeName(column));
            }
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int column = 1; column <= types.size(); column++) {
                    row.add(result.getString(column));
                }
                rows.add(row);
            }
            return new Answer(
                    types.stream().map(Answer::kindOf).toList(), rows, statement.getWarnings() == null ? 0 : 1);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
