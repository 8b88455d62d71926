package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.epoch.Pace;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What one epoch of a view with two exchanges sends through Kafka, counted in the simulator with a crew for every eight buckets. */
final class MessageCounts {
    private static final int BUCKETS_OF_A_CREW = 8;

    private final int buckets;
    private final MemoryBroker broker = new MemoryBroker();
    private final MemoryEngine engine;
    private final Map<Partition, Long> counted = new HashMap<>();
    private long sent;

    private MessageCounts(int buckets) {
        this.buckets = buckets;
        Hazards crews = new Hazards() {
            @Override
            public int crews() {
                return buckets / BUCKETS_OF_A_CREW;
            }
        };
        this.engine = new MemoryEngine(
                broker,
                new MemoryEngine.Options(
                        Sizes.DEFAULT, Pace.DEFAULT, 0, Optional.empty(), Registry.NONE, any -> crews));
    }

    static void run() {
        for (int buckets : List.of(16, 64, 256)) {
            MessageCounts counts = new MessageCounts(buckets);
            counts.engine.createTopic(Ingest.TOPIC, buckets);
            counts.engine.execute("""
                    CREATE POOL wide WITH (tasks = %d); %s;
                    CREATE MATERIALIZED VIEW v WITH (pool = 'wide') AS %s""".formatted(buckets, Ingest.TABLE, UnderLoad.COUNTS));
            counts.epoch(0);
            Rig.report("%d buckets, one row: %s", buckets, counts.epoch(1));
            Rig.report(
                    "%d buckets, rows between most of them, in as many epochs as they take: %s",
                    buckets, counts.epoch(4 * buckets * buckets));
        }
    }

    private String epoch(int rows) {
        for (int row = 0; row < rows; row++) {
            engine.produce(
                    Ingest.TOPIC,
                    row % buckets,
                    0,
                    null,
                    Ingest.row(row % 997, row, 0).getBytes(UTF_8));
        }
        sent += rows;
        Rig.check(
                engine.execute("SELECT 1 FROM v HAVING coalesce(sum(n), 0) = " + sent)
                        .rowCount(),
                1);
        long envelopes = 0;
        long data = 0;
        long control = 0;
        Set<String> rounds = new HashSet<>();
        for (String topic : broker.topics()) {
            for (Partition partition : Partition.of(
                    topic,
                    topic.endsWith("-exchange")
                            ? broker.describe(topic).orElseThrow().partitions()
                            : 0)) {
                for (Messages.Plain envelope : unread(partition)) {
                    envelopes++;
                    for (Letter letter : Letter.unpack(requireNonNull(envelope.value()), 0)) {
                        for (Message message :
                                letter.view().isEmpty() ? List.<Message>of() : Message.decode(letter.body())) {
                            data += message instanceof Message.Data ? 1 : 0;
                            control += message instanceof Message.Data ? 0 : 1;
                            roundOf(message).ifPresent(rounds::add);
                        }
                    }
                }
            }
        }
        return "%d control messages and %d of rows, in %d envelopes and %d rounds"
                .formatted(control, data, envelopes, rounds.size());
    }

    private List<Messages.Plain> unread(Partition partition) {
        Long from = counted.put(partition, broker.end(partition));
        return broker.read(partition, Math.max(broker.start(partition), from == null ? 0 : from), Integer.MAX_VALUE);
    }

    /** Messages of one name are sent side by side, and each name waits for the one before. Rows travel with their seals. */
    private static Optional<String> roundOf(Message message) {
        if (message instanceof Message.Seal seal) {
            return Optional.of("seal " + seal.depth());
        } else if (message instanceof Message.Tally tally) {
            return roundOf(tally.seal());
        } else if (message instanceof Message.Total total) {
            return Optional.of("total " + total.depth());
        }
        return Optional.of(message.getClass().getSimpleName()).filter(List.of("Tick", "Done")::contains);
    }
}
