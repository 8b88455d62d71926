package io.riffle.engine.conformance;

import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares random window functions with PostgreSQL on a table of its own. Those of generated queries are too small for a
 * step to pause inside a partition, or to skip most of one.
 */
public final class LongPartitions {
    public static final int QUERIES_PER_ROUND = 8;

    private static final List<Family> FAMILIES = List.of(Family.INT, Family.INT, Family.NUM);

    private LongPartitions() {}

    public static List<String> differences(Postgres postgres, int seed) throws SQLException {
        Dice dice = new Dice(seed);
        TestEngine engine =
                new TestEngine(seed % 3 == 2 ? Sizes.DEFAULT : new Sizes(4, 1 << 16, 8), seed, Optional.empty());
        String table = "CREATE TABLE t (c0 int, c1 bigint, c2 numeric(6,1))";
        postgres.clear();
        postgres.execute(table);
        engine.execute(table + " WITH (partitions = 2)");
        List<Generated> queries = new ArrayList<>();
        while (queries.size() < QUERIES_PER_ROUND) {
            List<Term> calls = new WindowTerms(dice, FAMILIES).next();
            queries.add(new Generated(
                    IntStream.range(0, calls.size())
                            .mapToObj(place -> calls.get(place).sql() + " AS w" + place)
                            .collect(Collectors.joining(", ", "SELECT *, ", " FROM t")),
                    Generated.Check.BY_TEXT));
            engine.execute("CREATE MATERIALIZED VIEW v" + queries.size() + " AS "
                    + queries.get(queries.size() - 1).asView());
        }
        for (int step = 0; step < 7; step++) {
            String change = change(dice, step == 0 ? 70 : 3);
            postgres.execute(change);
            engine.execute(change);
            for (int view = 0; view < queries.size(); view++) {
                Answer actual = Answer.of(engine.execute("SELECT * FROM v" + (view + 1)))
                        .sorted();
                Optional<String> difference =
                        actual.differenceFrom(postgres.query(queries.get(view).forPostgres(Instant.EPOCH))
                                .sorted());
                if (difference.isPresent()) {
                    return List.of("seed %s, step %s: %s%n    %s"
                            .formatted(seed, step, queries.get(view).sql(), difference.get()));
                }
            }
        }
        return List.of();
    }

    private static String change(Dice dice, int inserts) {
        IntFunction<String> value = bound -> dice.oneIn(15) ? "NULL" : Integer.toString(dice.below(bound));
        String rows = Stream.generate(
                        () -> "(%s, %s, %s * 0.5)".formatted(value.apply(2), value.apply(30), value.apply(4)))
                .limit(inserts)
                .collect(Collectors.joining(", "));
        int from = dice.below(30);
        return "INSERT INTO t VALUES " + rows + "; "
                + dice.pick(
                        "DELETE FROM t WHERE c1 BETWEEN %s AND %s".formatted(from, from + dice.below(10)),
                        "UPDATE t SET c1 = c1 + 2 WHERE c1 = " + from,
                        "UPDATE t SET c2 = 1 WHERE c1 = " + from,
                        "INSERT INTO t SELECT * FROM t WHERE c1 = " + from);
    }
}
