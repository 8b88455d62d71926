package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;

/** Two small tables, and the files of statements about them. */
final class Examples {
    static final String TABLES = """
            CREATE TABLE a (id int PRIMARY KEY, k int, n numeric, t text);
            CREATE TABLE b (id int PRIMARY KEY, k int, p numeric(6,2));
            """;
    static final String ROWS = """
            INSERT INTO a VALUES (1, 1, 1.0, 'x'), (2, 1, 1.5, 'y'), (3, 0, NULL, 'x'), (4, NULL, 2, NULL);
            INSERT INTO b VALUES (1, 1, 1), (2, 2, 1.5), (5, 0, NULL), (6, NULL, 4);
            """;

    private Examples() {}

    static TestEngine engine(long seed) {
        TestEngine engine = new TestEngine(new Sizes(4, 256, 8), seed, Optional.empty());
        engine.execute(TABLES);
        return engine;
    }

    /** Each line that is not a comment, split at its arrows. */
    static List<String[]> lines(String file) throws IOException {
        try (InputStream text = Examples.class.getResourceAsStream(file)) {
            return new String(text.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("--"))
                    .map(line -> line.split(" => "))
                    .toList();
        }
    }
}
