package io.riffle.bench.suites;

import io.riffle.engine.conformance.Calls;
import io.riffle.engine.conformance.Comparison;
import io.riffle.engine.conformance.Jdbc;
import io.riffle.engine.conformance.LongPartitions;
import io.riffle.engine.conformance.OverTheWire;
import io.riffle.engine.conformance.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The command line. It exits with 1 if a suite finds a wrong answer, and with 2 if it cannot run. */
public final class Suites {
    private static final String USAGE = """
            usage: generated QUERIES [FIRST_SEED]   random queries; a seed stands for ten
                   graphs QUERIES [FIRST_SEED]      the same on views that are built on views, and replaced
                   windows QUERIES                  random window functions over long partitions
                   functions COMBINATIONS           each function on up to so many combinations of edge values
                   logic EVERY NAME...              sqllogictest's files that start with a name, such as select1 or index/, or all;
                                                    each query as a SELECT, and every n-th as a view too
                   tpch SCALE_FACTOR [QUERY...]     TPC-H under inserts and deletes
                   joins SCALE_FACTOR               what TPC-H stores with its FROM lists shuffled

            With -Driffle.port=PORT, generated and logic go through pgjdbc to the server there, and drop all its tables.""";

    private Suites() {}

    public static void main(String[] arguments) throws IOException, SQLException {
        String line = String.join(" ", arguments);
        if (!line.matches(
                "(generated|graphs) \\d{1,9}( \\d{1,9})?|(functions|windows) [1-9]\\d{0,8}|logic [1-9]\\d{0,8}( \\S+)+|joins \\d*\\.?\\d+|tpch \\d*\\.?\\d+( ([1-9]|1\\d|2[012]))*")) {
            System.err.println(USAGE);
            System.exit(2);
        }
        Optional<Path> programs = Postgres.installed();
        if (programs.isEmpty()) {
            System.err.println(
                    "The suites need PostgreSQL's server: initdb is neither on the path nor in /usr/lib/postgresql.");
            System.exit(2);
        }
        List<String> rest = List.of(arguments).subList(2, arguments.length);
        boolean passed;
        Integer port = Integer.getInteger("riffle.port");
        try (Postgres postgres = new Postgres(programs.orElseThrow());
                Jdbc server = port == null ? null : Jdbc.toRiffle(port)) {
            passed = server != null && arguments[0].equals("generated")
                    ? new OverTheWire(postgres, server).run(Integer.parseInt(arguments[1]))
                    : switch (arguments[0]) {
                        case "generated", "graphs" ->
                            generated(
                                    postgres,
                                    arguments[0].equals("graphs"),
                                    Integer.parseInt(arguments[1]),
                                    rest.isEmpty() ? 0 : Long.parseLong(rest.get(0)));
                        case "functions" -> functions(postgres, Integer.parseInt(arguments[1]));
                        case "windows" -> windows(postgres, Integer.parseInt(arguments[1]));
                        case "logic" ->
                            new LogicTests(postgres, Integer.parseInt(arguments[1]), Optional.ofNullable(server))
                                    .run(rest);
                        case "joins" -> new JoinOrders(Double.parseDouble(arguments[1])).run();
                        default ->
                            new Tpch(postgres, Double.parseDouble(arguments[1]))
                                    .run(rest.stream().map(Integer::valueOf).toList());
                    };
        }
        System.exit(passed ? 0 : 1);
    }

    private static boolean functions(Postgres postgres, int most) throws IOException, SQLException {
        Calls calls = new Calls();
        List<String> differences = calls.differences(postgres, most);
        differences.forEach(System.out::println);
        System.out.printf(
                "%s calls on %s combinations of arguments, %s differences%n",
                calls.calls().size(), calls.tried(), differences.size());
        return differences.isEmpty();
    }

    private static boolean windows(Postgres postgres, int queries) throws SQLException {
        List<String> differences = new ArrayList<>();
        int rounds = (queries - 1) / LongPartitions.QUERIES_PER_ROUND + 1;
        for (int seed = 0; seed < rounds; seed++) {
            differences.addAll(LongPartitions.differences(postgres, seed));
        }
        differences.forEach(System.out::println);
        System.out.printf(
                "%s queries, %s differences%n", rounds * LongPartitions.QUERIES_PER_ROUND, differences.size());
        return differences.isEmpty();
    }

    private static boolean generated(Postgres postgres, boolean asGraphs, int queries, long firstSeed)
            throws SQLException {
        Comparison comparison = new Comparison(postgres);
        for (long seed = firstSeed; comparison.queries() < queries; seed++) {
            int known = comparison.differences().size();
            if (asGraphs) {
                comparison.graph(seed);
            } else {
                comparison.round(seed);
            }
            comparison.differences().stream().skip(known).forEach(System.out::println);
        }
        System.out.println(comparison);
        return comparison.differences().isEmpty();
    }
}
