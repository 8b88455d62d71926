package io.riffle.compaction;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrderComparators;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random histories of a table, after which compaction must give what a stable sort in memory gives. */
class CompactionPropertyTest extends LakeTest {
    private static final Types.StructType PLACE = Types.StructType.of(
            optional(20, "city", Types.StringType.get()), optional(21, "height", Types.FloatType.get()));
    private static final Schema SCHEMA = new Schema(
            required(1, "id", Types.LongType.get()),
            required(2, "shard", Types.IntegerType.get()),
            optional(3, "name", Types.StringType.get()),
            optional(4, "score", Types.DoubleType.get()),
            optional(5, "price", Types.DecimalType.of(30, 2)),
            optional(6, "seen", Types.TimestampType.withoutZone()),
            optional(7, "flag", Types.BooleanType.get()),
            optional(8, "blob", Types.BinaryType.get()),
            optional(9, "token", Types.UUIDType.get()),
            optional(10, "place", PLACE),
            optional(11, "tags", Types.ListType.ofOptional(22, Types.StringType.get())),
            optional(
                    12,
                    "series",
                    Types.MapType.ofOptional(
                            23, 24, Types.StringType.get(), Types.ListType.ofRequired(25, Types.DoubleType.get()))));
    /** With a character from beyond the basic plane, which UTF-16 would sort before U+FFFD. */
    private static final List<String> TEXTS =
            Arrays.asList(null, "", "a", "a\0", "a\0b", "ab", "Z", "é", "日本", "\uFFFD", "😀", "x".repeat(300));

    private static final List<Double> DOUBLES = Arrays.asList(
            null, Double.NaN, 0.0, -0.0, 1.5, -1.5, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 1e-300);
    private static final List<Term> TERMS = List.of(
            Expressions.ref("name"),
            Expressions.ref("score"),
            Expressions.ref("price"),
            Expressions.ref("flag"),
            Expressions.ref("blob"),
            Expressions.ref("place.city"),
            Expressions.ref("place.height"),
            Expressions.day("seen"),
            Expressions.bucket("id", 5),
            Expressions.truncate("name", 1));

    private Random random;
    private Table table;
    private long nextId;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void equalsAStableSortInMemory(int seed) {
        random = new Random(seed * 7919L);
        boolean hasLineage = seed % 4 != 3;
        table = catalog.createTable(
                TableIdentifier.of("any", "thing"),
                SCHEMA,
                seed % 3 == 1
                        ? PartitionSpec.builderFor(SCHEMA).identity("shard").build()
                        : PartitionSpec.unpartitioned(),
                Map.of(
                        "format-version",
                        hasLineage ? "3" : "2",
                        "write.parquet.page-version",
                        seed % 2 == 0 ? "v1" : "v2",
                        "write.parquet.compression-codec",
                        pick(List.of("zstd", "snappy", "gzip", "uncompressed")),
                        "write.parquet.dict-size-bytes",
                        pick(List.of("64", "100000")),
                        "write.parquet.page-row-limit",
                        "37",
                        "write.parquet.row-group-size-bytes",
                        "16000"));
        for (int round = 0; round < 2; round++) {
            if (random.nextInt(4) > 0) {
                changeOrder();
            }
            List<DataFile> first = new OtherEngine(table).append(randomRows());
            for (int step = 0; step < 5; step++) {
                change(pick(first));
            }
            compactAndCompare(hasLineage);
        }
    }

    private void change(DataFile someFile) {
        OtherEngine engine = new OtherEngine(table);
        int divisor = 3 + random.nextInt(9);
        switch (random.nextInt(7)) {
            case 0 -> engine.append(randomRows(), table.sortOrder());
            case 1, 2 -> engine.append(randomRows().stream().sorted(order()).toList(), table.sortOrder());
            case 3 -> engine.deleteByPosition(row -> (Long) row.getField("id") % divisor == 0);
            case 4 -> engine.deleteByEquality(someFile, "name", Arrays.asList(pick(TEXTS), pick(TEXTS)));
            case 5 ->
                engine.deleteByEquality(
                        someFile, "id", random.longs(150, 0, 3 * nextId).boxed().toList());
            default -> changeOrder();
        }
    }

