package io.riffle.compaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;

class CompactorTest extends NumbersTest {
    private static final CompactionOptions ROOMY = CompactionOptions.defaults();

    @Test
    void sortedFilesStreamAndSpillNothing() {
        for (int file = 0; file < 3; file++) {
            appendSorted(IntStream.iterate(file, n -> n < 60_000, n -> n + 3));
        }

        // The rows would take 7 MB in a sort.
        Outcome.Rewritten done =
                compactAll(table, ROOMY.withMemoryBytes(2 << 20)).get(0);

        assertThat(done.streamedFileCount()).isEqualTo(3);
        assertThat(done.spilledBytes()).isZero();
        assertThat(numbers()).isEqualTo(range(0, 60_000));
    }

    @Test
    void runsThatDoNotFitAtOnceAreMergedInPasses() {
        for (int file = 0; file < 9; file++) {
            appendSorted(IntStream.iterate(file, n -> n < 900, n -> n + 9));
        }

        Outcome.Rewritten done = compactAll(table, TINY).get(0);

        assertThat(done.streamedFileCount()).isEqualTo(9);
        assertThat(done.spilledBytes()).isPositive();
        assertThat(numbers()).isEqualTo(range(0, 900));
    }

    @Test
    void aClaimThatFailsInItsLastRowIsCaughtAndLeavesNoFile() {
        appendSorted(IntStream.concat(IntStream.range(1, 9000), IntStream.of(0)));
        appendSorted(IntStream.range(9000, 9100));

        assertThat(compactAll(table, ROOMY).get(0).streamedFileCount()).isEqualTo(1);

        assertThat(numbers()).isEqualTo(range(0, 9100));
        assertThat(filesOnDisk(table)).hasSize(3);
    }

    @Test
    void itsOwnFileIsARunOnlyUnderTheOrderThatItWasWrittenIn() {
        appendShuffled(0, 100);
        assertThat(compactAll(table, ROOMY).get(0).streamedFileCount()).isZero();
        assertThat(compactAll(table, ROOMY).get(0).streamedFileCount()).isEqualTo(1);

        table.replaceSortOrder().desc("n").commit();

        assertThat(rewritten(new Compactor(ROOMY, space).compact(table, Scope.NEEDED)))
                .extracting(Outcome.Rewritten::streamedFileCount)
                .containsExactly(0);
        assertThat(numbers()).hasSize(100).startsWith(99, 98);
    }

    @Test
    void theFilesAreTheSameWhateverTheMemoryAndThreads() throws IOException {
        appendShuffled(0, 4000);
        appendShuffled(2000, 6000);
        long before = other.table().currentSnapshot().snapshotId();
        List<List<String>> results = new ArrayList<>();
        for (CompactionOptions options : List.of(TINY, ROOMY.withThreads(1))) {
            table.refresh();
            table.manageSnapshots().setCurrentSnapshot(before).commit();
            compactAll(table, options.withTargetFileBytes(40_000));
            List<String> contents = new ArrayList<>();
            for (var task : files(table)) {
                assertThat(task.file().fileSizeInBytes()).isLessThan(50_000);
                contents.add(HexFormat.of()
                        .formatHex(Files.readAllBytes(path(task.file().location()))));
            }
            results.add(contents);
        }

        assertThat(results.get(0)).hasSizeGreaterThan(2).containsExactlyInAnyOrderElementsOf(results.get(1));
        assertThat(list(table.newScan().filter(Expressions.equal("n", 100)).planFiles()))
                .hasSize(1);
    }

    @Test
    void oldFilesAreReadUnderTheCurrentSchema() {
        DataFile file = appendShuffled(0, 3);
        other.deleteByEquality(
                file, "text", List.of(records(IntStream.of(1)).get(0).getField("text")));
        table.updateSchema()
                .updateColumn("n", Types.LongType.get())
                .renameColumn("n", "number")
                .deleteColumn("text")
                .addColumn("colour", Types.StringType.get(), Literal.of("red"))
                .addColumn("size", Types.DoubleType.get())
                .commit();

        compactAll(table, ROOMY);

        assertThat(rows(table))
                .extracting(row -> row.get(0), row -> row.get(1), row -> row.get(2))
                .containsExactly(tuple(0L, "red", null), tuple(2L, "red", null));
    }

