package io.riffle.engine.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Debezium's stand-in for an unchanged value, in each form that its PostgreSQL connector writes. */
class PlaceholderTest {
    private static final String TEXT = "__debezium_unavailable_value";
    private static final String QUOTED = "'" + TEXT + "'";
    private static final byte[] BYTES = TEXT.getBytes(UTF_8);
    private static final String BASE64 = "'" + Base64.getEncoder().encodeToString(BYTES) + "'";
    private static final String AS_UUID = "['" + UUID.nameUUIDFromBytes(BYTES) + "']";
    private static final String SOME_UUID = "['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11']";
    private static final String DECIMAL = "{'type':'bytes','logicalType':'decimal','precision':9,'scale':0}";

    private static String eachByte(IntFunction<String> element) {
        return TEXT.chars().mapToObj(element).collect(Collectors.joining(",", "[", "]"));
    }

    private static String base64(long digits) {
        return "'"
                + Base64.getEncoder().encodeToString(BigInteger.valueOf(digits).toByteArray()) + "'";
    }

    static Stream<Arguments> inJson() {
        return Stream.of(
                Arguments.of("text", "'long'", QUOTED),
                Arguments.of("varchar(4)", "'long'", QUOTED),
                Arguments.of("int", "'12'", QUOTED),
                Arguments.of("text", "'AQI='", BASE64),
                Arguments.of("bytea", "'AQI='", BASE64),
                Arguments.of("text", "'0102'", "'" + HexFormat.of().formatHex(BYTES) + "'"),
                Arguments.of("jsonb", "{'a':'b'}", "{" + QUOTED + ": " + QUOTED + "}"),
                Arguments.of("text", "'{}'", "'{\\'%1$s\\':\\'%1$s\\'}'".formatted(TEXT)),
                Arguments.of("varchar(2)[]", "['a']", "[ " + QUOTED + " ]"),
                Arguments.of("timestamptz[]", "['2024-02-29T12:00:00Z']", "[" + QUOTED + "]"),
                Arguments.of("bytea[]", "['AQI=']", "[" + BASE64 + "]"),
                Arguments.of("uuid[]", SOME_UUID, AS_UUID),
                Arguments.of("text[]", SOME_UUID, AS_UUID),
                Arguments.of("jsonb", "[95,95]", eachByte(each -> "" + each)),
                Arguments.of("timestamp[]", "[5]", eachByte(each -> "" + each)),
                Arguments.of("real[]", "[1.5]", eachByte(each -> each + ".0")),
                Arguments.of("text[]", "['1.50']", eachByte(each -> "'" + each + ".00'")),
                Arguments.of("numeric(6,2)[]", "['B88=']", eachByte(each -> base64(each * 100L))),
                Arguments.of(
                        "numeric[]",
                        "[{'scale':2,'value':'B88='}]",
                        eachByte(each -> "{'scale':0,'value':" + base64(each) + "}")));
    }

    @ParameterizedTest
    @MethodSource
    void inJson(String type, String value, String placeholder) {
        String options = "timestamp_unit = 'ms', decimal_encoding = 'base64', bytea_encoding = 'base64'";
        for (int partitions : List.of(1, 2)) {
            for (String event : List.of("%s", "{'op':'u','after':%s}")) {
                Feed feed = new Feed(partitions)
                        .table(
                                "(id int PRIMARY KEY, x " + type + " NOT NULL, n int)",
                                options + (event.equals("%s") ? "" : ", envelope = 'debezium'"))
                        .json("1", event.formatted("{'x':" + value + ",'n':1}"));
                String before = feed.rows("SELECT x FROM v").get(0);

                feed.json("1", event.formatted("{'x':" + placeholder + ",'n':2}"));

                assertThat(feed.rows()).containsExactly("1|" + before + "|2");
                assertThat(feed.errors()).isEmpty();
            }
        }
    }

    static Stream<Arguments> inAvro() {
        return Stream.of(
                Arguments.of("['null','string']", "{'string':'long'}", "{'string':" + QUOTED + "}"),
                Arguments.of("'bytes'", "'ab'", QUOTED),
                Arguments.of("{'type':'string','connect.name':'io.debezium.data.Json'}", "'[1]'", QUOTED),
                Arguments.of("{'type':'map','values':'string'}", "{'a':'b'}", "{" + QUOTED + ":" + QUOTED + "}"),
                Arguments.of("{'type':'array','items':'string'}", "['a']", "[" + QUOTED + "]"),
                Arguments.of("{'type':'array','items':{'type':'string','logicalType':'uuid'}}", SOME_UUID, AS_UUID),
                Arguments.of(
                        "{'type':'array','items':['null',{'type':'int','logicalType':'date'}]}",
                        "[{'int':1}]",
                        eachByte(each -> "{'int':" + each + "}")),
                Arguments.of("{'type':'array','items':'double'}", "[1.5]", eachByte(each -> each + ".0")),
                Arguments.of(
                        "{'type':'array','items':" + DECIMAL + "}",
                        "['a']",
                        eachByte(each -> "'" + (char) each + "'")));
    }

    @ParameterizedTest
    @MethodSource
    void inAvro(String type, String value, String placeholder) {
        String schema =
                Feed.record("{'name':'id','type':'int'},{'name':'x','type':" + type + "},{'name':'n','type':'int'}");
        Feed feed = new Feed(2);
        feed.send(Feed.bytes("1"), feed.avro("value", schema, "{'id':1,'x':" + value + ",'n':1}"))
                .table("(PRIMARY KEY (id))", "format = 'avro'");
        String before = feed.rows("SELECT x FROM v").get(0);

        feed.send(Feed.bytes("1"), feed.avro("value", schema, "{'id':1,'x':" + placeholder + ",'n':2}"));

        assertThat(feed.rows()).containsExactly("1|" + before + "|2");
        assertThat(feed.errors()).isEmpty();
    }
}
