package io.riffle.kafka;

import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.common.config.TopicConfig;

/** What a topic's settings say of the messages that it drops. Each method asks Kafka. */
public record Retention(Cluster cluster, String topic) {
    /** Its {@code cleanup.policy}, unless that may not be asked. */
    public Optional<String> policy() {
        return cluster.setting(topic, TopicConfig.CLEANUP_POLICY_CONFIG);
    }

    /** Whether it is known to keep the last message of each key for ever. */
    public boolean isCompactedOnly() {
        return policy().filter(TopicConfig.CLEANUP_POLICY_COMPACT::equals).isPresent();
    }

    /** Whether it is known to drop messages that later ones of their key replace. */
    public boolean isCompacted() {
        return policy().filter(Retention::compacts).isPresent();
    }

    /** How long it keeps a tombstone at least, unless it is not compacted. If that may not be asked, Kafka's default. */
    public Optional<Duration> tombstoneLife() {
        return policy().map(Retention::compacts).orElse(true)
                ? Optional.of(number(TopicConfig.DELETE_RETENTION_MS_CONFIG)
                        .map(Duration::ofMillis)
                        .orElse(Duration.ofDays(1)))
                : Optional.empty();
    }

    /** How long it keeps a message, if it is known to drop messages by their age and not by its size. */
    public Optional<Duration> age() {
        return number(TopicConfig.RETENTION_BYTES_CONFIG)
                .filter(bytes -> bytes < 0)
                .flatMap(unbounded -> number(TopicConfig.RETENTION_MS_CONFIG))
                .filter(millis -> millis >= 0 && millis < cluster.time().wallMillis())
                .map(Duration::ofMillis);
    }

    private Optional<Long> number(String setting) {
        return cluster.setting(topic, setting).map(Long::valueOf);
    }

    private static boolean compacts(String policy) {
        return policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT);
    }
}
