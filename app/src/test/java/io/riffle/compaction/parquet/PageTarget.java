package io.riffle.compaction.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.fuzz.Target;
import io.riffle.compaction.sort.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.DummyRecordConverter;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/**
 * The pages of one column chunk, against Parquet's column reader. A corrupt file fails its compaction by name whatever is thrown, so Riffle
 * may refuse any bytes but a writer's. It must not hang or exhaust the heap, and must agree on all that both take. It is in this package for the readers.
 */
public final class PageTarget implements Target {
    private static final int ROWS = 40;
    private static final List<MessageType> SCHEMAS = List.of("optional", "required").stream()
            .flatMap(repetition -> List.of("boolean", "int32", "int64", "binary", "fixed_len_byte_array(3)").stream()
                    .map(type ->
                            MessageTypeParser.parseMessageType("message m { " + repetition + " " + type + " v; }")))
            .toList();
    private static final CompressionCodecFactory CODECS =
            ParquetReadOptions.builder(new PlainParquetConfiguration()).build().getCodecFactory();

    /** Checks on the way that Riffle reads each as Parquet does. */
    @Override
    public List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (int choice = 0; choice < SCHEMAS.size(); choice++) {
            MessageType schema = SCHEMAS.get(choice);
            for (ParquetProperties.WriterVersion version : ParquetProperties.WriterVersion.values()) {
                for (int variety : List.of(3, ROWS)) {
                    Optional<byte[]> chunk = chunk(schema, version, variety);
                    if (chunk.isPresent()) {
                        assertThat(byRiffle(schema, chunk.get()))
                                .hasSize(ROWS)
                                .isEqualTo(byParquet(schema, chunk.get()));
                        seeds.add(Target.input(choice, chunk.get()));
                    }
                }
            }
        }
        // A page whose levels have a negative length.
        seeds.add(
                HexFormat.of()
                        .parseHex(
                                "001506151c151c5c150115501506150815ffffffff7c1501155015061508150011001100000000000305bffefdff15"));
        // A run of no values, which Parquet takes for an endless one.
        seeds.add(
                HexFormat.of()
                        .parseHex(
                                "071504153015304c1506150400000000000000000000000000000200000000090000040000001500151815382c1550150415081508"
                                        + "00000200000000000200000000090000040000001500151815382c1550150415004cffffffffffffffffff499224499224499224"));
        // Levels that are bit-packed.
        seeds.add(HexFormat.of().parseHex("001500151c151c2c15501500150815080000060000000bdbb66ddbb655555505"));
        // Booleans that go on beyond their length.
        seeds.add(HexFormat.of().parseHex("051506151415145c155015011550150615001500110000010000000b5555555555"));
        return seeds;
    }

    /** Nothing if it has an encoding that Riffle leaves to Parquet. */
    private static Optional<byte[]> chunk(MessageType schema, ParquetProperties.WriterVersion version, int variety) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try {
            ParquetWriter<Group> writer = ExampleParquetWriter.builder(into(file))
                    .withConf(new PlainParquetConfiguration())
                    .withType(schema)
                    .withWriterVersion(version)
                    .withPageRowCountLimit(ROWS / 2)
                    .withPageWriteChecksumEnabled(false)
                    .withStatisticsEnabled(false)
                    .build();
            try (writer) {
                for (int row = 0; row < ROWS; row++) {
                    writer.write(row(schema, row % variety));
                }
            }
            ColumnChunkMetaData chunk =
                    writer.getFooter().getBlocks().get(0).getColumns().get(0);
            int start = (int) chunk.getStartingPos();
            return CopyingReader.canRead(
                            chunk.getEncodings(), schema.getColumns().get(0))
                    ? Optional.of(Arrays.copyOfRange(file.toByteArray(), start, start + (int) chunk.getTotalSize()))
                    : Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Group row(MessageType schema, int number) {
        Group row = new SimpleGroup(schema);
        ColumnDescriptor column = schema.getColumns().get(0);
        if (number != 2 || column.getMaxDefinitionLevel() == 0) {
            switch (column.getPrimitiveType().getPrimitiveTypeName()) {
                case BOOLEAN -> row.add(0, number % 2 == 0);
                case INT32 -> row.add(0, -number);
                case INT64 -> row.add(0, (long) number << 33);
                case BINARY -> row.add(0, "ab".repeat(number % 3) + number);
                default -> row.add(0, Binary.fromConstantByteArray(new byte[] {1, (byte) number, 3}));
            }
        }
        return row;
    }

    private static OutputFile into(ByteArrayOutputStream file) {
        return new OutputFile() {
            @Override
            public PositionOutputStream create(long blockSize) {
                return new PositionOutputStream() {
                    @Override
                    public long getPos() {
                        return file.size();
                    }

                    @Override
                    public void write(int next) {
                        file.write(next);
                    }
                };
            }

            @Override
            public PositionOutputStream createOrOverwrite(long blockSize) {
                return create(blockSize);
            }

            @Override
            public boolean supportsBlockSize() {
                return false;
            }

            @Override
            public long defaultBlockSize() {
                return 0;
            }
        };
    }

    @Override
    public boolean check(byte[] input) {
        MessageType schema = SCHEMAS.get((input[0] & 0xFF) % SCHEMAS.size());
        byte[] chunk = Arrays.copyOfRange(input, 1, input.length);
        List<String> values;
        List<String> expected;
        try {
            values = byRiffle(schema, chunk);
        } catch (RuntimeException e) {
            return false;
        }
        try {
            expected = byParquet(schema, chunk);
        } catch (RuntimeException | OutOfMemoryError e) {
            return true;
        }
        assertThat(values).isEqualTo(expected);
        return true;
    }

    private static PageReadStore pages(byte[] chunk) {
        return new PageReadStore() {
            @Override
            public PageReader getPageReader(ColumnDescriptor column) {
                return new PageStream(
                        new InputAdapter(new InMemoryInputFile(chunk)).range(0, chunk.length, 64),
                        CODECS.getDecompressor(CompressionCodecName.UNCOMPRESSED),
                        ROWS);
            }

            @Override
            public long getRowCount() {
                return ROWS;
            }
        };
    }

    /** Each value's definition level and bytes. */
    private static List<String> byRiffle(MessageType schema, byte[] chunk) {
        ColumnDescriptor column = schema.getColumns().get(0);
        CopyingReader reader = new CopyingReader(column, column.getPrimitiveType());
        reader.startRowGroup(pages(chunk));
        return IntStream.range(0, ROWS)
                .mapToObj(row -> {
                    Bytes cell = new Bytes();
                    reader.read(cell);
                    return HexFormat.of().formatHex(cell.array(), Cells.start(cell.array(), 0), cell.size());
                })
                .toList();
    }

    private static List<String> byParquet(MessageType schema, byte[] chunk) {
        ColumnDescriptor column = schema.getColumns().get(0);
        ColumnReader reader = new ColumnReadStoreImpl(
                        pages(chunk), new DummyRecordConverter(schema).getRootConverter(), schema, null)
                .getColumnReader(column);
        List<String> values = new ArrayList<>();
        for (int row = 0; row < ROWS; row++, reader.consume()) {
            Bytes cell = new Bytes();
            cell.write(reader.getCurrentDefinitionLevel());
            if (reader.getCurrentDefinitionLevel() == column.getMaxDefinitionLevel()) {
                switch (column.getPrimitiveType().getPrimitiveTypeName()) {
                    case BOOLEAN -> cell.write(reader.getBoolean() ? 1 : 0);
                    case INT32 -> cell.writeInt(reader.getInteger());
                    case INT64 -> cell.writeLong(reader.getLong());
                    default -> cell.write(reader.getBinary().getBytes());
                }
            }
            values.add(HexFormat.of().formatHex(cell.toArray()));
        }
        return values;
    }
}
