package io.riffle.core.plan;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.batch.Direction;
import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.List;
import java.util.stream.IntStream;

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

    /**
     * Some columns of a table.
     *
     * @param keyValues for a stored table, the values of its first columns if only those rows are needed
     */
    record Source(Table table, List<Integer> columns, List<Expr.Literal> keyValues) implements Node {
        @Override
        public List<Integer> inputs() {
            return List.of();
        }
    }

    /**
     * Turns the messages of a source into diffs of its columns, where {@link Table#isResolvedAfterExchange}. The source's
     * own node then only decodes them.
     */
    record Resolve(int input, Source source) implements Unary {}

    /** Rows that appear in the first epoch, in bucket 0. */
    record Constant(List<Type> types, List<List<Expr.Literal>> rows) implements Node {
        @Override
        public List<Integer> inputs() {
            return List.of();
        }
    }

    record Project(int input, List<Expr> columns) implements Unary {}

    record Filter(int input, Expr condition) implements Unary {}

    record Union(List<Integer> inputs) implements Node {}

    record Negate(int input) implements Unary {}

    /** Each row, without its last column, as many times as that column says. */
    record Repeat(int input) implements Unary {}

    /**
     * Some columns of each row, then the columns of each of the rows that functions give for it, then that one's number.
     * The functions advance side by side, and one that ends early gives nulls.
     *
     * @param keepsEmpty whether a row for which they give nothing stays, with nulls
     */
    record Expand(int input, List<Integer> kept, List<Expr> calls, boolean keepsEmpty) implements Unary {}

    /**
     * One row for each key: the key, then an array of its values or null. The input's columns are the key, the sort
     * values, the value, and whether the row counts.
     */
    record Collect(int input, int keyWidth, List<Direction> order, Kind element, boolean distinct) implements Unary {}

    /** Turns rows into their key and the counts that a {@link Reduce} with the same aggregates sums. */
    record Accumulate(int input, int keyWidth, List<Aggregate> aggregates) implements Unary {}

    /** Moves rows between buckets, and so begins a new stage. */
    record Exchange(int input, Routing routing, List<Integer> key) implements Unary {}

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

    /** Each left row followed by each right row whose first columns are identical to its own. */
    record Join(int left, int right, int keyWidth) implements Node {
        @Override
        public List<Integer> inputs() {
            return List.of(left, right);
        }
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
     * canonical and never null.
     *
     * @param bound canonical too, and of one column, which is the time of the epoch
     * @param inclusive whether a value that equals the bound has been passed
     */
    record Timer(int input, Expr bound, boolean inclusive, Effect effect) implements Unary {
        /** What happens to a row when it is passed. */
        public enum Effect {
            ENTER,
            LEAVE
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
     */
    record View(
            int input,
            List<Field> stored,
            int keyWidth,
            List<Direction> order,
            List<Integer> shown,
            boolean keyIsUnique)
            implements Unary {
        /** The name of a stored column that is only there to be sorted by. */
        public static final String SORT_COLUMN = "?order?";

        /** The stored column to compare with a value in place of a shown one: its canonical form, if the key has that. */
        public static int placeToCompare(List<Field> stored, int place) {
            return stored.get(place).name().equals(SORT_COLUMN) ? place : stored.indexOf(stored.get(place));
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
