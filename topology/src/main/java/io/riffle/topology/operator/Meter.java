package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Keys;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link Figures} of one bucket's operators. It counts by batch and samples keys, so it does no work for each row. The figures are
 * in memory only, and count work that a failure has undone.
 */
public final class Meter {
    /** Stands for no operator. */
    public static final int REST = -1;

    private final List<Node> nodes;
    private final long[] nanos;
    private final long[] rowsIn;
    private final long[] rowsOut;
    private final @Nullable HotKeys[] keys;

    /** For each node, the operators whose keys are sampled from what it gives. */
    private final List<List<HotKeys>> watchers = new ArrayList<>();

    private final Figures[] figures;
    private int working = REST;
    private long sinceNanos;

    public Meter(Plan plan) {
        nodes = plan.nodes();
        int size = plan.nodes().size();
        nanos = new long[size];
        rowsIn = new long[size];
        rowsOut = new long[size];
        keys = new HotKeys[size];
        figures = new Figures[size];
        Arrays.fill(figures, Figures.NONE);
        for (int id = 0; id < size; id++) {
            watchers.add(new ArrayList<>());
            Node node = plan.nodes().get(id);
            if (Keys.width(node) > 0) {
                HotKeys hot = new HotKeys(Keys.width(node));
                keys[id] = hot;
                // An exchange may sum the rows of a key into one, and a join may make many of one.
                for (int input : node.inputs()) {
                    watchers.get(plan.nodes().get(input) instanceof Node.Exchange exchange ? exchange.input() : input)
                            .add(hot);
                }
                if (node instanceof Node.Binary) {
                    watchers.get(id).add(hot);
                }
            }
        }
    }

    public boolean isOf(Plan plan) {
        return nodes.equals(plan.nodes());
    }

    /** Gives the time from now on to a node, and returns the one that had it. */
    public int turnTo(int node) {
        long now = System.nanoTime();
        int before = working;
        if (before != REST) {
            nanos[before] += now - sinceNanos;
        }
        working = node;
        sinceNanos = now;
        return before;
    }

    /** Forgets the turn of an operator that has thrown. */
    void reset() {
        working = REST;
    }

    void takes(int node, Batch batch) {
        rowsIn[node] += batch.size();
    }

    void gives(int node, Batch batch) {
        rowsOut[node] += batch.size();
        for (HotKeys hot : watchers.get(node)) {
            hot.watch(batch);
        }
    }

    /** By node. */
    public List<Figures> figures() {
        for (int node = 0; node < figures.length; node++) {
            HotKeys hot = keys[node];
            Figures.Sample sample = hot == null ? Figures.NONE.sample() : hot.sample();
            Figures last = figures[node];
            if (last.nanos() != nanos[node] || last.rowsOut() != rowsOut[node] || last.sample() != sample) {
                figures[node] = new Figures(nanos[node], rowsIn[node], rowsOut[node], sample);
            }
        }
        return List.of(figures);
    }
}
