package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Node;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Document;
import io.riffle.core.type.Field;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.SinkEncoder;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every type through every format and envelope, from a sink's encoder to a table. */
class RoundTripTest {
    private static final int SIZE = 60;
    private static final List<Type> TYPES = Stream.of(
                    Stream.of(Type.INTEGER, Type.numeric(45, 4), Type.numeric(12, 2), Type.varchar(200)),
                    Kind.elements().stream().map(Type::of),
                    Kind.elements().stream().map(kind -> Type.of(kind).array()))
            .flatMap(types -> types)
            .toList();
    private static final List<Field> FIELDS = IntStream.range(0, TYPES.size())
            .mapToObj(place -> new Field(place == 1 ? "a name?" : "c" + place, TYPES.get(place)))
            .toList();

    private static Stream<Arguments> formats() {
        return Stream.of("json", "avro")
                .flatMap(format -> Stream.of("append", "upsert", "debezium", "diff")
                        .map(envelope -> Arguments.of(format, envelope)));
    }

    /** The first column counts the rows. */
    private static Batch rows(Random random) {
        List<Column> columns =
                new ArrayList<>(List.of(LongColumn.of(LongStream.range(0, SIZE).toArray())));
        for (Type type : TYPES.subList(1, TYPES.size())) {
            columns.add(Values.column(
                    type.kind(),
                    Stream.generate(() -> value(random, type)).limit(SIZE).toList()));
        }
        return Batch.inserts(columns, SIZE);
    }

    /** JSON has one null for SQL's and for jsonb's, so the latter is left out. */
    private static Object value(Random random, Type type) {
        if (type.scale() != Type.ANY) {
            return new BigDecimal(new BigInteger(random.nextInt(3 * type.precision()), random), type.scale())
                    .multiply(BigDecimal.valueOf(Rows.pick(random, -1, 1)));
        }
        Object value = Rows.valueOrNull(random, type.kind(), 1 << 30);
        UnaryOperator<Object> oneNull =
                each -> each instanceof Document document && document.shape() == Jsonb.Shape.NULL ? null : each;
        return value instanceof ArrayValue array ? array.map(array.element(), oneNull) : oneNull.apply(value);
    }

    private static List<byte[][]> messages(Feed feed, Batch rows, String format, String envelope) {
        SinkEncoder encoder = SinkEncoder.of(
                "topic", FIELDS, List.of(0), Map.of("format", format, "envelope", envelope), feed.registry);
        return IntStream.range(0, SIZE)
                .mapToObj(row -> new byte[][] {
                    encoder.key(rows, row),
                    switch (envelope) {
                        case "diff" -> encoder.diff(7, 1, rows, row);
                        case "debezium" -> encoder.change(7, rows, row % 2 == 0 ? SinkEncoder.NO_ROW : row, row, null);
                        default -> encoder.row(rows, row);
                    }
                })
                .toList();
    }

