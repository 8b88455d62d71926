package io.riffle.compaction.parquet;

import java.io.IOException;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.iceberg.FieldMetrics;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** Encodes and compresses one top-level field of a file. It shares nothing with the others, so each can have a thread. */
final class FieldWriter implements AutoCloseable {
    private final MessageType schema;
    private final WriteSettings settings;
    private final CompressionCodecFactory codecs;
    private final int firstLeaf;
    private final LeafWriter[] leaves;
    private ColumnChunkPageWriteStore pages;
    private ColumnWriteStore columns;

    FieldWriter(Type field, int firstLeaf, WriteSettings settings) {
        this.firstLeaf = firstLeaf;
        this.settings = settings;
        schema = new MessageType("table", field);
        codecs = settings.newCodecs();
        leaves = schema.getColumns().stream().map(LeafWriter::new).toArray(LeafWriter[]::new);
        startRowGroup();
    }

    private void startRowGroup() {
        ParquetProperties properties = settings.properties();
        pages = new ColumnChunkPageWriteStore(
                codecs.getCompressor(settings.codec()),
                schema,
                properties.getAllocator(),
                properties.getColumnIndexTruncateLength(),
                properties.getPageWriteChecksumEnabled());
        columns = properties.newColumnWriteStore(schema, pages, pages);
    }

    int leafCount() {
        return leaves.length;
    }

    void write(RowBlock block) {
        ColumnWriter[] writers = new ColumnWriter[leaves.length];
        Arrays.setAll(writers, leaf -> columns.getColumnWriter(leaves[leaf].column()));
        byte[] rows = block.bytes();
        for (int row = 0; row < block.size(); row++) {
            for (int leaf = 0; leaf < leaves.length; leaf++) {
                leaves[leaf].write(rows, block.cell(firstLeaf + leaf, row), writers[leaf]);
            }
            columns.endRecord();
        }
    }

    long bufferedBytes() {
        return columns.getBufferedSize();
    }

    void endRowGroup(ParquetFileWriter file) throws IOException {
        columns.flush();
        pages.flushToFileWriter(file);
        columns.close();
        pages.close();
        startRowGroup();
    }

    Stream<FieldMetrics<?>> floatMetrics() {
        return Arrays.stream(leaves).flatMap(leaf -> leaf.floatMetrics().stream());
    }

    @Override
    public void close() {
        codecs.release();
    }
}
