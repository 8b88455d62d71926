package io.riffle.app.lake;

import io.micrometer.core.instrument.MeterRegistry;
import io.riffle.compaction.CompactionOptions;
import io.riffle.compaction.Compactor;
import io.riffle.compaction.Outcome;
import io.riffle.compaction.Scope;
import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.sink.Inputs;
import io.riffle.compaction.sink.SinkDefinition;
import io.riffle.compaction.sink.SinkTable;
import io.riffle.compaction.sink.SinkTransaction;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.starter.RiffleProperties;
import io.riffle.topology.read.Changes;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sinks' tables in one Iceberg catalog, which is opened when the first sink needs it. */
public final class IcebergTargets implements SinkTargets, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(IcebergTargets.class);
    private static final long UPKEEP_SECONDS = 10;
    /** An idle table is looked at this rarely, for its snapshots to expire and its failed groups to be tried again. */
    private static final Duration IDLE_UPKEEP = Duration.ofMinutes(1);

    private record Lake(Catalog catalog, SpillSpace space, Compactor compactor) {}

    private final IcebergProperties properties;
    private final Path dataDir;
    private final MeterRegistry meters;
    private final ScheduledExecutorService upkeep = Executors.newSingleThreadScheduledExecutor(work -> {
        Thread thread = new Thread(work, "riffle-compaction");
        thread.setDaemon(true);
        return thread;
    });
    private @Nullable Lake lake;

    IcebergTargets(IcebergProperties properties, RiffleProperties riffle, MeterRegistry meters) {
        this.meters = meters;
        this.properties = properties;
        this.dataDir = Path.of(riffle.dataDir());
    }

    private synchronized Lake lake() {
        if (lake == null) {
            Path spills = properties.spillDir() == null ? dataDir.resolve("spill") : Path.of(properties.spillDir());
            SpillSpace space = SpillSpace.open(spills, properties.spillQuota().toBytes());
            lake = new Lake(
                    Catalogs.open(properties.catalogName(), properties.catalog(), dataDir),
                    space,
                    new Compactor(CompactionOptions.defaults(), space));
        }
        return lake;
    }

    private static SinkDefinition definition(SinkSpec spec) {
        return new SinkDefinition(
                spec.id(),
                spec.table(),
                spec.view().fields(),
                spec.sortBy(),
                spec.partitionBy(),
                spec.view().keyNames(),
                new Inputs(spec.inputs().stream()
                        .collect(Collectors.toMap(
                                SinkSpec.Input::topic, input -> new Inputs.Start(input.topicId(), input.offsets())))),
                spec.formatVersion());
    }

    @Override
    public void check(SinkSpec spec) {
        definition(spec).check();
    }

    @Override
    public void create(SinkSpec spec) {
        check(spec);
        explained(() -> spec.allowsTruncated()
                ? SinkTable.createAllowingTruncated(lake().catalog(), definition(spec))
                : SinkTable.create(lake().catalog(), definition(spec)));
    }

    @Override
    public Target open(SinkSpec spec) {
        return explained(() -> new Table(spec, lake()));
    }

    /** Gives whatever Iceberg throws one line and a SQLSTATE. */
    private static <T> T explained(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw e;
        } catch (RuntimeException e) {
            throw SqlState.CONNECTION_FAILURE
                    .error("Iceberg: %s", LakeException.of(e).detail())
                    .causedBy(e);
        }
    }

    @Override
    public synchronized void close() {
        upkeep.shutdownNow();
        if (lake != null) {
            Catalogs.close(lake.catalog());
        }
    }

    private final class Table implements Target {
        private final String name;
        private final Lake lake;
        private final SinkTable table;
        private final boolean canStartOver;
        private final boolean takesDeletes;
        private final Future<?> schedule;
        private volatile Instant upkeepDue = Instant.EPOCH;

        Table(SinkSpec spec, Lake lake) {
            this.name = spec.table();
            this.lake = lake;
            this.canStartOver = spec.canStartOver();
            this.takesDeletes = spec.formatVersion() > 2;
            this.table = SinkTable.open(lake.catalog(), definition(spec));
            this.schedule =
                    upkeep.scheduleWithFixedDelay(this::keepUp, UPKEEP_SECONDS, UPKEEP_SECONDS, TimeUnit.SECONDS);
        }

        @Override
        public OptionalLong committedEpoch() {
            return explained(table::committedEpoch);
        }

        @Override
        public boolean hasRowsToReplace() {
            return explained(table::hasRows);
        }

        @Override
        public boolean commit(Changes given, Runnable keep) {
            // A view's new definition may lack rows of the old one, and a row is deleted by finding all its columns in
            // a file.
            boolean startsOver = given.crossesViews() && (!takesDeletes || given.changesColumns()) && canStartOver;
            Changes changes = startsOver ? new Changes(null, given.now()) : given;
            OptionalLong after = changes.after();
            long memory = Math.min(Runtime.getRuntime().maxMemory() / 16, 256L << 20);
            return explained(() -> {
                try (SinkTransaction transaction = after.isPresent()
                        ? table.changesAfter(after.getAsLong(), lake.space(), memory)
                        : canStartOver
                                ? table.replacement(lake.space(), memory)
                                : table.firstRows(lake.space(), memory)) {
                    changes.scan(transaction::add);
                    boolean due = after.isEmpty() || changes.crossesViews() || !transaction.isEmpty();
                    if (due) {
                        keep.run();
                    }
                    boolean committed = due && transaction.commit(changes.now().epoch());
                    upkeepDue = Instant.EPOCH;
                    return committed;
                }
            });
        }

        @Override
        public void compact() {
            List<String> failures = explained(() -> compact(Scope.EVERYTHING));
            if (!failures.isEmpty()) {
                throw SqlState.CANNOT_CONNECT_NOW.error("cannot compact %s: %s", name, String.join("; ", failures));
            }
        }

        private List<String> compact(Scope scope) {
            long start = System.nanoTime();
            List<Outcome> outcomes = lake.compactor().compact(table.load(), scope);
            meters.counter("riffle.compaction.seconds", "table", name).increment((System.nanoTime() - start) / 1e9);
            outcomes.forEach(this::count);
            return outcomes.stream()
                    .flatMap(outcome -> outcome instanceof Outcome.Failed failed
                            ? Stream.of(failed.reason().name().toLowerCase(Locale.ROOT) + ": " + failed.detail())
                            : Stream.empty())
                    .toList();
        }

        private void count(Outcome outcome) {
            if (outcome instanceof Outcome.Rewritten done) {
                meters.counter("riffle.compaction.groups", "table", name).increment();
                meters.counter("riffle.compaction.rows", "table", name).increment((double) done.rowCount());
                meters.counter("riffle.compaction.written.bytes", "table", name).increment((double) done.bytes());
                meters.counter("riffle.compaction.spilled.bytes", "table", name)
                        .increment((double) done.spilledBytes());
            } else if (outcome instanceof Outcome.Failed failed) {
                meters.counter(
                                "riffle.compaction.failures",
                                "table",
                                name,
                                "reason",
                                failed.reason().name().toLowerCase(Locale.ROOT))
                        .increment();
            }
        }

        private void keepUp() {
            if (Instant.now().isBefore(upkeepDue)) {
                return;
            }
            upkeepDue = Instant.now().plus(IDLE_UPKEEP);
            try {
                compact(Scope.NEEDED).forEach(failure -> LOG.warn("Cannot compact a group of {}: {}", name, failure));
                lake.compactor().expireSnapshots(table.load(), properties.snapshotAge());
            } catch (CancellationException e) {
                LOG.debug("The compaction of {} was cancelled", name, e);
            } catch (RuntimeException e) {
                LOG.warn("Cannot look after {}: {}", name, LakeException.of(e).detail());
            }
        }

        @Override
        public Optional<SinkTargets.Files> files() {
            return explained(() -> Optional.of(new SinkTargets.Files(table.metadataLocation(), table.dataFileCount())));
        }

        @Override
        public void close() {
            schedule.cancel(true);
        }
    }
}