    private void compactAndCompare(boolean hasLineage) {
        Schema columns = hasLineage ? MetadataColumns.schemaWithRowLineage(table.schema()) : table.schema();
        Map<Object, Long> places = placesById();
        Comparator<Record> expectedOrder = order().thenComparing(
                        row -> hasLineage ? (Long) row.getField("_row_id") : places.get(row.getField("id")));
        Map<Object, List<Record>> expected = list(
                        IcebergGenerics.read(table).project(columns).build())
                .stream()
                .map(row -> only(columns, row))
                .sorted(expectedOrder)
                .collect(Collectors.groupingBy(this::partition));

        compactAll(
                table, TINY.withThreads(1 + random.nextInt(3)).withTargetFileBytes(pick(List.of(20_000L, 1L << 20))));

        Map<Object, List<Record>> found = files(table).stream()
                .map(task -> rows(table, task.file(), columns))
                .sorted(Comparator.comparing(rows -> rows.get(0), expectedOrder))
                .flatMap(List::stream)
                .collect(Collectors.groupingBy(this::partition));
        assertThat(found).isNotEmpty().isEqualTo(expected);
        assertThat(table.currentSnapshot().summary()).containsEntry("total-delete-files", "0");
        assertThat(files(table))
                .extracting(FileScanTask::file)
                .allSatisfy(file -> assertThat(file.sortOrderId())
                        .isEqualTo(table.sortOrder().orderId()));
        // A filtered scan skips files by the bounds that compaction recorded.
        for (String column : List.of("score", "place.height")) {
            assertThat(list(IcebergGenerics.read(table)
                            .where(Expressions.isNaN(column))
                            .build()))
                    .hasSize((int) rows(table).stream()
                            .filter(row -> isNaN(row, column))
                            .count());
        }
    }

    /** Where there are no row ids, ties keep the order of the files, oldest first, and of the rows in them. */
    private Map<Object, Long> placesById() {
        Map<Object, Long> places = new HashMap<>();
        files(table).stream()
                .map(FileScanTask::file)
                .sorted(Comparator.comparing(DataFile::dataSequenceNumber).thenComparing(DataFile::location))
                .flatMap(file -> rows(table, file, table.schema().select("id")).stream())
                .forEachOrdered(row -> places.put(row.getField("id"), (long) places.size()));
        return places;
    }

    private static boolean isNaN(Record row, String column) {
        Object value = row;
        for (String name : column.split("\\.")) {
            value = value == null ? null : ((Record) value).getField(name);
        }
        return value instanceof Number number && Double.isNaN(number.doubleValue());
    }

    /** Iceberg's reader leaves on the columns that it needed for deletes. */
    private static Record only(Schema columns, Record row) {
        return OtherEngine.row(
                columns,
                columns.columns().stream()
                        .map(field -> row.getField(field.name()))
                        .toArray());
    }

    private Object partition(Record row) {
        return table.spec().isPartitioned() ? row.getField("shard") : "all";
    }

    private Comparator<Record> order() {
        if (table.sortOrder().isUnsorted()) {
            return (one, other) -> 0;
        }
        Comparator<StructLike> keys = SortOrderComparators.forSchema(table.schema(), table.sortOrder());
        InternalRecordWrapper left = new InternalRecordWrapper(table.schema().asStruct());
        InternalRecordWrapper right = new InternalRecordWrapper(table.schema().asStruct());
        return (one, other) -> keys.compare(left.wrap(one), right.wrap(other));
    }

    private void changeOrder() {
        List<Term> terms = new ArrayList<>(TERMS);
        Collections.shuffle(terms, random);
        ReplaceSortOrder order = table.replaceSortOrder();
        for (Term term : terms.subList(0, 1 + random.nextInt(3))) {
            NullOrder nulls = pick(List.of(NullOrder.values()));
            order = random.nextBoolean() ? order.asc(term, nulls) : order.desc(term, nulls);
        }
        order.commit();
    }

    private List<Record> randomRows() {
        return IntStream.range(0, 20 + random.nextInt(300))
                .mapToObj(row -> randomRow())
                .toList();
    }

    private Record randomRow() {
        Double height = pick(DOUBLES);
        Record place = GenericRecord.create(table.schema().findType("place").asStructType());
        place.set(0, pick(TEXTS));
        place.set(1, height == null ? null : height.floatValue());
        return OtherEngine.row(
                table.schema(),
                nextId++,
                random.nextInt(2),
                pick(TEXTS),
                pick(DOUBLES),
                orNull(BigDecimal.valueOf(random.nextInt(21) - 10)
                        .movePointRight(random.nextInt(25))
                        .setScale(2)),
                orNull(LocalDateTime.of(1969, 12, 29, 0, 0).plusMinutes(random.nextInt(9000))),
                orNull(random.nextBoolean()),
                orNull(ByteBuffer.wrap(Arrays.copyOf(new byte[] {(byte) (random.nextInt(3) - 1)}, random.nextInt(3)))),
                orNull(new UUID(random.nextLong(), random.nextLong())),
                orNull(place),
                orNull(Arrays.asList(pick(TEXTS), pick(TEXTS), pick(TEXTS)).subList(0, random.nextInt(4))),
                orNull(random.nextBoolean() ? Map.of() : Map.of("a", List.of(1.0, Double.NaN), "b", List.of())));
    }

    private <T> T orNull(T value) {
        return random.nextInt(6) == 0 ? null : value;
    }

    private <T> T pick(List<T> values) {
        return values.get(random.nextInt(values.size()));
    }
}
