package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.TestEngine;
import io.riffle.engine.formats.Connector.Change;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import io.riffle.topology.transaction.Gatekeeper;
import io.riffle.topology.transaction.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** There are more transactions than are looked at, backwards or in advance. A fresh read goes ahead once all that it found is judged. */
class SourceBacklogTest {
    private static final int LOOKBACK = 100;
    private static final int TRANSACTIONS = 4 * LOOKBACK;
    private static final String A = Connector.topicOf("a");
    private static final String B = Connector.topicOf("b");

    private final TestEngine engine = TestEngine.steady(Sizes.DEFAULT);
    private final Connector connector = new Connector(engine.broker());
    private final List<Gatekeeper.Verdict> verdicts = new ArrayList<>();
    private Source source;
    private Gatekeeper keeper;

    @BeforeEach
    void findSource() {
        Stream.of(Connector.MARKERS, A, B).forEach(topic -> engine.createTopic(topic, 1));
        engine.execute(Connector.create("a", "") + Connector.create("b", ""));
        source = Source.of(Stream.of("a", "b")
                        .map(name -> engine.engine().rowsOf(engine.find(name).orElseThrow()))
                        .map(rows -> rows.orElseThrow().state().spec()))
                .get(0);
        engine.execute("DROP TABLE a, b");
    }

    private void start(Extent before) {
        Hazards smallFetches = new Hazards() {
            @Override
            public int fetchSize() {
                return 10;
            }
        };
        MemoryCluster cluster =
                new MemoryCluster(engine.broker(), engine.timeline().new Process(() -> 0), smallFetches);
        keeper = new Gatekeeper(source, before, LOOKBACK, cluster, Registry.NONE, () -> verdicts.add(keeper.verdict()));
        engine.timeline().runFor(3000);
    }

    private static int offsetOf(String topic, Map<Input, Long> offsets) {
        return offsets.entrySet().stream()
                .filter(each -> each.getKey().topic().equals(topic))
                .mapToInt(each -> each.getValue().intValue())
                .sum();
    }

    private void commitInA(int count) {
        IntStream.range(0, count).forEach(value -> connector.commit(new Change("a", 1, value)));
    }

    @Test
    void eventsThatAreOlderThanAllMarkersInSightHoldNothingUp() {
        commitInA(TRANSACTIONS);
        connector.deliverAll();
        start(new Extent());
        assertThat(offsetOf(A, keeper.verdict().admitted())).isEqualTo(TRANSACTIONS);
        assertThat(verdicts)
                .extracting(Gatekeeper.Verdict::admitted)
                .as("no marker is admitted without its events")
                .allMatch(offsets -> offsetOf(Connector.MARKERS, offsets) <= 2 * offsetOf(A, offsets));
    }

    @Test
    void norDoesASnapshotOfWhichOnlyTheEndIsInSight() {
        IntStream.range(1, TRANSACTIONS)
                .forEach(id -> connector.read(new Change("a", id, 0), id == 1 ? "first" : "true"));
        connector.read(new Change("a", 0, 0), "last");
        start(new Extent());
        commitInA(3);
        connector.deliverAll();
        engine.timeline().runFor(3000);
        assertThat(offsetOf(A, keeper.verdict().admitted())).isEqualTo(TRANSACTIONS + 3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatWasHeldBehindOneTransactionIsAdmittedBeforeItsLateEventCountsAsJudged(boolean restarts) {
        start(new Extent());
        connector.commit(new Change("a", 1, 0), new Change("b", 1, 0));
        commitInA(TRANSACTIONS - 1);
        connector.deliver(partition -> !partition.topic().equals(B), Integer.MAX_VALUE);
        engine.timeline().runFor(3000);
        Gatekeeper.Verdict held = keeper.verdict();
        assertThat(offsetOf(A, held.judged())).isEqualTo(TRANSACTIONS);
        assertThat(offsetOf(A, held.admitted())).isZero();

        if (restarts) {
            keeper.close();
        }
        connector.deliverAll();
        if (restarts) {
            start(new Extent(new TreeMap<>(), held.judged(), held.admitted()));
        }
        engine.timeline().runFor(3000);
        assertThat(verdicts)
                .filteredOn(verdict -> offsetOf(B, verdict.judged()) == 1)
                .extracting(verdict -> offsetOf(A, verdict.admitted()))
                .containsOnly(TRANSACTIONS);
    }
}
