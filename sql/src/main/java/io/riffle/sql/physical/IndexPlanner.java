package io.riffle.sql.physical;

import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Frontiers;
import io.riffle.core.plan.Home;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.schema.Stored;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans an index: all columns of a stored relation, arranged by some of them. */
public final class IndexPlanner {
    /**
     * What sets an index apart from others of its relation.
     *
     * @param labels the columns of its key
     * @param placedBy the places in that which decide a row's bucket
     */
    public record Shape(List<String> labels, List<Direction> order, Home home, List<Integer> placedBy) {
        /** One that a statement asks for lies by its first column, so that it serves every join on that and more. */
        public static Shape asked(Stored relation, List<String> labels, List<Direction> order) {
            return new Shape(labels, order, Home.of(relation.plan().slots()), List.of(0));
        }

        public static Shape of(Stored index) {
            Plan.Placement placement = index.plan().placements().get(0);
            return new Shape(index.keyLabels(), index.view().order(), placement.home(), placement.columns());
        }
    }

    private IndexPlanner() {}

    public static Plan plan(Stored relation, Shape shape) {
        List<Integer> slots = Stream.concat(relation.plan().slots().stream(), shape.home().slots().stream())
                .distinct()
                .sorted()
                .toList();
        PlanBuilder plan = new PlanBuilder(new Columns(), slots);
        List<Field> columns = relation.columns();
        List<String> labels = columns.stream().map(Field::name).toList();
        List<Field> fields = new ArrayList<>(columns);
        boolean hasFaults = relation.view().faults() != null;
        if (hasFaults) {
            fields.add(new Field("?faults?", Type.of(Kind.BYTEA)));
        }
        List<Ref> imported =
                fields.stream().map(field -> plan.columns().fresh(field.type())).toList();
        List<Field> stored = new ArrayList<>();
        List<Expr> values = new ArrayList<>();
        for (String label : shape.labels()) {
            stored.add(columns.get(labels.indexOf(label)));
            values.add(imported.get(labels.indexOf(label)).canonical());
        }
        for (int column = 0; column < fields.size(); column++) {
            if (!values.contains(imported.get(column))) {
                stored.add(fields.get(column));
                values.add(imported.get(column));
            }
        }
        int from = plan.place(new Imported(
                relation.relation().id(),
                relation.owner(),
                "",
                List.of(),
                relation.plan().onlyInserts(),
                Frontiers.exported(relation.plan(), labels)));
        Flow all =
                new Flow(plan.add(new Node.Import(from, labels, false)), imported, List.of(), Optional.empty(), false);
        Flow arranged = plan.project(all, plan.columns().fresh(values), values);
        Flow rows = plan.exchange(
                arranged,
                shape.placedBy().stream().map(arranged.columns()::get).toList(),
                Node.Routing.HASH,
                shape.home());
        Node.View view = new Node.View(
                rows.node(),
                stored,
                shape.labels().size(),
                shape.order(),
                imported.subList(0, columns.size()).stream()
                        .map(values::indexOf)
                        .toList(),
                relation.unique().filter(shape.labels()::containsAll).isPresent(),
                hasFaults ? stored.size() - 1 : null);
        return plan.build(view, rows).withPlacements(List.of(new Plan.Placement(shape.home(), shape.placedBy())));
    }
}
