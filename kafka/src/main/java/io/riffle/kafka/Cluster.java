package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.slf4j.LoggerFactory;

/** The Kafka cluster: how to reach it, and the few things that Riffle asks of it outside Streams. */
public final class Cluster implements AutoCloseable {
    /** A batch is cut to under a megabyte, but a single row is never cut. */
    public static final int MAX_MESSAGE_BYTES = 64 << 20;

    /** A transaction that closely follows another is put off until that one's markers are written. */
    public static final int TRANSACTION_BACKOFF_MILLIS = 5;

    private static final int TIMEOUT_MILLIS = 20_000;
    private static final int PEEK_MILLIS = 2000;

    private final Map<String, Object> clientProperties;
    private final Optional<Short> replicationFactor;
    private final Admin admin;
    private volatile long silentUntilNanos = System.nanoTime();

    /** Takes settings for all its clients. */
    public Cluster(Map<String, Object> clientProperties, Optional<Short> replicationFactor) {
        preferNativeLz4();
        this.clientProperties = clientProperties;
        this.replicationFactor = replicationFactor;
        this.admin = Admin.create(with(Map.of(
                AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
                TIMEOUT_MILLIS,
                AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG,
                TIMEOUT_MILLIS / 2)));
    }

    /**
     * LZ4 uses its native code by itself only if the system class loader loaded it, which is not so in a Spring Boot
     * jar. Its Java form is several times slower. The library is Kafka's, and only there at run time.
     */
    private static void preferNativeLz4() {
        try {
            Class.forName("net.jpountz.util.Native").getMethod("load").invoke(null);
        } catch (ReflectiveOperationException | LinkageError e) {
            LoggerFactory.getLogger(Cluster.class).debug("LZ4 has no native code here", e);
        }
    }

    public static List<TopicPartition> partitions(String topic, int count) {
        return IntStream.range(0, count)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .toList();
    }

    /** The connection's properties, over some defaults. */
    public Map<String, Object> with(Map<String, ?> defaults) {
        Map<String, Object> all = new HashMap<>(defaults);
        // A topic that was just made is not known at once. Clients also spin at this pace while Kafka is away.
        all.putIfAbsent("retry.backoff.ms", 25);
        all.put("enable.metrics.push", false);
        // Messages are large, and the system sizes a socket's buffers better than Kafka's fixed defaults do.
        all.put("receive.buffer.bytes", -1);
        all.put("send.buffer.bytes", -1);
        all.putAll(clientProperties);
        return all;
    }

    public Replication replication() {
        return replicationFactor.map(Replication::new).orElseGet(() -> Replication.of(admin));
    }

    public Admin admin() {
        return admin;
    }

    /** A consumer of committed messages that belongs to no group. */
    public KafkaConsumer<byte[], byte[]> consumer() {
        return consumer("earliest");
    }

    /** The same, but one that fails where messages are gone, and does not skip them. It must be told where to start. */
    public KafkaConsumer<byte[], byte[]> gaplessConsumer() {
        return consumer("none");
    }

