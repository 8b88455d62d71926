package io.riffle.sql.logical;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.aggregate.Percentile;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Expr.Ref;
import io.riffle.core.plan.Frame;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.core.plan.Node.TopK.Rank;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.WindowCall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A relation. Here a {@link Ref} names a column by an id, not by its place, so that operators can move without
 * renumbering. An expression may use an id that its input does not have: that is a correlation with an outer query.
 */
public sealed interface Rel {
    List<Ref> columns();

    List<Rel> inputs();

    /** A relation with one input. */
    sealed interface Unary extends Rel {
        Rel input();

        @Override
        default List<Rel> inputs() {
            return List.of(input());
        }
    }

    /** Some columns of a table, with the place of each in it. */
    record Scan(Table table, List<Ref> columns, List<Integer> places) implements Rel {
        @Override
        public List<Rel> inputs() {
            return List.of();
        }
    }

    record Rows(List<Ref> columns, List<List<Expr.Literal>> rows) implements Rel {
        /** One row of no columns. */
        public static final Rows UNIT = new Rows(List.of(), List.of(List.of()));

        @Override
        public List<Rel> inputs() {
            return List.of();
        }
    }

    record Project(Rel input, List<Ref> columns, List<Expr> values) implements Unary {
        /** An expression over this relation as one over its input. */
        public Expr inline(Expr expr) {
            return expr.substitute(ref -> {
                int place = Columns.place(columns, ref.column());
                return place < 0 ? ref : values.get(place);
            });
        }
    }

    record Filter(Rel input, Expr condition) implements Unary {
        @Override
        public List<Ref> columns() {
            return input.columns();
        }
    }

    /** A right join is a left join with its sides swapped. */
    enum JoinKind {
        INNER,
        LEFT,
        FULL,
        SEMI,
        ANTI
    }

    record Join(JoinKind kind, Rel left, Rel right, Expr condition) implements Rel {
        @Override
        public List<Ref> columns() {
            return kind == JoinKind.SEMI || kind == JoinKind.ANTI
                    ? left.columns()
                    : Columns.concat(left.columns(), right.columns());
        }

        @Override
        public List<Rel> inputs() {
            return List.of(left, right);
        }
    }

    /** All rows of the inputs, whose columns match these by place. */
    record Union(List<Ref> columns, List<Rel> inputs) implements Rel {}

    /**
     * An aggregate.
     *
     * @param name one of {@link Aggregate.Function}'s in lower case, {@code min}, {@code max}, {@link #COLLECT}, {@link #MODE} or {@link #PERCENTILE}
     * @param distinct whether equal values count once. If they are collected and can be stored differently, the order
     *     must have the columns that say which are equal
     * @param order how collected values are sorted. For a mode, its direction says which value wins a tie
     * @param filter which rows are collected; it is never null in a row
     */
    record Call(
            Ref result,
            String name,
            @Nullable Ref argument,
            boolean distinct,
            List<Sort> order,
            @Nullable Ref filter,
            @Nullable Percentile percentile) {
        public static final String MODE = "mode";
        public static final String PERCENTILE = "percentile";

        /** The values as an array, or null if there are none. */
        public static final String COLLECT = "collect";

        public Call(
                Ref result,
                String name,
                @Nullable Ref argument,
                boolean distinct,
                List<Sort> order,
                @Nullable Ref filter) {
            this(result, name, argument, distinct, order, filter, null);
        }

        public Call(Ref result, String name, @Nullable Ref argument, boolean distinct) {
            this(result, name, argument, distinct, List.of(), null);
        }

        /** With values that are collected and tie in the order sorted further. Sorts after the value's own decide nothing. */
        public Call thenBy(List<Sort> more) {
            if (!name.equals(COLLECT) || distinct) {
                return this;
            }
            List<Sort> sorts = new ArrayList<>(order);
            for (Sort sort : more) {
                List<Ref> sorted = sorts.stream().map(Sort::column).toList();
                // Values that tie are collected in ascending order anyway.
                if (sorted.contains(argument)
                        || (sort.column().equals(argument) && sort.direction() == Direction.ASC_NULLS_LAST)) {
                    break;
                }
                if (!sorted.contains(sort.column())) {
                    sorts.add(sort);
                }
            }
            return new Call(result, name, argument, false, sorts, filter);
        }

        public List<Ref> reads() {
            return Stream.concat(
                            Stream.of(argument, filter).filter(Objects::nonNull),
                            order.stream().map(Sort::column))
                    .toList();
        }
    }

