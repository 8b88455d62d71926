package io.riffle.topology.streams;

import static org.apache.kafka.streams.StreamsConfig.consumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.mainConsumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.producerPrefix;

import io.riffle.kafka.Cluster;
import io.riffle.kafka.Replication;
import io.riffle.state.streams.EntryStore;
import io.riffle.state.streams.RocksMemory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.IntegerSerializer;
import org.apache.kafka.streams.AutoOffsetReset;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.TimestampExtractor;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;

/**
 * A view's topology and Streams properties. There is one processor, which reads the inputs and the view's exchange
 * topic and writes to that same topic, so a bucket is one task with one store however deep the plan is.
 */
final class ViewApplication {
    /** Internal topics roll small segments, since only whole segments are purged or compacted. */
    static final Map<String, String> TOPIC_CONFIG = Map.of(
            TopicConfig.SEGMENT_BYTES_CONFIG, Integer.toString(2 * Cluster.MAX_MESSAGE_BYTES),
            TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(Cluster.MAX_MESSAGE_BYTES));

    /** Streams takes the record with the oldest timestamp first. This makes it drain exchanges before new input. */
    private static final long EXCHANGE_HEAD_START_MILLIS = 60_000;

    private ViewApplication() {}

    static Topology topology(ViewSpec spec, ProcessorSupplier<byte[], byte[], Integer, byte[]> processors) {
        List<String> topics = new ArrayList<>(spec.starts().keySet());
        topics.add(spec.exchangeTopic());
        String exchangeTopic = spec.exchangeTopic();
        TimestampExtractor priority = (record, partitionTime) ->
                System.currentTimeMillis() - (record.topic().equals(exchangeTopic) ? EXCHANGE_HEAD_START_MILLIS : 0);
        StreamPartitioner<Integer, byte[]> byDestination =
                (topic, destination, envelope, partitions) -> Optional.of(Set.of(destination));
        return new Topology()
                .addSource(
                        AutoOffsetReset.none(),
                        "inputs",
                        priority,
                        new ByteArrayDeserializer(),
                        new ByteArrayDeserializer(),
                        topics.toArray(String[]::new))
                .addProcessor("bucket", processors, "inputs")
                .addStateStore(EntryStore.builder(ViewSpec.STORE, TOPIC_CONFIG), "bucket")
                .addSink(
                        "exchange",
                        exchangeTopic,
                        new IntegerSerializer(),
                        new ByteArraySerializer(),
                        byDestination,
                        "bucket");
    }

    /** Takes how many views the process runs. */
    static Properties properties(ViewSpec spec, Resources resources, String instanceId, int views) {
        Map<String, Object> config = new HashMap<>();
        int threads = Math.min(resources.threads(), spec.plan().buckets());
        config.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, threads);
        // A fetch is a batch, and large ones are cheaper and sum better. But all views may be catching up at once.
        long share = Runtime.getRuntime().maxMemory() / 128 / Math.max(1, (long) views * threads);
        int fetchBytes = (int) Math.max(1 << 20, Math.min(4 << 20, share));
        config.put(mainConsumerPrefix(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG), fetchBytes);
        config.put(mainConsumerPrefix(ConsumerConfig.FETCH_MAX_BYTES_CONFIG), 4 * fetchBytes);
        // Buckets ask for a commit whenever anyone waits for one.
        config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1000);
        config.put(StreamsConfig.POLL_MS_CONFIG, 100);
        config.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, -1);
        config.put("buffered.records.per.partition", 1);
        config.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 0);
        config.put(StreamsConfig.LOG_SUMMARY_INTERVAL_MS_CONFIG, -1);
        config.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, RocksMemory.class);
        config.put(RocksMemory.BYTES_CONFIG, resources.rocksBytes());
        Replication replication = resources.cluster().replication();
        config.put(StreamsConfig.REPLICATION_FACTOR_CONFIG, (int) replication.factor());
        config.put(StreamsConfig.topicPrefix(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG), replication.minInSync());

        config.put(mainConsumerPrefix(ConsumerConfig.MAX_POLL_RECORDS_CONFIG), 50_000);
        // Only standbys keep the restoring consumer polling when there is nothing to restore.
        boolean standbys = !resources
                .streams()
                .getOrDefault(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, "0")
                .equals("0");
        config.put(StreamsConfig.restoreConsumerPrefix(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG), standbys ? 500 : 10);
        // A static member gets its tasks back at once after a restart.
        config.put(mainConsumerPrefix(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), instanceId);
        // A dead instance's buckets move once its session has ended, and are restored once its transactions have, which
        // brokers check every ten seconds.
        config.put(consumerPrefix(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG), 12_000);
        config.put(consumerPrefix(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG), 1500);
        config.put(producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), 14_000);
        config.put(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, 60_000);
        config.put(producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), Cluster.TRANSACTION_BACKOFF_MILLIS);
        // A consumer's heartbeat thread wakes this often, also when idle.
        config.put(consumerPrefix(ConsumerConfig.RETRY_BACKOFF_MS_CONFIG), 100);
        // Nobody sees a message before its commit, which flushes; so lingering saves requests and delays nothing.
        config.put(producerPrefix(ProducerConfig.LINGER_MS_CONFIG), 500);
        config.put(producerPrefix(ProducerConfig.BATCH_SIZE_CONFIG), 256 << 10);
        config.put(producerPrefix(ProducerConfig.MAX_REQUEST_SIZE_CONFIG), Cluster.MAX_MESSAGE_BYTES);
        config.put(producerPrefix(ProducerConfig.BUFFER_MEMORY_CONFIG), (long) Cluster.MAX_MESSAGE_BYTES);

        Properties properties = new Properties();
        properties.putAll(resources.cluster().with(config));
        properties.putAll(resources.streams());
        // The promises rest on these.
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, spec.applicationId());
        properties.put(StreamsConfig.STATE_DIR_CONFIG, resources.stateDir().toString());
        properties.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        properties.put("enable.transactional.statestores", true);
        // With its own protocol Streams makes its consumer itself, which would not fold.
        properties.put(StreamsConfig.GROUP_PROTOCOL_CONFIG, "classic");

        properties.put(mainConsumerPrefix(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG), "none");
        return properties;
    }
}
