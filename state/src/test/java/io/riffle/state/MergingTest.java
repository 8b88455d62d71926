package io.riffle.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** How much merges write. Each byte of that goes to Kafka too. */
class MergingTest {
    private final MemoryEntries stored = new MemoryEntries(Long.MAX_VALUE);
    private long written;
    private long epoch;

    private final Entries.Writable counted = new Entries.Writable() {
        @Override
        public byte @Nullable [] get(byte[] key) {
            return stored.get(key);
        }

        @Override
        public void put(byte[] key, byte[] value) {
            written += key.length + value.length;
            stored.put(key, value);
        }

        @Override
        public void delete(byte[] key) {
            stored.delete(key);
        }
    };

    private final Arrangement arrangement =
            new Arrangement(1, Layout.ascending(1), new Sizes(256, 96 << 10, 1024), counted, new ChunkCache(1 << 20));

    @Test
    void mergesThatHavePiledUpDoNotEachRewriteAllAtRest() {
        for (int merge = 0; merge < 40; merge++) {
            for (int run = 0; run < 4; run++) {
                append(250);
            }
            arrangement.planMerges(Horizon.ALL, false);
        }
        assertThat(arrangement.isBehind()).isTrue();

        written = 0;
        rest(Horizon.ALL, Integer.MAX_VALUE);

        assertThat(arrangement.isBehind()).isFalse();
        assertThat(arrangement.runCount()).isOne();
        assertThat(arrangement.runs().records()).isEqualTo(40_000);
        assertThat(written).isLessThan(5 * stored.bytes());
    }

    @Test
    void inputThatRestsNowAndThenHasAllWrittenOnce() {
        append(20_000);
        append(20_000);

        written = 0;
        for (int burst = 0; burst < 100; burst++) {
            rest(Horizon.ALL, 10);
            append(1);
        }

        assertThat(arrangement.runs().records()).isEqualTo(40_100);
        assertThat(written).isBetween(stored.bytes() * 9 / 10, stored.bytes() * 3 / 2);
    }

    @Test
    void aReaderThatAlwaysHoldsTheLastEpochHasAllWrittenOnce() {
        append(20_000);
        append(20_000);

        written = 0;
        for (int burst = 0; burst < 20; burst++) {
            append(1);
            rest(new Hold(epoch - 1, List.of()), Integer.MAX_VALUE);
        }

        assertThat(arrangement.runs().records()).isEqualTo(40_020);
        assertThat(written).isBetween(stored.bytes() * 9 / 10, stored.bytes() * 3 / 2);
    }

    /** The keys of different epochs interleave. */
    private void append(int rows) {
        epoch++;
        LongColumn keys = LongColumn.of(
                LongStream.range(0, rows).map(row -> row * 1000 + epoch).toArray());
        arrangement.append(epoch, Batch.inserts(List.of(keys), rows));
    }

    private void rest(Horizon horizon, int mostSlices) {
        arrangement.planMerges(horizon, true);
        for (int slice = 0; slice < mostSlices && arrangement.isMerging(); slice++) {
            arrangement.mergeSlice();
            arrangement.planMerges(horizon, true);
        }
    }
}
