package io.riffle.compaction;

import io.riffle.compaction.table.PositionDeletes;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.deletes.PositionDeleteIndex;

/**
 * A file of a group.
 *
 * @param firstOrigin a row's origin is its number among all the group's rows, deleted or not: this plus its position
 * @param deleted the positions known to be deleted, by whichever kind of delete
 */
record Input(FileScanTask task, long firstOrigin, PositionDeleteIndex deleted) {
    static List<Input> of(Table table, FileGroup group) {
        List<Input> inputs = new ArrayList<>();
        long origin = 0;
        for (FileScanTask task : group.tasks()) {
            inputs.add(new Input(task, origin, PositionDeletes.read(table, task)));
            origin += task.file().recordCount();
        }
        return inputs;
    }

    /** Whether the file's writer says that it is in this order. */
    static boolean claims(FileScanTask task, SortOrder order) {
        return order.isUnsorted()
                || Integer.valueOf(order.orderId()).equals(task.file().sortOrderId());
    }

    String location() {
        return task.file().location();
    }

    long liveRowCount() {
        long rowCount = task.file().recordCount();
        long[] deletedCount = {0};
        // A position delete may point past the end of its file.
        deleted.forEach(position -> deletedCount[0] += position < rowCount ? 1 : 0);
        return rowCount - deletedCount[0];
    }
}
