package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Frontiers;
import io.riffle.core.plan.Growth;
import io.riffle.core.plan.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Plans EMIT FINAL. Rows wait at the last place where they have a column with a {@linkplain Frontiers frontier}. What follows that
 * must make rows that never change of such rows, as a projection, a filter, a union and an inner join do.
 */
final class FinalPlanner {
    private final PlanBuilder plan;
    private final Frontiers frontiers;
    private final Growth growth;
    private final Map<Integer, Integer> done = new HashMap<>();

    private FinalPlanner(PlanBuilder plan) {
        this.plan = plan;
        this.frontiers = plan.frontiers();
        this.growth = plan.growth();
    }

    /** @throws SqlException if some part keeps the rows from ever being final */
    static Flow plan(PlanBuilder plan, Flow rows) {
        return rows.at(new FinalPlanner(plan).finalOf(rows.node()));
    }

    private int finalOf(int id) {
        Integer known = done.get(id);
        int found = known != null ? known : growth.onlyGains(id) ? id : waitAtOrBelow(id);
        done.put(id, found);
        return found;
    }

    private int waitAtOrBelow(int id) {
        Optional<Integer> time = frontiers.timeOf(id);
        if (time.isPresent()) {
            return plan.add(new Node.Final(
                    id, time.get(), requireNonNull(frontiers.of(id).get(time.get()))));
        }
        Node node = plan.node(id);
        boolean subtracts = node.inputs().stream().anyMatch(input -> plan.node(input) instanceof Node.Negate);
        if (subtracts || node instanceof Node.Resolve) {
            throw refusal(node);
        }
        int over = plan.addOver(id, node.inputs().stream().map(this::finalOf).toList());
        if (!plan.growth().onlyGains(over) && !keepsRowsApart(node)) {
            throw refusal(node);
        }
        return over;
    }

    private static boolean keepsRowsApart(Node node) {
        return node instanceof Node.Accumulate
                || (node instanceof Node.TopK top && top.stage() == Node.TopK.Stage.BUCKET);
    }

    private SqlException refusal(Node node) {
        return SqlState.FEATURE_NOT_SUPPORTED.error(
                "the rows of this query never become final, as EMIT FINAL asks: %s", cause(node));
    }

    private String cause(Node node) {
        if (node instanceof Node.Source source) {
            return "rows of table \"%s\" can change at any time"
                    .formatted(source.table().name());
        } else if (node instanceof Node.Resolve resolve) {
            return cause(resolve.source());
        } else if (node instanceof Node.Import rows) {
            return "rows of \"%s\" can change at any time; to join events to it, write FOR SYSTEM_TIME AS OF now()"
                    .formatted(plan.imported(rows.from()).relation());
        } else if (node instanceof Node.Lookup rows) {
            return "a query that runs once knows no watermark of \"%s\"; make it a materialized view"
                    .formatted(plan.imported(rows.from()).relation());
        } else if (node instanceof Node.Timer) {
            return "a condition on now() changes them as time passes";
        } else if (node instanceof Node.Reduce reduce) {
            return ofGroups(reduce, reduce.keyWidth());
        } else if (node instanceof Node.Collect collect) {
            return ofGroups(collect, collect.keyWidth());
        } else if (node instanceof Node.Percentiles picks) {
            return ofGroups(picks, picks.keyWidth());
        } else if (node instanceof Node.TopK top) {
            return "a later row can displace the best ones, unless they are ranked by ascending event time; "
                    + ofGroups(top, top.groupWidth());
        } else if (node instanceof Node.Window) {
            return "a window function must be partitioned by a window of a time with a watermark, or be in ascending order of that time and look only back";
        } else if (node instanceof Node.Sessions) {
            return "the time of the sessions has no watermark";
        } else if (node instanceof Node.AsOf) {
            return "an ASOF JOIN must look back, by times that both have a watermark";
        }
        return "a row that has no match, or lies beyond an OFFSET, can still change: an outer join or NOT EXISTS needs watermarks on both sides, and a condition that bounds the time of a match from above";
    }

    private String ofGroups(Node.Unary node, int keyWidth) {
        return "a group by (%s) can always get more rows, since none of those is a window of a time that has a watermark"
                .formatted(String.join(", ", plan.namesOf(node.input()).subList(0, keyWidth)));
    }
}
