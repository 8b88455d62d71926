package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.plan.Plan;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Horizon;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.ViewState;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A plan's buckets, worked one call at a time, with all that they store and send in the open. */
final class Buckets {
    static final Sizes TINY = new Sizes(2, 1 << 10, 4);

    private static final String EXCHANGE = "exchange";

    private record Store(Map<String, byte[]> entries) implements Entries.Writable {
        @Override
        public byte[] get(byte[] key) {
            return entries.get(HexFormat.of().formatHex(key));
        }

        @Override
        public void put(byte[] key, byte[] value) {
            entries.put(HexFormat.of().formatHex(key), value);
        }

        @Override
        public void delete(byte[] key) {
            entries.remove(HexFormat.of().formatHex(key));
        }
    }

    /** All that would be in Kafka: for each bucket its store, its unread envelopes, and the next offset of each topic. */
    record Stored(
            int version,
            long nowMillis,
            List<Map<String, byte[]>> stores,
            List<List<byte[]>> inboxes,
            List<Map<String, Long>> offsets) {}

    private final Plan plan;
    private final IntFunction<ViewState> owners;
    private final ChunkCache cache = new ChunkCache(1 << 20);
    private final Stored stored;
    private final Bucket[] buckets;
    private long nowMillis;

    /** Takes the instance that each bucket is on. */
    Buckets(Plan plan, IntFunction<ViewState> owners) {
        this(
                plan,
                owners,
                new Stored(1, 0, each(plan, TreeMap::new), each(plan, ArrayList::new), each(plan, TreeMap::new)));
    }

    Buckets(Plan plan, IntFunction<ViewState> owners, Stored stored) {
        this.plan = plan;
        this.owners = owners;
        this.stored = stored;
        this.buckets = new Bucket[plan.buckets()];
        this.nowMillis = stored.nowMillis();
    }

    private static <T> List<T> each(Plan plan, Supplier<T> make) {
        return Stream.generate(make).limit(plan.buckets()).toList();
    }

    Stored stored() {
        return new Stored(1, nowMillis, stored.stores(), stored.inboxes(), stored.offsets());
    }

    Store store(int index) {
        return new Store(stored.stores().get(index));
    }

    void open(int index) {
        Bucket.Host host = new Bucket.Host() {
            @Override
            public void send(int bucket, byte[] envelope) {
                stored.inboxes().get(bucket).add(envelope);
            }

            @Override
            public void commitSoon() {
                // Every call is its own transaction.
            }

            @Override
            public long nowMillis() {
                return nowMillis;
            }

            @Override
            public Horizon readers() {
                return owners.apply(index).horizon(index);
            }

            @Override
            public Registry registry() {
                return Registry.NONE;
            }
        };
        buckets[index] =
                new Bucket(plan, index, Map.of(), new Dataflow.Memory(store(index), cache, TINY), Pace.SLICED, host);
        publish(index);
    }

    void input(String topic, int index, String key, String value) {
        input(topic, index, key, value, false);
    }

    void input(String topic, int index, String key, String value, boolean moreIsWaiting) {
        buckets[index].input(
                next(
                        topic,
                        index,
                        key == null ? null : key.getBytes(UTF_8),
                        value == null ? null : value.getBytes(UTF_8)),
                moreIsWaiting);
        publish(index);
    }

    /** Lets a bucket take an envelope or do what is due, and lets some time pass. */
    void work(int index) {
        nowMillis += 20;
        List<byte[]> inbox = stored.inboxes().get(index);
        if (inbox.isEmpty()) {
            buckets[index].work();
        } else {
            buckets[index].receive(next(EXCHANGE, index, null, inbox.remove(0)));
        }
        publish(index);
    }

    /** Works until nothing is due within a day. */
    void finish() {
        while (IntStream.range(0, buckets.length)
                .anyMatch(index -> !stored.inboxes().get(index).isEmpty()
                        || buckets[index].dueAtMillis() < nowMillis + 86_400_000)) {
            IntStream.range(0, buckets.length).forEach(this::work);
        }
    }

    private void publish(int index) {
        owners.apply(index).publish(index, buckets[index].state(store(index)));
    }

    private Messages next(String topic, int index, byte[] key, byte[] value) {
        long next = stored.offsets().get(index).merge(topic, 1L, Long::sum);
        return Messages.of(topic, index, List.of(new Messages.Plain(next - 1, key, value)), next);
    }
}
