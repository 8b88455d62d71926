package io.riffle.compaction.table;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;

/** Lists the data files of a snapshot, each with the delete files that apply to it. */
public final class Snapshots {
    private Snapshots() {}

    public static List<FileScanTask> files(Table table, Snapshot snapshot) {
        return list(table.newScan().useSnapshot(snapshot.snapshotId()));
    }

    public static List<FileScanTask> filesWithStatistics(Table table, Snapshot snapshot, List<String> columns) {
        return list(table.newScan().useSnapshot(snapshot.snapshotId()).includeColumnStats(columns));
    }

    private static List<FileScanTask> list(TableScan scan) {
        try (CloseableIterable<FileScanTask> tasks = scan.planFiles()) {
            List<FileScanTask> files = new ArrayList<>();
            tasks.forEach(files::add);
            return files;
        } catch (IOException failure) {
            throw new UncheckedIOException(
                    "cannot list the files of " + scan.table().name(), failure);
        }
    }
}
