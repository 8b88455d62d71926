package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.time.Timeline;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Sizes;
import io.riffle.state.Store;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.pool.Crew;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.Resources;
import io.riffle.topology.pool.Task;
import io.riffle.topology.read.Cuts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Plays Streams, which polls, then visits the tasks, and may commit or close a task between any two of those. */
class CrewThreadTest {
    private static final PoolSpec SPEC = new PoolSpec("pool", 3, 1);
    private static final TopicPartition BUSY = new TopicPartition(SPEC.exchangeTopic(), 0);
    private static final TopicPartition MARKERS = new TopicPartition(SPEC.exchangeTopic(), 1);
    private static final TopicPartition QUIET = new TopicPartition(SPEC.exchangeTopic(), 2);

    private record Kept(NavigableMap<byte[], byte[]> all) implements Store {
        @Override
        public byte[] get(byte[] key) {
            return all.get(key);
        }

        @Override
        public void put(byte[] key, byte[] value) {
            all.put(key, value);
        }

        @Override
        public void delete(byte[] key) {
            all.remove(key);
        }

        @Override
        public List<byte[]> keys(byte[] from, int most) {
            return all.tailMap(from).keySet().stream().limit(most).toList();
        }

        @Override
        public Entries committed() {
            return this;
        }
    }

    private final List<Kept> stores = new ArrayList<>();
    private final List<Task> tasks = new ArrayList<>();
    private final List<Crew.Envelope> sent = new ArrayList<>();
    private CrewThread thread;

    @BeforeEach
    void makeCrew() {
        MemoryCluster cluster =
                new MemoryCluster(new MemoryBroker(), new Timeline(0).new Process(() -> 0), Hazards.NONE);
        SPEC.createTopics(cluster);
        Resources resources =
                new Resources(cluster, Registry.NONE, new ChunkCache(0), Sizes.DEFAULT, Pace.DEFAULT, 1 << 20);
        thread = new CrewThread(new Crew(new Pool(SPEC, resources, new Cuts(), () -> {}), Runnable::run, 1));
        open();
        open();
    }

    private void open() {
        Kept store = new Kept(new TreeMap<>(Arrays::compareUnsigned));
        store.put(Task.OFFSET_KEY, new byte[] {2});
        stores.add(store);
        tasks.add(thread.open(tasks.size(), store));
    }

    private ConsumerRecords<byte[], byte[]> poll() {
        List<ConsumerRecord<byte[], byte[]>> envelopes = List.of(
                new ConsumerRecord<>(BUSY.topic(), 0, 5, null, Letter.emptyEnvelope()),
                new ConsumerRecord<>(BUSY.topic(), 0, 7, null, Letter.emptyEnvelope()));
        return thread.fold(
                new ConsumerRecords<>(
                        Map.of(BUSY, envelopes),
                        Map.of(BUSY, new OffsetAndMetadata(9), MARKERS, new OffsetAndMetadata(4))),
                Set.of(BUSY, MARKERS, QUIET));
    }

    private boolean visit(int task) {
        return thread.visit(tasks.get(task), sent::add);
    }

    private List<Long> storedOffsets() {
        return stores.stream()
                .map(store -> Task.offsetOf(store.get(Task.OFFSET_KEY)))
                .toList();
    }

    @Test
    void eachTaskGetsOneRecordAndWritesItsPartWhenItIsVisited() {
        open();
        ConsumerRecords<byte[], byte[]> folded = poll();

        assertThat(folded.records(BUSY)).extracting(ConsumerRecord::offset).containsExactly(5L);
        assertThat(folded.records(MARKERS)).extracting(ConsumerRecord::offset).containsExactly(4L);
        assertThat(folded.records(QUIET)).extracting(ConsumerRecord::offset).containsExactly(1L);
        assertThat(folded.nextOffsets()).containsEntry(QUIET, new OffsetAndMetadata(1));

        assertThat(visit(1)).isFalse();
        assertThat(storedOffsets()).containsExactly(1L, 4L, 1L);
        assertThat(thread.crew().isWhole()).isFalse();
        assertThat(visit(0)).isFalse();
        assertThat(visit(2)).as("the probes are urgent").isTrue();
        assertThat(storedOffsets()).containsExactly(9L, 4L, 1L);
        assertThat(thread.crew().isWhole()).isTrue();
        assertThat(sent).extracting(Crew.Envelope::task).containsExactly(0, 1, 2);
    }

    @Test
    void aTaskThatOpensAfterThePollIsNoPartOfItsCall() {
        poll();
        open();

        visit(0);
        visit(1);

        assertThat(thread.crew().isWhole()).isTrue();
    }

    @Test
    void noTransactionIsWholeUntilAllHaveClosedThatWereInACallWithATaskThatNeverWrote() {
        poll();
        visit(0);
        thread.close(tasks.get(1));

        assertThat(thread.crew().isWhole()).isFalse();
        thread.close(tasks.get(0));
        assertThat(thread.crew().isWhole()).isTrue();
    }
}
