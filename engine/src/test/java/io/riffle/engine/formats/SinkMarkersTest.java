package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.engine.TestEngine;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkMarkersTest {
    private final Feed feed = new Feed(1);
    private final TestEngine engine = feed.engine;
    private final Map<Partition, Integer> delivered = new HashMap<>();

    @BeforeEach
    void createView() {
        engine.execute("CREATE TABLE a (id int PRIMARY KEY, v int); CREATE MATERIALIZED VIEW up AS SELECT * FROM a");
    }

    private void createSink(String name, String options) {
        engine.execute("CREATE SINK %s FROM up WITH (key = 'id', %s)".formatted(name, options));
    }

    private void write(String statement) {
        engine.execute(statement);
        feed.rows("SELECT * FROM up");
        engine.timeline().runFor(1000);
    }

    /** Copies what is new in a partition to that of the topic that is read downstream, as a mirror would. */
    private void deliver(String topic, int partition) {
        List<Messages.Plain> all = engine.broker().read(new Partition(topic, partition), 0, Integer.MAX_VALUE);
        Integer before = delivered.put(new Partition(topic, partition), all.size());
        all.subList(before == null ? 0 : before, all.size())
                .forEach(message -> engine.produce("mirror." + topic, partition, message.key(), message.value()));
    }

    @ParameterizedTest
    @CsvSource({"json, plain", "json, connect", "avro, plain", "protobuf, plain"})
    void aTableDownstreamShowsOnlyWholeEpochs(String format, String dialect) {
        createSink(
                "s",
                "topic = 'out', envelope = 'debezium', partitions = 2, transaction_topic = 'marks', format = '%s', dialect = '%s'"
                        .formatted(format, dialect));
        engine.createTopic("mirror.out", 2);
        engine.createTopic("mirror.marks", 1);
        engine.execute("""
                CREATE TABLE down (id int PRIMARY KEY, v int)
                  WITH (topic = 'mirror.out', envelope = 'debezium', transaction_topic = 'mirror.marks', format = '%s');
                CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n, coalesce(sum(v), 0) AS v FROM down""".formatted(format));
        String before = "0|0";
        for (List<String> step : List.of(
                List.of("INSERT INTO a SELECT id, 1 FROM generate_series(1, 20) id", "20|20"),
                List.of("UPDATE a SET v = 2", "20|40"),
                List.of("DELETE FROM a WHERE id > 5", "5|10"))) {
            write(step.get(0));
            deliver("out", 0);
            deliver("marks", 0);
            assertThat(feed.rows("SELECT * FROM total")).containsExactly(before);
            deliver("out", 1);
            assertThat(feed.rows("SELECT * FROM total")).containsExactly(step.get(1));
            before = step.get(1);
        }
        assertThat(delivered).containsEntry(new Partition("marks", 0), 6);
    }

    @ParameterizedTest
    @CsvSource({"json, plain", "json, connect", "avro, plain", "protobuf, plain"})
    void soDoesATableOfDiffs(String format, String dialect) {
        createSink(
                "s",
                "topic = 'out', envelope = 'diff', partitions = 2, format = '%s', dialect = '%s'"
                        .formatted(format, dialect));
        engine.createTopic("mirror.out", 2);
        engine.execute("""
                CREATE TABLE down (id int, v int) WITH (topic = 'mirror.out', envelope = 'diff', format = '%s');
                CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM down""".formatted(format));
        write("INSERT INTO a SELECT id, 1 FROM generate_series(1, 20) id");
        deliver("out", 0);
        deliver("out", 1);
        write("UPDATE a SET v = 2");
        deliver("out", 0);
        assertThat(feed.rows("SELECT * FROM total")).containsExactly("20");
        deliver("out", 1);
        assertThat(feed.rows("SELECT * FROM total")).containsExactly("40");
    }

    @Test
    void markersNeedTheirEnvelopeAndATopicWithNoRows() {
        assertThatThrownBy(() -> createSink("s", "topic = 'out', transaction_topic = 'marks'"))
                .hasMessageContaining("is for the envelope debezium");
        assertThatThrownBy(() -> createSink("s", "topic = 'out', envelope = 'debezium', transaction_topic = 'out'"))
                .hasMessageContaining("names another topic");
        createSink("s", "topic = 'out', envelope = 'debezium', transaction_topic = 'marks'");
        createSink("sharing", "topic = 'other', envelope = 'debezium', transaction_topic = 'marks'");
        assertThatThrownBy(() -> createSink("t", "topic = 'marks'")).hasMessageContaining("rows and markers");
        assertThatThrownBy(() -> createSink("t", "topic = 'third', envelope = 'debezium', transaction_topic = 'out'"))
                .hasMessageContaining("rows and markers");
    }
}
