package io.riffle.compaction.sink;

import io.riffle.compaction.sink.KeyRanges.Bounds;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** A column of a sink's file: its values and its bounds, in Iceberg's internal representation. */
record StoredColumn(ColumnDescriptor descriptor, Type type) {
    static StoredColumn of(NestedField column, MessageType file) {
        return file.getColumns().stream()
                .filter(stored -> stored.getPrimitiveType().getId() != null
                        && stored.getPrimitiveType().getId().intValue() == column.fieldId())
                .map(stored -> new StoredColumn(stored, column.type()))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("it has no column " + column.name()));
    }

    /** The reader's value, after which it moves on. */
    @Nullable
    Object read(ColumnReader reader) {
        Object value = null;
        if (reader.getCurrentDefinitionLevel() == descriptor.getMaxDefinitionLevel()) {
            value = switch (descriptor.getPrimitiveType().getPrimitiveTypeName()) {
                case BOOLEAN -> reader.getBoolean();
                case INT32 -> whole(reader.getInteger());
                case INT64 -> whole(reader.getLong());
                case FLOAT -> reader.getFloat();
                case DOUBLE -> reader.getDouble();
                default -> decode(reader.getBinary().toByteBuffer());
            };
        }
        reader.consume();
        return value;
    }

    @Nullable
    Bounds bounds(BlockMetaData rowGroup) {
        Statistics<?> statistics = chunk(rowGroup).getStatistics();
        if (statistics == null || !statistics.isNumNullsSet()) {
            return null;
        }
        if (!statistics.hasNonNullValue()) {
            return statistics.getNumNulls() == rowGroup.getRowCount() ? new Bounds(null, null, true) : null;
        }
        return bounds(
                ByteBuffer.wrap(statistics.getMinBytes()),
                ByteBuffer.wrap(statistics.getMaxBytes()),
                statistics.getNumNulls() > 0);
    }

    /** By each page's first row. Parquet writes no index for a column with a NaN, which then counts as one page. */
    NavigableMap<Long, Optional<Bounds>> pageBounds(ParquetFileReader file, BlockMetaData rowGroup) throws IOException {
        NavigableMap<Long, Optional<Bounds>> pages = new TreeMap<>();
        ColumnIndex index = file.readColumnIndex(chunk(rowGroup));
        if (index == null) {
            pages.put(0L, Optional.ofNullable(bounds(rowGroup)));
            return pages;
        }
        OffsetIndex offsets = file.readOffsetIndex(chunk(rowGroup));
        List<ByteBuffer> least = index.getMinValues();
        List<ByteBuffer> greatest = index.getMaxValues();
        List<Long> nullCounts = index.getNullCounts();
        for (int page = 0; page < offsets.getPageCount(); page++) {
            Bounds bounds = index.getNullPages().get(page)
                    ? new Bounds(null, null, true)
                    : bounds(least.get(page), greatest.get(page), nullCounts == null || nullCounts.get(page) > 0);
            pages.put(offsets.getFirstRowIndex(page), Optional.of(bounds));
        }
        return pages;
    }

    private Bounds bounds(ByteBuffer least, ByteBuffer greatest, boolean mayHaveNulls) {
        return new Bounds(decode(least), decode(greatest), mayHaveNulls);
    }

    /** Iceberg writes single values as Parquet does, except for decimals that Parquet keeps in integers. */
    private Object decode(ByteBuffer plain) {
        ByteBuffer bytes = plain.slice().order(ByteOrder.LITTLE_ENDIAN);
        return switch (descriptor.getPrimitiveType().getPrimitiveTypeName()) {
            case INT32 -> whole(bytes.getInt());
            case INT64 -> whole(bytes.getLong());
            default -> Conversions.fromByteBuffer(type, bytes);
        };
    }

    private Object whole(Number value) {
        return type instanceof Types.DecimalType decimal
                ? BigDecimal.valueOf(value.longValue(), decimal.scale())
                : value;
    }

    private ColumnChunkMetaData chunk(BlockMetaData rowGroup) {
        ColumnPath path = ColumnPath.get(descriptor.getPath());
        return rowGroup.getColumns().stream()
                .filter(chunk -> chunk.getPath().equals(path))
                .findFirst()
                .orElseThrow();
    }
}
