package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.MemoryEntries;
import io.riffle.state.Sizes;
import io.riffle.topology.local.LocalRun;
import io.riffle.topology.operator.Imports;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;

/**
 * A source that a plan reads only within bounds on {@code now()}. The plan can do without the messages that a topic has
 * lost if their rows would have passed those bounds by now. Those messages cannot be looked at, so the oldest that is
 * left stands in for them: it is run through the plan up to each bound.
 */
record BoundedSource(Plan plan, Node.Source source, Registry registry) {
    private static final long PROBE_BYTES = 64 << 20;

    /** What a partition's oldest row shows. */
    private enum Sample {
        LEFT,
        HELD,
        NONE
    }

    /**
     * Whether the lost messages are shown to lie beyond every bound. They do where a partition's oldest row has already
     * left. They also do if rows leave sooner after they were written than the topic lets messages expire.
     *
     * @param oldest the first few messages that each partition still has
     * @param cut the partitions that have lost messages
     * @param retention how long the topic keeps a message, if age alone decides that
     */
    boolean canDoWithoutLost(
            Map<Integer, List<Messages.Plain>> oldest,
            Collection<Integer> cut,
            Optional<Duration> retention,
            Instant now) {
        for (int bound : bounds()) {
            Plan probe = probe(bound);
            if (probe.callsHost()) {
                return false;
            }
            boolean oldestHaveLeft =
                    cut.stream().allMatch(partition -> sample(probe, partition, oldest, written -> now) == Sample.LEFT);
            if (!oldestHaveLeft
                    && retention
                            .filter(kept -> leaveWithin(kept, probe, oldest))
                            .isEmpty()) {
                return false;
            }
        }
        return true;
    }

    private boolean leaveWithin(Duration retention, Plan probe, Map<Integer, List<Messages.Plain>> oldest) {
        List<Sample> samples = oldest.keySet().stream()
                .map(partition -> sample(
                        probe,
                        partition,
                        oldest,
                        written -> Instant.ofEpochMilli(written).plus(retention)))
                .toList();
        return samples.contains(Sample.LEFT) && !samples.contains(Sample.HELD);
    }

    /** The places of the first timers that take the source's rows out, one for each path. */
    private List<Integer> bounds() {
        Set<Integer> unbounded = new HashSet<>(Set.of(plan.nodes().indexOf(source)));
        List<Integer> bounds = new ArrayList<>();
        for (int id = 0; id < plan.nodes().size(); id++) {
            Node node = plan.nodes().get(id);
            if (node.inputs().stream().anyMatch(unbounded::contains)) {
                boolean isBound = node instanceof Node.Timer timer && timer.effect() == Node.Timer.Effect.LEAVE;
                (isBound ? bounds : unbounded).add(id);
            }
        }
        return bounds;
    }

    /** The plan up to a bound. Its view has {@code false} for each row that reaches the bound, and {@code true} while that is held. */
    private Plan probe(int bound) {
        List<Node> nodes = new ArrayList<>(plan.nodes().subList(0, bound + 1));
        nodes.add(new Node.Project(nodes.get(bound).inputs().get(0), List.of(Expr.Literal.of(false, Type.BOOLEAN))));
        nodes.add(new Node.Project(bound, List.of(Expr.Literal.of(true, Type.BOOLEAN))));
        nodes.add(new Node.Union(List.of(bound + 1, bound + 2)));
        nodes.add(new Node.View(bound + 3, List.of(new Field("held", Type.BOOLEAN)), 1, List.of(), List.of(0), false));
        return new Plan(Plan.VERSION, 1, nodes).withImports(plan.imports());
    }

    /** Looks at the first message of a partition that has a row at the bound. Takes the clock for a message's timestamp. */
    private Sample sample(
            Plan probe, int partition, Map<Integer, List<Messages.Plain>> oldest, LongFunction<Instant> clock) {
        LocalRun local =
                new LocalRun(probe, Imports.NONE, Sizes.DEFAULT, new MemoryEntries(PROBE_BYTES), HostFunctions.NONE);
        Decoder decoder = Decoder.of(source, registry);
        for (Messages.Plain message : oldest.getOrDefault(partition, List.of())) {
            local.input(
                    source,
                    decoder.decode(
                            Messages.of(source.table().topic(), partition, List.of(message), message.offset() + 1)));
            local.step(clock.apply(message.timestampMillis()).toEpochMilli(), () -> {});
            Batch rows = local.rows().scan(null, Sizes.DEFAULT.sliceRows()).rows();
            if (!rows.isEmpty()) {
                // True sorts last.
                return ((LongColumn) rows.column(0)).get(rows.size() - 1) == 0 ? Sample.LEFT : Sample.HELD;
            }
        }
        return Sample.NONE;
    }
}
