package io.riffle.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.state.streams.EntryStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A read of a RocksDB that is closing throws nothing: it ends the process. */
@Timeout(60)
class EntryStoreTest {
    private static final byte[] KEY = {1};
    private static final byte[] VALUE = new byte[100];
    private static final int READERS = 32;

    private final ExecutorService threads = Executors.newFixedThreadPool(READERS);

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        threads.shutdownNow();
    }

    private TopologyTestDriver open() {
        ProcessorSupplier<byte[], byte[], Void, Void> idle = () -> new ContextualProcessor<>() {
            @Override
            public void process(Record<byte[], byte[]> record) {}
        };
        Topology topology = new Topology()
                .addSource("letters", new ByteArrayDeserializer(), new ByteArrayDeserializer(), "exchange")
                .addProcessor("task", idle, "letters")
                .addStateStore(
                        EntryStore.builder("entries", IsolationLevel.READ_COMMITTED, (task, entries) -> () -> {}),
                        "task");
        Properties properties = new Properties();
        properties.put(StreamsConfig.STATE_DIR_CONFIG, directory.toString());
        properties.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        properties.put("enable.transactional.statestores", true);
        return new TopologyTestDriver(topology, properties);
    }

    private static int readUntilGone(Entries committed, CountDownLatch reading) {
        int reads = 0;
        for (byte[] value = committed.get(KEY); value != null; value = committed.get(KEY)) {
            assertThat(value.length).isEqualTo(VALUE.length);
            if (reads++ == 0) {
                reading.countDown();
            }
        }
        return reads;
    }

    @RepeatedTest(4)
    void readersFindWholeValuesAndThenNothingWhenTheStoreClosesUnderThem() throws Exception {
        List<Future<Integer>> readers = new ArrayList<>();
        try (TopologyTestDriver driver = open()) {
            EntryStore store = (EntryStore) driver.getAllStateStores().get("entries");
            store.put(KEY, VALUE);
            store.commit(Map.of(new TopicPartition("changelog", 0), 1L));
            Entries committed = store.committed();
            CountDownLatch reading = new CountDownLatch(READERS);
            for (int reader = 0; reader < READERS; reader++) {
                readers.add(threads.submit(() -> readUntilGone(committed, reading)));
            }
            reading.await();
        }

        for (Future<Integer> reader : readers) {
            assertThat(reader.get()).isPositive();
        }
    }
}
