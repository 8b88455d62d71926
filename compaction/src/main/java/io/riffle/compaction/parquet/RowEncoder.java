package io.riffle.compaction.parquet;

import static java.util.Objects.requireNonNull;

import io.riffle.compaction.sort.Bytes;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetValueWriter;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;

/** Makes {@link Cells} of rows in Iceberg's internal representation, by catching what Iceberg's writer gives Parquet. */
public final class RowEncoder {
    private final ParquetValueWriter<StructLike> writer;
    private final Cell[] cells;

    public RowEncoder(Schema schema) {
        MessageType type = ParquetSchemaUtil.convert(schema, "table");
        Map<ColumnDescriptor, Cell> byColumn = new LinkedHashMap<>();
        type.getColumns().forEach(column -> byColumn.put(column, new Cell(column.getMaxRepetitionLevel() > 0)));
        cells = byColumn.values().toArray(Cell[]::new);
        writer = InternalWriter.createWriter(schema, type);
        writer.setColumnStore(new Store(byColumn));
    }

    public void encode(StructLike values, Bytes row) {
        writer.write(0, values);
        for (Cell cell : cells) {
            Cells.writeLength(cell.triples.size(), row);
            row.write(cell.triples.array(), 0, cell.triples.size());
            cell.triples.clear();
        }
    }

    private static final class Cell implements ColumnWriter {
        private final Bytes triples = new Bytes();
        private final boolean repeated;

        Cell(boolean repeated) {
            this.repeated = repeated;
        }

        private Bytes levels(int repetition, int definition) {
            if (repeated) {
                triples.write(repetition);
            }
            triples.write(definition);
            return triples;
        }

        @Override
        public void write(int value, int repetition, int definition) {
            levels(repetition, definition).writeInt(value);
        }

        @Override
        public void write(long value, int repetition, int definition) {
            levels(repetition, definition).writeLong(value);
        }

        @Override
        public void write(boolean value, int repetition, int definition) {
            levels(repetition, definition).write(value ? 1 : 0);
        }

        @Override
        public void write(float value, int repetition, int definition) {
            write(Float.floatToRawIntBits(value), repetition, definition);
        }

        @Override
        public void write(double value, int repetition, int definition) {
            write(Double.doubleToRawLongBits(value), repetition, definition);
        }

        @Override
        public void write(Binary value, int repetition, int definition) {
            levels(repetition, definition);
            if (repeated) {
                triples.writeInt(value.length());
            }
            Cells.writeBinary(value, triples);
        }

        @Override
        public void writeNull(int repetition, int definition) {
            levels(repetition, definition);
        }

        @Override
        public long getBufferedSizeInMemory() {
            return triples.size();
        }

        @Override
        public void close() {}
    }

    /** Iceberg's writer asks a store for its columns and nothing else. */
    private record Store(Map<ColumnDescriptor, Cell> cells) implements ColumnWriteStore {
        @Override
        public ColumnWriter getColumnWriter(ColumnDescriptor column) {
            return requireNonNull(cells.get(column));
        }

        @Override
        public void flush() {}

        @Override
        public void endRecord() {}

        @Override
        public long getAllocatedSize() {
            return 0;
        }

        @Override
        public long getBufferedSize() {
            return 0;
        }

        @Override
        public String memUsageString() {
            return "";
        }

        @Override
        public void close() {}
    }
}
