package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import io.riffle.serdes.protobuf.ProtoFiles;
import io.riffle.serdes.protobuf.ProtobufCompatibility;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Messages are given in Protobuf's text format, and written by its own library. */
class ProtobufTest {
    private static final String TYPES = """
            syntax = "proto3";
            package shop;
            import "google/protobuf/timestamp.proto";
            import "google/protobuf/duration.proto";
            import "google/protobuf/wrappers.proto";
            import "google/protobuf/struct.proto";
            import "google/type/date.proto";
            import "google/type/timeofday.proto";
            import "confluent/type/decimal.proto";
            enum Colour { NONE = 0; RED = 1; }
            message Line { string sku = 1; optional int32 n = 2; google.protobuf.Timestamp at = 3; }
            """;

    private final Feed feed = new Feed(1);

    private static String schema(String fields) {
        return TYPES + "message Order { " + fields + " }";
    }

    private static byte[] body(Descriptor type, String text) {
        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
        try {
            TextFormat.merge(text, message);
        } catch (TextFormat.ParseException e) {
            throw new IllegalArgumentException(e);
        }
        return message.buildPartial().toByteArray();
    }

    private static byte[] concat(byte[]... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Stream.of(parts).forEach(all::writeBytes);
        return all.toByteArray();
    }

    private byte[] framing(String subject, String schema, int... zigzagIndexes) {
        byte[] indexes = new byte[zigzagIndexes.length];
        IntStream.range(0, indexes.length).forEach(at -> indexes[at] = (byte) zigzagIndexes[at]);
        return concat(Framing.of(feed.registry.register("topic-" + subject, "PROTOBUF", schema)), indexes);
    }

