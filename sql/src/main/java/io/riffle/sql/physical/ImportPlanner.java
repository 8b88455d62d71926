package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Frontiers;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.schema.Stores;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plans the reading of what other plans store. */
final class ImportPlanner {
    private final PlanBuilder plan;
    private final Sources sources;
    private final Stores stores;
    private final boolean isOneRun;
    private final Map<String, Stored> read = new HashMap<>();

    ImportPlanner(PlanBuilder plan, Sources sources, Stores stores, boolean isOneRun) {
        this.plan = plan;
        this.sources = sources;
        this.stores = stores;
        this.isOneRun = isOneRun;
    }

    /** The slots of all that a plan which was made here imports. */
    List<Integer> slotsUnder(Plan made) {
        return made.imports().stream()
                .flatMap(imported -> requireNonNull(read.get(imported.id())).plan().slots().stream())
                .toList();
    }

    /** The rows of an origin's scan. A one-off query may leave out those that the origin, or a top-k above it, would drop. */
    Flow rows(Origin origin, Optional<Rel.Top> top) {
        if (!isOneRun) {
            Stored relation = stores.of(origin.scan().table());
            return flow(new Node.Import(place(relation, origin), origin.labels(), false), List.of(), relation, origin);
        }
        Narrowing best = narrowest(origin, top);
        Node lookup = best.lookup()
                .reading(
                        place(best.arrangement(), origin),
                        origin.labels(),
                        best.lookup().limit());
        return flow(lookup, List.of(), best.arrangement(), origin);
    }

    Narrowing narrowest(Origin origin, Optional<Rel.Top> top) {
        return stores.arrangementsOf(stores.of(origin.scan().table())).stream()
                .map(arrangement -> Narrowing.of(arrangement, origin, top))
                .max(Comparator.comparingInt(Narrowing::worth))
                .orElseThrow();
    }

    /** An arrangement as a side of a join: its first columns, and then those of the scan. */
    Flow probed(Stored arrangement, Origin origin, int keyWidth) {
        List<Ref> key = arrangement.view().stored().subList(0, keyWidth).stream()
                .map(field -> plan.columns().fresh(field.type()))
                .toList();
        return flow(
                new Node.Import(
                        place(arrangement, origin),
                        origin.labels(),
                        true,
                        arrangement.keyLabels().subList(0, keyWidth)),
                key,
                arrangement,
                origin);
    }

    /** All rows of a probe's origin, those with null keys too, in the buckets in which it finds them. */
    Flow whole(Probe probe) {
        Origin origin = probe.origin();
        Flow rows = flow(
                new Node.Import(place(probe.arrangement(), origin), origin.labels(), false),
                List.of(),
                probe.arrangement(),
                origin);
        return plan.project(
                plan.filter(rows, origin.conditions()),
                origin.output().columns(),
                origin.output().values());
    }

    private int place(Stored arrangement, Origin origin) {
        Table table = origin.scan().table();
        Relation relation = arrangement.relation();
        read.put(relation.id(), arrangement);
        List<String> used = sources.used(table).stream()
                .map(place -> table.fields().get(place).name())
                .toList();
        return plan.place(new Imported(
                relation.id(),
                table.name(),
                relation.isIndex() ? relation.name() : "",
                used,
                arrangement.plan().onlyInserts(),
                isOneRun ? Map.of() : Frontiers.exported(stores.of(table).plan(), used)));
    }

    /** A view's import may lose rows though its own input never does, since a new definition can take its place. */
    private Flow flow(Node node, List<Ref> leading, Stored arrangement, Origin origin) {
        List<Spread> spreads = plan.buckets() == 1
                ? List.of(Spread.SINGLE)
                : arrangement.placements().stream()
                        .flatMap(placement -> columns(
                                origin,
                                placement.columns().stream()
                                        .map(arrangement.view()::label)
                                        .toList())
                                .flatMap(columns -> plan.spread(placement.home(), columns))
                                .stream())
                        .toList();
        return new Flow(
                plan.add(node),
                Columns.concat(leading, origin.scan().columns()),
                spreads,
                stores.of(origin.scan().table()).unique().flatMap(labels -> columns(origin, labels)),
                isOneRun);
    }

    private static Optional<List<Ref>> columns(Origin origin, List<String> labels) {
        List<Ref> columns = labels.stream()
                .flatMap(label -> origin.columnOf(label).stream())
                .toList();
        return columns.size() == labels.size() ? Optional.of(columns) : Optional.empty();
    }
}