    /**
     * Some columns of each row, beside each of the rows that functions give for it. The functions advance side by side.
     *
     * @param outputs the functions' columns, and last the number of each of their rows
     * @param keepsEmpty whether a row for which they give nothing stays, with nulls
     */
    record Expand(Rel input, List<Ref> kept, List<Expr.Call> calls, List<Ref> outputs, boolean keepsEmpty)
            implements Unary {
        @Override
        public List<Ref> columns() {
            return Columns.concat(kept, outputs);
        }

        @Override
        public List<Expr> expressions() {
            return List.copyOf(calls);
        }

        public Expand with(Rel newInput, List<Ref> newKept) {
            return new Expand(newInput, newKept, calls, outputs, keepsEmpty);
        }
    }

    /**
     * One row for each distinct key.
     *
     * @param byValue the keys in which equal values are one, as 1.5 and 1.50 are. A group has them as one of its rows
     *     does. The other keys are compared as they are stored
     * @param total whether there is no key and a row even for no input
     * @param groupSize the user's hint, or 0
     */
    record Group(Rel input, List<Ref> keys, List<Ref> byValue, List<Call> calls, boolean total, long groupSize)
            implements Unary {
        /** With all keys compared as they are stored. */
        public Group(Rel input, List<Ref> keys, List<Call> calls, boolean total, long groupSize) {
            this(input, keys, List.of(), calls, total, groupSize);
        }

        /** One of each set of rows that SQL calls equal. */
        public static Group distinct(Rel input) {
            return new Group(input, input.columns(), Columns.withEqualForms(input.columns()), List.of(), false, 0);
        }

        @Override
        public List<Ref> columns() {
            return Columns.concat(keys, calls.stream().map(Call::result).toList());
        }

        public Group with(Rel newInput, List<Call> newCalls) {
            return new Group(newInput, keys, byValue, newCalls, total, groupSize);
        }
    }

    record Sort(Ref column, Direction direction) {}

    record Ranked(Ref column, Rank rank) {}

    /** The rows within bounds of each group, with their ranks. Remaining ties break on the input's columns in turn. */
    record Top(Rel input, List<Ref> keys, List<Sort> order, Bounds bounds, List<Ranked> ranks, long groupSize)
            implements Unary {
        public static final Bounds UNBOUNDED = new Bounds(Rank.ROW_NUMBER, 0, Long.MAX_VALUE);

        @Override
        public List<Ref> columns() {
            return Columns.concat(
                    input.columns(), ranks.stream().map(Ranked::column).toList());
        }

        public Top with(Rel newInput, Bounds newBounds) {
            return new Top(newInput, keys, order, newBounds, ranks, groupSize);
        }
    }

    /** As {@link Frame.Edge}, with the column of a sort value apart from the number of rows. */
    record Edge(
            Frame.Unit unit,
            long rows,
            @Nullable Ref value,
            @Nullable Edge limit) {
        boolean countsRows() {
            return unit == Frame.Unit.ROWS || (limit != null && limit.countsRows());
        }
    }

    /**
     * A window function: an aggregate, a rank by its name, or one of the two picks.
     *
     * @param number for a pick, as in {@link WindowCall.Picked}; for an aggregate, 0 or {@link #TALLIED}
     */
    record Windowed(Call call, long number, Edge start, Edge end) {
        public static final String PICK = "pick";
        public static final String PICK_NOT_NULL = "pick not null";

        /** Asks for {@link WindowCall.Tallied} in place of the value. */
        public static final long TALLIED = 1;

        public static boolean isPick(String name) {
            return name.equals(PICK) || name.equals(PICK_NOT_NULL);
        }

        public static Optional<Rank> rank(String name) {
            return Arrays.stream(Rank.values())
                    .filter(rank -> rank.name().equalsIgnoreCase(name))
                    .findFirst();
        }

        /** Whether its values depend on how rows that tie follow each other. */
        public boolean tellsPeersApart() {
            return isPick(call.name())
                    || call.name().equals(Call.COLLECT)
                    || rank(call.name()).equals(Optional.of(Rank.ROW_NUMBER))
                    || start.countsRows()
                    || end.countsRows();
        }

