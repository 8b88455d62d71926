package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Hashing;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.time.Timeline;
import io.riffle.engine.TestEngine;
import io.riffle.engine.formats.Connector.Change;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import io.riffle.topology.transaction.Gatekeeper;
import io.riffle.topology.transaction.Source;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A connector that lags and sends again much more than a gatekeeper remembers, which itself starts again and again. */
class SourceHistoriesTest {
    private static final List<String> TABLES = List.of("a", "b");
    private static final Pattern ROW = Pattern.compile("\"after\":\\{\"id\":(\\d+),\"v\":(\\d+)}");

    private static final class History {
        private final Random random;
        private final Timeline timeline;
        private final MemoryBroker broker = new MemoryBroker();
        private final Connector connector = new Connector(broker);
        private final int lookback;

        /** Then both restart all the time, and the connector repeats little, often only a part of one transaction. */
        private final boolean stutters;

        private final Source source;
        private final Map<String, Integer> rows = new HashMap<>();
        private final List<Map<String, Integer>> states = new ArrayList<>(List.of(Map.of()));
        private final List<Gatekeeper.Verdict> verdicts = new ArrayList<>();
        private Gatekeeper keeper;
        private int values;

        History(long seed, List<Table> tables) {
            timeline = new Timeline(Hashing.combine(0, seed));
            random = timeline.random();
            lookback = 20 << random.nextInt(3);
            stutters = seed % 2 == 1;
            broker.createTopic(Connector.MARKERS, 1, Map.of());
            TABLES.forEach(table -> broker.createTopic(Connector.topicOf(table), 1 + random.nextInt(3), Map.of()));
            source = new Source(new Timing.Markers(Connector.MARKERS, idOf(Connector.MARKERS)), new TreeMap<>());
            tables.forEach(table -> source.tables().put(new Input(table.topic(), idOf(table.topic()), 0), table));
        }

        private String idOf(String topic) {
            return broker.describe(topic).orElseThrow().id();
        }

        void start(Extent before) {
            Hazards fetches = new Hazards() {
                @Override
                public int fetchSize() {
                    return 1 + random.nextInt(12);
                }
            };
            MemoryCluster cluster = new MemoryCluster(broker, timeline.new Process(() -> 0), fetches);
            keeper = new Gatekeeper(
                    source, before, lookback, cluster, Registry.NONE, () -> verdicts.add(keeper.verdict()));
        }

        void commit() {
            connector.commit(Stream.generate(
                            () -> new Change(TABLES.get(random.nextInt(2)), random.nextInt(stutters ? 2 : 5), ++values))
                    .limit(1 + random.nextInt(4))
                    .peek(change -> rows.put(Connector.topicOf(change.table()) + change.id(), change.value()))
                    .toArray(Change[]::new));
            states.add(Map.copyOf(rows));
        }

        Map<String, Integer> rowsAt(Map<Input, Long> offsets) {
            Map<String, Integer> found = new HashMap<>();
            offsets.forEach((input, end) -> broker.read(input.partition(), 0, end.intValue())
                    .forEach(message -> {
                        Matcher row = ROW.matcher(new String(message.value(), StandardCharsets.UTF_8));
                        if (row.find()) {
                            found.put(input.topic() + row.group(1), Integer.parseInt(row.group(2)));
                        }
                    }));
            return found;
        }

        void run(long seed) {
            for (int before = random.nextInt(60); before > 0; before--) {
                commit();
            }
            connector.deliverAll();
            start(new Extent());
            timeline.runFor(100);
            for (int round = 0; round < 40; round++) {
                for (int transactions = random.nextInt(stutters ? 2 : 5); transactions > 0; transactions--) {
                    commit();
                }
                connector.deliver(partition -> random.nextInt(3) > 0, 1 + random.nextInt(stutters ? 6 : 30));
                if (random.nextInt(stutters ? 3 : 12) == 0) {
                    connector.restart(random.nextInt(stutters ? 2 : 40));
                }
                timeline.runFor(random.nextInt(700));
                if (random.nextInt(stutters ? 2 : 10) == 0
                        && !keeper.verdict().admitted().isEmpty()) {
                    keeper.close();
                    start(new Extent(
                            new TreeMap<>(),
                            keeper.verdict().judged(),
                            keeper.verdict().admitted()));
                }
            }
            connector.deliverAll();
            timeline.runFor(10_000);
            List<Integer> shown = verdicts.stream()
                    .map(Gatekeeper.Verdict::admitted)
                    .distinct()
                    .map(offsets -> states.indexOf(rowsAt(offsets)))
                    .toList();
            assertThat(shown)
                    .as("the states that seed %s admitted", seed)
                    .doesNotContain(-1)
                    .isSorted();
            assertThat(rowsAt(keeper.verdict().admitted()))
                    .as("seed %s, where %s", seed, keeper.verdict().waitsFor())
                    .isEqualTo(rows);
        }
    }

    @Test
    void onlyStatesOfTheDatabaseAreAdmittedInTheirOrderAndAtLastItsLatest() {
        TestEngine engine = TestEngine.steady(Sizes.DEFAULT);
        Stream.concat(Stream.of(Connector.MARKERS), TABLES.stream().map(Connector::topicOf))
                .forEach(topic -> engine.createTopic(topic, 1));
        engine.execute(TABLES.stream().map(table -> Connector.create(table, "")).collect(Collectors.joining()));
        List<Table> tables = TABLES.stream()
                .map(name -> engine.find(name).orElseThrow().table())
                .toList();
        for (long seed = 0; seed < Long.getLong("riffle.histories", 300); seed++) {
            new History(seed, tables).run(seed);
        }
    }
}
