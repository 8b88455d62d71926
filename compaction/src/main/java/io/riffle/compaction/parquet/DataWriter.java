package io.riffle.compaction.parquet;

import static java.util.Objects.requireNonNull;

import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.table.NewFiles;
import io.riffle.compaction.table.Partition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * Writes the sorted rows of one partition into files of a target size. The crew encodes one block of rows, a field to a
 * thread, while the caller fills the next. Sizes are looked at only between blocks, so the files do not depend on the
 * number of threads.
 */
public final class DataWriter implements AutoCloseable {
    /** Two blocks stay in a core's cache while one column after another is picked out of them. */
    private static final int MAX_BLOCK_BYTES = 256 * 1024;

    private final NewFiles files;
    private final Schema schema;
    private final SortOrder order;
    private final Partition partition;
    private final long targetBytes;
    private final Crew crew;
    private final MessageType type;
    private final WriteSettings settings;
    private final List<DataFile> written = new ArrayList<>();
    private RowBlock filling;
    private RowBlock encoding;
    private Crew.@Nullable Job job;
    private @Nullable ParquetOutput output;

    public DataWriter(
            NewFiles files, Schema schema, SortOrder order, Partition partition, long targetBytes, Crew crew) {
        this.files = files;
        this.schema = schema;
        this.order = order;
        this.partition = partition;
        this.targetBytes = targetBytes;
        this.crew = crew;
        type = ParquetSchemaUtil.convert(schema, "table");
        settings = WriteSettings.of(files.table().properties());
        int blockBytes = (int) Math.min(Math.min(targetBytes, settings.rowGroupBytes()) / 8, MAX_BLOCK_BYTES);
        filling = new RowBlock(type.getColumns().size(), blockBytes);
        encoding = new RowBlock(type.getColumns().size(), blockBytes);
    }

    /** Takes a row as {@link RowEncoder} or {@link RowReader} made it. */
    public void add(byte[] row, int start, int end) {
        filling.add(row, start, end);
        if (filling.isFull()) {
            Crew.checkInterrupt();
            try {
                encodeBlock();
            } catch (IOException failure) {
                throw cannotWrite(failure);
            }
        }
    }

    /** The files, in the order of their rows. There are none if there were no rows. */
    public List<DataFile> finish() {
        try {
            if (filling.size() > 0) {
                encodeBlock();
            }
            awaitBlock();
            if (output != null) {
                endFile();
            }
            return written;
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    private void encodeBlock() throws IOException {
        awaitBlock();
        if (output != null && output.bufferedBytes() >= Math.min(settings.rowGroupBytes(), roomBytes())) {
            output.endRowGroup();
            // A sliver of room is not worth a row group.
            if (roomBytes() <= targetBytes / 16) {
                endFile();
            }
        }
        if (output == null) {
            output = new ParquetOutput(files.create(partition, FileFormat.PARQUET), type, settings);
        }
        RowBlock full = filling;
        filling = encoding;
        encoding = full;
        filling.clear();
        job = output.write(full, crew);
    }

    private long roomBytes() throws IOException {
        return targetBytes - requireNonNull(output).writtenBytes();
    }

    private void awaitBlock() {
        if (job != null) {
            job.finish();
            job = null;
        }
    }

    private void endFile() throws IOException {
        try (ParquetOutput ending = requireNonNull(output)) {
            output = null;
            written.add(
                    ending.finish(DataFiles.builder(partition.spec()), schema, MetricsConfig.forTable(files.table()))
                            .withPartition(partition.values())
                            .withSortOrder(order)
                            .build());
        }
    }

    @Override
    public void close() {
        if (job != null) {
            job.abandon();
        }
        try {
            if (output != null) {
                output.close();
            }
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    private UncheckedIOException cannotWrite(IOException cause) {
        return new UncheckedIOException(
                "cannot write a data file under " + files.table().location(), cause);
    }
}
