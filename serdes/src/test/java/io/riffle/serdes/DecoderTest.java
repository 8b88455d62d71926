package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.serdes.registry.Registry;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.json.JsonMapper;

class DecoderTest {
    static Table table(List<Field> fields, List<Integer> key) {
        return new Table(
                "t", fields, key, key, key.isEmpty() ? Table.Envelope.APPEND : Table.Envelope.UPSERT, "topic", 1);
    }

    private static Decoder.Decoded decode(
            List<Type> types, List<Integer> key, List<Integer> columns, List<byte[]> keys, List<byte[]> values) {
        List<Field> fields = IntStream.range(0, types.size())
                .mapToObj(place -> new Field("c" + place, types.get(place)))
                .toList();
        Table table = table(fields, key);
        List<Messages.Plain> messages = IntStream.range(0, values.size())
                .mapToObj(at -> new Messages.Plain(at, keys.isEmpty() ? null : keys.get(at), values.get(at)))
                .toList();
        return Decoder.of(new Node.Source(table, columns), Registry.NONE)
                .decode(Messages.of("topic", 3, messages, values.size()));
    }

    private static Decoder.Decoded append(List<Type> types, List<byte[]> values) {
        return decode(types, List.of(), IntStream.range(0, types.size()).boxed().toList(), List.of(), values);
    }

    private static List<byte[]> bytes(String... texts) {
        return Arrays.stream(texts)
                .map(text -> text == null ? null : text.getBytes(UTF_8))
                .toList();
    }

    private static List<List<String>> texts(Batch batch, List<Kind> kinds) {
        return IntStream.range(0, batch.size())
                .mapToObj(row -> Rows.text(batch, kinds, row))
                .toList();
    }

    private static List<List<String>> errors(Batch errors) {
        return texts(
                errors,
                ErrorRows.FIELDS.stream().map(field -> field.type().kind()).toList());
    }

    private static List<byte[]> json(Batch rows) {
        List<Field> fields = IntStream.range(0, Rows.KINDS.size())
                .mapToObj(place -> new Field("c" + place, Type.of(Rows.KINDS.get(place))))
                .toList();
        return IntStream.range(0, rows.size())
                .mapToObj(row -> {
                    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                    try (JsonGenerator out = JsonMapper.shared().createGenerator(bytes)) {
                        JsonOutput.writeObject(out, fields, rows, row);
                    }
                    return bytes.toByteArray();
                })
                .toList();
    }

    @Test
    void everyKindReadsBackFromItsJson() {
        Batch rows = Rows.random(new Random(1), Rows.KINDS, 2000, 1 << 30);

        Decoder.Decoded decoded = append(Rows.KINDS.stream().map(Type::of).toList(), json(rows));

        assertThat(errors(decoded.errors())).isEmpty();
        assertThat(texts(decoded.rows(), Rows.KINDS)).isEqualTo(texts(rows, Rows.KINDS));
    }

    @Test
    void nestedValuesAreReadAsJsonbAndAsArrays() {
        List<Type> types = List.of(Type.JSONB, Type.numeric(4, 1).array());

        Decoder.Decoded decoded = append(
                types,
                bytes(
                        "{\"c0\": {\"b\": [1.50], \"a\": null}, \"c1\": [1, null, \"2.25\"]}",
                        "{\"c0\": \"text\", \"c1\": \"{3}\"}",
                        "{\"c0\": 7, \"c1\": []}",
                        "{\"c0\": true, \"c1\": [[1]]}"));

        assertThat(texts(decoded.rows(), List.of(Kind.JSONB, Kind.NUMERIC_ARRAY)))
                .containsExactly(
                        List.of("{\"a\": null, \"b\": [1.50]}", "{1.0,NULL,2.3}"),
                        List.of("\"text\"", "{3.0}"),
                        List.of("7", "{}"));
        assertThat(errors(decoded.errors()))
                .singleElement()
                .asString()
                .contains("expected numeric(4,1) but found an array");
    }

    @Test
    void aMangledMessageGivesWhatItGivesAloneAndLeavesItsNeighboursBe() {
        Random random = new Random(2);
        List<Type> types = Rows.KINDS.stream().map(Type::of).toList();
        List<byte[]> messages = new ArrayList<>(json(Rows.random(random, Rows.KINDS, 3000, 1 << 30)));
        messages.replaceAll(message -> {
            byte[] mangled =
                    random.nextInt(4) == 0 ? Arrays.copyOf(message, random.nextInt(message.length + 3)) : message;
            for (int flips = random.nextInt(3); flips > 0 && mangled.length > 0; flips--) {
                mangled[random.nextInt(mangled.length)] = random.nextBoolean()
                        ? (byte) random.nextInt()
                        : (byte) "{}[]\",:\\e-".charAt(random.nextInt(10));
            }
            return mangled;
        });
        List<Decoder.Decoded> alone = messages.stream()
                .map(message -> append(types, List.of(message)))
                .toList();

        Decoder.Decoded together = append(types, messages);

        assertThat(texts(together.rows(), Rows.KINDS))
                .hasSizeGreaterThan(500)
                .isEqualTo(alone.stream()
                        .flatMap(each -> texts(each.rows(), Rows.KINDS).stream())
                        .toList());
        assertThat(errors(together.errors()).stream().map(error -> Integer.valueOf(error.get(4))))
                .hasSize(messages.size() - together.rows().size())
                .isEqualTo(IntStream.range(0, alone.size())
                        .filter(at -> alone.get(at).rows().isEmpty())
                        .boxed()
                        .toList());
    }

