package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A real cluster, through Kafka's clients. */
public final class KafkaCluster implements Cluster, AutoCloseable {
    /** A transaction that closely follows another is put off until that one's markers are written. */
    public static final int TRANSACTION_BACKOFF_MILLIS = 5;

    /** Starts the id of each of Riffle's clients, and so is in the names of their threads and in what they log. */
    public static final String CLIENT_MARK = "riffle-client-";

    static final int TIMEOUT_MILLIS = 20_000;

    private static final AtomicInteger CLIENTS = new AtomicInteger();
    private static final Map<String, Object> PRODUCER = Map.of(
            ProducerConfig.LINGER_MS_CONFIG,
            0,
            ProducerConfig.COMPRESSION_TYPE_CONFIG,
            "lz4",
            ProducerConfig.MAX_BLOCK_MS_CONFIG,
            TIMEOUT_MILLIS,
            ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
            MAX_MESSAGE_BYTES,
            ProducerConfig.BUFFER_MEMORY_CONFIG,
            2L * MAX_MESSAGE_BYTES);

    private final Map<String, Object> clientProperties;
    private final Optional<Short> replicationFactor;
    private final Time time;
    private final Contact contact;
    private final PartitionEnds ends;
    private final TopicMaker maker = new TopicMaker();
    private final OpenTransactions openTransactions;

    /** The topics that it has made, each with the time by which all brokers have heard from the controller. */
    private final Map<String, Deadline> made = new ConcurrentHashMap<>();

    private @Nullable KafkaProducer<byte[], byte[]> shared;

    /** Takes settings for all its clients. Kafka need not be there yet. */
    public KafkaCluster(Map<String, Object> clientProperties, Optional<Short> replicationFactor, Time time) {
        this.time = time;
        preferNativeLz4();
        this.clientProperties = clientProperties;
        this.replicationFactor = replicationFactor;
        this.openTransactions = new OpenTransactions(time);
        this.contact = new Contact(
                with(Map.of(
                        AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
                        TIMEOUT_MILLIS,
                        AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG,
                        TIMEOUT_MILLIS / 2,
                        AdminClientConfig.METADATA_RECOVERY_STRATEGY_CONFIG,
                        "none")),
                time);
        this.ends = new PartitionEnds(contact, time);
        if (!KafkaVersion.hasKnownInternals()) {
            LoggerFactory.getLogger(KafkaCluster.class)
                    .info("Kafka's clients {} take records one by one, which is slower", KafkaVersion.CLIENTS);
        }
    }

    /** Why Kafka cannot be reached, while that is so. */
    public Optional<SqlException> absence() {
        return contact.absence();
    }

    private Admin admin() {
        return contact.admin();
    }

    /**
     * LZ4 uses its native code by itself only if the system class loader loaded it, which is not so in a Spring Boot
     * jar. Its Java form is several times slower. The library is Kafka's, and only there at run time.
     */
    private static void preferNativeLz4() {
        try {
            Class.forName("net.jpountz.util.Native").getMethod("load").invoke(null);
        } catch (ReflectiveOperationException | LinkageError e) {
            LoggerFactory.getLogger(KafkaCluster.class).debug("LZ4 has no native code here", e);
        }
    }

    /** The properties of one client: those of the connection, over some defaults. */
    public Map<String, Object> with(Map<String, ?> defaults) {
        Map<String, Object> all = new HashMap<>(defaults);
        // A topic that was just made is not known at once. Clients also spin at this pace while Kafka is away.
        all.putIfAbsent("retry.backoff.ms", 25);
        all.put("enable.metrics.push", false);
        // Messages are large, and the system sizes a socket's buffers better than Kafka's fixed defaults do.
        all.put("receive.buffer.bytes", -1);
        all.put("send.buffer.bytes", -1);
        all.putAll(clientProperties);
        all.put(AdminClientConfig.CLIENT_ID_CONFIG, CLIENT_MARK + CLIENTS.incrementAndGet());
        return all;
    }

    public Replication replication() {
        return replicationFactor.map(Replication::new).orElseGet(() -> Replication.of(admin()));
    }

    @Override
    public Time time() {
        return time;
    }

