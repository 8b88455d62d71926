package io.riffle.compaction.parquet;

import io.riffle.compaction.sort.Crew;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** One Parquet file being written. */
final class ParquetOutput implements AutoCloseable {
    private final String location;
    private final PositionOutputStream stream;
    private final ParquetFileWriter file;
    private final List<FieldWriter> fields = new ArrayList<>();
    private long bufferedRows;

    ParquetOutput(OutputFile target, MessageType type, WriteSettings settings) throws IOException {
        int firstLeaf = 0;
        for (Type field : type.getFields()) {
            FieldWriter writer = new FieldWriter(field, firstLeaf, settings);
            fields.add(writer);
            firstLeaf += writer.leafCount();
        }
        location = target.location();
        // The name is new, and asking whether it is taken would cost a request.
        stream = target.createOrOverwrite();
        file = new ParquetFileWriter(
                new Adapter(stream),
                type,
                ParquetFileWriter.Mode.CREATE,
                settings.rowGroupBytes(),
                0,
                null,
                settings.properties());
        file.start();
    }

    /** Nothing else may be called until the job has ended. */
    Crew.Job write(RowBlock block, Crew crew) {
        bufferedRows += block.size();
        return crew.start(fields.size(), field -> fields.get(field).write(block));
    }

    long writtenBytes() throws IOException {
        return file.getPos();
    }

    /** Counts the pages that are still being filled at their size before compression. */
    long bufferedBytes() {
        return fields.stream().mapToLong(FieldWriter::bufferedBytes).sum();
    }

    void endRowGroup() throws IOException {
        if (bufferedRows > 0) {
            file.startBlock(bufferedRows);
            for (FieldWriter field : fields) {
                field.endRowGroup(file);
            }
            file.endBlock();
            bufferedRows = 0;
        }
    }

    /** Completes the file, and tells the builder what is in it. */
    DataFiles.Builder finish(DataFiles.Builder description, Schema schema, MetricsConfig metrics) throws IOException {
        endRowGroup();
        file.end(Map.of("iceberg.schema", SchemaParser.toJson(schema)));
        ParquetMetadata footer = file.getFooter();
        return description
                .withPath(location)
                .withFormat(FileFormat.PARQUET)
                .withFileSizeInBytes(stream.storedLength())
                .withSplitOffsets(ParquetUtil.getSplitOffsets(footer))
                .withMetrics(
                        ParquetUtil.footerMetrics(footer, fields.stream().flatMap(FieldWriter::floatMetrics), metrics));
    }

    @Override
    public void close() throws IOException {
        fields.forEach(FieldWriter::close);
        stream.close();
    }

    private record Adapter(PositionOutputStream stream) implements org.apache.parquet.io.OutputFile {
        @Override
        public org.apache.parquet.io.PositionOutputStream create(long blockSizeHint) {
            return new DelegatingPositionOutputStream(stream) {
                @Override
                public long getPos() throws IOException {
                    return stream.getPos();
                }
            };
        }

        @Override
        public org.apache.parquet.io.PositionOutputStream createOrOverwrite(long blockSizeHint) {
            return create(blockSizeHint);
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}
