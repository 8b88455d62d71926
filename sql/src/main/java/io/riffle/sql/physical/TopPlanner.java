package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.core.plan.Node.TopK.Form;
import io.riffle.core.plan.Node.TopK.Stage;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Plans the stages of a top-k and the form of each. */
record TopPlanner(PlanBuilder plan, Optional<Form> forcedForm) {
    Flow plan(Flow input, Rel.Top top) {
        List<Ref> keys = Columns.used(top.keys());
        List<Ref> leading = new ArrayList<>(keys);
        List<Direction> order = new ArrayList<>();
        for (Rel.Sort sort : top.order()) {
            if (!leading.contains(sort.column())) {
                leading.add(sort.column());
                order.add(sort.direction());
            }
        }
        // The rows are put in this form once. Every stage and the exchange then take their key as a prefix of it.
        Flow rows = plan.keep(input, Columns.used(Columns.concat(leading, input.columns())));
        Bounds bounds = top.bounds();
        boolean limited = bounds.last() != Long.MAX_VALUE;
        if (limited && !rows.gathers(keys) && bucketsShrink(top)) {
            rows = stage(rows, top, order, new Bounds(bounds.rank(), 0, bounds.last()), Stage.BUCKET);
        }
        rows = plan.gather(rows, keys, Node.Routing.HASH);
        if (!limited) {
            return plan.without(
                    rows, stage(rows, top, order, new Bounds(bounds.rank(), 0, bounds.offset()), Stage.FINAL));
        }
        Flow result = stage(rows, top, order, bounds, Stage.FINAL);
        return Columns.isOneRow(bounds) ? result.withKey(keys) : result;
    }

    /** A bucket stage stores the rows once more, so it has to do better than halve its share of a group. */
    private boolean bucketsShrink(Rel.Top top) {
        return top.groupSize() == 0
                || (top.groupSize() - 1) / (2L * plan.buckets()) >= top.bounds().last();
    }

    private Flow stage(Flow rows, Rel.Top top, List<Direction> order, Bounds bounds, Stage stage) {
        List<Rel.Ranked> ranks = stage == Stage.FINAL ? top.ranks() : List.of();
        long rowsPerGroup = stage == Stage.BUCKET ? top.groupSize() / plan.buckets() : top.groupSize();
        Form form = forcedForm.orElse(
                rows.insertOnly()
                        ? Form.MONOTONIC
                        : rowsPerGroup / 2 >= Math.max(1, bounds.last()) ? Form.KEPT : Form.DROPPED);
        int node = plan.add(new Node.TopK(
                rows.node(),
                Columns.used(top.keys()).size(),
                order,
                bounds,
                ranks.stream().map(Rel.Ranked::rank).toList(),
                form,
                stage,
                top.groupSize()));
        List<Ref> columns = Columns.concat(
                rows.columns(), ranks.stream().map(Rel.Ranked::column).toList());
        return new Flow(node, columns, rows.spreads(), rows.key(), form == Form.MONOTONIC && stage == Stage.BUCKET);
    }
}