    private static void define(Feed feed, String format, String envelope) {
        String key = envelope.equals("upsert") || envelope.equals("debezium") ? ", PRIMARY KEY (c0))" : ")";
        feed.table(
                FIELDS.stream()
                        .map(field -> '"' + field.name() + "\" " + field.type())
                        .collect(Collectors.joining(", ", "(", key)),
                "format = '%s', envelope = '%s'".formatted(format, envelope));
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aTableReadsWhatASinkWrites(String format, String envelope) {
        Feed feed = new Feed(1, 1, Sizes.DEFAULT);
        Batch rows = rows(new Random(1));
        messages(feed, rows, format, envelope).forEach(message -> feed.send(message[0], message[1]));
        define(feed, format, envelope);

        assertThat(feed.errors()).isEmpty();
        assertThat(feed.rows()).isEqualTo(Feed.lines(List.of(rows), FIELDS));
    }

    @ParameterizedTest
    @ValueSource(strings = {"upsert", "debezium", "diff"})
    void avroGivesTheColumnsBackAndIsReadByApacheAvro(String envelope) throws IOException {
        Feed feed = new Feed(1, 1, Sizes.DEFAULT);
        Batch rows = rows(new Random(2));
        List<byte[][]> messages = messages(feed, rows, "avro", envelope);
        messages.forEach(message -> feed.send(message[0], message[1]));
        feed.table("", "format = 'avro', envelope = '" + envelope + "'");

        assertThat(feed.columns())
                .isEqualTo(FIELDS.stream()
                        .map(field -> field.name() + " "
                                + field.type()
                                        .toString()
                                        .replaceFirst("^(character varying\\(\\d+\\)|bpchar)", "text")
                                        .replaceFirst("json\\b", "jsonb"))
                        .toList());
        assertThat(feed.rows()).isEqualTo(Feed.lines(List.of(rows), FIELDS));
        Schema schema = new Schema.Parser()
                .parse(feed.registry.latest("topic-value").orElseThrow().text());
        for (byte[][] message : messages) {
            BinaryDecoder in = DecoderFactory.get().binaryDecoder(message[1], 5, message[1].length - 5, null);
            new GenericDatumReader<>(schema).read(null, in);
            assertThat(in.isEnd()).isTrue();
        }
    }

    @Test
    void aMangledProtobufMessageIsARowOrAListedError() {
        Feed feed = new Feed(1, 1, Sizes.DEFAULT);
        Random random = new Random(4);
        Batch rows = rows(random);
        SinkEncoder encoder = SinkEncoder.of(
                "topic",
                FIELDS,
                List.of(0),
                Map.of("format", "protobuf", "envelope", "append", "dialect", "connect"),
                feed.registry);
        define(feed, "protobuf", "append");
        Decoder decoder = Decoder.of(
                new Node.Source(
                        feed.engine.find("t").orElseThrow().table(),
                        IntStream.range(0, FIELDS.size()).boxed().toList()),
                feed.registry);
        int good = 0;
        int bad = 0;
        for (int round = 0; round < 3000; round++) {
            int shown = round % FIELDS.size();
            Batch one = rows.withColumns(IntStream.range(0, FIELDS.size())
                    .mapToObj(place -> place == shown
                            ? rows.column(place)
                            : Values.column(TYPES.get(place).kind(), Collections.nCopies(SIZE, null)))
                    .toList());
            byte[] message;
            try {
                message = encoder.row(one, random.nextInt(SIZE));
            } catch (SqlException e) {
                assertThat(e.detail()).contains("cannot hold");
                continue;
            }
            Decoder.Decoded decoded = decoder.decode(alone(null, mangle(message, random)));
            assertThat(decoded.rows().size() + decoded.errors().size()).isEqualTo(1);
            good += decoded.rows().size();
            bad += decoded.errors().size();
        }

        assertThat(List.of(good, bad)).allMatch(count -> count > 200);
    }

    /** Keys are left whole and are all different, so no message replaces another. */
    @ParameterizedTest
    @MethodSource("formats")
    void aMangledMessageIsARowOrAListedError(String format, String envelope) {
        Feed feed = new Feed(1, 1, Sizes.DEFAULT);
        Random random = new Random(3);
        List<byte[][]> messages = messages(feed, rows(random), format, envelope);
        define(feed, format, envelope);
        Node.Source source = new Node.Source(
                feed.engine.find("t").orElseThrow().table(),
                IntStream.range(0, FIELDS.size()).boxed().toList());
        Decoder decoder = Decoder.of(source, feed.registry);
        int bad = 0;

        for (int round = 0; round < 600; round++) {
            byte[][] message = messages.get(round % SIZE);
            boolean inKey = random.nextInt(10) == 0;
            Decoder.Decoded decoded = decoder.decode(alone(
                    inKey ? mangle(message[0], random) : message[0], inKey ? message[1] : mangle(message[1], random)));

            assertThat(decoded.rows().size() + decoded.errors().size())
                    .isBetween(envelope.equals("diff") ? 0 : 1, envelope.equals("debezium") ? 2 : 1);
            boolean packed = source.table().isUpserted()
                    && !decoded.rows().isEmpty()
                    && ((BytesColumn) decoded.rows().column(FIELDS.size())).length(0) > 0;
            bad += packed ? 1 : decoded.errors().size();
        }
        assertThat(bad).isBetween(150, 585);
    }

    private static byte[] mangle(byte[] bytes, Random random) {
        byte[] mangled = Arrays.copyOf(bytes, random.nextInt(5) == 0 ? random.nextInt(bytes.length + 3) : bytes.length);
        for (int flips = 1 + random.nextInt(2); flips > 0 && mangled.length > 0; flips--) {
            mangled[random.nextInt(mangled.length)] = random.nextBoolean()
                    ? (byte) random.nextInt()
                    : (byte) "{}[]\",:\\e-\0\1\2\377".charAt(random.nextInt(14));
        }
        return mangled;
    }

    private static Messages alone(byte[] key, byte[] value) {
        return Messages.of("topic", 0, List.of(new Messages.Plain(0, key, value)), 1);
    }
}