    @Override
    public TopicReader reader(String name, boolean follows, TopicReader.Receiver receiver) {
        // A fetch is a batch, and large ones are cheaper and sum better.
        int fetchBytes =
                (int) Math.max(1 << 20, Math.min(4 << 20, Runtime.getRuntime().maxMemory() / 256));
        Map<String, Object> properties = with(Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                "read_committed",
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "none",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
                false,
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                50_000,
                ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
                fetchBytes,
                ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                4 * fetchBytes,
                // A partition that is added waits for the fetch that is under way.
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                follows ? 250 : 10));
        try {
            return new ConsumerReader(
                    name,
                    () -> {
                        KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                                properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                        if (KafkaVersion.hasKnownInternals()) {
                            WholeFetches.install(consumer);
                        }
                        return consumer;
                    },
                    receiver,
                    time);
        } catch (KafkaException e) {
            throw Requests.failure(e);
        }
    }

    @Override
    public CompletableFuture<Void> send(Outgoing message) {
        CompletableFuture<Void> written = new CompletableFuture<>();
        String topic = message.partition().topic();
        absence().ifPresent(written::completeExceptionally);
        if (written.isDone()) {
            return written;
        }
        try {
            shared().send(record(message), (place, error) -> {
                if (error == null) {
                    written.complete(null);
                } else {
                    written.completeExceptionally(Requests.writeFailure(error, topic));
                }
            });
        } catch (KafkaException e) {
            written.completeExceptionally(Requests.writeFailure(e, topic));
        }
        return written;
    }

    private synchronized KafkaProducer<byte[], byte[]> shared() {
        if (shared == null) {
            shared = new KafkaProducer<>(with(PRODUCER), new ByteArraySerializer(), new ByteArraySerializer());
        }
        return shared;
    }

    static ProducerRecord<byte[], byte[]> record(Outgoing message) {
        Partition partition = message.partition();
        return record(partition.topic(), partition.index(), message.key(), message.value(), message.labels());
    }

    static ProducerRecord<byte[], byte[]> record(
            String topic, @Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels) {
        Long timestamp = labels.timestampMillis() == Messages.NO_TIMESTAMP ? null : labels.timestampMillis();
        return new ProducerRecord<>(
                topic,
                partition,
                timestamp,
                key,
                value,
                labels.headers().stream()
                        .<Header>map(header -> new SentHeader(header.name(), header.value()))
                        .toList());
    }

    private record SentHeader(String key, byte @Nullable [] value) implements Header {}

    @Override
    public Transactions transactions(String id, Duration timeout) {
        return new ProducerTransactions(
                transactionalProducer(id, Map.of(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, (int) timeout.toMillis())));
    }

    @Override
    public TopicWriter writer(String id, String topic) {
        return BulkWriter.open(this, id, topic);
    }

    /** A producer with Kafka's defaults. */
    public KafkaProducer<byte[], byte[]> producer() {
        return new KafkaProducer<>(with(Map.of()), new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** A producer that has fenced all earlier ones with its id and ended their transactions. */
    KafkaProducer<byte[], byte[]> transactionalProducer(String id, Map<String, Object> settings) {
        absence().ifPresent(cause -> {
            throw cause;
        });
        Map<String, Object> defaults = new HashMap<>(PRODUCER);
        defaults.put(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, TRANSACTION_BACKOFF_MILLIS);
        Map<String, Object> properties = with(defaults);
        properties.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, id);
        properties.putAll(settings);
        KafkaProducer<byte[], byte[]> producer = null;
        try {
            producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
            producer.initTransactions();
            return producer;
        } catch (KafkaException e) {
            if (producer != null) {
                producer.close(Duration.ZERO);
            }
            SqlException failure = Requests.failure(e);
            throw failure.getCause() instanceof AuthorizationException refusal
                    ? Right.WRITE_TRANSACTIONS.isMissing(id, refusal)
                    : failure;
        }
    }

    @Override
    public void checkUsable(String topic, String group) {
        new Requirements(admin()).check(topic, group);
    }

    @Override
    public Optional<String> openTransaction(Map<Partition, Long> before) {
        List<Partition> partitions = List.copyOf(before.keySet());
        List<Long> stable = peek(partitions, Bound.STABLE).orElse(List.of());
        Optional<String> found = Optional.empty();
        for (int place = 0; place < stable.size() && found.isEmpty(); place++) {
            Partition partition = partitions.get(place);
            if (stable.get(place) < before.getOrDefault(partition, 0L)) {
                found = openTransactions.describe(contact, partition);
            } else {
                openTransactions.forget(partition);
            }
        }
        return found;
    }

    @Override
    public void abortTransaction(String id) {
        boolean open = Requests.attempt(
                        admin().describeTransactions(List.of(id)).description(id),
                        TransactionalIdNotFoundException.class)
                .filter(found -> found.state() == TransactionState.ONGOING)
                .isPresent();
        if (open) {
            Requests.get(admin().fenceProducers(List.of(id)).all());
        }
    }

    @Override
    public boolean hasMembers(String group) {
        return new Group(admin(), group).hasMembers();
    }

    @Override
    public void deleteGroup(String group) {
        new Group(admin(), group).delete();
    }

    @Override
    public void commitOffsets(String group, Map<Partition, Long> offsets) {
        new Group(admin(), group).commit(offsets);
    }

    /** A topic that this process has just made is asked for until the broker that answers has heard of it. */
    @Override
    public Optional<Topic> describe(String topic) {
        Deadline heard = made.getOrDefault(topic, time.after(Duration.ZERO));
        Optional<Topic> found = describeOnce(topic);
        while (found.isEmpty() && !heard.hasPassed()) {
            time.sleep(5);
            found = describeOnce(topic);
        }
        return found;
    }

    private Optional<Topic> describeOnce(String topic) {
        KafkaFuture<TopicDescription> description = requireNonNull(
                admin().describeTopics(List.of(topic)).topicNameValues().get(topic));
        return Right.DESCRIBE_TOPIC
                .using(
                        topic,
                        () -> Requests.attempt(
                                description, UnknownTopicOrPartitionException.class, InvalidTopicException.class))
                .map(found ->
                        new Topic(found.topicId().toString(), found.partitions().size()));
    }

    @Override
    public Optional<String> setting(String topic, String name) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        KafkaFuture<Config> config = requireNonNull(
                admin().describeConfigs(List.of(resource)).values().get(resource));
        return Requests.attempt(config, TopicAuthorizationException.class, UnknownTopicOrPartitionException.class)
                .map(found -> found.get(name))
                .map(ConfigEntry::value);
    }

    @Override
    public void createUsersTopic(String topic, int partitions, Map<String, String> config) {
        if (describe(topic).isPresent()) {
            return;
        }
        Replication replication = replication();
        Map<String, String> all = new HashMap<>(config);
        all.put(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, Integer.toString(replication.minInSync()));
        maker.create(admin(), new NewTopic(topic, partitions, replication.factor()), all);
        made.values().removeIf(Deadline::hasPassed);
        made.put(topic, time.after(Duration.ofMillis(TIMEOUT_MILLIS / 2)));
        required(topic);
    }

    @Override
    public void wish(String topic, Map<String, String> config) {
        List<AlterConfigOp> changes = config.entrySet().stream()
                .map(each ->
                        new AlterConfigOp(new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        Requests.attempt(
                admin().incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), changes))
                        .all(),
                AuthorizationException.class,
                PolicyViolationException.class,
                InvalidConfigurationException.class,
                InvalidRequestException.class);
    }

    @Override
    public Set<String> topics() {
        return Requests.get(admin().listTopics().names());
    }

    @Override
    public void deleteTopic(String topic) {
        made.remove(topic);
        Right.DELETE_TOPIC.using(
                topic,
                () -> Requests.attempt(
                        admin().deleteTopics(List.of(topic)).all(), UnknownTopicOrPartitionException.class));
    }

    @Override
    public void truncate(Map<Partition, Long> before) {
        ends.truncate(before);
    }

    @Override
    public List<Long> offsets(List<Partition> partitions, Bound bound) {
        return ends.offsets(partitions, bound);
    }

    @Override
    public List<Long> offsetsAt(List<Partition> partitions, long timestampMillis) {
        return ends.offsetsAt(partitions, timestampMillis);
    }

    @Override
    public Optional<List<Long>> peek(List<Partition> partitions, Bound bound) {
        return ends.peek(partitions, bound);
    }

    @Override
    public synchronized void close() {
        if (shared != null) {
            shared.close(Duration.ofSeconds(1));
        }
        contact.close();
    }
}
