package io.riffle.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.compaction.table.Snapshots;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A catalog and a warehouse in a temporary directory, read back by Iceberg's own reader. */
public abstract class LakeTest {
    /** Small enough for a few hundred rows to spill, and to need several merge passes. */
    protected static final CompactionOptions TINY =
            CompactionOptions.defaults().withMemoryBytes(12_000).withThreads(2);

    @TempDir
    protected Path directory;

    protected Catalog catalog;
    protected SpillSpace space;

    @BeforeEach
    void openLake() {
        WatchedFileIO.reset();
        catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of("io-impl", WatchedFileIO.class.getName()), directory);
        space = SpillSpace.open(directory.resolve("spill"), 1 << 30);
    }

    @AfterEach
    void leavesNoSpills() {
        Catalogs.close(catalog);
        assertThat(space.usedBytes()).isZero();
        assertThat(directory.resolve("spill")).isEmptyDirectory();
    }

    protected List<Outcome.Rewritten> compactAll(Table table, CompactionOptions options) {
        return rewritten(new Compactor(options, space).compact(table, Scope.EVERYTHING));
    }

    protected static List<Outcome.Rewritten> rewritten(List<Outcome> outcomes) {
        assertThat(outcomes).allSatisfy(outcome -> assertThat(outcome).isInstanceOf(Outcome.Rewritten.class));
        return outcomes.stream().map(Outcome.Rewritten.class::cast).toList();
    }

    protected static List<FileScanTask> files(Table table) {
        table.refresh();
        return Snapshots.files(table, table.currentSnapshot());
    }

    protected static List<Record> rows(Table table) {
        table.refresh();
        return list(IcebergGenerics.read(table).build());
    }

    /** In the order of the file, deleted or not. */
    protected static List<Record> rows(Table table, DataFile file, Schema columns) {
        // Iceberg reads the lineage columns only of a file that it is told has lineage.
        Map<Integer, Long> lineage = Map.of(
                MetadataColumns.ROW_ID.fieldId(), -1_000_000L,
                MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId(), -1L);
        return list(Parquet.read(table.io().newInputFile(file))
                .project(columns)
                .createReaderFunc(type -> GenericParquetReaders.buildReader(columns, type, lineage))
                .build());
    }

    protected static <T> List<T> list(CloseableIterable<T> items) {
        try (items) {
            List<T> all = new ArrayList<>();
            items.forEach(all::add);
            return all;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    protected static Path path(String location) {
        return Path.of(location.substring("file://".length()));
    }

    /** The data and delete files that exist, whether the table uses them or not. */
    protected static Set<Path> filesOnDisk(Table table) {
        try (Stream<Path> paths = Files.walk(path(table.location()))) {
            return paths.filter(file -> file.toString().matches(".*\\.(parquet|puffin)"))
                    .collect(Collectors.toSet());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    protected static Set<Path> filesInUse(Table table) {
        return files(table).stream()
                .flatMap(task -> Stream.concat(Stream.of(task.file()), task.deletes().stream()))
                .map(file -> path(file.location()))
                .collect(Collectors.toSet());
    }
}