    private KafkaConsumer<byte[], byte[]> consumer(String offsetReset) {
        Map<String, Object> properties = with(Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                "read_committed",
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                offsetReset,
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
                false,
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                50_000));
        return new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    /** A producer with Kafka's defaults. */
    public KafkaProducer<byte[], byte[]> producer() {
        return new KafkaProducer<>(with(Map.of()), new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** A producer that has fenced all earlier ones with its id and ended their transactions. */
    public KafkaProducer<byte[], byte[]> transactionalProducer(String id) {
        return transactionalProducer(id, Map.of());
    }

    /** The same with some settings changed. */
    public KafkaProducer<byte[], byte[]> transactionalProducer(String id, Map<String, Object> settings) {
        Map<String, Object> properties = with(Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                id,
                ProducerConfig.RETRY_BACKOFF_MS_CONFIG,
                TRANSACTION_BACKOFF_MILLIS,
                ProducerConfig.LINGER_MS_CONFIG,
                0,
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "lz4",
                ProducerConfig.MAX_BLOCK_MS_CONFIG,
                TIMEOUT_MILLIS,
                ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                MAX_MESSAGE_BYTES,
                ProducerConfig.BUFFER_MEMORY_CONFIG,
                2L * MAX_MESSAGE_BYTES));
        properties.putAll(settings);
        KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
        try {
            producer.initTransactions();
            return producer;
        } catch (KafkaException e) {
            producer.close(Duration.ZERO);
            throw failure(e);
        }
    }

    /** Aborts the transaction that has an id, if one is open. */
    public void abortTransaction(String id) {
        boolean open = attempt(
                        admin.describeTransactions(List.of(id)).description(id), TransactionalIdNotFoundException.class)
                .filter(found -> found.state() == TransactionState.ONGOING)
                .isPresent();
        if (open) {
            get(admin.fenceProducers(List.of(id)).all());
        }
    }

    public Optional<TopicDescription> describe(String topic) {
        KafkaFuture<TopicDescription> description = requireNonNull(
                admin.describeTopics(List.of(topic)).topicNameValues().get(topic));
        return attempt(description, UnknownTopicOrPartitionException.class, InvalidTopicException.class);
    }

    public Optional<Integer> partitionCount(String topic) {
        return describe(topic).map(found -> found.partitions().size());
    }

    /** Whether a topic keeps the last message of each key for ever. */
    public boolean isCompactedOnly(String topic) {
        return TopicConfig.CLEANUP_POLICY_COMPACT.equals(
                get(config(topic)).get(TopicConfig.CLEANUP_POLICY_CONFIG).value());
    }

    /** Whether a topic is known to drop messages that later ones of their key replace. */
    public boolean isCompacted(String topic) {
        return cleanupPolicy(topic).filter(Cluster::compacts).isPresent();
    }

    /** How long a topic keeps a tombstone at least, unless it is not compacted. If that may not be asked, Kafka's default. */
    public Optional<Duration> tombstoneLife(String topic) {
        return cleanupPolicy(topic).map(Cluster::compacts).orElse(true)
                ? Optional.of(setting(topic, TopicConfig.DELETE_RETENTION_MS_CONFIG)
                        .map(millis -> Duration.ofMillis(Long.parseLong(millis)))
                        .orElse(Duration.ofDays(1)))
                : Optional.empty();
    }

    /** How long a topic keeps a message, if it is known to drop messages by their age and not by its size. */
    public Optional<Duration> retention(String topic) {
        return setting(topic, TopicConfig.RETENTION_BYTES_CONFIG)
                .filter(bytes -> Long.parseLong(bytes) < 0)
                .flatMap(unbounded -> setting(topic, TopicConfig.RETENTION_MS_CONFIG))
                .map(Long::parseLong)
                .filter(millis -> millis >= 0 && millis < System.currentTimeMillis())
                .map(Duration::ofMillis);
    }

    private static boolean compacts(String policy) {
        return policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT);
    }

    /** A topic's {@code cleanup.policy}, unless that may not be asked. */
    public Optional<String> cleanupPolicy(String topic) {
        return setting(topic, TopicConfig.CLEANUP_POLICY_CONFIG);
    }

    /** The largest batch that a topic takes, unless that may not be asked. */
    public Optional<Integer> maxMessageBytes(String topic) {
        return setting(topic, TopicConfig.MAX_MESSAGE_BYTES_CONFIG).map(Integer::valueOf);
    }

    private Optional<String> setting(String topic, String name) {
        return attempt(config(topic), TopicAuthorizationException.class, UnknownTopicOrPartitionException.class)
                .map(config -> config.get(name))
                .map(ConfigEntry::value);
    }

    private KafkaFuture<Config> config(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return requireNonNull(admin.describeConfigs(List.of(resource)).values().get(resource));
    }

    /** Creates a topic whose messages never expire, unless it is there. */
    public void createTopic(String topic, int partitions, Map<String, String> config) {
        Map<String, String> all = new HashMap<>(config);
        all.putIfAbsent(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
        all.put(TopicConfig.RETENTION_MS_CONFIG, "-1");
        all.put(TopicConfig.RETENTION_BYTES_CONFIG, "-1");
        all.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(MAX_MESSAGE_BYTES));
        createUsersTopic(topic, partitions, all);
    }

    /** Creates a topic with the broker's own retention and limits, unless it is there. */
    public void createUsersTopic(String topic, int partitions, Map<String, String> config) {
        if (describe(topic).isPresent()) {
            return;
        }
        Replication replication = replication();
        Map<String, String> all = new HashMap<>(config);
        all.put(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, Integer.toString(replication.minInSync()));
        NewTopic wanted = new NewTopic(topic, partitions, replication.factor()).configs(all);
        attempt(admin.createTopics(List.of(wanted)).all(), TopicExistsException.class);
        // The controller answers before the brokers have heard.
        Instant deadline = Instant.now().plusMillis(TIMEOUT_MILLIS);
        while (partitionCount(topic).isEmpty() && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(5_000_000);
        }
    }

