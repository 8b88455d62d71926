package io.riffle.bench.lake;

import static org.apache.iceberg.types.Types.NestedField.optional;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;

/** A made-up table of taxi trips in 19 columns, in random order, written by Iceberg's own writer. */
final class Trips {
    static final TableIdentifier NAME = TableIdentifier.of("bench", "trips");
    static final long FIRST_PICKUP_MICROS = 1_767_225_600_000_000L;
    static final long YEAR_MICROS = 365L * 86_400 * 1_000_000;
    static final int ROWS_PER_FILE = 100_000;

    private static final List<String> PAYMENTS = List.of("card", "cash", "voucher", "dispute", "no charge");
    private static final Schema SCHEMA = new Schema(
            optional(1, "trip_id", Types.LongType.get()),
            optional(2, "vendor", Types.IntegerType.get()),
            optional(3, "pickup", Types.TimestampType.withoutZone()),
            optional(4, "dropoff", Types.TimestampType.withoutZone()),
            optional(5, "passengers", Types.IntegerType.get()),
            optional(6, "distance", Types.DoubleType.get()),
            optional(7, "rate_code", Types.IntegerType.get()),
            optional(8, "forwarded", Types.BooleanType.get()),
            optional(9, "pickup_zone", Types.StringType.get()),
            optional(10, "dropoff_zone", Types.StringType.get()),
            optional(11, "payment", Types.StringType.get()),
            optional(12, "fare", Types.DecimalType.of(10, 2)),
            optional(13, "extra", Types.DoubleType.get()),
            optional(14, "tax", Types.DoubleType.get()),
            optional(15, "tip", Types.DoubleType.get()),
            optional(16, "tolls", Types.DoubleType.get()),
            optional(17, "total", Types.DecimalType.of(10, 2)),
            optional(18, "driver_id", Types.LongType.get()),
            optional(19, "receipt", Types.StringType.get()));

    private Trips() {}

    static void generate(Catalog catalog, int fileCount) {
        Table table = catalog.createTable(NAME, SCHEMA, null, Map.of("format-version", "3"));
        AppendFiles append = table.newAppend();
        IntStream.range(0, fileCount)
                .parallel()
                .mapToObj(index -> writeFile(table, index))
                .forEachOrdered(append::appendFile);
        append.commit();
        table.replaceSortOrder().asc("pickup").asc("pickup_zone").commit();
    }

    private static DataFile writeFile(Table table, int index) {
        SplittableRandom random = new SplittableRandom(index);
        String location = table.locationProvider().newDataLocation("trips-" + index + ".parquet");
        try {
            DataWriter<StructLike> writer = Parquet.writeData(table.io().newOutputFile(location))
                    .forTable(table)
                    .createWriterFunc(InternalWriter::createWriter)
                    .build();
            try (writer) {
                for (int row = 0; row < ROWS_PER_FILE; row++) {
                    writer.write(trip((long) index * ROWS_PER_FILE + row, random));
                }
            }
            return writer.toDataFile();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static StructLike trip(long id, SplittableRandom random) {
        long pickup = FIRST_PICKUP_MICROS + random.nextLong(YEAR_MICROS / 1_000_000) * 1_000_000;
        int fareCents = 300 + random.nextInt(7000);
        int tipCents = random.nextInt(3) == 0 ? 0 : random.nextInt(1500);
        Object[] values = {
            id,
            1 + random.nextInt(3),
            pickup,
            pickup + (60 + random.nextLong(3600)) * 1_000_000,
            random.nextInt(20) == 0 ? null : 1 + random.nextInt(5),
            random.nextInt(3000) / 100.0,
            1 + random.nextInt(6),
            random.nextInt(100) == 0,
            "zone " + random.nextInt(265),
            "zone " + random.nextInt(265),
            PAYMENTS.get(random.nextInt(PAYMENTS.size())),
            BigDecimal.valueOf(fareCents, 2),
            random.nextInt(6) / 2.0,
            0.5,
            tipCents / 100.0,
            random.nextInt(12) == 0 ? 6.94 : 0.0,
            BigDecimal.valueOf(fareCents + tipCents + 50L, 2),
            random.nextLong(40_000),
            Long.toHexString(random.nextLong())
        };
        GenericRecord row = GenericRecord.create(SCHEMA);
        for (int column = 0; column < values.length; column++) {
            row.set(column, values[column]);
        }
        return row;
    }
}
