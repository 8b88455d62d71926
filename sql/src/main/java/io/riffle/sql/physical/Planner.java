package io.riffle.sql.physical;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.logical.Arrivals;
import io.riffle.sql.logical.ColumnPruning;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.FilterPushdown;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.schema.Stores;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Makes the plan of a query. */
public final class Planner {

    private final Sources sources;
    private final PlanBuilder plan;
    private final TopPlanner tops;
    private final JoinPlanner joins;
    private final GroupPlanner groups;
    private final WindowPlanner windows;

    private final ImportPlanner imports;
    private final MatchPlanner matches;
    private final EventPlanner events;

    private Planner(
            Sources sources, PlanBuilder plan, Stores stores, boolean isOneRun, Optional<Node.TopK.Form> topKForm) {
        this.sources = sources;
        this.plan = plan;
        this.imports = new ImportPlanner(plan, sources, stores, isOneRun);
        this.tops = new TopPlanner(plan, topKForm);
        this.joins = new JoinPlanner(plan, new ProbePlanner(plan, imports, stores, isOneRun));
        this.groups = new GroupPlanner(plan, tops, joins);
        this.windows = new WindowPlanner(plan, groups, joins);
        this.matches = new MatchPlanner(plan, joins);
        this.events = new EventPlanner(plan, tops);
    }

    /**
     * The plan of a view. It has the slots of all that it imports, and at least a bucket for each partition of its widest topic.
     *
     * @param kept slots that it must have besides
     */
    public static Plan forView(
            Query query,
            Columns columns,
            Stores stores,
            Optional<Node.TopK.Form> topKForm,
            int minBuckets,
            List<Integer> kept) {
        Query held = query.materialized();
        Rel rel = simplified(held, columns, stores);
        Sources sources = new Sources(rel);
        int width = sources.tables(false).stream().mapToInt(Table::partitions).reduce(minBuckets, Math::max);
        NavigableSet<Integer> slots = new TreeSet<>(kept);
        sources.tables(true)
                .forEach(table -> slots.addAll(stores.of(table).plan().slots()));
        if (slots.isEmpty()) {
            slots.addAll(Plan.slotsOf(sources.tables(false), width));
        }
        while (slots.size() < width) {
            slots.add(slots.last() + 1);
        }
        while (true) {
            Planner planner =
                    new Planner(sources, new PlanBuilder(columns, List.copyOf(slots)), stores, false, topKForm);
            Plan plan = planner.view(planner.flow(rel), held);
            // An index may lie in slots that its relation lacks.
            if (!slots.addAll(planner.imports.slotsUnder(plan))) {
                return plan;
            }
        }
    }

    /** The plan of a query that runs once, in a single bucket. */
    public static Plan forOneRun(Query query, Columns columns, Stores stores) {
        Rel rel = simplified(query, columns, stores);
        Planner planner =
                new Planner(new Sources(rel), new PlanBuilder(columns, List.of(0)), stores, true, Optional.empty());
        return planner.view(planner.flow(rel), query);
    }

    private static Rel simplified(Query query, Columns columns, Stores stores) {
        List<Ref> stored =
                Columns.used(Columns.concat(query.shown(), query.sequence().sorted()));
        return Arrivals.apply(
                ColumnPruning.apply(new FilterPushdown(stores).apply(query.rel().keep(stored))), columns);
    }

    /** Arranges the result by its order, or else by its key, or else by as many columns as can be looked up. */
    private Plan view(Flow rows, Query query) {
        List<Rel.Sort> order = new ArrayList<>();
        Set<Ref> sorted = new HashSet<>();
        for (Rel.Sort sort : query.sequence().sorts()) {
            boolean decided =
                    !sorted.isEmpty() && rows.key().filter(sorted::containsAll).isPresent();
            if (!decided && sorted.add(sort.column())) {
                order.add(sort);
            }
        }
        List<Ref> key = !order.isEmpty()
                ? order.stream().map(Rel.Sort::column).toList()
                : Columns.used(rows.key()
                        .orElse(query.shown().stream()
                                .takeWhile(column -> !column.type().hasEqualForms())
                                .toList()));
        // A shown column of the key can be looked up, and must be found by any equal value.
        List<Expr> stored = new ArrayList<>(key);
        stored.replaceAll(column -> query.shown().contains(column) ? column.canonical() : column);
        List<String> names = new ArrayList<>(Collections.nCopies(key.size(), Node.View.SORT_COLUMN));
        List<Integer> shown = new ArrayList<>();
        for (int column = 0; column < query.shown().size(); column++) {
            Ref value = query.shown().get(column);
            String name = query.names().get(column);
            int place = key.indexOf(value);
            boolean isKey = place >= 0 && query.shown().indexOf(value) == column;
            if (isKey) {
                names.set(place, name);
            }
            if (!isKey || !stored.get(place).equals(value)) {
                place = stored.size();
                stored.add(value);
                names.add(name);
            }
            shown.add(place);
        }
        List<Field> fields = IntStream.range(0, stored.size())
                .mapToObj(place -> new Field(names.get(place), stored.get(place).type()))
                .toList();
        Flow arranged = plan.project(rows, plan.columns().fresh(stored), stored);
        return plan.build(
                new Node.View(
                        arranged.node(),
                        fields,
                        key.size(),
                        order.stream().map(Rel.Sort::direction).toList(),
                        shown,
                        rows.key().filter(key::containsAll).isPresent()),
                arranged);
    }