    @Test
    void halvesOfAnObjectDoNotJoinAcrossMessages() {
        Decoder.Decoded decoded = append(
                List.of(Type.INTEGER),
                bytes("{\"c0\":", "1}", "", "{\"c0\":2}", "{\"c0\":3}{\"c0\":4}", null, "[5]", "\uFEFF {\"c0\":6} \n"));

        assertThat(texts(decoded.rows(), List.of(Kind.INTEGER)))
                .containsExactly(List.of("2"), List.of("3"), List.of("4"), List.of("5"), List.of("6"));
        assertThat(errors(decoded.errors())).extracting(error -> error.get(4)).containsExactly("0", "1", "2", "5");
    }

    @Test
    void readsJsonAsProducersWriteIt() {
        List<Type> types = List.of(Type.BIGINT, Type.numeric(5, 2), Type.TEXT, Type.of(Kind.TIMESTAMPTZ));

        Decoder.Decoded decoded = append(
                types,
                bytes(
                        "{\"C3\":\"2024-02-29T13:00:00.000042+01:00\",\"extra\":{\"c0\":[1]},\"c1\":1.005,\"c0\":\"12\",\"c2\":{\"a\": [1]}}",
                        "{\"c0\":1,\"c0\":5.0,\"c1\":7,\"c2\":8.50,\"c3\":\"2024-02-29 12:00\"}",
                        "{\"c1\":null}"));

        assertThat(texts(decoded.rows(), types.stream().map(Type::kind).toList()))
                .containsExactly(
                        List.of("12", "1.01", "{\"a\": [1]}", "2024-02-29 12:00:00.000042+00"),
                        List.of("5", "7.00", "8.50", "2024-02-29 12:00:00+00"),
                        Arrays.asList(null, null, null, null));
    }

    @Test
    void aBadValueNamesItsColumnAndCause() {
        Decoder.Decoded decoded = append(
                List.of(Type.SMALLINT, Type.numeric(3, 1), Type.varchar(2), Type.of(Kind.TIMESTAMP)),
                bytes(
                        "{\"c0\":40000}",
                        "{\"c0\":1.5}",
                        "{\"c1\":100}",
                        "{\"c2\":\"abc\"}",
                        "{\"c3\":1700000000}",
                        "{\"c0\":[]}"));

        assertThat(errors(decoded.errors()))
                .extracting(error -> error.get(0) + " " + error.get(1))
                .containsExactly(
                        "22003 column \"c0\": smallint out of range",
                        "22P02 column \"c0\": invalid input syntax for type smallint: \"1.5\"",
                        "22003 column \"c1\": numeric field overflow: a value of type numeric(3,1) must round to less than 10^2",
                        "22001 column \"c2\": value too long for type character varying(2)",
                        "22007 column \"c3\": expected timestamp without time zone as text but found the number 1700000000, whose unit is not known; state it with the option timestamp_unit",
                        "22P02 column \"c0\": expected smallint but found an array");
        assertThat(errors(decoded.errors()).get(1).subList(2, 5)).containsExactly("topic", "3", "1");
    }

    @Test
    void aBadValueInAnUnusedColumnIsNoError() {
        Decoder.Decoded decoded = decode(
                List.of(Type.INTEGER, Type.INTEGER),
                List.of(),
                List.of(1),
                List.of(),
                bytes("{\"c0\":\"x\",\"c1\":2}"));

        assertThat(texts(decoded.rows(), List.of(Kind.INTEGER))).containsExactly(List.of("2"));
    }

    @Test
    void aKeyMayBeAnObjectOrItsBareValue() {
        Decoder.Decoded decoded = decode(
                List.of(Type.INTEGER, Type.TEXT),
                List.of(0),
                List.of(0, 1),
                bytes("{\"c0\":1}", "-2", "\"3\"", "4", null, "x", "{}"),
                bytes("{\"c1\":\"a\"}", "{\"c0\":-2,\"c1\":\"b\"}", null, "oops", "{}", "{}", "{}"));

        Batch rows = decoded.rows();
        assertThat(texts(rows, List.of(Kind.INTEGER, Kind.TEXT)))
                .containsExactly(
                        List.of("1", "a"), List.of("-2", "b"), Arrays.asList("3", null), Arrays.asList("4", null));
        assertThat(IntStream.range(0, 4).mapToLong(rows.diffs()::get)).containsExactly(1L, 1L, 0L, 1L);
        assertThat(errors(ErrorRows.unpack((BytesColumn) rows.column(2), rows.diffs())))
                .extracting(error -> error.get(4))
                .containsExactly("3");
        assertThat(errors(decoded.errors()))
                .extracting(error -> error.get(1))
                .allMatch(detail -> detail.endsWith("use key_format = 'none'"))
                .map(detail -> detail.substring(0, detail.indexOf(';')))
                .containsExactly(
                        "bad key: the message has no key, which an upsert table needs",
                        "bad key: column \"c0\": invalid input syntax for type integer: \"x\"",
                        "bad key: column \"c0\" is missing or null");
    }
}
