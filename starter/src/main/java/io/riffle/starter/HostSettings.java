package io.riffle.starter;

import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.streams.StreamsConfig;

/**
 * What Riffle takes of the Kafka settings of its host application. Those are written for the host's own clients, and one
 * such as {@code auto.offset.reset} or {@code acks} would break Riffle's promises. So a setting that Kafka knows passes
 * only if it is listed here.
 */
public final class HostSettings {
    private static final Pattern CONNECTION = Pattern.compile("bootstrap\\.servers|client\\.dns\\.lookup"
            + "|(security|ssl|sasl|socket\\.connection|metadata\\.recovery|config\\.providers)(\\..*)?");

    /** These change only how fast a client is, or what it measures. */
    private static final Set<String> TUNING = Set.of(
            "batch.size",
            "buffer.memory",
            "client.rack",
            "compression.gzip.level",
            "compression.lz4.level",
            "compression.type",
            "compression.zstd.level",
            "connections.max.idle.ms",
            "default.api.timeout.ms",
            "enable.metrics.push",
            "fetch.max.bytes",
            "fetch.max.wait.ms",
            "linger.ms",
            "max.partition.fetch.bytes",
            "metadata.max.age.ms",
            "metric.reporters",
            "metrics.num.samples",
            "metrics.recording.level",
            "metrics.sample.window.ms",
            "receive.buffer.bytes",
            "reconnect.backoff.max.ms",
            "reconnect.backoff.ms",
            "request.timeout.ms",
            "retry.backoff.max.ms",
            "retry.backoff.ms",
            "send.buffer.bytes");

    /** How Streams addresses a setting to one kind of its clients. */
    private static final Pattern CLIENT_PREFIX =
            Pattern.compile("^(admin|producer|consumer|(main|restore|global)\\.consumer)\\.");

    /** Settings for the topics that Streams makes, and those that Kafka reads without listing them. */
    private static final Pattern UNLISTED = Pattern.compile("(topic\\.|client\\.tag\\.|internal\\.|_).*");

    private static final Set<String> KAFKAS = Stream.of(
                    AdminClientConfig.configNames(),
                    ConsumerConfig.configNames(),
                    ProducerConfig.configNames(),
                    StreamsConfig.configDef().names())
            .flatMap(Set::stream)
            .collect(Collectors.toUnmodifiableSet());

    private static final String ALLOWED_ENDPOINTS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";

    private HostSettings() {}

    /** Of the settings for all clients: how to reach the cluster, and tuning. */
    public static Map<String, Object> forClients(Map<String, Object> settings) {
        return only(settings, name -> CONNECTION.matcher(name).matches() || TUNING.contains(name) || isPlugins(name));
    }

    /**
     * Kafka 4 calls a token endpoint only if a system property lists it, to guard services that take settings from strangers. These are
     * the operator's own, so their endpoint is listed, unless the operator has made that list.
     */
    static void allowTokenEndpoint(Map<String, Object> settings) {
        Object url = settings.get(SaslConfigs.SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL);
        if (url != null) {
            System.getProperties().putIfAbsent(ALLOWED_ENDPOINTS, url.toString().strip());
        }
    }

    /** Of the settings for Streams: tuning alone, since the host's own topology may run on another cluster. */
    public static Map<String, String> forStreams(Map<String, String> settings) {
        return only(
                settings, name -> TUNING.contains(CLIENT_PREFIX.matcher(name).replaceFirst("")));
    }

    /** Login handlers and TLS factories have settings of their own, which mean nothing to Kafka. */
    private static boolean isPlugins(String name) {
        return !KAFKAS.contains(name)
                && !CLIENT_PREFIX.matcher(name).find()
                && !UNLISTED.matcher(name).matches();
    }

    private static <V> Map<String, V> only(Map<String, V> settings, Predicate<String> taken) {
        return settings.entrySet().stream()
                .filter(setting -> taken.test(setting.getKey()))
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
