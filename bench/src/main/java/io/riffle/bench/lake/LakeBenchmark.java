package io.riffle.bench.lake;

import io.riffle.compaction.CompactionOptions;
import io.riffle.compaction.Compactor;
import io.riffle.compaction.Outcome;
import io.riffle.compaction.Scope;
import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.sort.SpillSpace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Times the compaction worker. {@code bench/lake/benchmark.sh} runs it.
 *
 * <pre>
 * generate DIR FILES     writes the table, 100,000 rows to a file
 * sort DIR ROUNDS        rewrites the generated files, so many times in one JVM
 * merge DIR              sorts them into files that overlap, and times the merge of those
 * </pre>
 */
public final class LakeBenchmark {
    private static final long MIB = 1 << 20;

    private final Table table;
    private final SpillSpace space;

    private LakeBenchmark(Table table, Path directory) {
        this.table = table;
        space = SpillSpace.open(directory.resolve("spill"), SpillSpace.DEFAULT_QUOTA_BYTES);
    }

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[1]);
        Catalog catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of(), directory);
        switch (arguments[0]) {
            case "generate" -> Trips.generate(catalog, Integer.parseInt(arguments[2]));
            case "sort" ->
                new LakeBenchmark(catalog.loadTable(Trips.NAME), directory).sort(Integer.parseInt(arguments[2]));
            case "merge" -> new LakeBenchmark(catalog.loadTable(Trips.NAME), directory).merge();
            default -> throw new IllegalArgumentException("expected generate, sort or merge, not " + arguments[0]);
        }
        Catalogs.close(catalog);
    }

    private void sort(int rounds) throws IOException {
        for (int round = 0; round < rounds; round++) {
            restore();
            String before = filesForOneDay();
            rewrite("sort", CompactionOptions.defaults());
            System.out.println(
                    "  one day of the year touches " + before + " before, and " + filesForOneDay() + " after");
        }
    }

    private void merge() {
        restore();
        long bytes = Long.parseLong(table.currentSnapshot().summary().get("total-files-size"));
        rewrite("prepare", CompactionOptions.defaults().withFullGroupBytes(bytes / 8));
        rewrite("merge", CompactionOptions.defaults());
    }

    private void restore() {
        long generated = table.snapshots().iterator().next().snapshotId();
        table.manageSnapshots().setCurrentSnapshot(generated).commit();
    }

    private void rewrite(String label, CompactionOptions options) {
        long start = System.nanoTime();
        List<Outcome> outcomes = new Compactor(options, space).compact(table, Scope.EVERYTHING);
        double seconds = (System.nanoTime() - start) / 1e9;
        List<Outcome.Rewritten> done = outcomes.stream()
                .map(outcome -> {
                    if (outcome instanceof Outcome.Rewritten rewritten) {
                        return rewritten;
                    }
                    throw new IllegalStateException(outcome.toString());
                })
                .toList();
        long rows = done.stream().mapToLong(Outcome.Rewritten::rowCount).sum();
        System.out.printf(
                Locale.ROOT,
                "%s: %,d rows, %d files (%d MiB) into %d (%d MiB), %.1f s, %,.0f rows/s, spilled %d MiB, heap %d MiB%n",
                label,
                rows,
                done.stream().mapToInt(each -> each.group().locations().size()).sum(),
                done.stream().mapToLong(each -> each.group().bytes()).sum() / MIB,
                done.stream().mapToInt(Outcome.Rewritten::fileCount).sum(),
                done.stream().mapToLong(Outcome.Rewritten::bytes).sum() / MIB,
                seconds,
                rows / seconds,
                done.stream().mapToLong(Outcome.Rewritten::spilledBytes).sum() / MIB,
                Runtime.getRuntime().maxMemory() / MIB);
    }

    private String filesForOneDay() throws IOException {
        long from = Trips.FIRST_PICKUP_MICROS + Trips.YEAR_MICROS / 3;
        int touched = 0;
        try (CloseableIterable<FileScanTask> files = table.newScan()
                .filter(Expressions.greaterThanOrEqual("pickup", from))
                .filter(Expressions.lessThan("pickup", from + Trips.YEAR_MICROS / 365))
                .planFiles()) {
            for (FileScanTask ignored : files) {
                touched++;
            }
        }
        return touched + " of " + table.currentSnapshot().summary().get("total-data-files") + " files";
    }
}
