package io.riffle.engine.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.engine.TestEngine;
import java.util.zip.CRC32;
import org.apache.kafka.common.utils.Utils;

/** Sends messages to the partitions that Kafka's Java client or librdkafka would choose. */
final class Producers {
    private Producers() {}

    static void send(TestEngine engine, String topic, String partitioner, String key, String value) {
        engine.produce(
                topic,
                partition(
                        partitioner,
                        key,
                        engine.broker().describe(topic).orElseThrow().partitions()),
                key.getBytes(UTF_8),
                value == null ? null : value.getBytes(UTF_8));
    }

    static int partition(String partitioner, String key, int partitions) {
        if (partitioner.equals("murmur2")) {
            return Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % partitions;
        }
        CRC32 checksum = new CRC32();
        checksum.update(key.getBytes(UTF_8));
        return (int) (checksum.getValue() % partitions);
    }
}
