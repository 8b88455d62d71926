package io.riffle.sql.schema;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Direction;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Home;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The arrangement that a table, a materialized view or an index keeps, as far as an importer may rely on it. */
public record Stored(Relation relation) {
    public Plan plan() {
        return requireNonNull(relation.plan());
    }

    public Node.View view() {
        return plan().view();
    }

    /** The name of the table or view whose rows these are. */
    public String owner() {
        return relation.isIndex() ? plan().imports().get(0).relation() : relation.name();
    }

    /** The stored columns that can be imported: those that are shown, and then any that only give the rows their order. */
    public List<Integer> places() {
        Node.View view = view();
        IntStream sorted =
                IntStream.range(0, relation.isIndex() ? 0 : view.order().size());
        return Stream.concat(view.shown().stream(), sorted.boxed()).distinct().toList();
    }

    /** Those columns, under their labels. */
    public List<Field> columns() {
        return places().stream()
                .map(place -> new Field(
                        view().label(place), view().stored().get(place).type()))
                .toList();
    }

    /** The rows as a table that plans can scan. */
    public Table table() {
        List<String> labels = columns().stream().map(Field::name).toList();
        List<Integer> key =
                unique().orElse(List.of()).stream().map(labels::indexOf).toList();
        return new Table(relation.name(), columns(), key, List.of(), Table.Envelope.STORED, relation.id(), 1);
    }

    /** The label of the column that a place in the key holds, in its canonical form. */
    public String keyLabel(int place) {
        String name = view().stored().get(place).name();
        return view().placeOf(name) >= 0 ? name : view().label(place);
    }

    public List<String> keyLabels() {
        return IntStream.range(0, view().keyWidth()).mapToObj(this::keyLabel).toList();
    }

    public List<Direction> directions(int width) {
        return IntStream.range(0, width)
                .mapToObj(new RowOrder(view().order())::direction)
                .toList();
    }

    /** The labels of columns on which no two rows agree. An earlier release could store one key of a view twice. */
    public Optional<List<String>> unique() {
        Node.View view = view();
        boolean isKnown = view.keyIsUnique()
                && (!plan().isOutdated() || relation.isOwnTable())
                && view.stored().subList(0, view.keyWidth()).stream()
                        .noneMatch(field -> field.type().hasEqualForms())
                && columns().stream().map(Field::name).toList().containsAll(keyLabels());
        return isKnown ? Optional.of(keyLabels()) : Optional.empty();
    }

    public List<Plan.Placement> placements() {
        Home all = Home.of(plan().slots());
        Table table = relation.table();
        if (plan().buckets() == 1) {
            return List.of(new Plan.Placement(all, List.of()));
        }
        if (plan().isOutdated() && table != null && unique().isPresent()) {
            return List.of(new Plan.Placement(
                    all, table.key().stream().map(view().shown()::get).toList()));
        }
        return plan().placements();
    }

    /** Whether it has another's columns in their order, lies as that does, and so serves whoever was planned on that. */
    public boolean offersAllOf(Stored other) {
        List<Field> common =
                columns().stream().filter(other.columns()::contains).toList();
        return common.equals(other.columns().stream().filter(common::contains).toList())
                && view().order().equals(other.view().order())
                && (other.view().order().isEmpty() || key().equals(other.key()))
                && (other.unique().isEmpty() || unique().equals(other.unique()))
                && labelledPlacements().containsAll(other.labelledPlacements());
    }

    /** Whether its first columns are another's, so that a join can probe it in that one's place. */
    public boolean startsAs(Stored other, int width) {
        return view().keyWidth() >= width
                && key().subList(0, width).equals(other.key().subList(0, width));
    }

    private List<Field> key() {
        return view().stored().subList(0, view().keyWidth());
    }

    private List<Map.Entry<Home, List<String>>> labelledPlacements() {
        return placements().stream()
                .map(each -> Map.entry(
                        each.home(), each.columns().stream().map(view()::label).toList()))
                .toList();
    }
}
