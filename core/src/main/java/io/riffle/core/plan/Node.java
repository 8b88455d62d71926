package io.riffle.core.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.aggregate.Percentile;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An operator of a plan. It names its inputs by their place in the plan, and columns by their place in the input. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "is")
public sealed interface Node {
    List<Integer> inputs();

    /** A node with one input. */
    sealed interface Unary extends Node {
        int input();

        @Override
        default List<Integer> inputs() {
            return List.of(input());
        }
    }

    /** A node with two inputs. */
    sealed interface Binary extends Node {
        int left();

        int right();

        /** How many of the first columns of both must be identical. */
        int keyWidth();

        @Override
        default List<Integer> inputs() {
            return List.of(left(), right());
        }
    }

    /** A node with no input. */
    sealed interface Leaf extends Node {
        @Override
        default List<Integer> inputs() {
            return List.of();
        }
    }

    /**
     * Some columns of a table's messages.
     *
     * @param spoils what a bad value spoils; a plan of version 1 does not say
     */
    record Source(Table table, List<Integer> columns, Spoils spoils) implements Leaf {
        /** How far the error of a bad value reaches. */
        public enum Spoils {
            ROW,
            /** The row stands with its {@link Faults}. */
            VALUE
        }

        public Source {
            spoils = Objects.requireNonNullElse(spoils, Spoils.ROW);
        }

        public Source(Table table, List<Integer> columns) {
            this(table, columns, Spoils.ROW);
        }
    }

    /**
     * Some columns of an imported arrangement: first its content, and then its diffs.
     *
     * @param from its place among the {@link Plan#imports}
     * @param columns their {@linkplain View#label labels}
     * @param probed whether it gives nothing by itself, and a join reads it in place. The columns then follow those of the
     *     join's key, and rows with a null in that are left out
     * @param key if it is probed, the labels of that key
     */
    record Import(int from, List<String> columns, boolean probed, List<String> key) implements Leaf {
        public Import {
            key = Objects.requireNonNullElse(key, List.of());
        }

        public Import(int from, List<String> columns, boolean probed) {
            this(from, columns, probed, List.of());
        }
    }

    /**
     * As an {@link Import}, for a one-off query. It gives at least the rows within its limits.
     *
     * @param key what each of the arrangement's first columns must be
     * @param least the bounds of the column after those
     */
    record Lookup(
            int from,
            List<String> columns,
            List<Allowed> key,
            @Nullable Edge least,
            @Nullable Edge greatest,
            @Nullable Limit limit)
            implements Leaf {

        /** The {@link #worth} from which it finds no more than a row for each key. */
        public static final int UNIQUE = 1000;

        /** That from which its conditions narrow anything. */
        public static final int SOME = 2;

        /** A test of a column against constants: {@code =}, IN, {@code = ANY} or IS NULL. */
        public record Allowed(Type column, String function, List<Expr> operands) {

            /** The only values that it lets through, as a key stores them. */
            public List<Expr.Literal> values() {
                if (function.equals(Forms.IS_NULL)) {
                    return List.of(new Expr.Literal(null, column));
                }
                List<Expr.Literal> given = new ArrayList<>();
                if (!function.equals(Forms.ANY)) {
                    operands.forEach(operand -> given.add(Evaluator.constant(operand)));
                } else if (Evaluator.constant(operands.get(0)).value() instanceof ArrayValue array) {
                    array.elements().forEach(each -> given.add(Expr.Literal.of(each, Type.of(array.element()))));
                }
                given.removeIf(value -> value.text() == null);
                given.replaceAll(value -> value.asKeyOf(column));
                return given.size() < 2 ? given : given.stream().distinct().toList();
            }
        }

        /** A constant that the column cannot store becomes its neighbour, which may be within the bound. */
        public record Edge(Type column, Expr bound, boolean allowsEqual) {

            public Expr.Literal value() {
                return Evaluator.constant(bound).asKeyOf(column);
            }

            public boolean inclusive() {
                return allowsEqual
                        || (value().value() instanceof BigDecimal stored
                                && Evaluator.constant(bound).value() instanceof BigDecimal written
                                && stored.compareTo(written) != 0);
            }
        }

        /**
         * Of each key, only the first so many rows that meet a condition are needed, and those that tie with the last.
         *
         * @param width on how many of the arrangement's first columns rows tie
         */
        public record Limit(long rows, Expr condition, int width, boolean backwards) {}

        /** The more, the fewer rows of an arrangement it is likely to read. */
        public int worth(View view) {
            boolean isUnique = !key.isEmpty() && key.size() == view.keyWidth() && view.keyIsUnique();
            return isUnique
                    ? UNIQUE
                    : 2 * SOME * key.size() + (least != null || greatest != null ? SOME : 0) + (limit != null ? 1 : 0);
        }

        public Lookup reading(int place, List<String> labels, @Nullable Limit most) {
            return new Lookup(place, labels, key, least, greatest, most);
        }

        public boolean isScan() {
            return key.isEmpty() && least == null && greatest == null && limit == null;
        }

        /** The values that the first columns can have together. It stops before a column that would make them too many. */
        public List<List<Expr.Literal>> keys() {
            List<List<Expr.Literal>> keys = List.of(List.of());
            for (Allowed allowed : key) {
                List<Expr.Literal> values = allowed.values();
                if (keys.size() > 1 && (long) keys.size() * values.size() > 100_000) {
                    break;
                }
                List<List<Expr.Literal>> longer = new ArrayList<>();
                for (List<Expr.Literal> start : keys) {
                    for (Expr.Literal value : values) {
                        List<Expr.Literal> next = new ArrayList<>(start);
                        next.add(value);
                        longer.add(next);
                    }
                }
                keys = longer;
            }
            return keys;
        }

        Lookup map(UnaryOperator<Expr> change) {
            Function<@Nullable Edge, @Nullable Edge> edges = edge ->
                    edge == null ? null : new Edge(edge.column(), change.apply(edge.bound()), edge.allowsEqual());
            return new Lookup(
                    from,
                    columns,
                    key.stream()
                            .map(each -> new Allowed(
                                    each.column(),
                                    each.function(),
                                    each.operands().stream().map(change).toList()))
                            .toList(),
                    edges.apply(least),
                    edges.apply(greatest),
                    limit == null
                            ? null
                            : new Limit(
                                    limit.rows(), change.apply(limit.condition()), limit.width(), limit.backwards()));
        }
    }

