package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import io.riffle.serdes.row.Header;
import io.riffle.state.Sizes;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What sinks write for Protobuf's readers and for Connect, and beside their values. */
class SinkFormatsTest {
    private static final String COLUMNS = """
            id int, small smallint, big bigint, ok boolean, f real, d float8, amount numeric(12,2), rate numeric, note text, "a name?" bytea,
            token uuid, day date, slot time, placed timestamp, shipped timestamptz, span interval, more jsonb, tags text[], days date[], code char(3), doc json""";

    private final Feed feed = new Feed(1, 1, Sizes.DEFAULT);

    SinkFormatsTest() {
        feed.engine.execute("CREATE TABLE source (" + COLUMNS + """
                ); CREATE MATERIALIZED VIEW whole AS SELECT * FROM source;
                INSERT INTO source (id, tags, days) VALUES (0, '{}', '{}');
                INSERT INTO source VALUES (1, -2, -3, false, 0.1, -1e300, -1.50, 1.230, 'Zoë', '\\x00ff', '00000000-0000-0000-0000-000000000007',
                  '1969-12-31', '23:59:59.999', '1969-12-31 23:59:59.001', '2024-02-29 12:00:00.042Z', '1 month -2 seconds', '{"a": [1]}',
                  '{a,""}', '{2024-02-29}', 'a', '[1,  2]')""");
    }

    static Stream<Arguments> forms() {
        return Stream.of(
                        "format = 'protobuf'",
                        "format = 'protobuf', dialect = 'connect'",
                        "format = 'json', dialect = 'connect'",
                        "format = 'avro', dialect = 'connect'")
                .flatMap(format ->
                        Stream.of("upsert", "debezium", "diff").map(envelope -> Arguments.of(format, envelope)));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void aTableReadsWhatASinkWrites(String format, String envelope) {
        feed.engine.execute("CREATE SINK s FROM whole WITH (topic = 'topic', key = 'id', envelope = '%s', %s)"
                .formatted(envelope, format));
        feed.table(
                "(" + COLUMNS + (envelope.equals("diff") ? ")" : ", PRIMARY KEY (id))"),
                "envelope = '%s', %s".formatted(envelope, format.split(",", -1)[0]));
        assertThat(feed.rows()).hasSize(2).isEqualTo(feed.rows("SELECT * FROM whole"));
        feed.engine.execute("UPDATE source SET id = 2, big = 4 WHERE id = 1");

        assertThat(feed.rows()).hasSize(2).isEqualTo(feed.rows("SELECT * FROM whole"));
        assertThat(feed.errors()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            format = 'protobuf'                     | tags = '{NULL}'       | column "tags": Protobuf's arrays cannot hold NULL
            format = 'protobuf'                     | placed = 'infinity'   | column "placed": google.protobuf.Timestamp cannot hold "infinity"
            dialect = 'connect'                     | d = 'NaN'             | column "d": Connect's types cannot hold "NaN"
            dialect = 'connect', format = 'avro'    | day = '-infinity'     | column "day": Connect's types cannot hold "-infinity"
            dialect = 'connect', key = 'slot'       | slot = '1:00:00.0001' | column "slot" of the key is 01:00:00.0001
            timestamp = 'placed'                    | id = 1                | column "placed": a message's timestamp cannot be 1969-12-31
            """)
    void whatAFormatCannotHoldStopsTheSinkByName(String options, String change, String why) {
        feed.engine.execute(
                "UPDATE source SET %s WHERE id = 1; SELECT * FROM whole; CREATE SINK s FROM whole WITH (topic = 'topic', %s)"
                        .formatted(change, options));
        feed.engine.execute("SELECT 1");

        assertThat(feed.engine.engine().sinks().status("s").failure()).contains(why);
        assertThat(feed.engine.broker().end(new Partition("topic", 0))).isZero();
    }

    @ParameterizedTest
    @MethodSource("forms")
    void aSinkFollowsAddedAndWiderColumns(String format, String envelope) {
        String view = "CREATE OR REPLACE MATERIALIZED VIEW narrow AS SELECT %s FROM source";
        feed.engine.execute(view.formatted("id, small, big")
                + "; CREATE SINK s FROM narrow WITH (topic = 'topic', key = 'id', envelope = '%s', %s)"
                        .formatted(envelope, format));
        boolean isNumbered = format.contains("protobuf");
        assertThatThrownBy(() -> feed.engine.execute(
                        view.formatted(isNumbered ? "id, note, small, big" : "id::bigint, small, big")))
                .hasMessageContaining("sink \"s\" cannot follow");

        feed.engine.execute(view.formatted(isNumbered ? "id, small::int, big, note" : "note, id, small::bigint, big"));
        feed.engine.execute("UPDATE source SET big = 4; DELETE FROM source WHERE id = 0");
        feed.table(
                "(id int, small bigint, big bigint, note text"
                        + (envelope.equals("diff") ? ")" : ", PRIMARY KEY (id))"),
                "envelope = '%s', %s".formatted(envelope, format.split(",", -1)[0]));

        assertThat(feed.rows()).containsExactly("1|-2|4|Zoë");
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void columnsGiveHeadersAndTheTimestamp() {
        feed.engine.execute(
                "CREATE SINK s FROM whole WITH (topic = 'topic', key = 'id', headers = 'note, placed, \"a name?\"', timestamp = 'shipped')");
        feed.engine.execute("DELETE FROM source WHERE id = 1");
        feed.engine.execute(
                "CREATE TABLE t (value text METADATA, headers jsonb METADATA, at timestamptz METADATA FROM 'timestamp', x text)"
                        + " WITH (topic = 'topic', format = 'raw')");

        String headers = "{\"note\": \"Zoë\", \"placed\": \"1969-12-31T23:59:59.001\", \"a name?\": \"\\\\x00ff\"}";
        assertThat(feed.rows("SELECT headers, at = '2024-02-29 12:00:00.042Z' FROM t"))
                .containsExactly(headers + "|true", "{}|false");
        Messages.Plain tombstone =
                feed.engine.broker().read(new Partition("topic", 0), 0, 9).get(2);
        assertThat(tombstone.value()).isNull();
        assertThat(tombstone.headers()).map(Header::name).containsExactly("note", "placed", "a name?");
        assertThat(tombstone.timestampMillis())
                .isGreaterThan(Instant.parse("2025-01-01T00:00:00Z").toEpochMilli());
    }
}
