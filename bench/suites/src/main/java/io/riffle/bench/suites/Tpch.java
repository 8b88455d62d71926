package io.riffle.bench.suites;

import io.riffle.engine.TestEngine;
import io.riffle.engine.conformance.Answer;
import io.riffle.engine.conformance.Postgres;
import io.riffle.state.Sizes;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

/** Keeps TPC-H's queries as views while rows come and go, and compares them with PostgreSQL after each change. */
final class Tpch {

    private final Postgres postgres;
    private final double scale;
    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
    private final TreeSet<Integer> wrong = new TreeSet<>();

    Tpch(Postgres postgres, double scale) {
        this.postgres = postgres;
        this.scale = scale;
    }

    /** With no numbers, it runs all queries. */
    boolean run(List<Integer> chosen) throws IOException, SQLException {
        List<Integer> queries =
                chosen.isEmpty() ? IntStream.rangeClosed(1, 22).boxed().toList() : chosen;
        for (String table : TpchData.tables()) {
            both(table);
        }
        // Without it, PostgreSQL scans the table for each row of a correlated subquery.
        postgres.execute("CREATE INDEX ON lineitem (l_partkey)");
        for (int query : queries) {
            List<String> statements = TpchData.query(query);
            for (String view : statements.subList(0, statements.size() - 1)) {
                both(view);
            }
            String view = "VIEW q" + query + " AS " + statements.get(statements.size() - 1);
            postgres.execute("CREATE " + view);
            engine.execute("CREATE MATERIALIZED " + view);
        }
        insert(key -> key % 3 != 0);
        compare("two thirds inserted", queries);
        insert(key -> key % 3 == 0);
        compare("all inserted", queries);
        for (TpchTable<?> table : TpchTable.getTables()) {
            both("DELETE FROM " + table.getTableName() + " WHERE "
                    + table.getColumns().get(0).getColumnName() + " % 7 = 5");
        }
        both("DELETE FROM lineitem WHERE l_linenumber = 2 AND l_orderkey % 7 = 1");
        compare("a seventh deleted", queries);
        insert(key -> key % 14 == 5);
        compare("half of those inserted again", queries);
        System.out.println(
                (queries.size() - wrong.size()) + " of " + queries.size() + " queries equal PostgreSQL at every step");
        return wrong.isEmpty();
    }

    private void insert(LongPredicate chosen) throws SQLException {
        for (String insert : TpchData.inserts(scale, chosen)) {
            both(insert);
        }
    }

    private void compare(String step, List<Integer> queries) throws SQLException {
        postgres.execute("ANALYZE");
        List<Integer> counts = new ArrayList<>();
        for (int query : queries) {
            Answer expected = postgres.query("SELECT * FROM q" + query);
            counts.add(expected.rows().size());
            Answer.of(engine.execute("SELECT * FROM q" + query))
                    .differenceFrom(expected)
                    .ifPresent(difference -> {
                        wrong.add(query);
                        System.out.println("q" + query + ": " + difference);
                    });
        }
        System.out.println(step + "; rows of each query: " + counts);
    }

    private void both(String sql) throws SQLException {
        postgres.execute(sql);
        engine.execute(sql);
    }
}
