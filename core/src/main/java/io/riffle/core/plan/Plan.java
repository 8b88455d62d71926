package io.riffle.core.plan;

import io.riffle.core.error.SqlState;
import java.util.List;

/** Operators in an order in which each comes after its inputs. The last is the view. */
public record Plan(int version, int buckets, List<Node> nodes) {
    public static final int VERSION = 1;

    public Plan {
        if (version != VERSION) {
            throw SqlState.DATA_CORRUPTED.error(
                    "cannot run a plan of format version %s: this Riffle knows version %s", version, VERSION);
        }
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
