package io.riffle.engine.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.PlanJson;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.CompactedTopic;
import io.riffle.kafka.FencedWriter;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This instance's copy of the catalog topic, and the way to change it. The topic has three kinds of key:
 *
 * <ul>
 *   <li>an id, with the {@link Entry} that has it;
 *   <li>{@code dropped/} and an id, which stays for ever as the proof that what belongs to that id may be deleted;
 *   <li>{@code owner}, with the application whose deployment this is.
 * </ul>
 */
public final class Catalog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration REFRESH_TIMEOUT = Duration.ofSeconds(2);

    /** A crash in the middle of a change keeps other instances from reading on for this long. */
    private static final Map<String, Object> PRODUCER = Map.of(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, 10_000);

    private static final String DROPPED = "dropped/";
    private static final String OWNER = "owner";

    private record Dropped(int version) {
        static final int VERSION = 1;
    }

    private record Owner(int version, String application) {
        static final int VERSION = 1;
    }

    private final Cluster cluster;
    private final TopicPartition partition;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final FencedWriter writer;
    private final Thread follower;
    private final Set<String> droppedIds = ConcurrentHashMap.newKeySet();
    private volatile Map<String, Entry> byId = Map.of();
    private volatile @Nullable Owner owner;
    private volatile Runnable onChange = () -> {};
    private long position;
    private @Nullable RuntimeException failure;

    /** Returns once it has read the whole topic. */
    public Catalog(Cluster cluster, String topic) {
        this.cluster = cluster;
        this.partition = new TopicPartition(topic, 0);
        this.consumer = CompactedTopic.open(cluster, topic);

        this.writer = new FencedWriter(cluster, topic, this::catchUp, PRODUCER);
        this.follower = new Thread(this::follow, "riffle-catalog");
        follower.setDaemon(true);
        follower.start();
        try {
            // Taking the writer's place ends any transaction that a crash left open.
            writer.exclusively(this::entries);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** All entries, also those being dropped, oldest first. */
    public List<Entry> entries() {
        return byId.values().stream()
                .sorted(Comparator.comparingLong(Entry::createdAtMillis).thenComparing(Entry::id))
                .toList();
    }

    /** The tables, views and sinks that stand, oldest first. */
    public List<Entry> standing() {
        return entries(Entry.Role.STANDING);
    }

    public List<Entry> entries(Entry.Role role) {
        return entries().stream().filter(entry -> entry.is(role)).toList();
    }

    public Optional<Entry> find(String name) {
        return find(name, Entry.Role.STANDING);
    }

    public Optional<Entry> find(String name, Entry.Role role) {
        return byId.values().stream()
                .filter(entry -> entry.is(role) && entry.name().equals(name))
                .findFirst();
    }

    public synchronized boolean isFollowing() {
        return failure == null;
    }

    /** Sets what runs, on the thread that follows the topic, after each change. */
    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Waits for what other instances have changed so far, unless one of them has left its change open. */
    public void refresh() {
        reaches(cluster.endOffsets(partition.topic(), 1).get(0), REFRESH_TIMEOUT);
    }

    public Optional<Entry> findById(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    /** Whether the catalog says that an id was dropped. An id that it merely does not have was not. */
    public boolean wasDropped(String id) {
        return findById(id).map(entry -> entry.is(Entry.Role.DROPPED)).orElseGet(() -> droppedIds.contains(id));
    }

    /** The application whose deployment this is, if that is recorded. */
    public Optional<String> owner() {
        return Optional.ofNullable(owner).map(Owner::application);
    }

    /** Within {@link #exclusively}: records the {@link #owner}. */
    public void setOwner(String application) {
        commit(List.of(record(OWNER, new Owner(Owner.VERSION, application))));
    }

    /** Runs work during which nobody else changes the catalog. */
    public <T> T exclusively(Supplier<T> work) {
        return writer.exclusively(work);
    }

    /** Within {@link #exclusively}: stores entries, all or none. */
    public void put(List<Entry> entries) {
        commit(entries.stream().map(entry -> record(entry.id(), entry)).toList());
    }

    /** Forgets all of a dropped entry whose topics are gone, but that it was dropped. */
    public void remove(Entry entry) {
        if (byId.containsKey(entry.id())) {
            List<ProducerRecord<byte[], byte[]>> records =
                    List.of(record(DROPPED + entry.id(), new Dropped(Dropped.VERSION)), record(entry.id(), null));
            exclusively(() -> byId.containsKey(entry.id()) ? commit(records) : 0);
        }
    }

    private ProducerRecord<byte[], byte[]> record(String key, @Nullable Record value) {
        return new ProducerRecord<>(
                partition.topic(), 0, key.getBytes(UTF_8), value == null ? null : PlanJson.write(value));
    }

    private long commit(List<ProducerRecord<byte[], byte[]>> records) {
        long end = writer.commit(records).getOrDefault(0, 0L);
        await(end);
        return end;
    }

    /** Waits for all that the topic holds now. */
    public void catchUp() {
        await(cluster.endOffsets(partition.topic(), 1).get(0));
    }

    private void await(long offset) {
        if (!reaches(offset, CATCH_UP_TIMEOUT)) {
            throw SqlState.CANNOT_CONNECT_NOW.error("cannot read the catalog topic %s to its end", partition.topic());
        }
    }

    private synchronized boolean reaches(long offset, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            while (position < offset && failure == null && System.nanoTime() < deadline) {
                wait(100);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (failure != null) {
            throw failure;
        }
        return position >= offset;
    }

    private void follow() {
        try (consumer) {
            while (true) {
                apply(consumer.poll(Duration.ofMinutes(1)));
                onChange.run();
            }
        } catch (WakeupException e) {
            LOG.debug("Stopped following the catalog");
        } catch (RuntimeException e) {
            LOG.error("Cannot follow the catalog", e);
            synchronized (this) {
                failure = e;
            }
        }
    }

    private synchronized void apply(ConsumerRecords<byte[], byte[]> records) {
        Map<String, Entry> entries = new HashMap<>(byId);
        for (ConsumerRecord<byte[], byte[]> record : records) {
            String key = new String(record.key(), UTF_8);
            if (key.equals(OWNER)) {
                owner = record.value() == null ? null : PlanJson.read(record.value(), Owner.class, Owner.VERSION);
            } else if (record.value() == null) {
                entries.remove(key);
            } else if (key.startsWith(DROPPED)) {
                PlanJson.read(record.value(), Dropped.class, Dropped.VERSION);
                droppedIds.add(key.substring(DROPPED.length()));
            } else {
                entries.put(key, Entry.read(record.value()));
            }
        }

        byId = entries;
        records.nextOffsets().values().forEach(next -> position = next.offset());
        notifyAll();
    }

    @Override
    public void close() {
        consumer.wakeup();
        writer.close();
    }
}
