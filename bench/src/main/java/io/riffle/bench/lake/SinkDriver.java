package io.riffle.bench.lake;

import io.riffle.compaction.CompactionOptions;
import io.riffle.compaction.Compactor;
import io.riffle.compaction.Outcome;
import io.riffle.compaction.Scope;
import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.sink.SinkDefinition;
import io.riffle.compaction.sink.SinkTable;
import io.riffle.compaction.sink.SinkTransaction;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Times;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a sink and a worker until it is killed, for {@code bench/lake/check.py}. The view is a formula of the epoch, which
 * the script works out for itself. Arguments: a data directory, and catalog properties as {@code KEY=VALUE}.
 */
public final class SinkDriver {
    private static final int ID_COUNT = 20_000;
    /** Each id changes once in so many epochs. */
    private static final int PERIOD = 23;

    private static final long MEMORY_BYTES = 200_000;
    private static final List<@Nullable String> REGIONS = Arrays.asList("north", "süd", "東", null);
    private static final SinkDefinition DEFINITION = new SinkDefinition(
            "check",
            "shop.orders",
            List.of(
                    new Field("id", Type.BIGINT),
                    new Field("region", Type.TEXT),
                    new Field("total", Type.numeric(12, 2)),
                    new Field("score", Type.DOUBLE),
                    new Field("placed", Type.of(Kind.TIMESTAMP))),
            "region, total DESC",
            "day(placed)",
            List.of());

    private SinkDriver() {}

    public static void main(String[] arguments) throws InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        Path directory = Path.of(arguments[0]);
        Map<String, String> properties = new HashMap<>();
        Arrays.stream(arguments, 1, arguments.length)
                .map(property -> property.split("=", 2))
                .forEach(property -> properties.put(property[0], property[1]));
        SinkTable sink = SinkTable.create(Catalogs.open(Catalogs.DEFAULT_NAME, properties, directory), DEFINITION);
        SpillSpace space = SpillSpace.open(directory.resolve("spill"), SpillSpace.DEFAULT_QUOTA_BYTES);
        Compactor compactor = new Compactor(CompactionOptions.defaults().withMemoryBytes(MEMORY_BYTES), space);
        new Thread(() -> {
                    while (true) {
                        commitNext(sink, space);
                    }
                })
                .start();
        while (true) {
            for (Outcome outcome : compactor.compact(sink.load(), Scope.NEEDED)) {
                System.out.println(outcome instanceof Outcome.Failed failed ? "failed " + failed : "rewrote");
            }
            compactor.expireSnapshots(sink.load(), Duration.ofSeconds(30));
            Thread.sleep(100);
        }
    }

    private static void commitNext(SinkTable sink, SpillSpace space) {
        OptionalLong committed = sink.committedEpoch();
        long epoch = committed.orElse(PERIOD) + 1;
        try (SinkTransaction transaction = committed.isEmpty()
                ? sink.replacement(space, MEMORY_BYTES)
                : sink.changesAfter(epoch - 1, space, MEMORY_BYTES)) {
            long[] ids = LongStream.range(0, ID_COUNT)
                    .filter(id -> committed.isEmpty() || version(id, epoch) == epoch)
                    .toArray();
            transaction.add(rows(ids, epoch));
            if (committed.isPresent()) {
                transaction.add(rows(ids, epoch - 1).negate());
            }
            System.out.println((transaction.commit(epoch) ? "committed " : "refused ") + epoch);
        }
    }

    /** The last epoch at which the id changed. */
    private static long version(long id, long epoch) {
        return epoch - (id + epoch) % PERIOD;
    }

    private static Batch rows(long[] ids, long epoch) {
        List<LongFunction<@Nullable Object>> formulas = List.of(
                id -> id,
                id -> REGIONS.get((int) (id % REGIONS.size())),
                id -> BigDecimal.valueOf(id * version(id, epoch) % 100_000, 2),
                id -> id % 50 == 0 ? Double.NaN : version(id, epoch) / 4.0,
                id -> id % 2 * Times.MICROS_PER_DAY + id);
        List<Column> columns = new ArrayList<>();
        for (Field field : DEFINITION.fields()) {
            LongFunction<@Nullable Object> formula = formulas.get(columns.size());
            columns.add(Values.column(
                    field.type().kind(), Arrays.stream(ids).mapToObj(formula).toList()));
        }
        return Batch.of(
                columns,
                LongColumn.of(Arrays.stream(ids)
                        .map(id -> (id + version(id, epoch)) % 3)
                        .toArray()));
    }
}
