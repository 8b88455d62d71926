package io.riffle.compaction.parquet;

import static java.util.Objects.requireNonNull;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.sort.Bytes;
import java.util.Iterator;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.util.PartitionUtil;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.jspecify.annotations.Nullable;

/** Reads every row of a data file, deleted or not: some columns as values to compare, and some as bytes to carry. */
public final class RowReader implements AutoCloseable {
    private final String location;
    private final ParquetInput input;
    private final Iterator<BlockMetaData> rowGroups;
    private final ParquetValueReader<StructLike> valueReader;
    private final FieldReader[] fields;
    private final Bytes row = new Bytes();
    private @Nullable StructLike values;
    private long position = -1;
    private long rowGroupEnd;

    private RowReader(ParquetInput input, FileScanTask task, Schema compared, Schema carried) {
        this.input = input;
        location = task.file().location();
        rowGroups = input.rowGroups().iterator();
        Map<Integer, ?> constants = PartitionUtil.constantsMap(task);
        valueReader = InternalReader.create(compared, input.schema(), constants);
        fields = carried.columns().stream()
                .map(field -> FieldReader.of(field, input, constants))
                .toArray(FieldReader[]::new);
    }

    public static RowReader open(Table table, FileScanTask task, Schema compared, Schema carried) {
        ParquetInput input = null;
        try {
            input = new ParquetInput(table, task.file());
            return new RowReader(input, task, compared, carried);
        } catch (RuntimeException failure) {
            if (input != null) {
                input.close();
            }
            throw LakeException.reading(task.file().location(), failure);
        }
    }

    public boolean next() {
        try {
            position++;
            while (position == rowGroupEnd) {
                if (!rowGroups.hasNext()) {
                    return false;
                }
                start(rowGroups.next());
            }
            values = valueReader.read(values);
            row.clear();
            for (FieldReader field : fields) {
                field.read(row);
            }
            return true;
        } catch (RuntimeException | OutOfMemoryError failure) {
            throw LakeException.reading(location, failure);
        }
    }

    private void start(BlockMetaData rowGroup) {
        if (rowGroup.getRowCount() > 0) {
            PageReadStore pages = input.pages(rowGroup, position);
            valueReader.setPageSource(pages);
            for (FieldReader field : fields) {
                field.startRowGroup(pages);
            }
            rowGroupEnd += rowGroup.getRowCount();
        }
    }

    public long position() {
        return position;
    }

    /** The compared columns, in Iceberg's internal representation. */
    public StructLike values() {
        return requireNonNull(values);
    }

    /** The carried columns, as {@link DataWriter} takes them. */
    public Bytes row() {
        return row;
    }

    /** About the memory that this reader takes. */
    public long openBytes() {
        return input.openBytes();
    }

    @Override
    public void close() {
        input.close();
    }
}
