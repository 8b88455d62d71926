package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.StateBounds;
import io.riffle.state.Arrangement;
import io.riffle.state.Expiry;
import io.riffle.state.Layout;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells an arrangement after each epoch which of its rows have expired, by the rules that the plan gives. */
final class Expiries {
    private final Arrangement arrangement;
    private final List<StateBounds.Expiry> rules;
    private final List<Evaluator> values;
    private final boolean ascends;
    private long[] frontiers = {};

    Expiries(Arrangement arrangement, Layout layout, List<StateBounds.Expiry> rules) {
        this.arrangement = arrangement;
        this.rules = rules;
        this.values = rules.stream().map(rule -> Evaluator.of(rule.value())).toList();
        this.ascends = layout.order().direction(0) == Direction.ASC_NULLS_LAST;
    }

    /** Takes an epoch that all operators have stepped. */
    void advance(Dataflow.Epoch epoch) {
        long[] now =
                rules.stream().mapToLong(rule -> epoch.valueOf(rule.frontier())).toArray();
        if (Arrays.equals(now, frontiers)) {
            return;
        }
        frontiers = now;
        arrangement.expire(new Expiry() {
            @Override
            public IntPredicate among(Batch sorted) {
                boolean[] expired = new boolean[sorted.size()];
                for (int rule = 0; rule < now.length; rule++) {
                    mark(rule, now[rule], sorted, expired);
                }
                return row -> expired[row];
            }

            @Override
            public @Nullable Batch upTo() {
                return IntStream.range(0, now.length)
                        .filter(rule -> leads(rules.get(rule)) && now[rule] != Long.MIN_VALUE)
                        .mapToObj(rule -> Batch.inserts(List.of(LongColumn.of(now[rule] - 1)), 1))
                        .findFirst()
                        .orElse(null);
            }
        });
    }

    private boolean leads(StateBounds.Expiry rule) {
        return ascends && rule.spared() == 0 && rule.value() instanceof Expr.Ref ref && ref.column() == 0;
    }

    private void mark(int place, long frontier, Batch sorted, boolean[] expired) {
        StateBounds.Expiry rule = rules.get(place);
        RowErrors errors = new RowErrors(sorted.size());
        LongColumn times = (LongColumn) values.get(place).evaluate(sorted, errors);
        boolean[] continues = RowOrder.continuesKey(sorted, rule.spared() == 0 ? 0 : rule.keyWidth());
        LongColumn diffs = sorted.diffs();
        long following = 0;
        for (int row = expired.length - 1; row >= 0; row--) {
            if (times.get(row) < frontier && !times.isNull(row) && errors.get(row) == null) {
                expired[row] |= following >= rule.spared();
                following += diffs.get(row) > 0 ? 1 : 0;
            }
            following = continues[row] ? following : 0;
        }
    }
}
