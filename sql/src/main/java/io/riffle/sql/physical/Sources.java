package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Conversion;
import io.riffle.core.plan.Home;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.type.Kind;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Plans the reading of topics. A topic is decoded once, for all its uses, so that a bad message is one error. */
final class Sources {
    private final Map<Table, SortedSet<Integer>> used = new LinkedHashMap<>();

    Sources(Rel query) {
        collect(query);
    }

    private void collect(Rel rel) {
        if (rel instanceof Rel.Scan scan) {
            SortedSet<Integer> places = used.computeIfAbsent(scan.table(), table -> new TreeSet<>());
            places.addAll(scan.places());
            Timing.EventTime time = scan.table().timing().eventTime();
            if (time != null) {
                int width = scan.table().fields().size();
                places.addAll(List.of(time.column(), width, width + 1));
            }
        }
        rel.inputs().forEach(this::collect);
    }

    /** The tables that the query imports, or those whose topics it reads. */
    List<Table> tables(boolean imported) {
        return used.keySet().stream()
                .filter(table -> (table.envelope() == Table.Envelope.STORED) == imported)
                .toList();
    }

    /** The columns that any part of the query reads of a table. */
    List<Integer> used(Table table) {
        return List.copyOf(requireNonNull(used.get(table)));
    }

    Flow plan(PlanBuilder plan, Rel.Scan scan) {
        List<Integer> places = used(scan.table());
        // The places beyond a table's columns are those of its stamps.
        Table table =
                places.contains(scan.table().fields().size()) ? scan.table().stamped() : scan.table();
        List<Ref> columns = places.stream()
                .map(place -> scan.places().contains(place)
                        ? scan.columns().get(scan.places().indexOf(place))
                        : plan.columns().fresh(table.fields().get(place).type()))
                .toList();
        Function<List<Integer>, Optional<List<Ref>>> columnsAt =
                wanted -> !wanted.isEmpty() && places.containsAll(wanted)
                        ? Optional.of(wanted.stream()
                                .map(place -> columns.get(places.indexOf(place)))
                                .toList())
                        : Optional.empty();
        List<Integer> rewritten = rewritten(table, places);
        List<Ref> canonical = rewritten.stream()
                .map(place -> plan.columns().fresh(table.fields().get(place).type()))
                .toList();
        Node.Source source = new Node.Source(asRead(table), Columns.concat(rewritten, places));
        int node = plan.add(source);
        Optional<Spread> spread = Optional.empty();
        if (table.partitions() == 1 || plan.buckets() == 1) {
            spread = Optional.of(Spread.SINGLE);
        } else if (table.keysStayInPlace()) {
            spread = columnsAt.apply(table.partitionKey()).flatMap(key -> plan.spread(home(table, plan.slots()), key));
            node = placed(plan, source, node);
        } else if (source.table().isKeyedByRow()) {
            node = placed(plan, source, node);
        } else if (source.table().isResolvedAfterExchange()) {
            spread = columnsAt
                    .apply(identity(table))
                    .filter(key -> rewritten.isEmpty())
                    .map(key -> new Spread(Spread.OWN, key));
            node = placed(plan, source, node);
        }
        if (source.table().isResolvedAfterExchange()) {
            node = plan.add(new Node.Resolve(node, source));
        }
        Flow rows = new Flow(
                node,
                Columns.concat(canonical, columns),
                spread.stream().toList(),
                rewritten.isEmpty() ? columnsAt.apply(table.key()) : Optional.empty(),
                table.envelope() == Table.Envelope.APPEND);
        // A row that was inserted before its table was altered may be deleted in another partition.
        boolean hasMoved =
                table.partitions() > 1 && table.past().conversions().stream().anyMatch(Conversion::movesRows);
        return plan.keep(
                hasMoved ? plan.exchange(rows, columnsAt.apply(table.key()).orElse(columns), Node.Routing.HASH) : rows,
                scan.columns());
    }

    /** The key is held in its canonical form, so where a value has others, the source gives it again as it was written. */
    static List<Integer> rewritten(Table table, List<Integer> places) {
        return places.stream()
                .filter(place -> table.isUpserted()
                        && table.key().contains(place)
                        && table.fields().get(place).type().hasEqualForms())
                .toList();
    }

    private static List<Integer> identity(Table table) {
        return table.key().isEmpty() ? leading(table.fields().size()) : table.key();
    }

    /** The table with the rule by which a key's messages are ordered. Change events need their order for truncates too. */
    private static Table asRead(Table table) {
        boolean acrossPartitions = table.envelope() == Table.Envelope.DEBEZIUM
                || (table.isUpserted() && !table.keysStayInPlace() && !table.isLatestByTimestamp());
        return acrossPartitions
                ? (table.key().isEmpty() ? table.keyedByRow() : table)
                        .withReading(table.reading().withLatestBy(Reading.LatestBy.OFFSET_THEN_TIMESTAMP))
                : table;
    }

    /** Brings messages to the buckets of their keys, unless they are there. A truncate, whose key is null, goes to all. */
    static int placed(PlanBuilder plan, Node.Source source, int messages) {
        Table table = source.table();
        IntUnaryOperator place = rows -> table.keysStayInPlace()
                ? rows
                : plan.add(new Node.Exchange(
                        rows, Node.Routing.HASH, leading(identity(table).size())));
        if (table.envelope() != Table.Envelope.DEBEZIUM) {
            return place.applyAsInt(messages);
        }
        Expr isTruncate = Expr.test(
                Forms.IS_NULL, new Ref(0, table.fields().get(table.key().get(0)).type()));
        int keyed = place.applyAsInt(plan.add(new Node.Filter(messages, Expr.test(Forms.NOT, isTruncate))));
        int truncates = plan.add(
                new Node.Exchange(plan.add(new Node.Filter(messages, isTruncate)), Node.Routing.BROADCAST, List.of()));
        return plan.add(new Node.Union(List.of(keyed, truncates)));
    }

    static List<Integer> leading(int width) {
        return IntStream.range(0, width).boxed().toList();
    }

    /** Where the keys of a table lie that stay in their partitions. Partition n is read by bucket n. */
    static Home home(Table table, List<Integer> slots) {
        List<Integer> readers = slots.subList(0, table.partitions());
        if (table.envelope() == Table.Envelope.BATCHES) {
            return Home.of(readers);
        }
        Table.Placement placement = table.placement();
        List<String> spelling = placement.key().stream()
                .map(table.asInMessages().fields()::get)
                .map(field -> (placement.layout() == Table.KeyLayout.OBJECT ? field.name() + " " : "")
                        + (field.type().kind().isInteger()
                                ? Kind.BIGINT
                                : field.type().kind()) + " "
                        + field.type().scale())
                .toList();
        return new Home(placement.partitioner() + " " + placement.layout() + " " + spelling, readers);
    }
}
