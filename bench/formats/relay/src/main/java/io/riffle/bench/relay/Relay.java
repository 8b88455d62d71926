package io.riffle.bench.relay;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.transforms.ExtractNewRecordState;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Runs Debezium's engine, and writes each event to four topics: as Connect's default JSON, as JSON without schemas, as
 * Avro, and flattened. The arguments are the connector's properties file, the Kafka cluster and the Schema Registry.
 */
public final class Relay {
    private final KafkaProducer<byte[], byte[]> producer;
    private final String registry;
    private final JsonConverter withSchemas = converter(true);
    private final JsonConverter withoutSchemas = converter(false);
    private final AvroData avro = new AvroData(100);
    private final ExtractNewRecordState<SourceRecord> flatten = new ExtractNewRecordState<>();
    private final Map<List<Object>, Integer> ids = new HashMap<>();

    private Relay(String kafka, String registry) {
        this.producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", kafka), new ByteArraySerializer(), new ByteArraySerializer());
        this.registry = registry;
        flatten.configure(Map.of("delete.tombstone.handling.mode", "rewrite"));
    }

    public static void main(String[] arguments) throws IOException {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(Path.of(arguments[0]))) {
            properties.load(reader);
        }
        Relay relay = new Relay(arguments[1], arguments[2]);
        DebeziumEngine.create(Connect.class)
                .using(properties)
                .notifying(relay::write)
                .build()
                .run();
    }

    private static JsonConverter converter(boolean schemas) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", schemas), false);
        return converter;
    }

    /** Offsets are stored only for what Kafka has, so a crash repeats events and loses none. */
    private void write(
            List<ChangeEvent<SourceRecord, SourceRecord>> events,
            DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
            SourceRecord record = event.value();
            writeJson("json." + record.topic(), record, withSchemas);
            writeJson("bare." + record.topic(), record, withoutSchemas);
            SourceRecord flat = flatten.apply(record);
            if (flat != null) {
                writeJson("flat." + record.topic(), flat, withSchemas);
            }
            String topic = "avro." + record.topic();
            producer.send(new ProducerRecord<>(
                    topic,
                    avro(topic + "-key", record.keySchema(), record.key()),
                    avro(topic + "-value", record.valueSchema(), record.value())));
        }
        producer.flush();
        for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
            committer.markProcessed(event);
        }
        committer.markBatchFinished();
    }

    private void writeJson(String topic, SourceRecord record, JsonConverter converter) {
        producer.send(new ProducerRecord<>(
                topic,
                converter.fromConnectData(topic, record.keySchema(), record.key()),
                converter.fromConnectData(topic, record.valueSchema(), record.value())));
    }

    private byte[] avro(String subject, Schema schema, Object value) throws InterruptedException {
        if (value == null) {
            return null;
        }
        org.apache.avro.Schema written = avro.fromConnectSchema(schema);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            bytes.write(ByteBuffer.allocate(5).put((byte) 0).putInt(id(subject, written)).array());
            new GenericDatumWriter<>(written)
                    .write(avro.fromConnectData(schema, value), EncoderFactory.get().directBinaryEncoder(bytes, null));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private int id(String subject, org.apache.avro.Schema schema) throws IOException, InterruptedException {
        List<Object> key = List.of(subject, schema);
        if (!ids.containsKey(key)) {
            ObjectMapper json = new ObjectMapper();
            HttpRequest request = HttpRequest.newBuilder(URI.create(registry + "/subjects/" + subject + "/versions"))
                    .version(HttpClient.Version.HTTP_1_1)
                    .header("Content-Type", "application/vnd.schemaregistry.v1+json")
                    .POST(HttpRequest.BodyPublishers.ofByteArray(
                            json.writeValueAsBytes(Map.of("schema", schema.toString()))))
                    .build();
            String answer = HttpClient.newHttpClient()
                    .send(request, HttpResponse.BodyHandlers.ofString())
                    .body();
            ids.put(key, json.readTree(answer).required("id").asInt());
        }
        return ids.get(key);
    }
}
