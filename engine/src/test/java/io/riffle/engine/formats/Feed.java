package io.riffle.engine.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Field;
import io.riffle.engine.Result;
import io.riffle.engine.TestEngine;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.row.Header;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Lease;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** A topic named {@code topic} in an engine, with a table {@code t} over it and a view {@code v} of all that. */
final class Feed {
    final MemoryRegistry registry = new MemoryRegistry();
    final TestEngine engine;

    Feed(int partitions) {
        this(partitions, 1, new Sizes(4, 400, 8));
    }

    Feed(int partitions, long seed, Sizes sizes) {
        engine = new TestEngine(sizes, seed, Optional.empty(), registry);
        engine.createTopic("topic", partitions);
    }

    /** Takes the table's columns in parentheses, if any, and its options but for the topic. */
    Feed table(String columns, String options) {
        engine.execute("CREATE TABLE t %s WITH (topic = 'topic'%s); CREATE MATERIALIZED VIEW v AS SELECT * FROM t"
                .formatted(columns, options.isEmpty() ? "" : ", " + options));
        return this;
    }

    Feed send(byte[] key, byte[] value) {
        engine.produce("topic", 0, key, value);
        return this;
    }

    /** Takes the headers' names and values in turn. */
    Feed sendWithHeaders(byte[] key, byte[] value, Object... headers) {
        List<Header> all = IntStream.range(0, headers.length / 2)
                .mapToObj(each -> new Header(
                        (String) headers[2 * each],
                        headers[2 * each + 1] instanceof String text ? bytes(text) : (byte[]) headers[2 * each + 1]))
                .toList();
        engine.broker()
                .append(new Outgoing(new Partition("topic", 0), key, value, new Labels(all, Messages.NO_TIMESTAMP)), 0);
        return this;
    }

    /** Takes JSON in which a single quote stands for a double one. */
    Feed json(String key, String value) {
        return send(bytes(key), bytes(value));
    }

    static byte[] bytes(String json) {
        return json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
    }

    static String record(String fields) {
        return "{'type':'record','name':'R','fields':[" + fields + "]}";
    }

    /** Registers a schema and writes a datum, which is given in Avro's JSON encoding. */
    byte[] avro(String subject, String schemaText, String json) {
        String text = schemaText.replace('\'', '"');
        Schema schema = new Schema.Parser().parse(text);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.writeBytes(Framing.of(registry.register("topic-" + subject, text)));
        try {
            Object datum = new GenericDatumReader<>(schema)
                    .read(null, DecoderFactory.get().jsonDecoder(schema, json.replace('\'', '"')));
            Encoder out = EncoderFactory.get().blockingBinaryEncoder(bytes, null);
            new GenericDatumWriter<>(schema).write(datum, out);
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    List<String> columns() {
        return engine.execute("SELECT * FROM v").columns().stream()
                .map(field -> field.name() + " " + field.type())
                .toList();
    }

    /** The view's rows, which a one-off query of the table must give too. If it has errors alone, that must fail. */
    List<String> rows() {
        List<String> rows = rows("SELECT * FROM v");
        try {
            assertThat(rows("SELECT * FROM t")).isEqualTo(rows);
        } catch (SqlException e) {
            assertThat(e.detail()).startsWith("no row of table \"t\" could be read");
            assertThat(rows).isEmpty();
            assertThat(errors()).isNotEmpty();
        }
        return rows;
    }

    List<String> rows(String query) {
        Result result = engine.execute(query);
        return lines(result.rows(), result.columns());
    }

    /** Each error's code, detail, topic, partition and offset. */
    List<String> errors() {
        engine.execute("SELECT count(*) FROM v");
        List<Batch> errors = new ArrayList<>();
        try (Lease lease = engine.lease("v")) {
            lease.scan(Lease.Part.ERRORS, Batch.EMPTY, errors::add);
        }
        return lines(errors, ErrorRows.FIELDS);
    }

    /** Each copy of each row as its values between bars, sorted. */
    static List<String> lines(List<Batch> batches, List<Field> fields) {
        List<String> lines = new ArrayList<>();
        Rows.counts(batches, fields.stream().map(field -> field.type().kind()).toList())
                .forEach((row, copies) ->
                        lines.addAll(Collections.nCopies(Math.toIntExact(copies), String.join("|", row))));
        Collections.sort(lines);
        return lines;
    }
}
