package io.riffle.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.serdes.Messages;
import io.riffle.serdes.row.Header;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads with one of Kafka's consumers, on a thread of its own. */
final class ConsumerReader implements TopicReader {
    /** Marks a record whose value is {@linkplain WholeFetches whole batches}. It never leaves the process, so no message has it. */
    static final byte[] PARCEL_KEY = UUID.randomUUID().toString().getBytes(UTF_8);

    private static final Logger LOG = LoggerFactory.getLogger(ConsumerReader.class);
    private static final long STOPPED = -1;
    private static final Duration IDLE_POLL = Duration.ofSeconds(5);
    private static final long RETRY_MILLIS = 1000;

    /** A stopped partition stays assigned this long, since what was fetched ahead for it may soon be wanted. */
    private static final long KEEP_STOPPED_MILLIS = 5000;

    private final Supplier<KafkaConsumer<byte[], byte[]>> consumers;
    private final Receiver receiver;
    private final Time time;
    private final Thread thread;
    private final Map<Partition, Long> requests = new LinkedHashMap<>();
    private final Map<TopicPartition, Long> positions = new HashMap<>();
    private final Map<TopicPartition, Long> stoppedAtMillis = new HashMap<>();
    private volatile KafkaConsumer<byte[], byte[]> consumer;
    private boolean closed;

    ConsumerReader(String name, Supplier<KafkaConsumer<byte[], byte[]>> consumers, Receiver receiver, Time time) {
        this.consumers = consumers;
        this.consumer = consumers.get();
        this.receiver = receiver;
        this.time = time;

        thread = new Thread(this::run, "riffle-reader-" + name);
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public synchronized void read(Partition partition, long from) {
        requests.put(partition, from);
        rouse();
    }

    @Override
    public void stop(Partition partition) {
        read(partition, STOPPED);
    }

    @Override
    public synchronized void close() {
        closed = true;
        rouse();
    }

    private void rouse() {
        if (Thread.currentThread() != thread) {
            consumer.wakeup();
            notifyAll();
        }
    }

    private void run() {
        try {
            while (takeRequests()) {
                try {
                    poll();
                } catch (WakeupException e) {
                    LOG.trace("There are new requests");
                } catch (OffsetOutOfRangeException e) {
                    e.offsetOutOfRangePartitions()
                            .forEach((gone, offset) -> fail(gone, TopicReader.gone(partition(gone), offset)));
                } catch (TopicAuthorizationException e) {
                    List.copyOf(positions.keySet()).stream()
                            .filter(each -> e.unauthorizedTopics().contains(each.topic()))
                            .forEach(each -> fail(each, Right.READ_TOPIC.isMissing(each.topic(), e)));
                } catch (RuntimeException | OutOfMemoryError e) {

                    LOG.warn("Cannot read from Kafka, and will try again: {}", e.toString());
                    time.sleep(RETRY_MILLIS);
                    replaceConsumer();
                }
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    /** One that has thrown may have lost what it had fetched, or wait for ever for an answer. */
    private void replaceConsumer() {
        try {
            KafkaConsumer<byte[], byte[]> broken = consumer;
            consumer = consumers.get();
            broken.close(CloseOptions.timeout(Duration.ZERO));
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.warn("Cannot replace a consumer: {}", e.toString());
        }
        consumer.assign(positions.keySet());
        positions.forEach(consumer::seek);
        consumer.pause(stoppedAtMillis.keySet());
    }

    /** Waits while there is nothing to read, and returns false once the reader is closed. */
    private synchronized boolean takeRequests() {
        long now = time.millis();
        if (stoppedAtMillis
                .entrySet()
                .removeIf(each ->
                        now - each.getValue() > KEEP_STOPPED_MILLIS && positions.remove(each.getKey()) != null)) {
            consumer.assign(positions.keySet());
        }
        while (!closed && positions.isEmpty() && requests.isEmpty()) {
            time.waitOn(this, Time.NEVER);
        }
        requests.forEach((partition, from) -> apply(new TopicPartition(partition.topic(), partition.index()), from));
        requests.clear();
        return !closed;
    }

    private void apply(TopicPartition partition, long from) {
        if (from == STOPPED) {
            if (positions.containsKey(partition)) {
                consumer.pause(List.of(partition));
                stoppedAtMillis.putIfAbsent(partition, time.millis());
            }
            return;
        }
        Long before = positions.put(partition, from);
        if (before == null) {
            consumer.assign(positions.keySet());
        }
        if (before == null || before != from) {
            consumer.seek(partition, from);
        }
        consumer.resume(List.of(partition));
        stoppedAtMillis.remove(partition);
    }

    private void poll() {
        if (positions.isEmpty()) {
            return;
        }
        ConsumerRecords<byte[], byte[]> records = consumer.poll(IDLE_POLL);
        records.nextOffsets().forEach((partition, next) -> {
            long from = requireNonNull(positions.put(partition, next.offset()));
            try {
                if (next.offset() > from) {
                    receiver.take(new Block(
                            partition(partition),
                            from,
                            next.offset(),
                            batches(records.records(partition)),
                            consumer.currentLag(partition).orElse(0) == 0));
                }
            } catch (RuntimeException | LinkageError e) {
                fail(
                        partition,
                        e instanceof SqlException known
                                ? known
                                : SqlState.INTERNAL_ERROR.error("%s", e).causedBy(e));
            }
        });
    }

    private void fail(TopicPartition partition, SqlException cause) {
        long offset = requireNonNull(positions.remove(partition));
        stoppedAtMillis.remove(partition);
        consumer.assign(positions.keySet());
        receiver.fail(partition(partition), offset, cause);
    }

    private static Partition partition(TopicPartition partition) {
        return new Partition(partition.topic(), partition.partition());
    }

    /** A record comes by itself from a consumer that is not tapped, or if it is of a format from before batches. */
    private static byte[] batches(List<ConsumerRecord<byte[], byte[]>> records) {
        if (records.size() == 1 && isParcel(records.get(0))) {
            return records.get(0).value();
        }
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        List<Messages.Plain> loose = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (isParcel(record)) {
                joined.writeBytes(RecordBatches.of(loose));
                joined.writeBytes(record.value());
                loose.clear();
            } else {
                loose.add(plain(record));
            }
        }
        joined.writeBytes(RecordBatches.of(loose));
        return joined.toByteArray();
    }

    private static boolean isParcel(ConsumerRecord<byte[], byte[]> record) {
        return Arrays.equals(record.key(), PARCEL_KEY);
    }

    private static Messages.Plain plain(ConsumerRecord<byte[], byte[]> record) {
        List<Header> headers = new ArrayList<>(0);
        record.headers().forEach(header -> headers.add(new Header(header.key(), header.value())));
        return new Messages.Plain(record.offset(), record.timestamp(), record.key(), record.value(), headers);
    }
}
