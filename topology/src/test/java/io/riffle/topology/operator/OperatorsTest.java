package io.riffle.topology.operator;

import io.riffle.core.aggregate.Aggregate;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class OperatorsTest {
    private static final Expr.Ref G = new Expr.Ref(0, Type.INTEGER);
    private static final Expr.Ref V = new Expr.Ref(1, Type.INTEGER);
    private static final Expr.Ref W = new Expr.Ref(2, Type.INTEGER);

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("trials", 16));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void statelessOperatorsEqualRecomputation(long seed) {
        Trial trial = new Trial(seed, Table.Envelope.UPSERT);
        int smaller = trial.add(new Node.Filter(0, Expr.test("<", G, V)));
        int others = trial.add(new Node.Union(List.of(0, trial.add(new Node.Negate(smaller)))));
        Expr copies = Expr.call(Forms.COALESCE, Type.INTEGER, W, Expr.Literal.of(3L, Type.INTEGER));
        trial.add(new Node.Repeat(trial.add(
                new Node.Project(others, List.of(Expr.call("-", Type.INTEGER, G, V), copies)))));

        trial.check(
                1,
                rows -> rows.stream()
                        .flatMap(row -> {
                            Long difference = row.get(0) == null || row.get(1) == null ? null : row.get(0) - row.get(1);
                            int times = difference != null && difference < 0
                                    ? 0
                                    : Objects.requireNonNullElse(row.get(2), 3L).intValue();
                            return Collections.nCopies(times, Collections.singletonList(difference)).stream();
                        })
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void reduceEqualsRecomputation(long seed) {
        Trial trial = new Trial(seed, Table.Envelope.UPSERT);
        int keyWidth = seed % 4 == 0 ? 0 : 1;
        List<Aggregate> aggregates = List.of(
                Aggregate.COUNT_ROWS,
                new Aggregate(Aggregate.Function.COUNT, 1, Type.INTEGER),
                new Aggregate(Aggregate.Function.SUM, 1, Type.INTEGER),
                new Aggregate(Aggregate.Function.BOOL_AND, 2, Type.BOOLEAN),
                new Aggregate(Aggregate.Function.BOOL_OR, 2, Type.BOOLEAN));
        int counts = trial.add(new Node.Accumulate(0, keyWidth, aggregates));
        Node.Routing routing = seed % 3 == 0 ? Node.Routing.HASH : Node.Routing.SUM_AND_HASH;
        trial.add(new Node.Reduce(
                keyWidth == 0 ? trial.exchange(counts, routing) : trial.exchange(counts, routing, 0),
                keyWidth,
                aggregates));

        trial.check(
                keyWidth + aggregates.size(),
                rows -> (keyWidth == 0 ? List.of(rows) : Trial.groups(rows, 1))
                        .stream()
                                .map(group -> {
                                    List<Long> result = new ArrayList<>(
                                            keyWidth == 0
                                                    ? List.of()
                                                    : group.get(0).subList(0, 1));
                                    result.addAll(Arrays.asList(
                                            (long) group.size(),
                                            values(group, 1).count(),
                                            values(group, 1).reduce(Long::sum).orElse(null),
                                            values(group, 2).reduce(Math::min).orElse(null),
                                            values(group, 2).reduce(Math::max).orElse(null)));
                                    return result;
                                })
                                .toList());
    }

    private static Stream<Long> values(List<List<Long>> rows, int column) {
        return rows.stream().map(row -> row.get(column)).filter(Objects::nonNull);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void distinctEqualsRecomputation(long seed) {
        Trial trial = new Trial(seed, Table.Envelope.UPSERT);
        trial.add(new Node.Reduce(trial.exchange(0, Node.Routing.SUM_AND_HASH, 0, 1, 2), 3, List.of()));

        trial.check(3, rows -> rows.stream().distinct().toList());
    }

    /** Both sides change in the same epochs, and with one group a key's matches span many slices. */
    @ParameterizedTest
    @MethodSource("seeds")
    void joinEqualsRecomputation(long seed) {
        Trial trial = new Trial(seed, Table.Envelope.UPSERT);
        int keyWidth = seed % 4 == 0 ? 0 : 1;
        int right = trial.add(new Node.Project(0, List.of(W, G)));
        trial.add(
                keyWidth == 0
                        ? new Node.Join(0, trial.exchange(right, Node.Routing.BROADCAST), 0)
                        : new Node.Join(
                                trial.exchange(0, Node.Routing.HASH, 0),
                                trial.exchange(right, Node.Routing.HASH, 0),
                                1));

        trial.check(
                5,
                rows -> rows.stream()
                        .flatMap(left -> rows.stream()
                                .filter(other -> keyWidth == 0 || Objects.equals(left.get(0), other.get(2)))
                                .map(other -> Arrays.asList(
                                        left.get(0), left.get(1), left.get(2), other.get(2), other.get(0))))
                        .toList());
    }
}