    @Test
    void variantsSurvive() {
        table.updateSchema().addColumn("extra", Types.VariantType.get()).commit();
        Variant seven = Variant.of(Variants.emptyMetadata(), Variants.of(7));
        new OtherEngine(table)
                .append(List.of(
                        OtherEngine.row(table.schema(), 2, "b", seven), OtherEngine.row(table.schema(), 1, "a")));

        compactAll(table, ROOMY);

        assertThat(rows(table).get(0).getField("extra")).isNull();
        assertThat(((Variant) rows(table).get(1).getField("extra"))
                        .value()
                        .asPrimitive()
                        .get())
                .isEqualTo(7);
    }

    @Test
    void aFileWithoutFieldIdsIsReadByTheNameMapping() throws IOException {
        MessageType type =
                MessageTypeParser.parseMessageType("message m { optional binary text (UTF8); optional int32 n; }");
        Path file = directory.resolve("imported.parquet");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(file))
                .withType(type)
                .build()) {
            writer.write(new SimpleGroup(type).append("text", "two").append("n", 2));
            writer.write(new SimpleGroup(type).append("n", 1));
        }
        table.updateProperties()
                .set("schema.name-mapping.default", NameMappingParser.toJson(MappingUtil.create(table.schema())))
                .commit();
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .withPath("file://" + file)
                        .withFormat(FileFormat.PARQUET)
                        .withRecordCount(2)
                        .withFileSizeInBytes(Files.size(file))
                        .build())
                .commit();

        compactAll(table, ROOMY);

        assertThat(rows(table)).containsExactly(OtherEngine.row(SCHEMA, 1), OtherEngine.row(SCHEMA, 2, "two"));
    }

    @Test
    void rowsFromBeforeAnUpgradeToVersion3GetDistinctIds() {
        createTable(2);
        appendShuffled(0, 50);
        appendShuffled(50, 100);
        table.updateProperties().set("format-version", "3").commit();

        compactAll(table, ROOMY);

        Schema lineage = MetadataColumns.schemaWithRowLineage(table.schema());
        assertThat(numbers()).isEqualTo(range(0, 100));
        assertThat(list(IcebergGenerics.read(table).project(lineage).build()))
                .extracting(row -> row.getField("_row_id"))
                .doesNotContainNull()
                .doesNotHaveDuplicates();
    }

    @Test
    void progressGoesThroughEachStepToItsEnd() {
        appendShuffled(0, 10_000);
        appendSorted(IntStream.range(0, 500));
        List<Progress> reports = new ArrayList<>();

        new Compactor(ROOMY, space).compact(table, Scope.NEEDED, reports::add);

        assertThat(reports)
                .containsSubsequence(
                        new Progress(1, 1, Progress.Step.SORTING, 0, 10_000),
                        new Progress(1, 1, Progress.Step.SORTING, 10_000, 10_000),
                        new Progress(1, 1, Progress.Step.MERGING, 10_500, 10_500),
                        new Progress(1, 1, Progress.Step.COMMITTING, 0, 10_500));
    }

    @Test
    void expiryRemovesWhatOnlyOldSnapshotsUse() throws InterruptedException {
        appendShuffled(0, 100);
        appendShuffled(100, 200);
        other.deleteByPosition(row -> number(row) % 100 == 0);
        // The first file's new vector replaces its old one, whose file the second file's vector still needs.
        other.deleteByPosition(row -> number(row) == 1);
        Compactor compactor = new Compactor(ROOMY, space);
        Thread.sleep(5);

        assertThat(compactor.expireSnapshots(table, Duration.ofHours(1))).isZero();
        assertThat(compactor.expireSnapshots(table, Duration.ZERO)).isEqualTo(3);
        assertThat(numbers()).hasSize(197);

        compactor.compact(table, Scope.EVERYTHING);
        Thread.sleep(5);
        assertThat(compactor.expireSnapshots(table, Duration.ZERO)).isEqualTo(1);

        assertThat(numbers()).hasSize(197);
        assertThat(filesOnDisk(table)).hasSize(1).isEqualTo(filesInUse(table));
    }
}
