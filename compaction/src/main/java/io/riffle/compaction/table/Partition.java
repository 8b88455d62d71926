package io.riffle.compaction.table;

import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;

/** The place of a file in a table. An unpartitioned table has one, with no values. */
public record Partition(PartitionSpec spec, StructLike values) {
    public static Partition of(FileScanTask task) {
        return new Partition(task.spec(), task.file().partition());
    }

    /** As in {@code day=2026-01-31/region=north}. */
    public String path() {
        return spec.partitionToPath(values);
    }
}