    /** An {@code Order}, which is the second type of its schema. Several texts are merged, as Protobuf merges their bytes. */
    private byte[] order(String fields, String... texts) {
        Descriptor type = ProtoFiles.parse(schema(fields), List.of()).findMessageTypeByName("Order");
        return concat(
                framing("value", schema(fields), 2, 2),
                concat(Stream.of(texts).map(text -> body(type, text)).toArray(byte[][]::new)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            int32 v = 1;                        | v: -7                               | integer                  | -7                         | 0
            sint64 v = 1;                       | v: -7                               | bigint                   | -7                         | 0
            fixed32 v = 1;                      | v: 4294967295                       | bigint                   | 4294967295                 | 0
            uint64 v = 600;                     | v: 18446744073709551615             | numeric(20,0)            | 18446744073709551615       | 0
            optional bool v = 1;                | v: false                            | boolean                  | false                      |
            float v = 1;                        | v: 0.1                              | real                     | 0.1                        | 0
            double v = 1;                       | v: -inf                             | double precision         | -Infinity                  | 0
            string v = 1;                       | v: "Zoë"                            | text                     | Zoë                        | ``
            bytes v = 1;                        | v: "a"                              | bytea                    | \\x61                      | \\x
            Colour v = 1;                       | v: RED                              | text                     | RED                        | NONE
            Colour v = 1;                       | v: 9                                | text                     | 9                          | NONE
            repeated sint32 v = 1;              | v: [1, -2]                          | integer[]                | {1,-2}                     | {}
            repeated Colour v = 1;              | v: [RED, 9]                         | text[]                   | {RED,9}                    | {}
            oneof o { int32 v = 1; }            | v: 0                                | integer                  | 0                          |
            map<uint32, Line> v = 1;            | v {key: 4294967295 value {n: 0}}    | jsonb                    | {"4294967295": {"n": 0, "sku": ""}} | {}
            repeated Line v = 1;                | v {sku: "a" at {seconds: 1}}        | jsonb                    | [{"at": "1970-01-01T00:00:01+00:00", "sku": "a"}] | []
            google.protobuf.Timestamp v = 1;    | v {seconds: -1 nanos: 1500}         | timestamp with time zone | 1969-12-31 23:59:59.000002+00 |
            google.protobuf.Duration v = 1;     | v {seconds: -90 nanos: -500000000}  | interval                 | -00:01:30.5                |
            google.protobuf.UInt64Value v = 1;  | v {}                                | numeric(20,0)            | 0                          |
            google.protobuf.Struct v = 1;       | v {fields {key: "a" value {list_value {values {null_value: 0} values {number_value: 2}}}}} | jsonb | {"a": [null, 2]} |
            google.type.Date v = 1;             | v {year: 2024 month: 2 day: 29}     | date                     | 2024-02-29                 |
            google.type.TimeOfDay v = 1;        | v {hours: 7 nanos: 42000}           | time without time zone   | 07:00:00.000042            |
            confluent.type.Decimal v = 1;       | v {value: "\\377\\152" scale: 2}    | numeric                  | -1.50                      |
            """)
    void aFieldGivesItsColumnAndItsValue(String field, String text, String type, String value, String whenUnset) {
        feed.send(null, order(field, text)).send(null, order(field, "")).table("", "");

        assertThat(feed.columns()).containsExactly("v " + type);
        assertThat(feed.rows("SELECT coalesce(v::text, 'unset') FROM v"))
                .containsExactlyInAnyOrder(value, whenUnset == null ? "unset" : whenUnset);
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void fieldsThatComeTwiceAreMergedAsProtobufSays() {
        String fields = "int32 n = 1; oneof o { string a = 2; Line b = 3; } repeated int32 all = 4; Line line = 5;";
        feed.send(null, order(fields, "n: 1 a: 'x' all: 1 line {sku: 's'}", "n: 2 b {} all: 2 line {n: 5}"))
                .table("(n int, a text, \"all\" int[], line jsonb)", "format = 'protobuf'");

        assertThat(feed.rows()).containsExactly("2|null|{1,2}|{\"n\": 5, \"sku\": \"s\"}");
    }

    @Test
    void aColumnFollowsItsFieldThroughRenamesAndHasItsDefaultInOlderMessages() {
        feed.send(null, order("int32 qty = 1;", "qty: 1"))
                .send(
                        null,
                        order("int32 qty = 1; string note = 2; optional int32 rank = 3;", "qty: 2 note: 'b' rank: 0"))
                .table("", "")
                .send(null, order("int64 quantity = 1; string remark = 2;", "quantity: 3 remark: 'c'"));

        assertThat(feed.rows()).containsExactly("1||null", "2|b|0", "3|c|null");
    }

    @Test
    void importsAndNestedTypesComeAsTextOrAsDescriptorsAndTheirIdsInTheMessageOrItsHeader() {
        String money =
                "syntax = 'proto2'; package pay; message Money { required int64 cents = 1; optional string unit = 2 [default = 'EUR']; }";
        String text =
                "syntax = 'proto3'; import 'pay/money.proto'; message A { map<string, int32> m = 1; message B { pay.Money sum = 1; } }";
        List<Registry.Dependency> asText = List.of(new Registry.Dependency("pay/money.proto", money));
        Descriptor nested =
                ProtoFiles.parse(text, asText).findMessageTypeByName("A").findNestedTypeByName("B");
        int first = feed.registry.register("topic-value", "PROTOBUF", text, asText);
        int second = feed.registry.register(
                "topic-value",
                "PROTOBUF",
                ProtoFiles.serialized(text, asText),
                List.of(new Registry.Dependency("pay/money.proto", ProtoFiles.serialized(money, List.of()))));
        byte[] indexes = {4, 0, 0};
        byte[] guid =
                ByteBuffer.allocate(17).put((byte) 1).putLong(0).putLong(second).array();
        feed.send(null, concat(Framing.of(first), indexes, body(nested, "sum {cents: 1}")))
                .send(null, concat(Framing.of(second), indexes, body(nested, "sum {cents: 2 unit: 'USD'}")))
                .sendWithHeaders(null, body(nested, "sum {cents: 3}"), "__value_schema_id", concat(guid, indexes))
                .table("(cents int PATH '$.sum.cents', unit text PATH 'sum.unit')", "format = 'protobuf'");

        assertThat(feed.rows()).containsExactly("1|EUR", "2|USD", "3|EUR");
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void pathsLeadThroughMessagesListsMapsAndJson() {
        String fields = "repeated Line lines = 1; map<string, Line> named = 2; google.protobuf.Struct more = 3;";
        feed.send(
                        null,
                        order(
                                fields,
                                "lines {} lines {at {seconds: 60}} named {key: 'a b' value {n: 4}} more {fields {key: 'x' value {number_value: 5}}}"))
                .send(null, order(fields, ""))
                .table(
                        "(at timestamp PATH '$.lines[1].at', n int PATH '$.named.\"a b\".n', x int PATH '$.more.x')",
                        "format = 'protobuf'");

        assertThat(feed.rows()).containsExactly("1970-01-01 00:01:00|4|5", "null|null|null");
    }

    @Test
    void aDescriptorFileIsReadOnceAndNeedsNoRegistry(@TempDir Path directory) throws IOException {
        FileDescriptor file =
                ProtoFiles.parse(schema("int32 id = 1; string note = 2;") + "message Key { int32 id = 1; }", List.of());
        Path path =
                Files.write(directory.resolve("shop.desc"), Base64.getDecoder().decode(ProtoFiles.pack(List.of(file))));
        Descriptor order = file.findMessageTypeByName("Order");
        Descriptor key = file.findMessageTypeByName("Key");
        feed.registry.down = true;
        String options = "descriptor_file = '" + path + "', envelope = 'upsert'";
        assertThatThrownBy(() -> feed.table("", options))
                .hasMessageContaining("set the option message to one of [shop.Line, shop.Order, shop.Key]");
        feed.table("", options + ", message = 'shop.Order', key_message = 'Key'");
        Files.delete(path);
        feed.send(body(key, ""), body(order, ""))
                .send(body(key, "id: 1"), body(order, "id: 1 note: 'a'"))
                .send(body(key, "id: 2"), concat(Framing.of(77), new byte[] {0}, body(order, "id: 2 note: 'framed'")))
                .send(body(key, "id: 1"), null);

        assertThat(feed.rows()).containsExactly("0|", "2|framed");
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void aBadMessageIsAnErrorThatSaysWhy() {
        byte[] good = order("string note = 1;", "note: 'abc'");
        byte[] lead = Arrays.copyOf(good, Framing.BYTES + 2);
        feed.table("(note text)", "format = 'protobuf'")
                .send(null, Arrays.copyOf(good, good.length - 1))
                .send(null, concat(lead, new byte[] {8, 1}))
                .send(null, concat(lead, new byte[] {10, 1, -1}))
                .send(null, concat(Arrays.copyOf(good, Framing.BYTES), new byte[] {2, 18}))
                .send(null, new byte[] {10, 1, 'a'})
                .send(null, feed.avro("other", "'string'", "'a'"));

        assertThat(feed.errors())
                .map(error -> error.split("\\|", -1)[1])
                .containsExactlyInAnyOrder(
                        "malformed Protobuf: it ends within a field",
                        "malformed Protobuf: field \"note\" is not written as its schema says",
                        "column \"note\": the bytes are not UTF-8 text",
                        "malformed Protobuf: its schema has no type of index 9",
                        "malformed Protobuf: it does not start with a zero byte and a schema's id; without a registry, set descriptor_file",
                        "the schema is of type AVRO, not PROTOBUF; use format = 'avro'");
    }

    @Test
    void changeEventsKeepWhatDebeziumLeavesOut() {
        String fields = "Value before = 1; Value after = 2; string op = 3; Source source = 4; "
                + "message Value { int32 id = 1; string note = 2; int32 n = 3; } message Source { int64 lsn = 1; string table = 2; }";
        feed.send(null, order(fields, "op: 'c' after {id: 1 note: 'long'} source {lsn: 1 table: 'a'}"))
                .send(null, order(fields, "op: 'c' after {id: 2}"))
                .send(
                        null,
                        order(
                                fields,
                                "op: 'u' after {id: 1 note: '__debezium_unavailable_value' n: 5} source {lsn: 2 table: 'b'}"))
                .send(null, order(fields, "op: 'd' before {id: 2}"))
                .table("(PRIMARY KEY (id), name text METADATA FROM 'source.table')", "");

        assertThat(feed.rows()).containsExactly("1|long|5|b");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            int32 a = 1; string b = 2;              | uint64 c = 1; bytes b = 2; Line d = 3;  |
            int32 a = 1; int32 b = 2;               | oneof o { int32 a = 1; int32 c = 3; }   |
            string a = 1; Colour c = 2;             | repeated string a = 1; int32 c = 2;     |
            int32 a = 1;                            | sint32 a = 1;                           | field 1 of Order is int32, and would be read as sint32
            int32 a = 1;                            | repeated int32 a = 1;                   | field 1 of Order is a number, which cannot start or cease to be repeated
            Line a = 1;                             | Order a = 1;                            | field 1 of Order is Line, and would be read as Order
            map<string, int32> a = 1;               | map<string, string> a = 1;              | field 2 of Order.AEntry is int32, and would be read as string
            int32 a = 1; int32 b = 2;               | oneof o { int32 a = 1; int32 b = 2; }   | oneof shop.Order.o joins fields that could be set together
            oneof o { int32 a = 1; int32 b = 2; }   | oneof o { int32 a = 1; }                | field 2 of Order is gone from oneof o
            message Inner {}                        | int32 a = 1;                            | it has no message Order.Inner
            """)
    void aSchemaCanReadAnotherUnlessANumberChangesItsMeaning(String written, String read, String conflict) {
        assertThat(ProtobufCompatibility.conflicts(
                        ProtoFiles.parse(schema(read), List.of()), ProtoFiles.parse(schema(written), List.of())))
                .isEqualTo(Stream.ofNullable(conflict).toList());
    }
}
