package io.riffle.engine.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an instance sends as a bearer token, to prove to another that both are of one deployment. */
public final class PeerSecret {
    /** Follows the prefix in the name of the topic that holds a deployment's secret. */
    public static final String TOPIC_SUFFIX = "-peer-secret";

    private static final int BYTES = 32;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Supplier<String> source;
    private volatile @Nullable String token;

    public PeerSecret(String token) {
        this(() -> token);
    }

    private PeerSecret(Supplier<String> source) {
        this.source = source;
    }

    /** The deployment's own, which is read when it is first needed. */
    public static PeerSecret shared(Cluster cluster, String prefix) {
        return new PeerSecret(() -> read(cluster, prefix + TOPIC_SUFFIX));
    }

    public String token() {
        String known = token;
        if (known == null) {
            known = source.get();
            token = known;
        }
        return known;
    }

    /** The first message of the topic. Instances that find none each write one, and the first counts. */
    private static String read(Cluster cluster, String topic) {
        cluster.createTopic(topic, 1, Map.of());
        if (cluster.isEmpty(topic, 1)) {
            byte[] secret = new byte[BYTES];
            new SecureRandom().nextBytes(secret);
            Cluster.await(cluster.send(new Outgoing(new Partition(topic, 0), null, secret)));
        }
        List<Messages.Plain> all = new ArrayList<>();
        Scan.read(cluster, Scan.whole(cluster, topic, 1), TIMEOUT, messages -> all.addAll(messages.plain()));
        return of(all.isEmpty() ? null : all.get(0).value(), topic);
    }

    private static String of(byte @Nullable [] message, String topic) {
        if (message == null || message.length != BYTES) {
            throw SqlState.DATA_CORRUPTED.error("topic %s does not begin with a secret; delete it", topic);
        }
        return HexFormat.of().formatHex(message);
    }

    /** The value of the {@code Authorization} header. */
    String header() {
        return "Bearer " + token();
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