    /**
     * Once, the rows of the table that this one will replace, as messages of its source, where the topic cannot give them again.
     *
     * @param former the source of that table, the plan's only import. For each new column, {@code origins} has its column or -1
     * @param starts where the topic now begins in each partition
     * @param ends before these offsets a message gives its key no row unless that table has one, since the delete may have expired
     */
    record Inherit(Source former, Source source, List<Long> starts, List<Long> ends, List<Integer> origins)
            implements Leaf {}

    /** As {@link Resolve}, for a table that others import. It stores each key's message as the view's row, and so only once. */
    record Store(int input, Source source) implements Unary {}

    /**
     * Turns the messages of a source into diffs of its columns, where {@link Table#isResolvedAfterExchange}. The source's
     * own node then only decodes them.
     */
    record Resolve(int input, Source source) implements Unary {}

    /** Rows that appear in the first epoch, in bucket 0. */
    record Constant(List<Type> types, List<List<Expr.Literal>> rows) implements Leaf {
        public Batch batch() {
            List<ColumnBuilder> columns = types.stream()
                    .map(type -> type.storage().builder(rows.size()))
                    .toList();
            for (List<Expr.Literal> row : rows) {
                for (int column = 0; column < columns.size(); column++) {
                    Values.append(columns.get(column), row.get(column).value());
                }
            }
            return Batch.inserts(columns.stream().map(ColumnBuilder::build).toList(), rows.size());
        }
    }

    /** @param row the input's columns, by which {@link FailedRows} describes a row. A plan of version 1 has none */
    record Project(
            int input,
            List<Expr> columns,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<Field> row) implements Unary {
        public Project(int input, List<Expr> columns) {
            this(input, columns, null);
        }
    }

    /** @param row as for a {@link Project} */
    record Filter(
            int input,
            Expr condition,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<Field> row) implements Unary {
        public Filter(int input, Expr condition) {
            this(input, condition, null);
        }
    }

    record Union(List<Integer> inputs) implements Node {}

    record Negate(int input) implements Unary {}

    /** Each row, without its last column, as many times as that column says. */
    record Repeat(int input) implements Unary {}

    /**
     * Some columns of each row, then the columns of each of the rows that functions give for it, then that one's number.
     * The functions advance side by side, and one that ends early gives nulls.
     *
     * @param keepsEmpty whether a row for which they give nothing stays, with nulls
     * @param row as for a {@link Project}
     */
    record Expand(
            int input,
            List<Integer> kept,
            List<Expr> calls,
            boolean keepsEmpty,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<Field> row)
            implements Unary {
        public Expand(int input, List<Integer> kept, List<Expr> calls, boolean keepsEmpty) {
            this(input, kept, calls, keepsEmpty, null);
        }
    }