        public List<Ref> reads() {
            return Columns.concat(
                    call.reads(),
                    Stream.of(start.value(), end.value())
                            .filter(Objects::nonNull)
                            .toList());
        }
    }

    /**
     * Each row with functions of the rows around it.
     *
     * @param ties how rows that the order makes peers follow each other. Remaining ties break as in {@link Top}
     */
    record Window(Rel input, List<Ref> keys, List<Sort> order, List<Sort> ties, List<Windowed> calls) implements Unary {
        @Override
        public List<Ref> columns() {
            return Columns.concat(
                    input.columns(),
                    calls.stream().map(windowed -> windowed.call().result()).toList());
        }
    }

    /** Each row as many times as one of its columns says. */
    record Repeat(Rel input, Ref times) implements Unary {
        @Override
        public List<Ref> columns() {
            return input.columns().stream()
                    .filter(column -> !column.equals(times))
                    .toList();
        }
    }

    /**
     * A join in which a left row does not meet all right rows that there ever are.
     *
     * @param outer whether a left row with no match stays, with nulls
     */
    record Match(Kind kind, boolean outer, Rel left, Rel right, Expr condition) implements Rel {
        /** Which ones it meets. */
        public enum Kind {
            /** Those that are there when it comes. */
            CURRENT,
            /** The nearest by the inequality of an {@link AsOfCondition}. */
            AS_OF
        }

        @Override
        public List<Ref> columns() {
            return Columns.concat(left.columns(), right.columns());
        }

        @Override
        public List<Rel> inputs() {
            return List.of(left, right);
        }

        @Override
        public List<Expr> expressions() {
            return List.of(condition);
        }
    }

    /**
     * Each row, with the start and the end of its session.
     *
     * @param mayWait whether only final rows are wanted of it
     */
    record Sessions(Rel input, List<Ref> keys, Ref time, long gapMicros, Ref start, Ref end, boolean mayWait)
            implements Unary {
        @Override
        public List<Ref> columns() {
            return Columns.concat(input.columns(), List.of(start, end));
        }

        Sessions with(Rel newInput, List<Ref> newKeys) {
            return new Sessions(newInput, newKeys, time, gapMicros, start, end, mayWait);
        }
    }

    /**
     * The input as a collection that only gains rows.
     *
     * @param lapseMicros after how long an id that has come once may come again, or 0 if never
     */
    record Emit(Rel input, Mode mode, List<Ref> key, long lapseMicros) implements Unary {
        /** How that comes about. */
        public enum Mode {
            /** Each row waits until it can no longer change. */
            FINAL,
            /** A row is given whenever a key enters. */
            FIRST,
            /** No row waits, but where the query leaves open which row stands for an id, the first to come does. */
            APPEND
        }

        @Override
        public List<Ref> columns() {
            return input.columns();
        }
    }

    /**
     * A top-1 that is to keep the first row for good, if its input allows that.
     *
     * @param top on an input that may have more columns than are shown
     * @param arrival those that say in which order its rows came, if they are known
     * @param emit what asks for it
     */
    record Earliest(Top top, List<Ref> arrival, List<Ref> columns, Emit.Mode emit, long lapseMicros) implements Unary {
        @Override
        public Rel input() {
            return top.input();
        }
    }

    /** What this relation itself evaluates. */
    default List<Expr> expressions() {
        return this instanceof Project project
                ? project.values()
                : this instanceof Filter filter
                        ? List.of(filter.condition())
                        : this instanceof Join join ? List.of(join.condition()) : List.of();
    }

    default Rel where(List<Expr> conditions) {
        return conditions.isEmpty() ? this : new Filter(this, Expr.and(conditions));
    }

    /** Only these columns, in this order. */
    default Rel keep(List<Ref> kept) {
        return kept.equals(columns()) ? this : new Project(this, kept, List.copyOf(kept));
    }

    /** All columns, and some computed ones after them. */
    default Rel extend(List<Ref> added, List<? extends Expr> values) {
        List<Ref> own = columns();
        return added.isEmpty() ? this : new Project(this, Columns.concat(own, added), Columns.concat(own, values));
    }
}
