package io.riffle.compaction;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.parquet.RowReader;
import io.riffle.compaction.sort.Bytes;
import io.riffle.compaction.sort.Cursor;
import io.riffle.compaction.sort.KeyEncoder;
import io.riffle.compaction.sort.Run;
import java.util.HashSet;
import java.util.Set;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.types.TypeUtil;

/**
 * Reads the live rows of a group's files as entries to sort. A key is the sort key, then the row id if the table has
 * row lineage, then the origin. So no two keys are equal, and the result is the same however the sort goes about it.
 */
final class InputReader {
    private final Table table;
    private final SortOrder order;
    private final int maxRowBytes;
    private final Schema carried;
    private final Schema compared;
    /** Where the row id is among the compared columns, or -1. */
    private final int rowIdIndex;

    /** A run has turned out not to be one. */
    static final class OutOfOrder extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final String location;

        OutOfOrder(String location) {
            super(location + " is not in the order that it claims");
            this.location = location;
        }

        String location() {
            return location;
        }
    }

    InputReader(Table table, int maxRowBytes) {
        this.table = table;
        this.maxRowBytes = maxRowBytes;
        order = table.sortOrder();
        Set<Integer> fieldIds = new HashSet<>();
        order.fields().forEach(field -> fieldIds.add(field.sourceId()));
        if (TableUtil.supportsRowLineage(table)) {
            carried = MetadataColumns.schemaWithRowLineage(table.schema());
            fieldIds.add(MetadataColumns.ROW_ID.fieldId());
        } else {
            carried = table.schema();
        }
        compared = TypeUtil.select(carried, fieldIds);
        rowIdIndex = compared.columns().indexOf(MetadataColumns.ROW_ID);
    }

    static long origin(Cursor entry) {
        return Bytes.longAt(entry.key(), entry.keyEnd() - Long.BYTES);
    }

    /** The columns of the entries' values. */
    Schema schema() {
        return carried;
    }

    SortOrder order() {
        return order;
    }

    /** In the order of the file. Keys and values start their arrays. */
    Cursor entries(Input input) {
        return new Entries(input, carried);
    }

    /** Reads only the key columns. */
    boolean isSorted(Input input) {
        try (Cursor entries = new Checked(new Entries(input, new Schema()), input)) {
            boolean more = true;
            while (more) {
                more = entries.next();
            }
            return true;
        } catch (OutOfOrder violation) {
            return false;
        }
    }

    /** The file as the run that it claims to be. Reading it throws {@link OutOfOrder} where it is not. */
    Run asRun(Input input) {
        long entryCount = input.liveRowCount();
        long openBytes;
        try (RowReader rows = RowReader.open(table, input.task(), compared, new Schema())) {
            openBytes = rows.openBytes();
        }
        return new Run() {
            @Override
            public long entryCount() {
                return entryCount;
            }

            @Override
            public long openBytes() {
                return openBytes;
            }

            @Override
            public Cursor open() {
                return new Checked(entries(input), input);
            }
        };
    }

    private final class Entries extends Cursor {
        private final KeyEncoder keys = KeyEncoder.of(compared, order);
        private final Bytes key = new Bytes();
        private final Input input;
        private final RowReader rows;

        Entries(Input input, Schema columns) {
            this.input = input;
            rows = RowReader.open(table, input.task(), compared, columns);
        }

        @Override
        public boolean next() {
            do {
                if (!rows.next()) {
                    return false;
                }
            } while (input.deleted().isDeleted(rows.position()));
            Bytes row = rows.row();
            if (row.size() > maxRowBytes) {
                String detail = "row %s takes %s bytes, and the limit is %s"
                        .formatted(rows.position(), row.size(), maxRowBytes);
                throw LakeException.reading(input.location(), new LakeException(Reason.ROW_TOO_LARGE, detail));
            }
            key.clear();
            keys.encode(rows.values(), key);
            if (rowIdIndex >= 0) {
                // A row from before an upgrade to version 3 has no id until the next commit.
                Long rowId = rows.values().get(rowIdIndex, Long.class);
                key.writeLong(rowId == null ? Long.MAX_VALUE : rowId);
            }
            key.writeLong(input.firstOrigin() + rows.position());
            showKey(key.array(), 0, key.size());
            showValue(row.array(), 0, row.size());
            return true;
        }

        @Override
        public void close() {
            rows.close();
        }
    }

    private static final class Checked extends Cursor {
        private final Bytes previous = new Bytes();
        private final Cursor entries;
        private final Input input;

        Checked(Cursor entries, Input input) {
            this.entries = entries;
            this.input = input;
        }

        @Override
        public boolean next() {
            if (!entries.next()) {
                return false;
            }
            if (entries.compareKey(previous) < 0) {
                throw new OutOfOrder(input.location());
            }
            entries.copyKey(previous);
            showKey(entries.key(), entries.keyStart(), entries.keyEnd());
            showValue(entries.value(), entries.valueStart(), entries.valueEnd());
            return true;
        }

        @Override
        public void close() {
            entries.close();
        }
    }
}
