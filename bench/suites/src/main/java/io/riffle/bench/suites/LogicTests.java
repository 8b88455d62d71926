package io.riffle.bench.suites;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.engine.TestEngine;
import io.riffle.engine.conformance.Answer;
import io.riffle.engine.conformance.Postgres;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.net.JarURLConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Runs files of the sqllogictest corpus. A query counts if PostgreSQL gives the answer that the file expects. Riffle
 * must then give it twice: as a one-off SELECT, and as a view.
 */
final class LogicTests {
    private enum Outcome {
        NOT_COUNTED,
        RIGHT,
        REFUSED,
        WRONG
    }

    private final Postgres postgres;
    private final int every;
    private final int skipped;

    LogicTests(Postgres postgres, int every, int skipped) {
        this.skipped = skipped;
        this.postgres = postgres;
        this.every = every;
    }

    boolean run(List<String> names) throws IOException, SQLException {
        JarFile corpus = ((JarURLConnection) requireNonNull(getClass().getResource("/test/select1.test"))
                        .openConnection())
                .getJarFile();
        List<Outcome> all = new ArrayList<>();
        Set<String> directories = new HashSet<>();
        for (String name : corpus.stream()
                .map(JarEntry::getName)
                .filter(name -> name.endsWith(".test"))
                .sorted()
                .toList()) {
            String directory = name.substring(0, name.lastIndexOf('/'));
            if (names.stream().anyMatch(prefix -> name.startsWith("test/" + prefix))
                    && (directory.equals("test") || directories.add(directory))) {
                List<Outcome> outcomes = runFile(
                        new String(corpus.getInputStream(corpus.getEntry(name)).readAllBytes(), UTF_8));
                print(name, outcomes);
                all.addAll(outcomes);
            }
        }
        print("all", all);
        return !all.isEmpty() && !all.contains(Outcome.WRONG);
    }

    private List<Outcome> runFile(String file) throws SQLException {
        postgres.clear();
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        List<Outcome> outcomes = new ArrayList<>();
        int queries = 0;
        for (LogicRecord record : LogicRecord.parse(file)) {
            if (!record.isQuery()) {
                execute(engine, record.sql());
            } else if (queries++ % every == skipped) {
                outcomes.add(passesInPostgres(record) ? query(engine, record) : Outcome.NOT_COUNTED);
            }
        }
        return outcomes;
    }

    /** Riffle has no indexes to create, and they change no answer. */
    private void execute(TestEngine engine, String sql) {
        try {
            postgres.execute(sql);
            if (!sql.matches("(?s)(CREATE|DROP)( UNIQUE)? INDEX.*")) {
                engine.execute(sql);
            }
        } catch (SQLException e) {
            // What PostgreSQL refuses is left out, so that both go on with the same rows.
        } catch (SqlException e) {
            System.out.println("refused statement: " + sql + "\n    " + e.detail());
        }
    }

    private boolean passesInPostgres(LogicRecord record) {
        try {
            return record.accepts(postgres.query(record.sql()));
        } catch (SQLException e) {
            return false;
        }
    }

    private static Outcome query(TestEngine engine, LogicRecord record) {
        String columns = IntStream.range(0, record.width())
                .mapToObj(column -> "c" + column)
                .collect(Collectors.joining(", "));
        try {
            boolean once = record.accepts(Answer.of(engine.execute(record.sql())));
            engine.execute("CREATE MATERIALIZED VIEW answer (" + columns + ") AS " + record.sql());
            if (once && record.accepts(Answer.of(engine.execute("SELECT * FROM answer")))) {
                return Outcome.RIGHT;
            }
            System.out.println("wrong " + (once ? "view: " : "answer: ") + record.sql());
            return Outcome.WRONG;
        } catch (SqlException e) {
            System.out.println("refused: " + record.sql() + "\n    " + e.detail());
            return Outcome.REFUSED;
        } finally {
            engine.execute("DROP MATERIALIZED VIEW IF EXISTS answer");
        }
    }

    private static void print(String name, List<Outcome> outcomes) {
        long[] counts = new long[Outcome.values().length];
        outcomes.forEach(outcome -> counts[outcome.ordinal()]++);
        System.out.printf(
                "%s: %s queries, %s passed by PostgreSQL; of those %s right, %s refused, %s wrong%n",
                name,
                outcomes.size(),
                outcomes.size() - counts[Outcome.NOT_COUNTED.ordinal()],
                counts[Outcome.RIGHT.ordinal()],
                counts[Outcome.REFUSED.ordinal()],
                counts[Outcome.WRONG.ordinal()]);
    }
}
