package io.riffle.compaction.sink;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.table.NewFiles;
import io.riffle.compaction.table.Partition;
import io.riffle.compaction.table.PositionDeletes;
import io.riffle.compaction.table.Snapshots;
import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.util.PartitionMap;
import org.jspecify.annotations.Nullable;

/** Finds a live row in a snapshot for every delete. The deletes come sorted, and are taken as many at a time as fit. */
final class DeleteSearch {
    private final Table table;
    private final KeyRanges ranges;
    private final long memoryBytes;
    private final List<Candidate> all = new ArrayList<>();
    private final PartitionMap<List<Candidate>> byPartition;

    DeleteSearch(Table table, Snapshot snapshot, SortOrder order, long memoryBytes) {
        this.table = table;
        this.memoryBytes = memoryBytes;
        ranges = new KeyRanges(order);
        byPartition = PartitionMap.create(table.specs());
        Snapshots.filesWithStatistics(table, snapshot, ranges.boundedColumnNames()).stream()
                .filter(task -> PositionDeletes.files(task).stream()
                                .mapToLong(DeleteFile::recordCount)
                                .sum()
                        < task.file().recordCount())
                // Rows that changed lately tend to change again, and each find spares the older files a look.
                .sorted(Comparator.<FileScanTask>comparingLong(
                                task -> task.file().dataSequenceNumber())
                        .reversed())
                .forEach(task -> all.add(new Candidate(task)));
        for (Candidate file : all) {
            byPartition
                    .computeIfAbsent(file.task.spec().specId(), file.task.file().partition(), ArrayList::new)
                    .add(file);
        }
    }

    void findAll(Diffs.Sums sums) {
        for (boolean more = sums.next(); more; ) {
            Partition partition = sums.partition();
            Wanted wanted = new Wanted();
            for (; more && sums.partition() == partition && wanted.bytes() <= memoryBytes; more = sums.next()) {
                if (sums.diff() < 0) {
                    wanted.add(sums.sortKey(), -sums.diff());
                }
            }
            List<Candidate> own = byPartition.get(partition.spec().specId(), partition.values());
            if (own != null) {
                own.forEach(file -> file.search(wanted));
            }
            if (wanted.count() > 0) {
                throw SqlState.DATA_CORRUPTED.error(
                        "the table lacks %s of the rows to delete, so another writer has changed it; create the sink again",
                        wanted.count());
            }
        }
    }

    /** A file may have only one vector, so the new one holds the old one's positions and takes its place. */
    void addVectors(RowDelta delta, NewFiles vectors) {
        for (Candidate file : all) {
            if (file.changed) {
                delta.addDeletes(PositionDeletes.write(vectors, file.task.file(), file.deleted()))
                        .validateDataFilesExist(List.of(file.task.file().location()));
                PositionDeletes.files(file.task).forEach(delta::removeDeletes);
            }
        }
    }

    private final class Candidate {
        private final FileScanTask task;
        private @Nullable PositionDeleteIndex deleted;
        private boolean changed;

        Candidate(FileScanTask task) {
            this.task = task;
        }

        void search(Wanted wanted) {
            if (wanted.count() == 0 || !wanted.overlaps(ranges.of(task.file()))) {
                return;
            }
            Crew.checkInterrupt();
            try (FileProbe probe = new FileProbe(table, task.file(), ranges)) {
                probe.find(wanted, this::delete);
            } catch (RuntimeException failure) {
                throw LakeException.reading(task.file().location(), failure);
            }
        }

        private boolean delete(long position) {
            if (deleted().isDeleted(position)) {
                return false;
            }
            deleted().delete(position);
            changed = true;
            return true;
        }

        PositionDeleteIndex deleted() {
            if (deleted == null) {
                deleted = PositionDeletes.read(table, task);
            }
            return deleted;
        }
    }
}
