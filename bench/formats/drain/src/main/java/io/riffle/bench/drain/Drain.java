package io.riffle.bench.drain;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.debezium.connector.jdbc.JdbcSinkConnectorTask;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Reads topics of one partition as Kafka Connect does, and has a JDBC sink make a table of each. The arguments are the Kafka
 * cluster, the Schema Registry, PostgreSQL's JDBC address, and the topics.
 */
public final class Drain {
    private final String registry;
    private final JsonConverter json = new JsonConverter();
    private final AvroData avro = new AvroData(100);

    private Drain(String registry) {
        this.registry = registry;
        json.configure(Map.of(), false);
    }

    public static void main(String[] arguments) throws IOException {
        JdbcSinkConnectorTask sink = new JdbcSinkConnectorTask();
        sink.start(Map.of(
                "name", "drain",
                "connection.url", arguments[2],
                "connection.username", "postgres",
                "connection.password", "none",
                "insert.mode", "upsert",
                "primary.key.mode", "record_key",
                "delete.enabled", "true",
                "schema.evolution", "basic",
                "quote.identifiers", "true"));
        Drain drain = new Drain(arguments[1]);
        for (String topic : List.of(arguments).subList(3, arguments.length)) {
            for (SinkRecord record : drain.read(arguments[0], topic)) {
                sink.put(List.of(record));
            }
        }
        // A failure shows at the next call.
        sink.put(List.of());
        sink.stop();
        System.exit(0);
    }

    private List<SinkRecord> read(String kafka, String topic) throws IOException {
        List<SinkRecord> records = new ArrayList<>();
        Map<String, Object> settings = Map.of("bootstrap.servers", kafka, "isolation.level", "read_committed");
        try (KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            TopicPartition partition = new TopicPartition(topic, 0);
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            while (consumer.position(partition) < end) {
                for (ConsumerRecord<byte[], byte[]> message : consumer.poll(Duration.ofSeconds(1))) {
                    SchemaAndValue key = convert(topic, message.key());
                    SchemaAndValue value = convert(topic, message.value());
                    records.add(new SinkRecord(
                            topic, 0, key.schema(), key.value(), value.schema(), value.value(), message.offset()));
                }
            }
        }
        return records;
    }

    private SchemaAndValue convert(String topic, byte[] bytes) throws IOException {
        if (bytes == null || bytes[0] != 0) {
            return json.toConnectData(topic, bytes);
        }
        URI address = URI.create(registry + "/schemas/ids/" + ByteBuffer.wrap(bytes).getInt(1));
        org.apache.avro.Schema schema = new org.apache.avro.Schema.Parser()
                .parse(new ObjectMapper().readTree(address.toURL()).required("schema").asText());
        Object datum = new GenericDatumReader<>(schema)
                .read(null, DecoderFactory.get().binaryDecoder(bytes, 5, bytes.length - 5, null));
        return avro.toConnectData(schema, datum);
    }
}
