package io.riffle.compaction.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.compaction.parquet.RowEncoder;
import io.riffle.compaction.sort.Bytes;
import io.riffle.compaction.sort.Cursor;
import io.riffle.compaction.sort.ExternalSort;
import io.riffle.compaction.sort.KeyEncoder;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.compaction.table.Partition;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type.PrimitiveType;
import org.apache.iceberg.util.StructLikeMap;

/**
 * The diffs of a transaction, in an external sort.
 *
 * <pre>
 * key   = partition:int sortKey         partitions are numbered from 1 as they are met
 * value = diff:long [row]               a delete needs no row, as its key says it all
 * </pre>
 *
 * A row that Iceberg cannot hold goes to partition 0, with its text as its key and the complaint as its row. There it
 * cancels out if the view takes it back, and is otherwise the first thing that a commit meets.
 */
final class Diffs implements AutoCloseable {
    private static final int REFUSED = 0;

    private final List<Field> fields;
    private final List<PrimitiveType> types;
    private final PartitionSpec spec;
    private final KeyEncoder keys;
    private final RowEncoder rows;
    private final ExternalSort sort;
    private final ExternalSort.Feeder feeder;
    private final GenericRecord values;
    private final PartitionKey partitionKey;
    private final Map<StructLike, Integer> partitionNumbers;
    private final List<Partition> partitions = new ArrayList<>();
    private final Bytes key = new Bytes();
    private final Bytes value = new Bytes();

    Diffs(List<Field> fields, Schema schema, PartitionSpec spec, SortOrder order, SpillSpace space, long memoryBytes) {
        this.fields = fields;
        this.spec = spec;
        types = schema.columns().stream()
                .map(column -> column.type().asPrimitiveType())
                .toList();
        keys = KeyEncoder.of(schema, order);
        rows = new RowEncoder(schema);
        sort = new ExternalSort(space, memoryBytes);
        feeder = sort.feeder(1);
        values = GenericRecord.create(schema);
        partitionKey = new PartitionKey(spec, schema);
        partitionNumbers = StructLikeMap.create(spec.partitionType());
    }

    void add(Batch batch) {
        for (int row = 0; row < batch.size(); row++) {
            long diff = batch.diffs().get(row);
            key.clear();
            value.clear();
            value.writeLong(diff);
            int unfit = convert(batch, row);
            if (unfit >= 0) {
                refuse(batch, row, unfit);
            } else {
                key.writeInt(partitionNumber());
                keys.encode(values, key);
                if (diff > 0) {
                    rows.encode(values, value);
                }
            }
            feeder.add(key.array(), key.size(), value.array(), value.size());
        }
    }

    /** By partition and then in the table's order, each row once with its diffs summed, and none whose sum is zero. */
    Sums summed() {
        feeder.flush();
        return new Sums(sort.sorted());
    }

    @Override
    public void close() {
        sort.close();
    }

    /** Fills the values, or says which column's cannot be held. */
    private int convert(Batch batch, int row) {
        for (int index = 0; index < fields.size(); index++) {
            Column column = batch.column(index);
            Object converted =
                    column.isNull(row) ? null : ColumnTypes.convert(column, row, kind(index), types.get(index));
            if (converted == null && !column.isNull(row)) {
                return index;
            }
            values.set(index, converted);
        }
        return -1;
    }

    private void refuse(Batch batch, int row, int unfit) {
        key.writeInt(REFUSED);
        for (int index = 0; index < fields.size(); index++) {
            byte[] text = text(batch, row, index).getBytes(UTF_8);
            key.writeInt(batch.column(index).isNull(row) ? -1 : text.length);
            key.write(text);
        }
        value.write("column \"%s\" holds %s, which Iceberg's type %s cannot"
                .formatted(fields.get(unfit).name(), text(batch, row, unfit), types.get(unfit))
                .getBytes(UTF_8));
    }

    private String text(Batch batch, int row, int index) {
        Object content = Values.get(batch.column(index), kind(index), row);
        return content == null ? "" : TextForm.format(content, kind(index));
    }

    private Kind kind(int index) {
        return fields.get(index).type().kind();
    }

    private int partitionNumber() {
        partitionKey.partition(values);
        Integer known = partitionNumbers.get(partitionKey);
        if (known != null) {
            return known;
        }
        PartitionKey copy = partitionKey.copy();
        partitions.add(new Partition(spec, copy));
        partitionNumbers.put(copy, partitions.size());
        return partitions.size();
    }

    /** A walk over the summed diffs. */
    final class Sums implements AutoCloseable {
        private final Cursor entries;
        private final Bytes current = new Bytes();
        private final Bytes row = new Bytes();
        private boolean started;
        private boolean more;
        private long diff;

        private Sums(Cursor entries) {
            this.entries = entries;
        }

        boolean next() {
            if (!started) {
                started = true;
                more = entries.next();
            }
            for (diff = 0; diff == 0 && more; ) {
                entries.copyKey(current);
                row.clear();
                do {
                    int rowStart = entries.valueStart() + Long.BYTES;
                    diff = Math.addExact(diff, Bytes.longAt(entries.value(), entries.valueStart()));
                    if (row.size() == 0) {
                        row.write(entries.value(), rowStart, entries.valueEnd() - rowStart);
                    }
                    more = entries.next();
                } while (more && entries.compareKey(current) == 0);
            }
            if (diff != 0 && Bytes.intAt(current.array(), 0) == REFUSED) {
                throw SqlState.DATA_EXCEPTION.error(
                        "%s: change or delete the row, or cast the column to text in the view",
                        new String(row.toArray(), UTF_8));
            }
            return diff != 0;
        }

        long diff() {
            return diff;
        }

        /** The same object for all rows of a partition. */
        Partition partition() {
            return partitions.get(Bytes.intAt(current.array(), 0) - 1);
        }

        byte[] sortKey() {
            return Arrays.copyOfRange(current.array(), Integer.BYTES, current.size());
        }

        /** Empty unless the row was inserted. */
        Bytes row() {
            return row;
        }

        @Override
        public void close() {
            entries.close();
        }
    }
}
