package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Home;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.schema.Relation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Plans the storing of a keyed table over a user's topic. */
public final class TablePlanner {
    private TablePlanner() {}

    /** Tables start at slot 0, so that those of equal width can be joined in place. */
    public static Plan plan(Table table, int minBuckets) {
        return plan(
                table,
                Sources.leading(
                        table.keysStayInPlace() ? table.partitions() : Math.max(table.partitions(), minBuckets)),
                null);
    }

    /** A new definition in the buckets of the one that stands, from which it {@linkplain Node.Inherit inherits}. */
    public static Plan heir(Table table, Relation former, List<Long> starts, List<Long> ends, List<Integer> origins) {
        Plan before = requireNonNull(former.plan());
        Node.Source source = before.storedSource().orElseThrow();
        return plan(table, before.slots(), heir -> new Node.Inherit(source, heir, starts, ends, origins))
                .withImports(List.of(new Imported(former.id(), former.name(), "", List.of(), false)));
    }

    private static Plan plan(
            Table table, List<Integer> slots, @Nullable Function<Node.Source, Node.Inherit> inheritance) {
        PlanBuilder plan = new PlanBuilder(new Columns(), slots);
        List<Integer> all = Sources.leading(table.fields().size());
        List<Integer> rewritten = Sources.rewritten(table, all);
        Table read = table.isLatestByTimestamp()
                ? table
                : table.withReading(table.reading().withLatestBy(Reading.LatestBy.OFFSET_THEN_TIMESTAMP));
        Node.Source source = new Node.Source(read, Columns.concat(rewritten, all), Node.Source.Spoils.VALUE);
        int messages = slots.size() == 1 ? plan.add(source) : Sources.placed(plan, source, plan.add(source));
        if (inheritance != null) {
            messages = plan.add(new Node.Union(List.of(messages, plan.add(inheritance.apply(source)))));
        }
        int keyWidth = table.key().size();
        List<Field> stored =
                new ArrayList<>(table.key().stream().map(table.fields()::get).toList());
        stored.addAll(Collections.nCopies(read.reading().latestBy().stampWidth(), new Field("?stamp?", Type.BIGINT)));
        List<Integer> shown = new ArrayList<>();
        for (int column : all) {
            boolean isValue = !table.key().contains(column) || rewritten.contains(column);
            shown.add(isValue ? stored.size() : table.key().indexOf(column));
            if (isValue) {
                stored.add(table.fields().get(column));
            }
        }
        int faults = stored.size();
        stored.add(new Field("?faults?", Type.of(Kind.BYTEA)));
        stored.add(new Field("?lacking?", Type.of(Kind.BYTEA)));
        int node = plan.add(new Node.Store(messages, source));
        Home home = table.keysStayInPlace() ? Sources.home(table, slots) : Home.of(slots);
        return plan.build(
                        new Node.View(node, stored, keyWidth, List.of(), shown, true, faults),
                        new Flow(node, List.of(), List.of(), Optional.empty(), false))
                .withPlacements(List.of(new Plan.Placement(home, Sources.leading(keyWidth))));
    }
}
