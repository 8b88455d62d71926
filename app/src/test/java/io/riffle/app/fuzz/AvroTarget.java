package io.riffle.app.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.serdes.registry.Framing;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** A datum. Of plain types, Riffle must take what Apache Avro writes, and agree with it on all that both take. Logical types must not crash it. */
final class AvroTarget implements Target {
    private static final String PLAIN = schema(
            "'long'",
            "'int'",
            "['null','string']",
            "'double'",
            "'boolean'",
            "{'type':'array','items':['null','long']}");
    private static final String LOGICAL = schema(
            "{'type':'bytes','logicalType':'decimal','precision':9,'scale':2}",
            "{'type':'bytes','logicalType':'big-decimal'}",
            "{'type':'int','logicalType':'date'}",
            "{'type':'long','logicalType':'timestamp-millis'}",
            "{'type':'long','logicalType':'time-micros'}",
            "{'type':'fixed','name':'D','size':12,'logicalType':'duration'}",
            "{'type':'map','values':['null','R','float','bytes',{'type':'enum','name':'E','symbols':['A','B']},"
                    + "{'type':'long','logicalType':'timestamp-nanos'},{'type':'array','items':'null'}]}");
    private static final List<String> SCHEMAS = List.of(PLAIN, LOGICAL);
    private static final List<Decoding> TABLES = List.of(
            table(Kind.BIGINT, Kind.INTEGER, Kind.TEXT, Kind.DOUBLE, Kind.BOOLEAN, Kind.BIGINT_ARRAY),
            table(Kind.NUMERIC, Kind.NUMERIC, Kind.DATE, Kind.TIMESTAMPTZ, Kind.TIME, Kind.INTERVAL, Kind.JSONB));
    private static final Schema PLAIN_SCHEMA = new Schema.Parser().parse(PLAIN);

    private static String schema(String... types) {
        return IntStream.range(0, types.length)
                .mapToObj(field -> "{'name':'f" + field + "','type':" + types[field] + "}")
                .collect(Collectors.joining(",", "{'type':'record','name':'R','fields':[", "]}"))
                .replace('\'', '"');
    }

    private static Decoding table(Kind... kinds) {
        List<Field> fields = IntStream.range(0, kinds.length)
                .mapToObj(field -> new Field("f" + field, Type.of(kinds[field])))
                .toList();
        return Decoding.of(Reading.Format.AVRO, Table.Envelope.APPEND, fields, SCHEMAS);
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(
                seed(0, "{'f0':-5000000000,'f1':7,'f2':{'string':'é€'},'f3':1.5,'f4':true,'f5':[{'long':1},null]}"),
                seed(0, "{'f0':0,'f1':-1,'f2':null,'f3':0.0,'f4':false,'f5':[]}"),
                seed(
                        1,
                        "{'f0':'ab','f1':'\\u0004ab\\u0006','f2':1,'f3':1709208000042,'f4':5,'f5':'\\u0001\\u0000\\u0000\\u0000"
                                + "\\u0002\\u0000\\u0000\\u0000\\u0003\\u0000\\u0000\\u0000',"
                                + "'f6':{'a':{'float':1.5},'b':{'E':'B'},'c':{'long':9},'d':{'array':[null]}}}"));
    }

    private static byte[] seed(int choice, String json) {
        Schema schema = new Schema.Parser().parse(SCHEMAS.get(choice));
        try {
            return Target.input(
                    choice,
                    encode(new GenericDatumReader<GenericRecord>(schema)
                            .read(null, DecoderFactory.get().jsonDecoder(schema, json.replace('\'', '"')))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] encode(GenericRecord record) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            new GenericDatumWriter<>(record.getSchema())
                    .write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    @Override
    public boolean check(byte[] input) {
        int choice = input[0] & 1;
        byte[] datum = Arrays.copyOfRange(input, 1, input.length);
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.writeBytes(Framing.of(choice + 1));
        message.writeBytes(datum);
        Decoding table = TABLES.get(choice);
        List<Integer> all =
                IntStream.range(0, table.table().fields().size()).boxed().toList();
        List<List<String>> rows =
                table.decode(all, List.of(message.toByteArray())).rows();
        List<List<String>> narrow =
                table.decode(List.of(4), List.of(message.toByteArray())).rows();
        if (!rows.isEmpty()) {
            assertThat(narrow).containsExactly(rows.get(0).subList(4, 5));
        }
        Optional<GenericRecord> record = choice == 0 ? read(datum) : Optional.empty();
        if (record.isPresent() && (!rows.isEmpty() || Arrays.equals(encode(record.get()), datum))) {
            assertThat(rows).containsExactly(texts(record.get()));
        }
        return !rows.isEmpty();
    }

    private static List<String> texts(GenericRecord record) {
        return Arrays.asList(
                record.get(0).toString(),
                record.get(1).toString(),
                (String) record.get(2),
                TextForm.format(record.get(3), Kind.DOUBLE),
                record.get(4).toString(),
                ((List<?>) record.get(5))
                        .stream()
                                .map(item -> item == null ? "NULL" : item.toString())
                                .collect(Collectors.joining(",", "{", "}")));
    }

    /** Avro's reader would make room for whatever a length claims, and take any bytes for a string. */
    private static Optional<GenericRecord> read(byte[] datum) {
        GenericDatumReader<GenericRecord> reader =
                new GenericDatumReader<>(PLAIN_SCHEMA, PLAIN_SCHEMA, new GenericData().setFastReaderEnabled(false)) {
                    @Override
                    protected Object newArray(Object old, int size, Schema schema) {
                        return new ArrayList<>();
                    }

                    @Override
                    protected Object readString(Object old, Schema expected, Decoder in) throws IOException {
                        long length = in.readLong();
                        if (length < 0 || length > datum.length) {
                            throw new EOFException();
                        }
                        byte[] bytes = new byte[(int) length];
                        in.readFixed(bytes);
                        return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
                    }
                };
        try {
            BinaryDecoder in = DecoderFactory.get().binaryDecoder(datum, null);
            GenericRecord record = reader.read(null, in);
            return in.isEnd() ? Optional.of(record) : Optional.empty();
        } catch (IOException | RuntimeException e) {
            return Optional.empty();
        }
    }
}
