package io.riffle.compaction;

import io.riffle.compaction.table.Snapshots;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.BinPacking;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.StructLikeWrapper;

/** Chooses groups from the table's metadata alone. A file stays in its partition, under the spec that it has. */
final class Planner {
    private static final double SMALL_SHARE = 0.75;
    /** Below this share of the target, a file is cheap enough to rewrite with any others. */
    private static final int CHEAP_DIVISOR = 64;
    /** Every reader pays for each delete file that does not name its data file, however few rows it hits. */
    private static final int MAX_SHARED_DELETE_FILES = 8;

    private static final int OPEN_BINS = 16;
    private static final Comparator<FileScanTask> OLDEST_FIRST = Comparator.<FileScanTask, Long>comparing(
                    task -> task.file().dataSequenceNumber(), Comparator.nullsFirst(Comparator.naturalOrder()))
            .thenComparing(task -> task.file().location());

    private final Table table;
    private final CompactionOptions options;

    private record Place(int specId, StructLikeWrapper values) {}

    Planner(Table table, CompactionOptions options) {
        this.table = table;
        this.options = options;
    }

    List<FileGroup> plan(Scope scope, Predicate<String> isHeld) {
        Snapshot snapshot = table.currentSnapshot();
        if (snapshot == null) {
            return List.of();
        }
        Map<Place, List<FileScanTask>> partitions = new LinkedHashMap<>();
        Snapshots.files(table, snapshot).stream()
                .filter(task -> task.file().format() == FileFormat.PARQUET)
                .filter(task -> scope == Scope.EVERYTHING
                        || ((isSmall(task) || isDue(task))
                                && !isHeld.test(task.file().location())))
                .sorted(OLDEST_FIRST)
                .forEach(task -> partitions
                        .computeIfAbsent(place(task), place -> new ArrayList<>())
                        .add(task));
        long binBytes = scope == Scope.EVERYTHING ? options.fullGroupBytes() : options.targetFileBytes();
        List<FileGroup> groups = new ArrayList<>();
        for (List<FileScanTask> files : partitions.values()) {
            for (List<FileScanTask> bin : new BinPacking.ListPacker<FileScanTask>(binBytes, OPEN_BINS, false)
                    .pack(files, Planner::liveBytes)) {
                List<FileScanTask> chosen = scope == Scope.EVERYTHING ? bin : worthRewriting(bin);
                if (!chosen.isEmpty()) {
                    groups.add(new FileGroup(snapshot.snapshotId(), snapshot.sequenceNumber(), chosen));
                }
            }
        }
        return groups;
    }

    private static Place place(FileScanTask task) {
        return new Place(
                task.spec().specId(),
                StructLikeWrapper.forType(task.spec().partitionType())
                        .set(task.file().partition()));
    }

    /**
     * Leaves out a file that is larger than all the smaller ones together. So a row's file at least doubles with each
     * rewrite, and a trickle of appends does not have a large file rewritten over and over.
     */
    private List<FileScanTask> worthRewriting(List<FileScanTask> bin) {
        List<FileScanTask> chosen = new ArrayList<>(bin);
        long bytes = bin.stream().mapToLong(Planner::liveBytes).sum();
        if (bin.size() > 1
                && bytes >= SMALL_SHARE * options.targetFileBytes()
                && bin.stream().allMatch(this::isSmall)) {
            return bin;
        }
        for (FileScanTask largest : bin.stream()
                .filter(task -> !isDue(task))
                .sorted(Comparator.comparingLong(Planner::liveBytes).reversed())
                .toList()) {
            long own = liveBytes(largest);
            if (own <= bytes - own || own <= options.targetFileBytes() / CHEAP_DIVISOR) {
                break;
            }
            chosen.remove(largest);
            bytes -= own;
        }
        return chosen.size() >= options.minInputFiles() || chosen.stream().anyMatch(this::isDue) ? chosen : List.of();
    }

    private boolean isSmall(FileScanTask task) {
        return task.file().fileSizeInBytes() < SMALL_SHARE * options.targetFileBytes();
    }

    /** Whether the file is worth rewriting even alone. */
    private boolean isDue(FileScanTask task) {
        long shared = task.deletes().stream()
                .filter(file -> !ContentFileUtil.isFileScoped(file))
                .count();
        long mayBeDeleted =
                task.deletes().stream().mapToLong(DeleteFile::recordCount).sum();
        return !Input.claims(task, table.sortOrder())
                || shared > MAX_SHARED_DELETE_FILES
                || mayBeDeleted >= options.deletedRatio() * task.file().recordCount();
    }

    private static long liveBytes(FileScanTask task) {
        long deleted = task.deletes().stream()
                .filter(ContentFileUtil::isFileScoped)
                .mapToLong(DeleteFile::recordCount)
                .sum();
        double liveShare =
                1 - Math.min(1, deleted / (double) Math.max(1, task.file().recordCount()));
        return (long) (task.file().fileSizeInBytes() * liveShare);
    }
}
