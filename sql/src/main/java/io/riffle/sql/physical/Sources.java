package io.riffle.sql.physical;

import static java.util.Objects.requireNonNull;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Rel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Plans the reading of tables. A topic is decoded once, for all its uses, so that a bad message is one error. */
final class Sources {
    private final Map<Table, SortedSet<Integer>> used = new HashMap<>();

    Sources(Rel query) {
        collect(query);
    }

    private void collect(Rel rel) {
        if (rel instanceof Rel.Scan scan) {
            used.computeIfAbsent(scan.table(), table -> new TreeSet<>()).addAll(scan.places());
        }
        rel.inputs().forEach(this::collect);
    }

    /** Streams makes a task for each partition of the widest input. */
    int buckets() {
        return used.keySet().stream().mapToInt(Table::partitions).max().orElse(1);
    }

    /** Takes the conditions that the rows will have to meet, in case a stored table can look them up. */
    Flow plan(PlanBuilder plan, Rel.Scan scan, List<Expr> conditions) {
        Table table = scan.table();
        List<Integer> places = List.copyOf(requireNonNull(used.get(table)));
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
        boolean stored = table.envelope() == Table.Envelope.STORED;
        // The key is held in its canonical form, so where a value has others, the source gives it again as it was
        // written.
        List<Integer> rewritten = places.stream()
                .filter(place -> table.isUpserted()
                        && table.key().contains(place)
                        && table.fields().get(place).type().hasEqualForms())
                .toList();
        List<Ref> canonical = rewritten.stream()
                .map(place -> plan.columns().fresh(table.fields().get(place).type()))
                .toList();
        Node.Source source = new Node.Source(
                asRead(table), Columns.concat(rewritten, places), stored ? keyValues(scan, conditions) : List.of());
        int node = plan.add(source);
        Optional<Spread> spread;
        if (table.partitions() == 1 || plan.buckets() == 1) {
            spread = Optional.of(Spread.SINGLE);
        } else if (table.keysStayInPlace()) {
            spread = columnsAt.apply(table.partitionKey()).map(key -> new Spread(scheme(table, plan.buckets()), key));
            node = withTruncatesEverywhere(plan, source.table(), node, rows -> rows);
        } else if (source.table().isResolvedAfterExchange()) {
            List<Integer> identity =
                    table.key().isEmpty() ? leading(table.fields().size()) : table.key();
            spread = columnsAt
                    .apply(identity)
                    .filter(key -> rewritten.isEmpty())
                    .map(key -> new Spread(Spread.RIFFLE_HASH, key));
            node = withTruncatesEverywhere(
                    plan,
                    source.table(),
                    node,
                    rows -> plan.add(new Node.Exchange(rows, Node.Routing.HASH, leading(identity.size()))));
        } else {
            spread = Optional.empty();
        }
        if (source.table().isResolvedAfterExchange()) {
            node = plan.add(new Node.Resolve(node, source));
        }
        Optional<List<Ref>> key = stored || !rewritten.isEmpty() ? Optional.empty() : columnsAt.apply(table.key());
        return plan.keep(
                new Flow(
                        node,
                        Columns.concat(canonical, columns),
                        spread.stream().toList(),
                        key,
                        stored || table.envelope() == Table.Envelope.APPEND),
                scan.columns());
    }

    /** The table with the rule by which a key's messages are ordered. Change events need their order for truncates too. */
    private static Table asRead(Table table) {
        boolean acrossPartitions = table.envelope() == Table.Envelope.DEBEZIUM
                || (table.isUpserted() && !table.keysStayInPlace() && !table.isLatestByTimestamp());
        return acrossPartitions
                ? table.withReading(table.reading().withLatestBy(Reading.LatestBy.OFFSET_THEN_TIMESTAMP))
                : table;
    }

    /** Brings messages to the buckets of their keys. A truncate, whose key is null, goes to all. */
    private static int withTruncatesEverywhere(PlanBuilder plan, Table table, int source, IntUnaryOperator place) {
        if (table.envelope() != Table.Envelope.DEBEZIUM) {
            return place.applyAsInt(source);
        }
        Expr isTruncate = Expr.test(
                Forms.IS_NULL, new Ref(0, table.fields().get(table.key().get(0)).type()));
        int keyed = place.applyAsInt(plan.add(new Node.Filter(source, Expr.test(Forms.NOT, isTruncate))));
        int truncates = plan.add(
                new Node.Exchange(plan.add(new Node.Filter(source, isTruncate)), Node.Routing.BROADCAST, List.of()));
        return plan.add(new Node.Union(List.of(keyed, truncates)));
    }

    private static List<Integer> leading(int width) {
        return IntStream.range(0, width).boxed().toList();
    }

    /** Names the function from a table's key to its partition. Partition n is read by bucket n. */
    private static String scheme(Table table, int buckets) {
        if (table.envelope() == Table.Envelope.BATCHES) {
            return table.partitions() == buckets ? Spread.RIFFLE_HASH : "riffle " + table.partitions();
        }
        Table.Placement placement = table.placement();
        List<Field> key = placement.key().stream().map(table.fields()::get).toList();
        List<String> spelling = key.stream()
                .map(field -> (placement.layout() == Table.KeyLayout.OBJECT ? field.name() + " " : "")
                        + (field.type().kind().isInteger()
                                ? Kind.BIGINT
                                : field.type().kind()) + " " + field.type().scale())
                .toList();
        return placement.partitioner() + " " + table.partitions() + " " + placement.layout() + " " + spelling;
    }

    private static List<Expr.Literal> keyValues(Rel.Scan scan, List<Expr> conditions) {
        List<Expr.Literal> values = new ArrayList<>();
        for (int place : scan.table().key()) {
            int at = scan.places().indexOf(place);
            Optional<Expr.Literal> value = at < 0
                    ? Optional.empty()
                    : conditions.stream()
                            .flatMap(condition -> valueOf(scan.columns().get(at), condition).stream())
                            .findFirst();
            if (value.isEmpty()) {
                break;
            }
            values.add(value.get());
        }
        return values;
    }

    /** The one value that a condition allows a column. */
    private static Optional<Expr.Literal> valueOf(Ref column, Expr condition) {
        if (!(condition instanceof Expr.Call call)
                || !call.function().equals(Forms.EQUALS)
                || !call.arguments().contains(column)
                || !(call.arguments().get(1 - call.arguments().indexOf(column)) instanceof Expr.Literal literal)) {
            return Optional.empty();
        }
        return Optional.of(literal.asKeyOf(column.type()));
    }
}
