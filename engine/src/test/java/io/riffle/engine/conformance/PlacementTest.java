package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of messages that meet or belie what their table says of keys and partitions. */
class PlacementTest {
    private static final int PARTITIONS = 5;

    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 1, Optional.empty());

    @BeforeEach
    void createTopics() {
        engine.createTopic("x", PARTITIONS);
        engine.createTopic("y", PARTITIONS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"murmur2", "crc32"})
    void keysOfAnyLengthArePlacedAsTheClientPlacesThem(String partitioner) {
        table("x", "k text, v int", "key = 'k', partitioner = '" + partitioner + "'");
        table("y", "k text PRIMARY KEY, w int", "partitioner = '" + partitioner + "'");
        view("SELECT count(*) FROM x JOIN y USING (k)");
        for (int length = 1; length <= 40; length++) {
            String key = "aé7€-".repeat(8).substring(0, length);
            Producers.send(engine, "x", partitioner, key, "{\"v\": 1}");
            Producers.send(engine, "y", partitioner, key, "{\"w\": 2}");
        }

        assertThat(rows()).isEqualTo("[[40]]");
        assertThat(errors()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"k int PRIMARY KEY) WITH (", "k int) WITH (key = 'k', "})
    void aMessageInTheWrongPartitionIsAnErrorAndNotARow(String definition) {
        engine.execute("CREATE TABLE x (" + definition + "topic = 'x', partitioner = 'murmur2')");
        view("SELECT k, count(*) FROM x GROUP BY k");
        int right = Producers.partition("murmur2", "7", PARTITIONS);
        int wrong = (right + 1) % PARTITIONS;
        engine.produce("x", right, bytes("7"), bytes("{}"));
        engine.produce("x", wrong, bytes("7"), bytes("{}"));

        assertThat(rows()).isEqualTo("[[7, 1]]");
        assertThat(errors())
                .containsExactly("table \"x\" declares partitioner 'murmur2', which puts key \"7\" in partition "
                        + right + " of 5, but it is in partition " + wrong);
        assertThat(engine.execute("SELECT * FROM x").errorCount()).isOne();
    }

    @Test
    void aKeyThatIsWrittenOtherwiseCannotBeJoinedInPlace() {
        table("x", "k int", "key = 'k', partitioner = 'murmur2'");
        table("y", "k int PRIMARY KEY", "partitioner = 'murmur2'");
        view("SELECT k FROM x JOIN y USING (k)");
        Producers.send(engine, "x", "murmur2", "7", "{}");
        Producers.send(engine, "y", "murmur2", "{\"k\":7}", "{}");

        assertThat(errors())
                .singleElement()
                .asString()
                .contains("must be written \"7\" for table \"y\"", "key_layout 'bare'");
    }

    @Test
    void twoSpellingsOfAKeyNeverMakeTwoGroups() {
        table("x", "k int", "key = 'k', partitioner = 'murmur2'");
        view("SELECT k, count(*) FROM x GROUP BY k");
        assertThat(Producers.partition("murmur2", "7", PARTITIONS))
                .isNotEqualTo(Producers.partition("murmur2", "{\"k\": 7}", PARTITIONS));
        Producers.send(engine, "x", "murmur2", "7", "{}");
        Producers.send(engine, "x", "murmur2", "{\"k\": 7}", "{\"k\": 7}");

        assertThat(rows()).isEqualTo("[[7, 1]]");
        assertThat(errors()).singleElement().asString().contains("must be written \"7\"");
    }

    @Test
    void keysOfSeveralColumnsJoinInPlaceAsObjects() {
        table("x", "k int, t text, v int", "key = 'k, t', partitioner = 'crc32'");
        table("y", "k bigint, t text, w int, PRIMARY KEY (k, t)", "partitioner = 'crc32'");
        view("SELECT k, t, v, w FROM x JOIN y USING (k, t)");
        Producers.send(engine, "x", "crc32", "{\"k\":7,\"t\":\"a\"}", "{\"v\": 1}");
        Producers.send(engine, "y", "crc32", "{\"k\":7,\"t\":\"a\"}", "{\"w\": 2}");

        assertThat(rows()).isEqualTo("[[7, a, 1, 2]]");
        assertThat(errors()).isEmpty();
    }

    @Test
    void aMessageWhoseKeyIsNotItsColumnsIsAnError() {
        table("x", "k int NOT NULL, v int", "key = 'k'");
        view("SELECT k, sum(v) FROM x GROUP BY k");
        engine.produce("x", 0, null, bytes("{\"k\": 1, \"v\": 1}"));
        engine.produce("x", 0, bytes("one"), bytes("{\"k\": 1, \"v\": 2}"));
        engine.produce("x", 0, bytes("2"), bytes("{\"k\": 1, \"v\": 4}"));
        engine.produce("x", 0, bytes("1"), bytes("{\"v\": "));
        engine.produce("x", 0, bytes("1"), bytes("{\"v\": 8}"));

        assertThat(rows()).isEqualTo("[[1, 8]]");
        assertThat(errors())
                .hasSize(4)
                .anyMatch(error -> error.contains("the message has no key"))
                .anyMatch(error -> error.startsWith("bad key: column \"k\""))
                .anyMatch(error -> error.contains("holds column \"k\", but key and value differ"))
                .anyMatch(error -> error.startsWith("malformed JSON"));
    }

    private void table(String name, String columns, String options) {
        engine.execute("CREATE TABLE %s (%s) WITH (topic = '%s', %s)".formatted(name, columns, name, options));
    }

    private void view(String query) {
        engine.execute("CREATE MATERIALIZED VIEW answer AS " + query);
    }

    private String rows() {
        return Answer.of(engine.execute("SELECT * FROM answer")).sorted().rows().toString();
    }

    private List<String> errors() {
        engine.execute("SELECT * FROM answer");
        List<String> details = new ArrayList<>();
        try (Lease lease = engine.lease("answer")) {
            lease.scan(Lease.Part.ERRORS, Batch.EMPTY, errors -> {
                for (int row = 0; row < errors.size(); row++) {
                    details.add(((BytesColumn) errors.column(1)).text(row));
                }
            });
        }
        return details;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
