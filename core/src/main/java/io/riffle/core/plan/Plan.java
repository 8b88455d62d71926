package io.riffle.core.plan;

import io.riffle.core.expr.Expr;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Operators in an order in which each comes after its inputs. The last is the view. */
public record Plan(int version, int buckets, List<Node> nodes) {
    public static final int VERSION = 2;

    public Plan {
        PlanJson.checkVersion(Plan.class, version, VERSION);
    }

    /** Whether it was made, and may have stored rows, before the planner, a decoder or a function was corrected. */
    public boolean isOutdated() {
        return version < VERSION;
    }

    /** Whether a function may now give something else for a deleted row than it did when the row came. */
    public boolean mayRetractInVain() {
        return isOutdated() && !onlyInserts() && nodes.stream().anyMatch(Plan::callsFunctions);
    }

    private static boolean callsFunctions(Node node) {
        return node instanceof Node.Filter
                || node instanceof Node.Expand
                || (node instanceof Node.Project project
                        && project.columns().stream().anyMatch(Expr.Call.class::isInstance));
    }

    public Node.View view() {
        return (Node.View) nodes.get(nodes.size() - 1);
    }

    public List<Node.Source> sources() {
        return nodes.stream()
                .filter(Node.Source.class::isInstance)
                .map(Node.Source.class::cast)
                .toList();
    }

    /** The sources whose rows can bear on the view for ever, since no bound on {@code now()} takes them out. */
    public Set<Node.Source> rememberedSources() {
        // Whether a node's rows reach the view, or are mixed with others, before they meet such a bound.
        boolean[] lasts = new boolean[nodes.size()];
        Set<Node.Source> remembered = new HashSet<>();
        for (int id = nodes.size() - 1; id >= 0; id--) {
            Node node = nodes.get(id);
            boolean inputsLast = node instanceof Node.Timer timer
                    ? timer.effect() == Node.Timer.Effect.ENTER && lasts[id]
                    : lasts[id] || !takesRowsOneByOne(node);
            for (int input : node.inputs()) {
                lasts[input] |= inputsLast;
            }
            if (node instanceof Node.Source source && lasts[id]) {
                remembered.add(source);
            }
        }
        return remembered;
    }

    private static boolean takesRowsOneByOne(Node node) {
        return node instanceof Node.Resolve
                || node instanceof Node.Project
                || node instanceof Node.Filter
                || node instanceof Node.Expand
                || node instanceof Node.Union
                || node instanceof Node.Exchange;
    }

    /** Whether it stays right when the topic of one of its tables gains partitions. */
    public boolean takesMorePartitions(Table table) {
        if (table.placement().partitioner() != Table.Partitioner.UNKNOWN) {
            return false;
        }
        return switch (table.envelope()) {
            // The first release trusted an append table's key to keep to its partition.
            case APPEND -> !isOutdated() || table.placement().key().isEmpty();
            case UPSERT, DEBEZIUM, DIFF -> table.isResolvedAfterExchange();
            case BATCHES, STORED -> false;
        };
    }

    /** Whether the view is certain never to lose a row. */
    public boolean onlyInserts() {
        return nodes.stream()
                .allMatch(node -> node instanceof Node.Source source
                        ? source.table().envelope() == Table.Envelope.APPEND
                        : node instanceof Node.Constant
                                || node instanceof Node.Project
                                || node instanceof Node.Filter
                                || node instanceof Node.Union
                                || node instanceof Node.Exchange
                                || node instanceof Node.Join
                                || node instanceof Node.View
                                || (node instanceof Node.Accumulate accumulate
                                        && accumulate.aggregates().isEmpty())
                                || (node instanceof Node.Reduce reduce
                                        && reduce.aggregates().isEmpty()));
    }

    /** For each node, the most exchanges that lie on a path to it, its own included. */
    public int[] depths() {
        int[] depths = new int[nodes.size()];
        for (int id = 0; id < depths.length; id++) {
            Node node = nodes.get(id);
            int deepest = node.inputs().stream()
                    .mapToInt(input -> depths[input])
                    .max()
                    .orElse(0);
            depths[id] = deepest + (node instanceof Node.Exchange ? 1 : 0);
        }
        return depths;
    }
}
