package io.riffle.engine.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What an instance sends as a bearer token, to prove to another that both are of one deployment. */
public record PeerSecret(String token) {
    /** Follows the prefix in the name of the topic that holds a deployment's secret. */
    public static final String TOPIC_SUFFIX = "-peer-secret";

    private static final int BYTES = 32;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** The first message of the deployment's topic. Instances that find none each write one, and the first counts. */
    public static PeerSecret shared(Cluster cluster, String prefix) {
        String topic = prefix + TOPIC_SUFFIX;
        cluster.createTopic(topic, 1, Map.of());
        KafkaConsumer<byte[], byte[]> consumer = cluster.consumer();
        try {
            if (cluster.isEmpty(topic, 1)) {
                propose(cluster, topic);
            }
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            for (Instant deadline = Instant.now().plus(TIMEOUT); Instant.now().isBefore(deadline); ) {
                Iterator<ConsumerRecord<byte[], byte[]>> messages =
                        consumer.poll(Duration.ofMillis(100)).iterator();
                if (messages.hasNext()) {
                    return of(messages.next().value(), topic);
                }
            }
            throw SqlState.CANNOT_CONNECT_NOW.error("cannot read topic %s", topic);
        } catch (KafkaException e) {
            throw Cluster.failure(e);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private static void propose(Cluster cluster, String topic) {
        byte[] secret = new byte[BYTES];
        new SecureRandom().nextBytes(secret);
        try (KafkaProducer<byte[], byte[]> producer = cluster.producer()) {
            Cluster.get(producer.send(new ProducerRecord<>(topic, 0, null, secret)));
        }
    }

    private static PeerSecret of(byte @Nullable [] message, String topic) {
        if (message == null || message.length != BYTES) {
            throw SqlState.DATA_CORRUPTED.error("topic %s does not begin with a secret; delete it", topic);
        }
        return new PeerSecret(HexFormat.of().formatHex(message));
    }

    /** The value of the {@code Authorization} header. */
    String header() {
        return "Bearer " + token;
    }

    /** Whether an {@code Authorization} header holds the secret. The time that this takes gives nothing of it away. */
    public boolean isIn(@Nullable String header) {
        return header != null && MessageDigest.isEqual(header.getBytes(UTF_8), header().getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "PeerSecret[not shown]";
    }
}
