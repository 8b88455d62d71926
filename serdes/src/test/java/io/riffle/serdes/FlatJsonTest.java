package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Table;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.serdes.json.ConnectSchema;
import io.riffle.serdes.json.JsonFormat;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FlatJsonTest {
    private static final List<Type> TYPES = List.of(
            Type.SMALLINT,
            Type.BIGINT,
            Type.DOUBLE,
            Type.REAL,
            Type.NUMERIC,
            Type.numeric(6, 2),
            Type.TEXT,
            Type.varchar(3),
            Type.BOOLEAN,
            Type.of(Kind.DATE),
            new Type(Kind.TIMESTAMP, 3, 0));

    /** A leading tab means nothing in JSON, but only Jackson takes it. */
    @Test
    void readsExactlyWhatJacksonReads() {
        Random random = new Random(1);
        int rows = 0;
        for (Type type : TYPES) {
            List<String> messages =
                    Stream.generate(() -> message(random)).limit(3000).toList();

            List<Object> flat = read(type, messages);

            assertThat(flat)
                    .isEqualTo(read(
                            type,
                            messages.stream().map(message -> "\t" + message).toList()));
            rows += flat.stream().filter(List.class::isInstance).count();
        }
        assertThat(rows).isGreaterThan(10_000);
    }

    @Test
    void passesOverWhatJacksonPassesOver() {
        Random random = new Random(2);
        List<String> messages = Stream.generate(() -> mangled("{\"v\":1,\"other\":" + nested(random, 3) + "}", random))
                .limit(10_000)
                .toList();
        List<Object> flat = read(Type.BIGINT, messages);

        assertThat(flat)
                .isEqualTo(read(
                        Type.BIGINT,
                        messages.stream().map(message -> "\t" + message).toList()));
        assertThat(flat.stream().filter(List.class::isInstance).count()).isBetween(5000L, 9500L);
    }

    private static String nested(Random random, int depth) {
        if (depth == 0 || random.nextInt(4) == 0) {
            return random.nextBoolean()
                    ? value(random)
                    : Rows.pick(random, "1e5", "-0.1E-7", "NaN", "-Infinity", "\"\\u00e9\"");
        }
        boolean isObject = random.nextBoolean();
        return Stream.generate(() -> (isObject ? "\"k\" : " : "") + nested(random, depth - 1))
                .limit(random.nextInt(3))
                .collect(Collectors.joining(
                        Rows.pick(random, ",", " ,\n"), isObject ? "{" : "[ ", isObject ? "}" : "]"));
    }

    @Test
    void knowsWellFormedCharactersAsTheJdkDoes() {
        CharsetDecoder decoder = UTF_8.newDecoder();
        for (int pair = 0x8000; pair <= 0xFFFF; pair++) {
            byte[] data = {(byte) (pair >> 8), (byte) pair, (byte) 0x80, (byte) 0xBF, '\n'};
            ByteBuffer in = ByteBuffer.wrap(data);
            decoder.reset().decode(in, CharBuffer.allocate((data[0] & 0xFF) < 0xF0 ? 1 : 2), true);
            assertThat(Utf8.wideLength(data, 0)).isEqualTo(in.position());
        }
    }

    private static String message(Random random) {
        return mangled(
                Stream.generate(() -> Rows.pick(random, "\"v\":", "\"V\" : ", "\"other\":", "\"vv\":") + value(random))
                        .limit(1 + random.nextInt(2))
                        .collect(Collectors.joining(Rows.pick(random, ",", " , "), "{", Rows.pick(random, "}", " } "))),
                random);
    }

    private static String mangled(String text, Random random) {
        StringBuilder json = new StringBuilder(text);
        if (random.nextInt(5) == 0) {
            int at = random.nextInt(json.length());
            json.replace(
                    at,
                    at + random.nextInt(2),
                    Rows.pick(random, "", "0", ".", "-", "e", "\"", ",", "}", "\n", "\\", "é"));
        }
        return json.toString();
    }

    private static String value(Random random) {
        return switch (random.nextInt(4)) {
            case 0 ->
                Rows.pick(
                        random,
                        "true",
                        "false",
                        "null",
                        "-0",
                        "0.0",
                        "-0.0",
                        "\"\"",
                        "\"abc\"",
                        "\"abcd\"",
                        "\"12\"",
                        "\"2024-02-29\"",
                        "\"2024-02-29T01:02:03.456\"",
                        "\"2024-02-29T01:02:03.4567\"",
                        "\"é€😀\"",
                        "\"a\\\\\\\"b\\n\\/ and then some\"",
                        "\"\\u00e9\\x\"");
            case 1 -> Long.toString(random.nextLong() >> random.nextInt(64));
            default ->
                BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(Rows.pick(random, 3, 22)))
                        .toPlainString();
        };
    }

    /** Each message's row, or the SQLSTATE of its error. */
    private static List<Object> read(Type type, List<String> messages) {
        Table table = DecoderTest.table(List.of(new Field("v", type)), List.of());
        Selection selection = new Selection(table, List.of(0));
        JsonFormat format = new JsonFormat(selection);
        return messages.stream()
                .map(message -> {
                    byte[] data = message.getBytes(UTF_8);
                    RowBuffer rows = new RowBuffer(selection, 1);
                    try (RowReader<JsonFormat.Part> reader = format.open(rows, Payloads.of(data))) {
                        reader.add(new JsonFormat.Part(0, data.length, ConnectSchema.NONE));
                        return Rows.text(rows.build(), List.of(type.kind()), 0);
                    } catch (SqlException e) {
                        return (Object) e.state();
                    }
                })
                .toList();
    }
}
