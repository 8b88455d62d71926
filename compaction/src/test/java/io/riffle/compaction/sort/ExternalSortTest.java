package io.riffle.compaction.sort;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExternalSortTest {
    private static final HexFormat HEX = HexFormat.of();

    @TempDir
    private Path directory;

    /** In hexadecimal, whose order as text is the bytes' unsigned order. */
    private record Entry(String key, String value) {}

    /** The quotas give spills that are plain, compressed, and some of each. The least budget makes over 1000 runs. */
    @ParameterizedTest
    @CsvSource({
        "0, 1000, 0",
        "1, 1000, 0",
        "3000, 10000000, 0",
        "3000, 300, 1000000000",
        "3000, 5000, 1000000",
        "9000, 50000, 1000000000"
    })
    void equalsASortInMemory(int count, long memoryBytes, long quotaBytes) {
        Random random = new Random(count + memoryBytes);
        SpillSpace space = SpillSpace.open(directory, quotaBytes);
        List<Entry> entries = new ArrayList<>();
        try (ExternalSort sort = new ExternalSort(space, memoryBytes)) {
            List<ExternalSort.Feeder> feeders = List.of(sort.feeder(2), sort.feeder(2));
            for (int index = 0; index < count; index++) {
                byte[] key = bytes(random, random.nextInt(20));
                byte[] value = bytes(random, random.nextInt(200) == 0 ? 3000 : random.nextInt(30));
                feeders.get(random.nextInt(2)).add(key, key.length, value, value.length);
                entries.add(new Entry(HEX.formatHex(key), HEX.formatHex(value)));
            }
            feeders.forEach(ExternalSort.Feeder::flush);

            Comparator<Entry> whole = Comparator.comparing(Entry::key).thenComparing(Entry::value);
            entries.sort(whole);
            for (int reading = 0; reading < 2; reading++) {
                List<Entry> sorted = read(sort);
                assertThat(sorted).isSortedAccordingTo(Comparator.comparing(Entry::key));
                assertThat(sorted.stream().sorted(whole).toList()).isEqualTo(entries);
            }
        }
        assertThat(space.usedBytes()).isZero();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void opensNoMoreRunsThanTheBudgetAllows() {
        AtomicLong open = new AtomicLong();
        AtomicLong most = new AtomicLong();
        try (ExternalSort sort = new ExternalSort(SpillSpace.open(directory, 1 << 20), 100_000)) {
            for (int number = 0; number < 20; number++) {
                sort.add(new OneEntry(new byte[] {(byte) (number * 7 % 20)}, open, most));
            }

            assertThat(read(sort)).hasSize(20).isSortedAccordingTo(Comparator.comparing(Entry::key));
        }
        assertThat(most).hasValue(3);
        assertThat(open).hasValue(0);
    }

    @Test
    void openingClearsLeftoversAndNothingElse() throws IOException {
        Path leftover = Files.createFile(directory.resolve("riffle-1.spill"));
        Path stranger = Files.createFile(directory.resolve("notes.spill"));

        SpillSpace.open(directory, 1);

        assertThat(leftover).doesNotExist();
        assertThat(stranger).exists();
        assertThatThrownBy(() -> SpillSpace.open(stranger, 1))
                .hasMessageStartingWith("cannot use " + stranger + " as the spill directory");
    }

    private static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (random.nextInt(3) - 1);
        }
        return bytes;
    }

    private static List<Entry> read(ExternalSort sort) {
        List<Entry> entries = new ArrayList<>();
        try (Cursor cursor = sort.sorted()) {
            while (cursor.next()) {
                entries.add(new Entry(
                        HEX.formatHex(cursor.key(), cursor.keyStart(), cursor.keyEnd()),
                        HEX.formatHex(cursor.value(), cursor.valueStart(), cursor.valueEnd())));
            }
        }
        return entries;
    }

    private record OneEntry(byte[] only, AtomicLong openCount, AtomicLong most) implements Run {
        @Override
        public long entryCount() {
            return 1;
        }

        @Override
        public long openBytes() {
            return 30_000;
        }

        @Override
        public Cursor open() {
            most.accumulateAndGet(openCount.incrementAndGet(), Math::max);
            return new Cursor() {
                private int steps;

                @Override
                public boolean next() {
                    showKey(only, 0, only.length);
                    return steps++ == 0;
                }

                @Override
                public void close() {
                    openCount.decrementAndGet();
                }
            };
        }
    }
}
