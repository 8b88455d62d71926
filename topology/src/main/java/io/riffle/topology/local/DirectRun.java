package io.riffle.topology.local;

import io.riffle.core.batch.Allowance;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.expr.RowErrors;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.FailedRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Runs a plan that only filters and projects some constants, or what one look-up finds. It needs none of the state that a {@link LocalRun} sets up. */
public final class DirectRun {

    /** The calls whose cost is small whatever their arguments. */
    private static final Set<String> CHEAP = Set.of(
            Forms.AND,
            Forms.OR,
            Forms.NOT,
            Forms.IS_NULL,
            Forms.IN,
            Forms.CAST,
            Forms.CANONICAL,
            "=",
            "<>",
            "<",
            "<=",
            ">",
            ">=");

    private final Plan plan;
    private final HostFunctions functions;
    private final List<Batch> rows = new ArrayList<>();
    private final List<Batch> errors = new ArrayList<>();
    private long room;

    /** It throws {@link Allowance.Exceeded} once it holds more than {@code maxBytes}. */
    public DirectRun(Plan plan, long maxBytes, HostFunctions functions) {
        this.plan = plan;
        this.functions = functions;
        this.room = maxBytes;
    }

    public static boolean fits(Plan plan) {
        List<Node> nodes = plan.nodes();
        for (int id = 1; id < nodes.size(); id++) {
            Node node = nodes.get(id);
            if (!(node instanceof Node.Filter || node instanceof Node.Project || node instanceof Node.View)
                    || ((Node.Unary) node).input() != id - 1) {
                return false;
            }
        }
        return nodes.get(0) instanceof Node.Constant
                || (nodes.get(0) instanceof Node.Lookup lookup && !lookup.isScan());
    }

    /** Whether it is a look-up that only compares and picks, and so takes no longer than reading its rows does. */
    public static boolean isQuick(Plan plan) {
        List<Expr> all = new ArrayList<>();
        plan.map(expr -> {
            all.add(expr);
            return expr;
        });
        return fits(plan)
                && plan.nodes().get(0) instanceof Node.Lookup
                && all.stream().allMatch(DirectRun::isCheap);
    }

    private static boolean isCheap(Expr expr) {
        return !(expr instanceof Expr.Call call)
                || Placeholders.isOne(call)
                || (CHEAP.contains(call.function()) && call.arguments().stream().allMatch(DirectRun::isCheap));
    }

    /** Takes rows of the first node. */
    public void input(Batch found) {
        Batch batch = found;
        for (int id = 1; id < plan.nodes().size() - 1 && !batch.isEmpty(); id++) {
            batch = through(plan.nodes().get(id), batch);
        }
        room -= batch.bytes();
        if (room < 0) {
            throw new Allowance.Exceeded(batch.bytes());
        }
        rows.add(batch);
    }

    private Batch through(Node node, Batch batch) {
        RowErrors failures = new RowErrors(batch.size());
        Batch next;
        if (node instanceof Node.Project project) {
            List<Column> columns = new ArrayList<>(project.columns().size());
            project.columns()
                    .forEach(column ->
                            columns.add(Evaluator.of(column, functions).evaluate(batch, failures)));
            next = batch.withColumns(columns);
        } else {
            LongColumn holds = (LongColumn)
                    Evaluator.of(((Node.Filter) node).condition(), functions).evaluate(batch, failures);
            next = batch.filter(row -> holds.get(row) != 0);
        }
        if (failures.isEmpty()) {
            return next;
        }
        List<Field> fields = node instanceof Node.Project project ? project.row() : ((Node.Filter) node).row();
        errors.add(ErrorRows.of(FailedRows.described(failures, batch, fields), batch.diffs()));
        return Batch.EMPTY;
    }

    /** As the plan's view stores them. They are all there only if there are no errors. */
    public Batch rows() {
        Batch all = Batch.concat(rows);
        return all.size() < 2 ? all : new RowOrder(plan.view().order()).consolidate(all);
    }

    public Batch errors() {
        return Batch.concat(errors);
    }
}
