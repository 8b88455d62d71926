package io.riffle.topology.operator;

import io.riffle.core.batch.Direction;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Node.TopK.Bounds;
import io.riffle.core.plan.Node.TopK.Form;
import io.riffle.core.plan.Node.TopK.Rank;
import io.riffle.core.plan.Node.TopK.Stage;
import io.riffle.core.plan.Table;
import io.riffle.core.testing.Rows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TopKTest {
    static Stream<Arguments> trials() {
        return Arrays.stream(Form.values())
                .flatMap(form -> Arrays.stream(Rank.values())
                        .flatMap(rank -> LongStream.range(0, Long.getLong("trials", 24))
                                .mapToObj(seed -> Arguments.of(form, rank, seed))));
    }

    @ParameterizedTest
    @MethodSource("trials")
    void equalsRankingFromScratch(Form form, Rank rank, long seed) {
        Trial trial = new Trial(
                seed * 9 + form.ordinal() * 3L + rank.ordinal(),
                form == Form.MONOTONIC ? Table.Envelope.APPEND : Table.Envelope.UPSERT);
        Random random = trial.random();
        int groupWidth = random.nextInt(4) == 0 ? 0 : 1;
        List<Direction> order = List.of(Rows.pick(random, Direction.values()));
        long offset = Rows.pick(random, 0, 0, 1, 4);
        Bounds bounds = new Bounds(
                rank,
                offset,
                Rows.pick(random, offset, offset + 1, offset + 1, offset + 2, offset + 3, offset + 20, Long.MAX_VALUE));
        List<Rank> shown = Rows.pick(random, List.of(), List.of(), List.of(rank), List.of(Rank.values()));
        int input = 0;
        if (seed % 2 == 0) {
            input = trial.add(new Node.TopK(
                    input, groupWidth, order, new Bounds(rank, 0, bounds.last()), List.of(), form, Stage.BUCKET, 0));
        }
        input = groupWidth == 0
                ? trial.exchange(input, Node.Routing.HASH)
                : trial.exchange(input, Node.Routing.HASH, 0);
        trial.add(new Node.TopK(input, groupWidth, order, bounds, shown, form, Stage.FINAL, 0));

        trial.check(
                3 + shown.size(),
                rows -> Trial.groups(rows, groupWidth).stream()
                        .flatMap(group -> select(group, groupWidth, order.get(0), bounds, shown).stream())
                        .toList());
    }

    private static List<List<Long>> select(
            List<List<Long>> group, int sortColumn, Direction direction, Bounds bounds, List<Rank> shown) {
        Comparator<Long> values = direction.descending() ? Comparator.reverseOrder() : Comparator.naturalOrder();
        Comparator<List<Long>> byValue = Comparator.comparing(
                row -> row.get(sortColumn),
                direction.nullsFirst() ? Comparator.nullsFirst(values) : Comparator.nullsLast(values));
        Comparator<Long> plain = Comparator.nullsLast(Comparator.naturalOrder());
        List<List<Long>> sorted = group.stream()
                .sorted(byValue.thenComparing(row -> row.get(1), plain).thenComparing(row -> row.get(2), plain))
                .toList();
        List<List<Long>> selected = new ArrayList<>();
        for (int place = 0; place < sorted.size(); place++) {
            List<Long> row = sorted.get(place);
            List<List<Long>> better = sorted.stream()
                    .filter(other -> byValue.compare(other, row) < 0)
                    .toList();
            Map<Rank, Long> ranks = Map.of(
                    Rank.ROW_NUMBER, place + 1L,
                    Rank.RANK, better.size() + 1L,
                    Rank.DENSE_RANK,
                            better.stream()
                                            .map(other -> other.get(sortColumn))
                                            .distinct()
                                            .count()
                                    + 1);
            if (ranks.get(bounds.rank()) > bounds.offset() && ranks.get(bounds.rank()) <= bounds.last()) {
                selected.add(Stream.concat(row.stream(), shown.stream().map(ranks::get))
                        .toList());
            }
        }
        return selected;
    }
}