    /**
     * One row for each key: the key, then an array of its values or null. The input's columns are the key, the sort
     * values, the value, and whether the row counts.
     */
    record Collect(int input, int keyWidth, List<Direction> order, Kind element, boolean distinct) implements Unary {}

    /** One row for each key: the key, then percentiles of its values. The input's columns are the key and the value. */
    record Percentiles(int input, int keyWidth, Kind kind, List<Percentile> percentiles) implements Unary {}

    /** Turns rows into their key and the counts that a {@link Reduce} with the same aggregates sums. */
    record Accumulate(int input, int keyWidth, List<Aggregate> aggregates) implements Unary {}

    /**
     * Moves rows between buckets, and so begins a new stage.
     *
     * @param targets the buckets among which it chooses, or none for all
     */
    record Exchange(int input, Routing routing, List<Integer> key, List<Integer> targets) implements Unary {
        public Exchange {
            targets = Objects.requireNonNullElse(targets, List.of());
        }

        public Exchange(int input, Routing routing, List<Integer> key) {
            this(input, routing, key, List.of());
        }
    }

    /** Where an exchange sends a row. */
    enum Routing {
        /** To the bucket of its key. */
        HASH,
        /** The same, with rows of equal key summed first. */
        SUM_AND_HASH,
        /** To every bucket. */
        BROADCAST
    }

    /** One row for each key: the key, then the aggregates. With no key but aggregates, there is always one row. */
    record Reduce(int input, int keyWidth, List<Aggregate> aggregates) implements Unary {}

    /**
     * Each left row followed by each right row whose first columns are identical to its own.
     *
     * @param order the directions in which both sides are arranged, or none if those ascend
     * @param ranges what the query asks of all pairs. The join may give or leave out those that fail one
     */
    record Join(
            int left,
            int right,
            int keyWidth,
            List<Direction> order,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Range> ranges)
            implements Binary {
        /** A time of one side's row is at or after one of the other's. Each is an expression on its own side's columns. */
        public record Range(boolean leftIsLater, Expr later, Expr earlier) {}

        public Join {
            order = Objects.requireNonNullElse(order, List.of());
            ranges = Objects.requireNonNullElse(ranges, List.of());
        }

        public Join(int left, int right, int keyWidth) {
            this(left, right, keyWidth, List.of(), List.of());
        }
    }

    /**
     * Joins each new left row once, to the right side as it is in that epoch. The left side only gains rows.
     *
     * @param order as for a {@link Join}
     * @param condition on a left row followed by a right one
     * @param values of such a pair. They follow the left row in the output
     * @param outer whether a left row with no match stays, with nulls
     */
    record Enrich(
            int left, int right, int keyWidth, List<Direction> order, Expr condition, List<Expr> values, boolean outer)
            implements Binary {}

    /**
     * Each left row followed by the right row of its key that comes last before it. On both sides the column after the key is the
     * time, which on the right is never null.
     *
     * @param direction the order of the times; descending, it finds the first row after
     * @param inclusive whether a right row of the same time counts
     * @param outer whether a left row with no match stays, with nulls
     */
    record AsOf(
            int left,
            int right,
            int keyWidth,
            Direction direction,
            boolean inclusive,
            boolean outer,
            int leftWidth,
            List<Type> rightTypes)
            implements Binary {}

    /**
     * Each row, then the start and the end of its session. The column after the key is a finite time. A session ends a gap after its
     * last row.
     *
     * @param frontier that of the time, if it has one
     * @param onlyClosed whether rows come only once the frontier has passed the end of their session
     */
    record Sessions(
            int input,
            int keyWidth,
            int width,
            long gapMicros,
            @Nullable Expr frontier,
            boolean onlyClosed) implements Unary {}

    /** The rows that the {@linkplain Frontiers frontier} of a column has passed, and that can therefore no longer change. */
    record Final(int input, int column, Expr frontier) implements Unary {}

    /**
     * One row each time that a key enters the input: the first in an order, of those that its epoch brings.
     *
     * @param order the directions of the columns after the key
     */
    record First(
            int input,
            int keyWidth,
            List<Direction> order,
            @Nullable Lapse lapse) implements Unary {
        /** A key of an input that only gains rows enters again with a row whose time lies so long after that of the last one given. */
        public record Lapse(Expr.Ref time, long micros) {}
    }

    /**
     * Each copy of each row, then the number of that copy, then window functions. The input's columns are the partition,
     * the sort values, and the rest, which break ties.
     *
     * @param directions one for each column after the partition
     */
    record Window(int input, int partitionWidth, int sortWidth, List<Direction> directions, List<WindowCall> calls)
            implements Unary {
        public int width() {
            return partitionWidth + directions.size();
        }
    }