    private ProbePlanner.Operand operand(Rel rel) {
        return new ProbePlanner.Operand(flow(rel), Origin.of(rel).filter(origin -> Origin.canWait(rel)));
    }

    /** Plans the input of an operator. A scan that leads straight to a limit hears of that. */
    private Flow input(Rel.Unary rel) {
        Optional<Origin> origin = rel instanceof Rel.Top top
                        && top.keys().isEmpty()
                        && top.bounds().last() < Long.MAX_VALUE
                ? Origin.of(top.input())
                : Optional.empty();
        return origin.isPresent()
                ? above(rel.input(), imports.rows(origin.get(), Optional.of((Rel.Top) rel)))
                : flow(rel.input());
    }

    /** Plans the projections and the filter of an origin, given the rows of its scan. */
    private Flow above(Rel origin, Flow scanned) {
        if (origin instanceof Rel.Project project) {
            return plan.project(above(project.input(), scanned), project.columns(), project.values());
        }
        return origin instanceof Rel.Filter filter
                ? plan.filter(scanned, filter.condition().conjuncts())
                : scanned;
    }

    private Flow flow(Rel rel) {
        Optional<Origin> origin = rel instanceof Rel.Project ? Optional.empty() : Origin.of(rel);
        if (origin.isPresent()) {
            return above(rel, imports.rows(origin.get(), Optional.empty()));
        }
        if (rel instanceof Rel.Scan scan) {
            return sources.plan(plan, scan);
        }
        if (rel instanceof Rel.Rows rows) {
            int node = plan.add(
                    new Node.Constant(rows.columns().stream().map(Ref::type).toList(), rows.rows()));
            return new Flow(
                    node,
                    rows.columns(),
                    List.of(Spread.SINGLE),
                    rows.rows().size() <= 1 ? Optional.of(List.of()) : Optional.empty(),
                    true);
        }
        if (rel instanceof Rel.Filter filter) {
            return plan.filter(flow(filter.input()), filter.condition().conjuncts());
        }
        if (rel instanceof Rel.Union union) {
            return plan.union(
                    union.columns(),
                    union.inputs().stream()
                            .map(input -> plan.keep(flow(input), input.columns()))
                            .toList());
        }
        if (rel instanceof Rel.Join join) {
            return plan.keep(
                    joins.plan(
                            join.kind(),
                            operand(join.left()),
                            operand(join.right()),
                            join.condition().conjuncts()),
                    join.columns());
        }
        if (rel instanceof Rel.Match match) {
            return plan.keep(
                    match.kind() == Rel.Match.Kind.AS_OF
                            ? matches.asOf(match, flow(match.left()), flow(match.right()))
                            : matches.enrich(match, flow(match.left()), operand(match.right())),
                    match.columns());
        }
        return over(input((Rel.Unary) rel), rel);
    }

    /** Plans a relation that has one input, given that. */
    private Flow over(Flow input, Rel rel) {
        if (rel instanceof Rel.Emit) {
            return FinalPlanner.plan(plan, input);
        }
        if (rel instanceof Rel.Earliest earliest) {
            return plan.keep(events.earliest(input, earliest), rel.columns());
        }
        if (rel instanceof Rel.Sessions sessions) {
            return plan.keep(events.sessions(input, sessions), rel.columns());
        }
        if (rel instanceof Rel.Project project) {
            return plan.project(input, project.columns(), project.values());
        }
        if (rel instanceof Rel.Expand expand) {
            int node = plan.expand(input, expand);
            return new Flow(
                    node, expand.columns(), input.spreadsWithin(expand.kept()), Optional.empty(), input.insertOnly());
        }
        if (rel instanceof Rel.Repeat repeat) {
            Flow counted = plan.keep(input, Columns.concat(repeat.columns(), List.of(repeat.times())));
            return new Flow(
                    plan.add(new Node.Repeat(counted.node())),
                    repeat.columns(),
                    counted.spreadsWithin(repeat.columns()),
                    Optional.empty(),
                    false);
        }
        if (rel instanceof Rel.Top top) {
            boolean isWindow = !top.ranks().isEmpty() && top.bounds().last() == Long.MAX_VALUE;
            return plan.keep(isWindow ? windows.plan(input, top) : tops.plan(input, top), rel.columns());
        }
        return plan.keep(
                rel instanceof Rel.Window window ? windows.plan(input, window) : groups.plan(input, (Rel.Group) rel),
                rel.columns());
    }
}
