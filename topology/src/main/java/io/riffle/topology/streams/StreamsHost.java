package io.riffle.topology.streams;

import static org.apache.kafka.streams.StreamsConfig.consumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.mainConsumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.producerPrefix;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.files.Directories;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.KafkaCluster;
import io.riffle.kafka.KafkaVersion;
import io.riffle.kafka.Replication;
import io.riffle.kafka.Requests;
import io.riffle.state.Disk;
import io.riffle.state.streams.EntryStore;
import io.riffle.state.streams.RocksMemory;
import io.riffle.topology.pool.Crew;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.PoolHost;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.StandIns;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.IntegerSerializer;
import org.apache.kafka.streams.AutoOffsetReset;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;

/**
 * Runs each pool as a Streams application whose topology never changes: one processor with one store, which reads the
 * pool's exchange topic and writes to that same topic.
 *
 * @param settings Streams properties that take the place of Riffle's defaults
 *
 */
public record StreamsHost(
        KafkaCluster cluster, Map<String, String> settings, Path stateDir, long rocksBytes, int threads)
        implements PoolHost {
    static final boolean STORES_HAVE_TRANSACTIONS = KafkaVersion.STREAMS.isAtLeast(4, 4);

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    /** A crew's writes and commits are all on its stream thread, which could not keep up with more workers. */
    private static final int WORKERS_OF_A_CREW = 4;

    private static final Executor HELPERS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "riffle-worker");
        thread.setDaemon(true);
        return thread;
    });

    private static int crews(PoolSpec spec) {
        return -Math.floorDiv(-spec.threads(), WORKERS_OF_A_CREW);
    }

    @Override
    public Application start(Pool pool, Consumer<Optional<SqlException>> onState) {
        int workers = -Math.floorDiv(-pool.spec().threads(), crews(pool.spec()));
        ThreadLocal<CrewThread> threads =
                ThreadLocal.withInitial(() -> new CrewThread(new Crew(pool, HELPERS, workers)));
        pool.watchDisk(() -> Disk.shortage(stateDir));
        try {
            KafkaStreams streams = new KafkaStreams(
                    topology(pool.spec(), pool.standIns(), () -> new TaskProcessor(cluster.time(), threads::get)),
                    properties(pool.spec()),
                    new FoldingClients(threads::get, cluster.time()));
            streams.setUncaughtExceptionHandler(error -> {
                onState.accept(Optional.of(explain(error)));
                return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
            });
            streams.setStateListener((now, before) -> {
                if (now == KafkaStreams.State.RUNNING) {
                    onState.accept(Optional.empty());
                }
            });
            streams.start();
            return new Running(streams);
        } catch (KafkaException | LinkageError e) {
            throw explain(e);
        }
    }

    private record Running(KafkaStreams streams) implements Application {
        @Override
        public List<String> members() {
            try {
                return streams.metadataForAllStreamsClients().stream()
                        .map(member -> (member.host().contains(":") ? "[" + member.host() + "]" : member.host()) + ":"
                                + member.port())
                        .toList();
            } catch (IllegalStateException | InvalidStateStoreException e) {
                return List.of();
            }
        }

        /** The options that have replaced these are not in Streams 4.1. */
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        public void close(boolean leaves) {
            streams.close(new KafkaStreams.CloseOptions().timeout(CLOSE_TIMEOUT).leaveGroup(leaves));
        }
    }

    private static SqlException explain(Throwable error) {
        Throwable root = error;
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SqlException known) {
                return known;
            }
            root = cause;
        }
        return root instanceof ApiException
                ? Requests.failure(root)
                : SqlState.INTERNAL_ERROR.error("%s", root).causedBy(error);
    }

    private static Topology topology(
            PoolSpec spec, StandIns standIns, ProcessorSupplier<byte[], byte[], Integer, byte[]> processors) {
        StreamPartitioner<Integer, byte[]> byDestination =
                (topic, destination, envelope, partitions) -> Optional.of(Set.of(destination));
        return new Topology()
                .addSource(
                        (AutoOffsetReset) null,
                        "letters",
                        (record, partitionTime) -> 0,
                        new ByteArrayDeserializer(),
                        new ByteArrayDeserializer(),
                        spec.exchangeTopic())
                .addProcessor("task", processors, "letters")
                .addStateStore(
                        EntryStore.builder(
                                PoolSpec.STORE,
                                STORES_HAVE_TRANSACTIONS
                                        ? IsolationLevel.READ_COMMITTED
                                        : IsolationLevel.READ_UNCOMMITTED,
                                standIns::offer),
                        "task")
                .addSink(
                        "exchange",
                        spec.exchangeTopic(),
                        new IntegerSerializer(),
                        new ByteArraySerializer(),
                        byDestination,
                        "task");
    }

    private Properties properties(PoolSpec spec) {
        Map<String, Object> config = new HashMap<>();
        config.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, crews(spec));
        config.put(mainConsumerPrefix(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG), 4 << 20);
        config.put(mainConsumerPrefix(ConsumerConfig.FETCH_MAX_BYTES_CONFIG), 16 << 20);
        config.put(mainConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG), 50_000);
        // Tasks ask for a commit whenever anyone waits for one.
        config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1000);
        config.put(StreamsConfig.POLL_MS_CONFIG, 100);
        config.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, -1);
        config.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        config.put(StreamsConfig.LOG_SUMMARY_INTERVAL_MS_CONFIG, -1);
        config.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, RocksMemory.class);
        config.put(RocksMemory.BYTES_CONFIG, rocksBytes);
        Replication replication = cluster.replication();
        config.put(StreamsConfig.REPLICATION_FACTOR_CONFIG, (int) replication.factor());
        config.put(StreamsConfig.topicPrefix(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG), replication.minInSync());
        // Only standbys keep the restoring consumer polling when there is nothing to restore.
        boolean standbys = !settings.getOrDefault(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, "0")
                .equals("0");
        config.put(StreamsConfig.restoreConsumerPrefix(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG), standbys ? 500 : 10);
        // A static member gets its tasks back at once after a restart.
        config.put(mainConsumerPrefix(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), instanceId());
        // A dead instance's tasks move once its session has ended, and are restored once its transactions have, which
        // brokers check every ten seconds.
        config.put(consumerPrefix(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG), 12_000);
        config.put(consumerPrefix(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG), 1500);
        config.put(producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 14_000);
        config.put(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, 60_000);
        config.put(producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), KafkaCluster.TRANSACTION_BACKOFF_MILLIS);
        // A consumer's heartbeat thread wakes this often, also when idle.
        config.put(consumerPrefix(ConsumerConfig.RETRY_BACKOFF_MS_CONFIG), 100);
        // Nobody sees a message before its commit, which flushes; so lingering saves requests and delays nothing.
        config.put(producerPrefix(ProducerConfig.LINGER_MS_CONFIG), 500);
        config.put(producerPrefix(ProducerConfig.BATCH_SIZE_CONFIG), 256 << 10);
        config.put(producerPrefix(ProducerConfig.MAX_REQUEST_SIZE_CONFIG), Cluster.MAX_MESSAGE_BYTES);
        config.put(producerPrefix(ProducerConfig.BUFFER_MEMORY_CONFIG), (long) Cluster.MAX_MESSAGE_BYTES);

        Properties properties = new Properties();
        properties.putAll(cluster.with(config));
        properties.putAll(settings);
        // The promises rest on these.
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, spec.applicationId());
        properties.put(StreamsConfig.STATE_DIR_CONFIG, stateDir.toString());
        properties.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        properties.put("enable.transactional.statestores", STORES_HAVE_TRANSACTIONS);
        // A task knows from its own state which letters it has seen, so the earliest offset is always safe. A policy on
        // the source would not do: Streams applies that only in a poll, and a task can commit before its first.
        properties.put(mainConsumerPrefix(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG), "earliest");
        // With its own protocol Streams makes its consumer itself, which would not fold.
        properties.put(StreamsConfig.GROUP_PROTOCOL_CONFIG, "classic");
        return properties;
    }

    @Override
    public synchronized String instanceId() {
        Path file = stateDir.resolve(INSTANCE_ID);
        try {
            if (!Files.exists(file) || Files.size(file) == 0) {
                Files.createDirectories(stateDir);
                Files.writeString(
                        file, HexFormat.of().toHexDigits(cluster.time().randomLong()));
            }
            return Files.readString(file).strip();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot use the data directory " + stateDir.getParent(), e);
        }
    }

    @Override
    public Set<String> localState() {
        return Set.of(Objects.requireNonNullElse(stateDir.toFile().list(), new String[0]));
    }

    @Override
    public void deleteLocalState(String applicationId) {
        Directories.delete(stateDir.resolve(applicationId));
    }
}