    /**
     * The rows whose first column a bound that grows with the time has passed, or those that it has not. That column is
     * canonical, and null only in a row that is to be flagged.
     *
     * @param bound canonical too, and of one column, which is the time of the epoch
     * @param inclusive whether a value that equals the bound has been passed
     */
    record Timer(int input, Expr bound, boolean inclusive, Effect effect) implements Unary {
        /** What happens to a row when it is passed. */
        public enum Effect {
            ENTER,
            LEAVE,
            /** Each row stays, with a last column that says whether it has been passed. That is null if the first column is. */
            FLAG
        }
    }

    /**
     * The best rows of each group. The input's columns are the group, the sort values, and the rest.
     *
     * @param ranks the ranks to append to each row
     * @param groupSize the hint on which the stage was planned, or 0
     */
    record TopK(
            int input,
            int groupWidth,
            List<Direction> order,
            Bounds bounds,
            List<Rank> ranks,
            Form form,
            Stage stage,
            long groupSize)
            implements Unary {

        /** Selects the rows with {@code offset < rank <= last}. */
        public record Bounds(Rank rank, long offset, long last) {}

        /** How rows are numbered. */
        public enum Rank {
            ROW_NUMBER,
            RANK,
            DENSE_RANK
        }

        /** What a stage stores. */
        public enum Form {
            /** Its input, and the rows up to the limit. */
            KEPT,
            /** Its input. */
            DROPPED,
            /** The rows up to the limit, of an input that is never deleted from. */
            MONOTONIC
        }

        /** Whether a stage sees one bucket's share of a group, or all of it. */
        public enum Stage {
            BUCKET,
            FINAL
        }
    }

    /**
     * The result, arranged by its first columns. Those are canonical, so a key whose equal values can be stored
     * differently is stored twice, under one name: in its canonical form among the first columns, and as it is shown.
     *
     * @param order the directions of the first columns if the query has an order; else none
     * @param shown for each column of the result, the stored column that holds it
     * @param keyIsUnique whether no two rows can agree on the first columns
     * @param faults in a stored table and its indexes, the stored column that holds each row's {@link Faults}
     */
    record View(
            int input,
            List<Field> stored,
            int keyWidth,
            List<Direction> order,
            List<Integer> shown,
            boolean keyIsUnique,
            @Nullable Integer faults)
            implements Unary {
        /** The name of a stored column that is only there to be sorted by. */
        public static final String SORT_COLUMN = "?order?";

        public View(
                int input,
                List<Field> stored,
                int keyWidth,
                List<Direction> order,
                List<Integer> shown,
                boolean keyIsUnique) {
            this(input, stored, keyWidth, order, shown, keyIsUnique, null);
        }

        public View over(int other) {
            return new View(other, stored, keyWidth, order, shown, keyIsUnique, faults);
        }

        /** What importers call a stored column, so that they find it in a new definition too. */
        public String label(int place) {
            return shown.contains(place) ? stored.get(place).name() : SORT_COLUMN + place;
        }

        /** The stored column that has a label, or -1. */
        public int placeOf(String label) {
            for (int place : shown) {
                if (stored.get(place).name().equals(label)) {
                    return place;
                }
            }
            return IntStream.range(0, keyWidth)
                    .filter(place -> label(place).equals(label))
                    .findFirst()
                    .orElse(-1);
        }

        /** The stored column to compare with a value in place of a shown one: its canonical form, if the key has that. */
        public static int placeToCompare(List<Field> stored, int place) {
            return stored.get(place).name().equals(SORT_COLUMN) ? place : stored.indexOf(stored.get(place));
        }

        /** The place in the key that has the values of a shown column, or -1. */
        public int keyPlaceOf(int column) {
            int place = placeToCompare(stored, shown.get(column));
            return place < keyWidth ? place : -1;
        }

        /**
         * How many columns Bloom filters are built on. Those serve only look-ups of the whole key, which nobody makes where
         * that is just all the columns, for want of a better one.
         */
        public int filterWidth() {
            return keyIsUnique || keyWidth == 1 || !order.isEmpty() ? keyWidth : 0;
        }

        /** The key's columns, as far as they are shown. */
        public List<String> keyNames() {
            return IntStream.range(0, keyWidth)
                    .takeWhile(place -> shown.stream().anyMatch(column -> placeToCompare(stored, column) == place))
                    .mapToObj(place -> stored.get(place).name())
                    .toList();
        }

        public List<Field> fields() {
            return shown.stream().map(stored::get).toList();
        }
    }
}
