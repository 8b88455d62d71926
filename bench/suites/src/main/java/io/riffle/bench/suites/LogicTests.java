package io.riffle.bench.suites;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.conformance.Answer;
import io.riffle.engine.conformance.Jdbc;
import io.riffle.engine.conformance.Postgres;
import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.io.IOException;
import java.net.JarURLConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Runs files of the sqllogictest corpus. Riffle answers each query as a one-off SELECT, and some as a view too. The
 * corpus was made with SQLite, so where Riffle does not give the file's answer, the query counts only if PostgreSQL does.
 */
final class LogicTests {
    private enum Outcome {
        NOT_COUNTED,
        RIGHT,
        REFUSED,
        WRONG
    }

    private static final Pattern CHANGED_TABLE = Pattern.compile("(?i)^(?:INSERT INTO|UPDATE|DELETE FROM) (\\w+)");

    private final Postgres postgres;
    private final int viewEvery;
    private final Optional<Jdbc> server;

    /** Runs a statement. One that is no query has no rows. */
    @FunctionalInterface
    private interface Subject {
        Answer run(String sql, boolean isQuery);
    }

    /** Every so many queries of a file, one is also made a view. With no server, an engine in memory answers. */
    LogicTests(Postgres postgres, int viewEvery, Optional<Jdbc> server) {
        this.server = server;
        this.postgres = postgres;
        this.viewEvery = viewEvery;
    }

    boolean run(List<String> names) throws IOException, SQLException {
        JarFile corpus = ((JarURLConnection) requireNonNull(getClass().getResource("/test/select1.test"))
                        .openConnection())
                .getJarFile();
        List<Outcome> all = new ArrayList<>();
        for (String name : corpus.stream()
                .map(JarEntry::getName)
                .filter(name -> name.endsWith(".test"))
                .sorted()
                .toList()) {
            if (names.stream().anyMatch(prefix -> prefix.equals("all") || name.startsWith("test/" + prefix))) {
                long start = System.nanoTime();
                List<Outcome> outcomes = runFile(
                        new String(corpus.getInputStream(corpus.getEntry(name)).readAllBytes(), UTF_8));
                print("%s (%.1f s)".formatted(name, (System.nanoTime() - start) / 1e9), outcomes);
                all.addAll(outcomes);
            }
        }
        print("all", all);
        return !all.isEmpty() && !all.contains(Outcome.WRONG);
    }

    private List<Outcome> runFile(String file) throws SQLException {
        postgres.clear();
        Subject engine = server.isPresent() ? served(server.get()) : inMemory();
        List<Outcome> outcomes = new ArrayList<>();
        for (LogicRecord record : LogicRecord.parse(file)) {
            if (record.isQuery()) {
                outcomes.add(query(engine, record, outcomes.size() % viewEvery == 0));
            } else {
                execute(engine, record.sql());
            }
        }
        return outcomes;
    }

    /** Indexes change no answer, and are left out. */
    private void execute(Subject engine, String sql) {
        try {
            postgres.execute(sql);
            if (!sql.matches("(?s)(CREATE|DROP)( UNIQUE)? INDEX.*")) {
                engine.run(sql, false);
            }
        } catch (SQLException e) {
            // What PostgreSQL refuses is left out, so that both go on with the same rows.
        } catch (SqlException e) {
            System.out.println("refused statement: " + sql + "\n    " + e.detail());
            // The table now has other rows than the file expects, so all that reads it is to be refused too.
            CHANGED_TABLE
                    .matcher(sql)
                    .results()
                    .forEach(found -> engine.run("DROP TABLE IF EXISTS " + found.group(1) + " CASCADE", false));
        }
    }

    private Outcome query(Subject engine, LogicRecord record, boolean asViewToo) {
        try {
            boolean once = record.accepts(engine.run(record.sql(), true));
            return once && (!asViewToo || isRightAsView(engine, record))
                    ? Outcome.RIGHT
                    : unlessPostgresFailsToo(record, Outcome.WRONG, once ? "as a view" : "as a SELECT");
        } catch (SqlException e) {
            return unlessPostgresFailsToo(record, Outcome.REFUSED, e.detail());
        }
    }

    private static boolean isRightAsView(Subject engine, LogicRecord record) {
        String columns = IntStream.range(0, record.width())
                .mapToObj(column -> "c" + column)
                .collect(Collectors.joining(", "));
        try {
            engine.run("CREATE MATERIALIZED VIEW answer (" + columns + ") AS " + record.sql(), false);
            return record.accepts(engine.run("SELECT * FROM answer", true));
        } finally {
            engine.run("DROP MATERIALIZED VIEW IF EXISTS answer", false);
        }
    }

    private static Subject inMemory() {
        MemoryEngine engine = new MemoryEngine(
                new MemoryBroker(),
                new MemoryEngine.Options(
                        Sizes.DEFAULT, Pace.DEFAULT, 0, Optional.empty(), Registry.NONE, random -> Hazards.NONE));
        return (sql, isQuery) ->
                Answer.of(engine.engine().execute(sql, List.of()).get(0));
    }

    private static Subject served(Jdbc riffle) throws SQLException {
        riffle.clear();
        return (sql, isQuery) -> {
            try {
                if (!isQuery) {
                    riffle.execute(sql);
                }
                return isQuery ? riffle.query(sql) : new Answer(List.of(), List.of(), 0);
            } catch (SQLException e) {
                throw SqlState.ofCode(e.getSQLState()).error("%s", String.valueOf(e.getMessage()));
            }
        };
    }

    private Outcome unlessPostgresFailsToo(LogicRecord record, Outcome outcome, String cause) {
        try {
            if (!record.accepts(postgres.query(record.sql()))) {
                return Outcome.NOT_COUNTED;
            }
        } catch (SQLException e) {
            return Outcome.NOT_COUNTED;
        }
        System.out.println(outcome.name().toLowerCase(Locale.ROOT) + ": " + record.sql() + "\n    " + cause);
        return outcome;
    }

    private static void print(String name, List<Outcome> outcomes) {
        long[] counts = new long[Outcome.values().length];
        outcomes.forEach(outcome -> counts[outcome.ordinal()]++);
        System.out.printf(
                "%s: %s queries; %s right, %s refused, %s wrong, %s failed by PostgreSQL too%n",
                name,
                outcomes.size(),
                counts[Outcome.RIGHT.ordinal()],
                counts[Outcome.REFUSED.ordinal()],
                counts[Outcome.WRONG.ordinal()],
                counts[Outcome.NOT_COUNTED.ordinal()]);
    }
}
