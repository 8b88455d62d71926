package io.riffle.topology.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Hashing;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.testing.Rows;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Timeline;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.memory.MemoryHost;
import io.riffle.topology.pool.Pool;
import io.riffle.topology.pool.PoolRunner;
import io.riffle.topology.pool.PoolSpec;
import io.riffle.topology.pool.Resources;
import io.riffle.topology.pool.Roster;
import io.riffle.topology.read.Cuts;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a plan over random histories of upserts and compares each epoch that can be read with recomputation. Messages
 * are delivered in random order and batches, chunks and slices are tiny, and tasks restart at random.
 *
 * <p>The table has the integer columns id, g, v and w. Rows differ in id, so dropping that gives copies.
 */
final class Trial {
    static final int BUCKETS = 3;

    private static final Sizes TINY = new Sizes(3, 400, 12);
    private static final List<Field> FIELDS = Stream.of("id", "g", "v", "w")
            .map(name -> new Field(name, Type.INTEGER))
            .toList();

    private final Random random;
    private final boolean insertOnly;
    private final List<Node> nodes = new ArrayList<>();
    private final Map<Integer, List<Long>> table = new HashMap<>();
    private final MemoryBroker broker = new MemoryBroker();
    private final Timeline timeline;
    private final Timeline.Process time;
    private ViewState view;

    Trial(long seed, Table.Envelope envelope) {
        random = new Random(Hashing.combine(0, seed));
        timeline = new Timeline(seed);
        time = timeline.new Process(timeline::millis);
        insertOnly = envelope == Table.Envelope.APPEND;
        List<Integer> key = insertOnly ? List.of() : List.of(0);
        add(new Node.Source(new Table("t", FIELDS, key, key, envelope, "t", BUCKETS), List.of(1, 2, 3)));
    }

    Random random() {
        return random;
    }

    /** Adds a node and returns its place. The source, of the columns g, v and w, is node 0. */
    int add(Node node) {
        nodes.add(node);
        return nodes.size() - 1;
    }

    int exchange(int input, Node.Routing routing, Integer... key) {
        return add(new Node.Exchange(input, routing, List.of(key)));
    }

    /** Takes the last node as the result, whose columns must all be stored as longs. */
    void check(int width, UnaryOperator<List<List<Long>>> recompute) {
        List<Field> fields = Collections.nCopies(width, new Field("c", Type.BIGINT));
        add(new Node.View(
                nodes.size() - 1,
                fields,
                0,
                List.of(),
                IntStream.range(0, width).boxed().toList(),
                false));
        start(new Plan(Plan.VERSION, BUCKETS, nodes));
        int groups = Rows.pick(random, 1, 3, 25);
        int values = Rows.pick(random, 2, 6, 1000);
        int ids = Rows.pick(random, 10, 60, 200);
        for (int round = 0; round < 14; round++) {
            if (!insertOnly && random.nextInt(4) == 0) {
                deleteWhere(groups, values);
            }
            for (int changes = Rows.pick(random, 1, 4, 50); changes > 0; changes--) {
                int id = insertOnly ? table.size() : random.nextInt(ids);
                put(
                        id,
                        !insertOnly && random.nextInt(4) == 0
                                ? null
                                : Arrays.asList(draw(groups), draw(values), draw(2)));
                work(random.nextInt(10));
            }
            timeline.runFor(random.nextInt(3000));
            assertThat(content(width))
                    .as("round %s of %s", round, nodes)
                    .isEqualTo(counts(recompute.apply(List.copyOf(table.values()))));
        }
    }

    private void start(Plan plan) {
        MemoryCluster cluster = new MemoryCluster(broker, time, new Hazards() {
            @Override
            public int fetchSize() {
                return 1 + random.nextInt(TINY.sliceRows());
            }

            @Override
            public boolean restartsTask() {
                return random.nextInt(20) == 0;
            }
        });
        PoolSpec poolSpec = new PoolSpec("pool", 2, 1);
        poolSpec.createTopics(cluster);
        broker.createTopic("t", BUCKETS, Map.of());
        ViewSpec spec = new ViewSpec(
                "0123456789abcdef",
                "v",
                plan,
                Map.of("t", Collections.nCopies(BUCKETS, 0L)),
                Map.of(),
                0,
                ViewSpec.Mode.RUNNING,
                false,
                ViewSpec.Below.NOTHING);
        view = new ViewState(spec, time);
        Resources resources = new Resources(
                cluster,
                Registry.NONE,
                new ChunkCache(64L * TINY.chunkBytes()),
                TINY,
                new Pace(100, 0, 1000, 5000, 30, 500, 1 << 15, 16),
                1 << 20);
        new PoolRunner(new Pool(poolSpec, resources, new Cuts(), () -> {}), new MemoryHost(cluster, "only"))
                .run(new Roster(Map.of(spec.id(), new Roster.Member(spec, view)), id -> false, Map.of()));
    }

    /** Clears one end of the values, as when the leaders of all groups are deleted. */
    private void deleteWhere(int groups, int values) {
        long cut = random.nextInt(values);
        boolean below = random.nextBoolean();
        Long spared = draw(groups);
        new TreeMap<>(table).forEach((id, row) -> {
            if (row.get(1) != null
                    && row.get(1) < cut == below
                    && (groups == 1 || !Objects.equals(row.get(0), spared))) {
                put(id, null);
            }
        });
    }

    private Long draw(int variety) {
        return random.nextInt(12) == 0 ? null : (long) random.nextInt(variety);
    }

    private void put(int id, List<Long> row) {
        table.compute(id, (unused, old) -> row);
        String value = row == null ? null : "{\"g\":%s,\"v\":%s,\"w\":%s}".formatted(row.toArray());
        broker.append(
                new Outgoing(
                        new Partition("t", id % BUCKETS),
                        Integer.toString(id).getBytes(UTF_8),
                        value == null ? null : value.getBytes(UTF_8)),
                0);
    }

    private void work(int steps) {
        for (int step = 0; step < steps && timeline.step(timeline.millis() + 1100); step++) {
            // Each step is one job's.
        }
    }

    private Map<List<String>, Long> content(int width) {
        List<Batch> batches = new ArrayList<>();
        Deadline deadline = time.after(Duration.ofMinutes(1));
        view.awaitOffsets(
                Partition.of("t", BUCKETS).stream().collect(Collectors.toMap(partition -> partition, broker::end)),
                deadline);
        try (Lease lease = view.lease(deadline)) {
            assertThat(lease.errorCount()).isZero();
            lease.scan(Lease.Part.ROWS, Batch.EMPTY, batches::add);
        }
        return Rows.counts(batches, Collections.nCopies(width, Kind.BIGINT));
    }

    private static Map<List<String>, Long> counts(List<List<Long>> rows) {
        return rows.stream()
                .collect(Collectors.groupingBy(
                        row -> row.stream()
                                .map(value -> Objects.toString(value, null))
                                .toList(),
                        Collectors.counting()));
    }

    static Collection<List<List<Long>>> groups(List<List<Long>> rows, int width) {
        return rows.stream()
                .collect(Collectors.groupingBy(row -> row.subList(0, width)))
                .values();
    }
}
