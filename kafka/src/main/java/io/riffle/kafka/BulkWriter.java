package io.riffle.kafka;

import io.riffle.core.batch.ByteWriter;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Partitioners;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;

/**
 * Encodes messages as {@link RecordBatches} describes, and its
 * producer {@linkplain WholeSends sends whole batches}.
 */
final class BulkWriter implements TopicWriter {
    private static final int BATCH_BYTES = 256 << 10;

    /** Kafka's default, for a topic whose limit may not be asked for. */
    private static final int CAUTIOUS_BATCH_BYTES = 16 << 10;

    /** The records of a partition that have not been packed yet. */
    private static final class OpenBatch {
        final ByteWriter records = new ByteWriter(256);
        int count;
        long openedAtMillis;

        /** The timestamps of its first record, and of its latest. */
        long firstMillis;

        long latestMillis;
    }

    private final String topic;
    private final KafkaProducer<byte[], byte[]> producer;
    private final @Nullable WholeSends wholeSends;
    private final int batchBytes;
    private long bundles;
    private @Nullable Future<RecordMetadata> lastParcel;

    private BulkWriter(
            String topic, KafkaProducer<byte[], byte[]> producer, @Nullable WholeSends wholeSends, int batchBytes) {
        this.topic = topic;
        this.producer = producer;
        this.wholeSends = wholeSends;
        this.batchBytes = batchBytes;
    }

    /** Fences all earlier writers with the id. */
    static BulkWriter open(KafkaCluster cluster, String transactionalId, String topic) {
        // Compression can add a little to what it cannot shrink.
        int batchBytes = cluster.setting(topic, TopicConfig.MAX_MESSAGE_BYTES_CONFIG)
                .map(Integer::valueOf)
                .map(limit -> Math.min(BATCH_BYTES, limit / 4 * 3))
                .orElse(CAUTIOUS_BATCH_BYTES);
        if (!KafkaVersion.hasKnownInternals()) {
            return untapped(cluster, transactionalId, topic, batchBytes);
        }
        Map<String, Object> properties = cluster.with(Map.of(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4"));
        WholeSends wholeSends =
                new WholeSends(topic, String.valueOf(properties.get(ProducerConfig.COMPRESSION_TYPE_CONFIG)));
        KafkaProducer<byte[], byte[]> producer = cluster.transactionalProducer(
                transactionalId,
                Map.of(ProducerConfig.BATCH_SIZE_CONFIG, 0, ProducerConfig.COMPRESSION_TYPE_CONFIG, "none"));
        if (wholeSends.install(producer)) {
            return new BulkWriter(topic, producer, wholeSends, batchBytes);
        }
        producer.close(Duration.ZERO);
        return untapped(cluster, transactionalId, topic, batchBytes);
    }

    /** A writer that hands its producer one record at a time, for a version of Kafka's client that cannot be tapped. */
    static BulkWriter untapped(KafkaCluster cluster, String transactionalId, String topic, int batchBytes) {
        Map<String, Object> batching =
                Map.of(ProducerConfig.LINGER_MS_CONFIG, 500, ProducerConfig.BATCH_SIZE_CONFIG, batchBytes);
        return new BulkWriter(topic, cluster.transactionalProducer(transactionalId, batching), null, batchBytes);
    }

    @Override
    public void begin() {
        explained(producer::beginTransaction);
    }

    @Override
    public Bundle bundle(int partitions) {
        return wholeSends == null ? new Singles() : new Parcels(wholeSends, partitions);
    }

    private final class Singles implements Bundle {
        private final List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();

        @Override
        public void add(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels) {
            records.add(KafkaCluster.record(topic, partition, key, value, labels));
        }

        @Override
        public void send() {
            explained(() -> records.forEach(producer::send));
        }
    }

    private final class Parcels implements Bundle {
        private final WholeSends tap;
        private final OpenBatch[] batches;
        private final List<ProducerRecord<byte[], byte[]>> parcels = new ArrayList<>();

        /** Where messages with no key go, until that partition's batch is full. */
        private int sticky;

        Parcels(WholeSends tap, int partitions) {
            this.tap = tap;
            this.batches = new OpenBatch[partitions];
            this.sticky = (int) (bundles++ % partitions);
            Arrays.setAll(batches, partition -> new OpenBatch());
        }

        @Override
        public void add(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels) {
            int chosen = partition != null
                    ? partition
                    : key == null ? sticky : Partitioners.ofJavaClient(key, batches.length);
            OpenBatch batch = batches[chosen];
            byte[] headers = RecordBatches.encode(labels.headers());
            int parts = RecordBatches.sizeOf(key) + RecordBatches.sizeOf(value) + headers.length;
            if (batch.records.length() + (long) parts > batchBytes) {
                pack(chosen);
            }
            if (batch.count == 0) {
                batch.openedAtMillis = System.currentTimeMillis();
                batch.firstMillis = labels.timestampOr(batch.openedAtMillis);
                batch.latestMillis = batch.firstMillis;
            }
            long millis = labels.timestampOr(batch.openedAtMillis);
            batch.latestMillis = Math.max(batch.latestMillis, millis);
            RecordBatches.writeRecord(batch.records, millis - batch.firstMillis, batch.count++, key, value, headers);
        }

        private void pack(int partition) {
            OpenBatch batch = batches[partition];
            if (batch.count > 0) {
                byte[] parcel = tap.parcel(batch.records, batch.count, batch.latestMillis);
                parcels.add(new ProducerRecord<>(topic, partition, batch.firstMillis, null, parcel));
                batch.records.clear();
                batch.count = 0;
                sticky = partition == sticky ? (sticky + 1) % batches.length : sticky;
            }
        }

        @Override
        public void pack() {
            for (int partition = 0; partition < batches.length; partition++) {
                pack(partition);
            }
        }

        @Override
        public void send() {
            pack();
            explained(() -> parcels.forEach(parcel -> lastParcel = producer.send(parcel)));
        }
    }

    @Override
    public void sendElsewhere(Outgoing message) {
        explained(() -> producer.send(KafkaCluster.record(message)));
    }

    @Override
    public void commit() {
        if (wholeSends != null && lastParcel != null && !wholeSends.hasOpened()) {
            Future<RecordMetadata> sent = lastParcel;
            Right.WRITE_TOPIC.using(topic, () -> Requests.get(sent));
            if (!wholeSends.hasOpened()) {
                throw new IllegalStateException("this version of Kafka's producer has sent a parcel unopened");
            }
        }
        explained(producer::commitTransaction);
    }

    private void explained(Runnable call) {
        try {
            call.run();
        } catch (KafkaException e) {
            throw Requests.writeFailure(e).within("cannot write topic \"" + topic + "\"");
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ofSeconds(2));
    }
}
