package io.riffle.engine.conformance;

import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares the calls of {@code functions.txt} with PostgreSQL: their values to the letter, and which of them fail. */
public final class Calls {
    private static final Pattern HOLE = Pattern.compile("\\{([A-Z]+)}");
    private static final int SHOWN = 4;

    private final Map<String, List<String>> sets = new HashMap<>();
    private final List<String> calls = new ArrayList<>();
    private int tried;

    public Calls() throws IOException {
        for (String[] line : Examples.lines("functions.txt")) {
            if (line.length == 1) {
                calls.addAll(List.of(line[0].split("; ")));
                continue;
            }
            String[] head = line[0].split(" ");
            Stream<String> quoted = Stream.of(line[1].split(" ¦ "))
                    .map(value -> "'" + value.replace("∅", "").replace('¶', '\n') + "'");
            sets.put(
                    head[0],
                    Stream.concat(quoted, Stream.of("NULL"))
                            .map(value -> value + "::" + head[1])
                            .toList());
        }
    }

    public List<String> calls() {
        return calls;
    }

    /** How many combinations of arguments have been compared. */
    public int tried() {
        return tried;
    }

    /** Tries each call on all its combinations, or on a seeded sample if there are more than the given number. */
    public List<String> differences(Postgres postgres, int most) throws SQLException {
        List<String> differences = new ArrayList<>();
        for (String call : calls) {
            List<String> rows = combinations(call);
            Collections.shuffle(rows, new Random(1));
            try {
                differences.addAll(compare(postgres, call, rows.subList(0, Math.min(most, rows.size()))));
            } catch (RuntimeException e) {
                differences.add(call + ": " + e);
            }
        }
        return differences;
    }

    private List<String> combinations(String call) {
        List<String> rows = List.of("");
        for (MatchResult hole : HOLE.matcher(call).results().toList()) {
            rows = rows.stream()
                    .flatMap(row -> sets.get(hole.group(1)).stream().map(value -> row + ", " + value))
                    .toList();
        }
        return new ArrayList<>(rows);
    }

    private List<String> compare(Postgres postgres, String call, List<String> rows) throws SQLException {
        tried += rows.size();
        List<String> numbered = IntStream.range(0, rows.size())
                .mapToObj(id -> "(" + id + rows.get(id) + ")")
                .toList();
        String values = "VALUES " + String.join(", ", numbered);
        postgres.execute("DROP TABLE IF EXISTS given; CREATE TABLE given AS " + values);
        Answer shape = postgres.query(query(call, "given") + " WHERE false");
        TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
        String columns = IntStream.range(0, shape.kinds().size())
                .mapToObj(column -> "c" + column)
                .collect(Collectors.joining(", "));
        engine.execute("CREATE MATERIALIZED VIEW answer (" + columns + ") AS " + query(call, "(" + values + ")"));
        Answer actual = Answer.of(engine.execute("SELECT * FROM answer")).sorted();

        List<String> differences = new ArrayList<>();
        long failures = 0;
        for (int id = 0; id < rows.size(); id++) {
            String key = Integer.toString(id);
            List<List<String>> found =
                    actual.rows().stream().filter(row -> row.get(0).equals(key)).toList();
            List<List<String>> expected = List.of();
            String cause = "";
            try {
                expected = postgres.query(query(call, "given") + " WHERE column1 = " + id)
                        .sorted()
                        .rows();
            } catch (SQLException e) {
                failures++;
                cause = e.getMessage();
            }
            if (!found.equals(expected) && differences.size() < SHOWN) {
                differences.add("%s on %s: %s, not %s %s".formatted(call, numbered.get(id), found, expected, cause));
            }
        }
        if (differences.isEmpty() && (!actual.kinds().equals(shape.kinds()) || actual.errors() != failures)) {
            differences.add("%s: %s with %s errors, not %s with %s"
                    .formatted(call, actual.kinds(), actual.errors(), shape.kinds(), failures));
        }
        return differences;
    }

    /** The arguments are columns, so that nothing is computed ahead as a constant. A call may bring an item of FROM. */
    private static String query(String call, String arguments) {
        AtomicInteger column = new AtomicInteger(1);
        String[] parts = HOLE.matcher(call)
                .replaceAll(hole -> "column" + column.incrementAndGet())
                .split("(?<=\\*) FROM ");
        return "SELECT column1, " + parts[0] + " FROM " + arguments + " v" + (parts.length > 1 ? ", " + parts[1] : "");
    }
}
