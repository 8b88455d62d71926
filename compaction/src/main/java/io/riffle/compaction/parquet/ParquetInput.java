package io.riffle.compaction.parquet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.schema.MessageType;

/** An open Parquet data file of a table. */
public final class ParquetInput implements AutoCloseable {
    private static final int LOCAL_BUFFER_BYTES = 16 * 1024;
    /** All columns' buffers together, where each read is a request. */
    private static final int REMOTE_BUFFER_BYTES = 8 << 20;
    /** What the decoders of one column take, beside its pages. */
    private static final int COLUMN_OVERHEAD_BYTES = 2 * 1024;
    /** A dictionary as objects, against its compressed size. */
    private static final int DICTIONARY_GROWTH = 8;

    private final InputAdapter input;
    private final ParquetReadOptions options = ParquetReadOptions.builder(new PlainParquetConfiguration())
            .usePageChecksumVerification(true)
            .withUseHadoopVectoredIo(false)
            .build();
    private final ParquetFileReader reader;
    private final MessageType schema;
    private final int bufferBytes;

    public ParquetInput(Table table, DataFile file) {
        input = new InputAdapter(table.io().newInputFile(file));
        try {
            reader = ParquetFileReader.open(input, options);
            schema = withIds(reader.getFileMetaData().getSchema(), table);
            if (reader.getRecordCount() != file.recordCount()) {
                throw new IOException(
                        "it has " + reader.getRecordCount() + " rows, and the table says " + file.recordCount());
            }
        } catch (IOException failure) {
            input.close();
            throw new UncheckedIOException("bad footer", failure);
        } catch (RuntimeException failure) {
            input.close();
            throw failure;
        }
        int share = REMOTE_BUFFER_BYTES / Math.max(1, schema.getColumns().size());
        bufferBytes = input.isRemote() ? Math.max(share, LOCAL_BUFFER_BYTES) : LOCAL_BUFFER_BYTES;
    }

    /** Files that were added to the table rather than written for it have no field ids. */
    private static MessageType withIds(MessageType stored, Table table) {
        if (ParquetSchemaUtil.hasIds(stored)) {
            return stored;
        }
        String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        return mapping == null
                ? ParquetSchemaUtil.addFallbackIds(stored)
                : ParquetSchemaUtil.applyNameMapping(stored, NameMappingParser.fromJson(mapping));
    }

    public MessageType schema() {
        return schema;
    }

    /** For statistics, page indexes and reads of chosen rows. */
    public ParquetFileReader reader() {
        return reader;
    }

    public ColumnReadStore columns(PageReadStore pages) {
        return new ColumnReadStoreImpl(
                pages,
                new DummyRecordConverter(schema).getRootConverter(),
                schema,
                reader.getFileMetaData().getCreatedBy());
    }

    /** About what reading the file takes: for each column of its widest row group a page, a dictionary and a buffer. */
    public long openBytes() {
        long most = 0;
        for (BlockMetaData rowGroup : rowGroups()) {
            long bytes = 0;
            for (ColumnChunkMetaData chunk : rowGroup.getColumns()) {
                long dictionary = chunk.getFirstDataPageOffset() - chunk.getStartingPos();
                bytes += chunk.getTotalUncompressedSize() / pageCount(chunk)
                        + DICTIONARY_GROWTH * dictionary
                        + Math.min(bufferBytes, chunk.getTotalSize())
                        + COLUMN_OVERHEAD_BYTES;
            }
            most = Math.max(most, bytes);
        }
        return most;
    }

    private static int pageCount(ColumnChunkMetaData chunk) {
        var statistics = chunk.getEncodingStats();
        return statistics == null
                ? 1
                : Math.max(
                        1,
                        statistics.getDataEncodings().stream()
                                .mapToInt(statistics::getNumDataPagesEncodedAs)
                                .sum());
    }

    Set<Encoding> encodings(ColumnDescriptor column) {
        ColumnPath path = ColumnPath.get(column.getPath());
        return rowGroups().stream()
                .flatMap(rowGroup -> rowGroup.getColumns().stream())
                .filter(chunk -> chunk.getPath().equals(path))
                .flatMap(chunk -> chunk.getEncodings().stream())
                .collect(Collectors.toSet());
    }

    List<BlockMetaData> rowGroups() {
        return reader.getRowGroups();
    }

    /** Gives a column a new stream each time it is asked, so a column can be read twice at once. */
    PageReadStore pages(BlockMetaData rowGroup, long firstRow) {
        Map<ColumnPath, ColumnChunkMetaData> chunks = new HashMap<>();
        rowGroup.getColumns().forEach(chunk -> chunks.put(chunk.getPath(), chunk));
        return new PageReadStore() {
            @Override
            public PageReader getPageReader(ColumnDescriptor column) {
                ColumnChunkMetaData chunk = requireNonNull(chunks.get(ColumnPath.get(column.getPath())));
                return new PageStream(
                        input.range(chunk.getStartingPos(), chunk.getStartingPos() + chunk.getTotalSize(), bufferBytes),
                        options.getCodecFactory().getDecompressor(chunk.getCodec()),
                        chunk.getValueCount());
            }

            @Override
            public long getRowCount() {
                return rowGroup.getRowCount();
            }

            @Override
            public Optional<Long> getRowIndexOffset() {
                return Optional.of(firstRow);
            }
        };
    }

    @Override
    public void close() {
        try (input) {
            reader.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
