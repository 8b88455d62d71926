package io.riffle.compaction;

import io.riffle.compaction.table.Partition;
import java.util.List;
import org.apache.iceberg.FileScanTask;

/** Files of one partition that are rewritten together, and swapped for the result in one commit. */
public final class FileGroup {
    private final long snapshotId;
    private final long sequenceNumber;
    private final List<FileScanTask> tasks;

    FileGroup(long snapshotId, long sequenceNumber, List<FileScanTask> tasks) {
        this.snapshotId = snapshotId;
        this.sequenceNumber = sequenceNumber;
        this.tasks = List.copyOf(tasks);
    }

    /** Empty if the table has no partitions. */
    public String partitionPath() {
        return partition().path();
    }

    public List<String> locations() {
        return tasks.stream().map(task -> task.file().location()).toList();
    }

    public long bytes() {
        return tasks.stream().mapToLong(task -> task.file().fileSizeInBytes()).sum();
    }

    /** The rows in the files, deleted or not. */
    public long rowCount() {
        return tasks.stream().mapToLong(task -> task.file().recordCount()).sum();
    }

    /** The snapshot that the files and their deletes were taken from. */
    long snapshotId() {
        return snapshotId;
    }

    long sequenceNumber() {
        return sequenceNumber;
    }

    /** Oldest first. */
    List<FileScanTask> tasks() {
        return tasks;
    }

    Partition partition() {
        return Partition.of(tasks.get(0));
    }
}
