package io.riffle.compaction.cli;

import io.riffle.compaction.CompactionOptions;
import io.riffle.compaction.Compactor;
import io.riffle.compaction.Outcome;
import io.riffle.compaction.Scope;
import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs the worker once on one table. Exits with 0 if all went well, 1 if anything failed, and 2 on bad usage. */
@Command(
        name = "compact",
        description =
                "Rewrites an Iceberg table's small, unsorted and much-deleted files into sorted, well-sized ones.",
        sortOptions = false)
public final class CompactCommand implements Callable<Integer> {
    private static final String SQLITE = "jdbc:sqlite:";

    private final CompactionOptions defaults = CompactionOptions.defaults();

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Parameters(paramLabel = "NAMESPACE.TABLE", description = "The table.")
    private String tableName = "";

    @Option(names = "--catalog", paramLabel = "NAME", description = "The catalog's name (default: ${DEFAULT-VALUE}).")
    private String catalogName = Catalogs.DEFAULT_NAME;

    @Option(
            names = {"-c", "--catalog-property"},
            paramLabel = "KEY=VALUE",
            description = "One of Iceberg's catalog properties, such as uri or warehouse.")
    private Map<String, String> properties = new LinkedHashMap<>();

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Without a uri, use the catalog of the server with this data (default: ${DEFAULT-VALUE}).")
    private Path dataDirectory = Path.of("riffle-data");

    @Option(names = "--dry-run", description = "Say what would be rewritten, and change nothing.")
    private boolean dryRun;

    @Option(names = "--all", description = "Rewrite every file, into as few as the target size allows.")
    private boolean all;

    @Option(
            names = "--target-size",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "The size of the files to write (default: 512MB).")
    private long targetBytes = defaults.targetFileBytes();

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "The budget for sorting (default: a quarter of the heap, at most 512MB).")
    private long memoryBytes = defaults.memoryBytes();

    @Option(
            names = "--max-row-size",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "A larger row fails its group (default: 8MB).")
    private long maxRowBytes = defaults.maxRowBytes();

    @Option(names = "--threads", paramLabel = "N", description = "How many cores to use (default: all, at most 4).")
    private int threads = defaults.threads();

    @Option(
            names = "--spill-dir",
            paramLabel = "DIR",
            description = "Where temporary files go (default: ${DEFAULT-VALUE}).")
    private Path spillDirectory = Path.of(System.getProperty("java.io.tmpdir"));

    @Option(
            names = "--spill-quota",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "The most that temporary files may take (default: 32GB).")
    private long spillQuotaBytes = SpillSpace.DEFAULT_QUOTA_BYTES;

    @Option(
            names = "--expire-older-than",
            paramLabel = "AGE",
            converter = Ages.class,
            description = "Also remove snapshots older than this, such as 7d, and the files that only they use.")
    private @Nullable Duration expiryAge;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @Override
    public Integer call() {
        Report report =
                new Report(spec.commandLine().getOut(), spec.commandLine().getErr());
        CompactionOptions options;
        TableIdentifier name;
        try {
            name = Catalogs.tableName(tableName);
            options = defaults.withTargetFileBytes(targetBytes)
                    .withMemoryBytes(memoryBytes)
                    .withMaxRowBytes((int) Math.min(maxRowBytes, Integer.MAX_VALUE))
                    .withThreads(threads)
                    // No later round will come for the files that are too few now.
                    .withMinInputFiles(2);
        } catch (IllegalArgumentException | SqlException invalid) {
            report.fail(String.valueOf(invalid.getMessage()));
            return ExitCode.USAGE;
        }
        try (StopHook ignored = new StopHook()) {
            checkDatabaseExists();
            Catalog catalog = Catalogs.open(catalogName, properties, dataDirectory);
            try {
                return compact(Catalogs.load(catalog, name), options, report);
            } finally {
                Catalogs.close(catalog);
            }
        } catch (NoSuchTableException missing) {
            report.fail("the catalog " + catalogName + " has no table " + tableName);
        } catch (SqlException failure) {
            report.fail(failure.detail());
        } catch (RuntimeException failure) {
            report.fail("cannot compact " + tableName + ": "
                    + LakeException.of(failure).detail());
        }
        return ExitCode.SOFTWARE;
    }

    /** SQLite would make an empty catalog out of a mistyped path. */
    private void checkDatabaseExists() {
        String uri = Catalogs.isDefault(properties)
                ? SQLITE + Catalogs.defaultDatabase(dataDirectory)
                : properties.getOrDefault(CatalogProperties.URI, "");
        if (uri.matches(SQLITE + "[^:?]+") && !Files.exists(Path.of(uri.substring(SQLITE.length())))) {
            throw SqlState.UNDEFINED_OBJECT.error(
                    "there is no catalog at %s: name one with -c uri=... or --data-dir",
                    uri.substring(SQLITE.length()));
        }
    }

    private int compact(Table table, CompactionOptions options, Report report) {
        Compactor compactor = new Compactor(options, SpillSpace.open(spillDirectory, spillQuotaBytes));
        Scope scope = all ? Scope.EVERYTHING : Scope.NEEDED;
        if (dryRun) {
            report.planned(compactor.plan(table, scope));
            return ExitCode.OK;
        }
        List<Outcome> outcomes = compactor.compact(table, scope, report::progress);
        report.done(outcomes);
        if (expiryAge != null) {
            report.say("Expired %s", Report.count(compactor.expireSnapshots(table, expiryAge), "snapshot"));
        }
        return outcomes.stream().anyMatch(Outcome.Failed.class::isInstance) ? ExitCode.SOFTWARE : ExitCode.OK;
    }
}
