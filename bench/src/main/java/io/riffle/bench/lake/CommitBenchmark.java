package io.riffle.bench.lake;

import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.sink.SinkDefinition;
import io.riffle.compaction.sink.SinkTable;
import io.riffle.compaction.sink.SinkTransaction;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.apache.iceberg.catalog.Catalog;

/** Times a sink's commit of a few updates to tables of growing size. Argument: a data directory. */
public final class CommitBenchmark {
    private static final List<Field> FIELDS =
            List.of(new Field("region", Type.TEXT), new Field("id", Type.BIGINT), new Field("total", Type.BIGINT));
    private static final long MEMORY_BYTES = 32 << 20;
    private static final int BATCH_ROWS = 10_000;
    private static final int COMMITS = 21;

    private CommitBenchmark() {}

    public static void main(String[] arguments) {
        Path directory = Path.of(arguments[0]);
        Catalog catalog = Catalogs.open(Catalogs.DEFAULT_NAME, Map.of(), directory);
        SpillSpace space = SpillSpace.open(directory.resolve("spill"), SpillSpace.DEFAULT_QUOTA_BYTES);
        // The largest comes first, so that it does not gain from a warmer JVM.
        for (int rowCount : new int[] {10_000_000, 1_000_000, 100_000}) {
            String name = "bench.view_" + rowCount;
            catalog.dropTable(Catalogs.tableName(name), true);
            SinkTable sink =
                    SinkTable.create(catalog, new SinkDefinition(name, name, FIELDS, "region", "", List.of("id")));
            long start = System.nanoTime();
            try (SinkTransaction load = sink.replacement(space, MEMORY_BYTES)) {
                for (int first = 0; first < rowCount; first += BATCH_ROWS) {
                    load.add(rows(LongStream.range(first, first + BATCH_ROWS).toArray(), 0));
                }
                load.commit(0);
            }
            System.out.printf(
                    Locale.ROOT, "sink: %,d rows loaded in %.1f s", rowCount, (System.nanoTime() - start) / 1e9);
            long[] unused = new SplittableRandom(1)
                    .longs(0, rowCount)
                    .distinct()
                    .limit(COMMITS * 1010)
                    .toArray();
            int used = 0;
            for (int updates : new int[] {10, 1000}) {
                long[] millis = new long[COMMITS];
                for (int commit = 0; commit < COMMITS; commit++, used += updates) {
                    millis[commit] = update(sink, space, Arrays.copyOfRange(unused, used, used + updates));
                }
                Arrays.sort(millis);
                System.out.printf(Locale.ROOT, "; %,d updates in %d ms", updates, millis[COMMITS / 2]);
            }
            System.out.println();
        }
        Catalogs.close(catalog);
    }

    private static long update(SinkTable sink, SpillSpace space, long[] ids) {
        long epoch = sink.committedEpoch().orElseThrow();
        long start = System.nanoTime();
        try (SinkTransaction changes = sink.changesAfter(epoch, space, MEMORY_BYTES)) {
            changes.add(rows(ids, 0).negate());
            changes.add(rows(ids, 1));
            changes.commit(epoch + 1);
        }
        return (System.nanoTime() - start) / 1_000_000;
    }

    private static Batch rows(long[] ids, long raise) {
        List<String> regions =
                Arrays.stream(ids).mapToObj(id -> "region " + id % 5).toList();
        long[] totals = Arrays.stream(ids)
                .map(id -> new SplittableRandom(id).nextLong(1_000_000) + raise)
                .toArray();
        return Batch.inserts(
                List.of(Values.column(Kind.TEXT, regions), LongColumn.of(ids), LongColumn.of(totals)), ids.length);
    }
}
