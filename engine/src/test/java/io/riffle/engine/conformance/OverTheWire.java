package io.riffle.engine.conformance;

import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** As a {@link Comparison}, through pgjdbc on a running server. Its clock cannot be set, so a query that reads the time is no view there. */
public final class OverTheWire {

    private static final Instant NOW = Instant.parse("2024-01-02T00:00:00Z");

    private final Postgres postgres;
    private final Jdbc riffle;
    private final List<String> differences = new ArrayList<>();
    private int queries;
    private int answers;

    public OverTheWire(Postgres postgres, Jdbc riffle) {
        this.postgres = postgres;
        this.riffle = riffle;
    }

    /** Each round has new tables and a hundred queries, of which every tenth is also a view. */
    public boolean run(int wanted) throws SQLException {
        for (long seed = 0; queries < wanted; seed++) {
            round(new Dice(seed));
        }
        differences.forEach(System.out::println);
        System.out.printf(
                "%s queries, %s answers of PostgreSQL, %s differences%n", queries, answers, differences.size());
        return differences.isEmpty();
    }

    private void round(Dice dice) throws SQLException {
        riffle.clear();
        History history = new History(dice, postgres, null, riffle);
        history.createTables();
        history.fill();
        Map<String, Generated> asked = new LinkedHashMap<>();
        for (int drawn = 0; drawn < 100; ) {
            Generated query = Generated.any(dice);
            if (expected(query).isEmpty()) {

                continue;
            }
            queries++;
            asked.put(query.asSelect(NOW), query);
            if (drawn++ % 10 == 0 && query.asView().equals(query.asSelect(NOW))) {
                riffle.execute("DROP VIEW IF EXISTS v%1$s; CREATE MATERIALIZED VIEW v%1$s AS %2$s"
                        .formatted(drawn, query.asView()));
                asked.put("SELECT * FROM v" + drawn, query);
            }
        }
        asked.forEach(this::compare);
        history.change();
        asked.forEach(this::compare);
    }

    /** Nothing if PostgreSQL fails. */
    private Optional<Answer> expected(Generated query) {
        try {
            return Optional.of(query.comparable(postgres.query(query.forPostgres(NOW))));
        } catch (SQLException e) {
            return Optional.empty();
        }
    }

    private void compare(String sql, Generated query) {
        expected(query).ifPresent(expected -> {
            answers++;
            try {

                query.comparable(riffle.query(sql))
                        .differenceFrom(expected)
                        .ifPresent(how -> differences.add(query.sql() + "\n  " + how));
            } catch (SQLException e) {
                differences.add(sql + "\n  " + e.getMessage());
            }
        });
    }
}