    public Set<String> topics() {
        return get(admin.listTopics().names());
    }

    public void deleteTopic(String topic) {
        attempt(admin.deleteTopics(List.of(topic)).all(), UnknownTopicOrPartitionException.class);
    }

    /** For each partition, the offset of its first message. */
    public List<Long> startOffsets(String topic, int partitions) {
        return offsets(topic, partitions, OffsetSpec.earliest());
    }

    /**
     * Offsets of some topics, given how many partitions each has, for a status that should not wait. It is empty if Kafka does not answer soon, and then for a while without asking.
     */
    public Optional<Map<String, List<Long>>> peekOffsets(Map<String, Integer> topics, OffsetSpec spec) {
        if (System.nanoTime() - silentUntilNanos < 0) {
            return Optional.empty();
        }
        Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
        topics.forEach((topic, count) -> partitions(topic, count).forEach(partition -> wanted.put(partition, spec)));
        try {
            Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo> found =
                    get(admin.listOffsets(wanted, new ListOffsetsOptions().timeoutMs(PEEK_MILLIS))
                            .all());
            Map<String, List<Long>> offsets = new HashMap<>();
            topics.forEach((topic, count) -> offsets.put(
                    topic,
                    partitions(topic, count).stream()
                            .map(partition ->
                                    requireNonNull(found.get(partition)).offset())
                            .toList()));
            return Optional.of(offsets);
        } catch (SqlException e) {
            if (e.getCause() instanceof TimeoutException) {
                silentUntilNanos =
                        System.nanoTime() + Duration.ofMillis(PEEK_MILLIS).toNanos();
            }
            return Optional.empty();
        }
    }

    public long startOffset(TopicPartition partition) {
        return get(admin.listOffsets(Map.of(partition, OffsetSpec.earliest())).partitionResult(partition))
                .offset();
    }

    public long endOffset(TopicPartition partition) {
        return get(admin.listOffsets(Map.of(partition, OffsetSpec.latest())).partitionResult(partition))
                .offset();
    }

    /** The offsets that a consumer group has committed. A partition with none has no entry, or a null one. */
    public Map<TopicPartition, OffsetAndMetadata> committedOffsets(String group) {
        return attempt(
                        admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata(),
                        GroupIdNotFoundException.class)
                .orElse(Map.of());
    }

    /** For each partition, its high watermark. The read-committed end can miss a transaction that has just committed. */
    public List<Long> endOffsets(String topic, int partitions) {
        return offsets(topic, partitions, OffsetSpec.latest());
    }

    /** Whether a topic has no messages, either because none were written or because all were deleted. */
    public boolean isEmpty(String topic, int partitions) {
        return startOffsets(topic, partitions).equals(endOffsets(topic, partitions));
    }

    private List<Long> offsets(String topic, int count, OffsetSpec spec) {
        List<TopicPartition> partitions = partitions(topic, count);
        ListOffsetsResult result = admin.listOffsets(
                partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> spec)));
        try {
            return partitions.stream()
                    .map(partition -> get(result.partitionResult(partition)).offset())
                    .toList();
        } catch (SqlException e) {
            throw e.within("cannot read the offsets of topic \"" + topic + "\"");
        }
    }

    public static <T> T get(Future<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw failure(requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(e);
        }
    }

    /** The result, or nothing if the request failed in one of the expected ways. */
    public static <T> Optional<T> attempt(KafkaFuture<T> future, Class<?>... expected) {
        try {
            return Optional.ofNullable(get(future));
        } catch (SqlException e) {
            if (Arrays.stream(expected).anyMatch(kind -> kind.isInstance(e.getCause()))) {
                return Optional.empty();
            }
            throw e;
        }
    }

    public static SqlException failure(Throwable cause) {
        return SqlState.CONNECTION_FAILURE
                .error("Kafka: %s", Objects.requireNonNullElse(cause.getMessage(), cause.toString()))
                .causedBy(cause);
    }

    @Override
    public void close() {
        admin.close(Duration.ofSeconds(2));
    }
}
