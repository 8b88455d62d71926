package io.riffle.bench.spark;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Times Spark's sorted {@code rewrite_data_files} on the table that {@code LakeBenchmark generate} wrote. The time
 * leaves out starting Spark. Arguments: the data directory, and how many times to rewrite the same files in one JVM.
 */
public final class SparkRewrite {
    private SparkRewrite() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]).toAbsolutePath();
        try (SparkSession spark = SparkSession.builder()
                .master("local[*]")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.ui.enabled", "false")
                .config("spark.log.level", "ERROR")
                .config("spark.local.dir", directory.resolve("spark").toString())
                .config("spark.sql.warehouse.dir", directory.resolve("spark").toString())
                .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
                .config("spark.sql.catalog.riffle", "org.apache.iceberg.spark.SparkCatalog")
                .config("spark.sql.catalog.riffle.type", "jdbc")
                .config("spark.sql.catalog.riffle.uri", "jdbc:sqlite:" + directory.resolve("iceberg/catalog.db"))
                .config("spark.sql.catalog.riffle.warehouse", "file://" + directory.resolve("iceberg/warehouse"))
                .getOrCreate()) {
            Row generated = spark.sql("SELECT snapshot_id, summary['total-records'] FROM riffle.bench.trips.snapshots"
                            + " ORDER BY committed_at")
                    .first();
            long rows = Long.parseLong(generated.getString(1));
            // With its default, the target size, Spark would sort a table of this size in a single task.
            int sorters = Runtime.getRuntime().availableProcessors();
            for (int round = 0; round < Integer.parseInt(arguments[1]); round++) {
                spark.sql("CALL riffle.system.set_current_snapshot('bench.trips', " + generated.getLong(0) + ")");
                long start = System.nanoTime();
                Row result = spark.sql("CALL riffle.system.rewrite_data_files(table => 'bench.trips',"
                                + " strategy => 'sort', options => map('rewrite-all', 'true',"
                                + " 'shuffle-partitions-per-file', '" + Integer.getInteger("sorters", sorters) + "'))")
                        .first();
                double seconds = (System.nanoTime() - start) / 1e9;
                System.out.printf(
                        Locale.ROOT,
                        "spark: %,d rows, %d files into %d, %.1f s, %,.0f rows/s%n",
                        rows,
                        result.getInt(0),
                        result.getInt(1),
                        seconds,
                        rows / seconds);
            }
        }
    }
}
