package io.riffle.compaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.compaction.error.Reason;
import io.riffle.compaction.sort.SpillSpace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;

class FailureTest extends NumbersTest {
    private Instant now = Instant.EPOCH;

    @Test
    void aFullQuota() {
        appendShuffled(0, 3000);
        appendShuffled(3000, 6000);
        space = SpillSpace.open(directory.resolve("spill"), 20_000);

        assertFails(compactor(TINY), Reason.SPILL_QUOTA, "would pass their quota of 20000 bytes");
    }

    @Test
    void aFullDisk() {
        appendShuffled(0, 3000);
        WatchedFileIO.FREE_BYTES.set(25_000);

        assertFails(compactor(TINY.withTargetFileBytes(10_000)), Reason.DISK_FULL, "No space left on device");
    }

    @Test
    void aRowAboveTheLimit() {
        DataFile file = other.append(
                        List.of(OtherEngine.row(SCHEMA, 1, "a"), OtherEngine.row(SCHEMA, 2, "b".repeat(5000))))
                .get(0);

        assertFails(
                compactor(TINY.withMaxRowBytes(1000)),
                Reason.ROW_TOO_LARGE,
                file.location() + ": row 1 takes 5032 bytes, and the limit is 1000");
    }

    @Test
    void aFlippedBit() throws IOException {
        Path file = path(appendShuffled(0, 3000).location());
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);

        assertFails(compactor(TINY), Reason.CORRUPT_FILE, file + ": bad data page: its checksum does not match");
    }

    @Test
    void aMissingFile() throws IOException {
        Path file = path(appendShuffled(0, 10).location());
        Files.delete(file);

        assertFails(compactor(TINY), Reason.STORAGE, "cannot read file://" + file);
    }

    @Test
    void aTruncatedFileIsLeftOutForLongerEachTimeAndTheOthersGoOn() throws IOException {
        for (int file = 0; file < 5; file++) {
            appendSorted(IntStream.range(10 * file, 10 * file + 10));
        }
        String broken = appendShuffled(50, 60).location();
        byte[] whole = Files.readAllBytes(path(broken));
        Files.write(path(broken), Arrays.copyOf(whole, whole.length / 2));
        Compactor compactor = compactor(TINY);

        assertFails(compactor, Reason.CORRUPT_FILE, broken);
        assertThat(rewritten(compactor.compact(table, Scope.NEEDED)).get(0).rowCount())
                .isEqualTo(50);

        now = now.plusSeconds(61);
        assertThat(compactor.compact(table, Scope.NEEDED)).singleElement().isInstanceOf(Outcome.Failed.class);
        Files.write(path(broken), whole);
        now = now.plusSeconds(61);
        assertThat(compactor.compact(table, Scope.NEEDED)).isEmpty();
        now = now.plusSeconds(61);
        assertThat(rewritten(compactor.compact(table, Scope.NEEDED))).hasSize(1);
        assertThat(numbers()).isEqualTo(range(0, 60));
        assertThat(compactor.failureCount(Reason.CORRUPT_FILE)).isEqualTo(2);
    }

    @Test
    void anInterruptCleansUpAndIsNotAFailure() {
        appendShuffled(0, 10_000);
        Set<Path> before = filesOnDisk(table);
        Compactor compactor = compactor(TINY);

        assertThatThrownBy(() -> compactor.compact(table, Scope.NEEDED, progress -> {
                    if (progress.step() == Progress.Step.MERGING && progress.rowsDone() > 0) {
                        Thread.currentThread().interrupt();
                    }
                }))
                .isInstanceOf(CancellationException.class);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(filesOnDisk(table)).isEqualTo(before);
        assertThat(compactor.plan(table, Scope.NEEDED)).hasSize(1);
    }

    private Compactor compactor(CompactionOptions options) {
        return new Compactor(options.withBackoff(Duration.ofMinutes(1)), space, () -> now);
    }

    private void assertFails(Compactor compactor, Reason reason, String detail) {
        Set<Path> before = filesOnDisk(table);
        long snapshotId = other.table().currentSnapshot().snapshotId();
        List<List<String>> planned = compactor.plan(table, Scope.NEEDED).stream()
                .map(FileGroup::locations)
                .toList();

        assertThat(compactor.compact(table, Scope.NEEDED))
                .isNotEmpty()
                .allSatisfy(outcome -> assertThat(outcome).isInstanceOfSatisfying(Outcome.Failed.class, failed -> {
                    assertThat(failed.detail()).contains(detail).doesNotContain("\n");
                    assertThat(failed.reason()).isEqualTo(reason);
                }));

        assertThat(compactor.failureCount(reason)).isEqualTo(planned.size());
        assertThat(compactor.plan(table, Scope.NEEDED)).noneMatch(group -> planned.contains(group.locations()));
        assertThat(table.currentSnapshot().snapshotId()).isEqualTo(snapshotId);
        assertThat(filesOnDisk(table)).isEqualTo(before);
    }
}
