package io.riffle.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Direction;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.testing.Rows;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SeparatorsTest {

    /** The values have few different bytes, among them the greatest, and so often begin alike. */
    private static Column column(Random random, int size) {
        BytesColumn.Builder values = new BytesColumn.Builder(size);
        for (int row = 0; row < size; row++) {
            byte[] value = new byte[random.nextInt(9)];
            IntStream.range(0, value.length).forEach(at -> value[at] = (byte) (random.nextInt(3) - 2));
            if (random.nextInt(10) == 0) {
                values.appendNull();
            } else {
                values.append(value);
            }
        }
        return values.build();
    }

    private static RunStore.Bounds bounds(List<Batch> chunks) {
        return new RunStore.Bounds(
                Batch.concat(chunks.stream().map(chunk -> chunk.row(0)).toList()),
                Batch.concat(chunks.stream().map(Batch::lastRow).toList()));
    }

    @Test
    void shortBoundsEncloseTheirChunksAndKeepThemApart() {
        long before = 0;
        long after = 0;
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(Hashing.combine(0, seed));
            RowOrder order = new RowOrder(Stream.generate(() -> Rows.pick(random, Direction.values()))
                    .limit(2)
                    .toList());
            List<Batch> chunks = order.consolidate(Batch.inserts(List.of(column(random, 60), column(random, 60)), 60))
                    .split(1 + random.nextInt(3), Long.MAX_VALUE);
            int cut = 1 + random.nextInt(chunks.size() - 1);
            Separators separators = new Separators(order, 1);
            RunStore.Bounds whole = bounds(chunks);
            RunStore.Bounds found = separators.join(List.of(
                    separators.shorten(bounds(chunks.subList(0, cut))), bounds(chunks.subList(cut, chunks.size()))));

            assertThat(found.firsts().size()).isEqualTo(found.lasts().size()).isEqualTo(chunks.size());
            for (int chunk = 0; chunk < chunks.size(); chunk++) {
                assertThat(order.compare(found.firsts(), chunk, whole.firsts(), chunk))
                        .isNotPositive();
                assertThat(order.compare(found.lasts(), chunk, whole.lasts(), chunk))
                        .isNotNegative();
                if (chunk > 0) {
                    assertThat(order.compare(found.lasts(), chunk - 1, found.firsts(), chunk))
                            .isNegative();
                }
            }
            before += whole.lasts().bytes();
            after += found.lasts().bytes();
        }
        assertThat(after).isLessThan(before);
    }
}
