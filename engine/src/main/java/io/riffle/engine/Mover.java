package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.catalog.PoolEntry;
import io.riffle.engine.sink.SinkLedger;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.kafka.Cluster;
import io.riffle.sql.bind.PoolOptions;
import io.riffle.sql.schema.Schema;
import io.riffle.topology.move.Copy;
import io.riffle.topology.move.FirstRelease;
import io.riffle.topology.pool.PoolHost;
import io.riffle.topology.pool.PoolSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills the next generation of a pool, and then switches to it in one change of the catalog. Until then nothing that is
 * stored changes, and each try has topics of its own, so a kill at any point loses nothing.
 */
final class Mover {
    private static final Logger LOG = LoggerFactory.getLogger(Mover.class);
    private static final String FAILURE = "unmoved";
    private static final long WAIT_MILLIS = 250;

    /** Another instance's copy that has not grown for this long is taken to have died. */
    private static final long STALLED_MILLIS = 90_000;

    private record Sighting(long written, long atMillis) {}

    private final Catalog catalog;
    private final Cluster cluster;
    private final Names names;
    private final PoolHost host;
    private final PoolDefinitions definitions;
    private final SinkLedger ledger;
    private final IntSupplier instances;
    private final Map<String, Sighting> sightings = new HashMap<>();
    private final Set<String> awaited = new HashSet<>();

    Mover(PoolDefinitions definitions, Cluster cluster, PoolHost host, SinkLedger ledger, IntSupplier instances) {
        this.catalog = definitions.catalog();
        this.names = definitions.names();
        this.definitions = definitions;
        this.cluster = cluster;
        this.host = host;
        this.ledger = ledger;
        this.instances = instances;
    }

    /** Why an entry's state could not be brought along from the first release. */
    static Optional<SqlException> failureOf(Entry entry) {
        return Optional.ofNullable(entry.options().get(FAILURE))
                .map(cause -> SqlState.DATA_CORRUPTED.error("its state could not be upgraded: %s", cause));
    }

    private static List<Entry> unmoved(Contents contents, PoolEntry pool) {
        return contents.entries().stream()
                .filter(entry -> pool.name().equals(Schema.MAIN_POOL)
                        && entry.awaitsMove()
                        && failureOf(entry).isEmpty())
                .toList();
    }

    /** Returns when to look again. */
    long advance() {
        long delay = Time.NEVER;
        for (PoolEntry pool : catalog.contents().pools()) {
            int tasks = neededTasks(pool);
            if (pool.next() != null) {
                delay = WAIT_MILLIS;
                if (hasStopped(pool) && isFree(pool)) {
                    claim(pool).ifPresent(this::move);
                }
            } else if (tasks > pool.tasks()
                    || !unmoved(catalog.contents(), pool).isEmpty()) {
                ifUnchanged(pool, () -> definitions.resize(pool, tasks));
            }
        }
        return delay;
    }

    /** A pool that nobody has sized grows when its instances have threads to spare for its widest view. */
    private int neededTasks(PoolEntry pool) {
        int threads = instances.getAsInt() * (pool.threads() == 0 ? host.threads() : pool.threads());
        int widest = catalog.entries().stream()
                .filter(entry -> pool.name().equals(entry.pool()) && !entry.is(Entry.Role.DROPPED))
                .mapToInt(entry -> requireNonNull(entry.relation().plan()).buckets())
                .max()
                .orElse(0);
        return pool.sizedByUser() || Math.min(threads, widest) <= pool.tasks()
                ? pool.tasks()
                : Math.min(Math.min(widest, PoolOptions.MAX_TASKS), 2 * threads);
    }

    private boolean hasStopped(PoolEntry pool) {
        List<String> groups = new ArrayList<>();
        Optional.ofNullable(pool.running())
                .ifPresent(generation -> groups.add(names.spec(generation, 0).applicationId()));
        unmoved(catalog.contents(), pool).forEach(entry -> groups.add(names.firstApplication(entry.id())));
        Optional<String> busy = groups.stream().filter(cluster::hasMembers).findFirst();
        if (busy.isPresent() && awaited.add(pool.id())) {
            LOG.info("Pool {} waits until no instance runs {} any more", pool.name(), busy.get());
        }
        return busy.isEmpty();
    }

    private boolean isFree(PoolEntry pool) {
        if (pool.mover().isEmpty() || pool.mover().equals(host.instanceId())) {
            return true;
        }
        PoolSpec target = names.spec(requireNonNull(pool.next()), 0);
        long written = cluster.describe(target.changelogTopic()).isEmpty()
                ? 0
                : cluster.endOffsets(target.changelogTopic(), target.tasks()).stream()
                        .mapToLong(Long::longValue)
                        .sum();
        long now = cluster.time().millis();
        Sighting first = sightings.merge(
                target.applicationId(),
                new Sighting(written, now),
                (old, fresh) -> old.written() == written ? old : fresh);
        return now - first.atMillis() > STALLED_MILLIS;
    }

    private Optional<PoolEntry> claim(PoolEntry pool) {
        PoolEntry claimed = pool.movingTo(new PoolEntry.Generation(names.newId(), pool.tasks()), host.instanceId());
        ifUnchanged(
                pool, () -> catalog.new Change().drop(pool.next()).put(claimed).commit());
        return catalog.contents().pool(pool.name()).filter(claimed::equals);
    }

    private void ifUnchanged(PoolEntry pool, Runnable change) {
        catalog.change(() -> {
            if (catalog.contents().pool(pool.name()).equals(Optional.of(pool))) {
                change.run();
            }
        });
    }

    private void move(PoolEntry pool) {
        Contents contents = catalog.contents();
        Copy copy = new Copy(cluster, names.spec(requireNonNull(pool.next()), 0));
        if (pool.running() != null) {
            LOG.info("Copying pool {} into {} tasks", pool.name(), pool.tasks());
            copy.pool(
                    names.spec(pool.running(), 0),
                    contents.entries().stream()
                            .filter(entry -> pool.name().equals(entry.pool()) && !entry.is(Entry.Role.DROPPED))
                            .collect(Collectors.toMap(Entry::id, Running::specOf)));
        }
        Map<String, UnaryOperator<Entry>> outcomes = new LinkedHashMap<>();
        unmoved(contents, pool).forEach(entry -> outcomes.put(entry.id(), bringAlong(entry, contents, copy)));
        copy.flush();
        ifUnchanged(
                pool,
                () -> catalog.new Change()
                        .drop(pool.running())
                        .put(pool.moved())
                        .put(outcomes.entrySet().stream()
                                .flatMap(outcome -> catalog.findById(outcome.getKey()).map(outcome.getValue()).stream())
                                .toList())
                        .commit());
        awaited.remove(pool.id());
    }

    /** Copies what the first release stored for an entry. What is wrong with one entry fails that alone. */
    private UnaryOperator<Entry> bringAlong(Entry entry, Contents contents, Copy copy) {
        LOG.info("Copying the state of {} into the main pool", entry.name());
        try {
            if (entry.isSink()) {
                ledger.bringAlong(entry.id(), names.sinkWriter(entry.id()));
            }
            if (entry.relation().isOwnTable()) {
                cluster.abortTransaction(names.tableTopic(entry.id()));
            }
            if (entry.relation().plan() != null) {
                List<String> sinks = contents.entries(Entry.Role.STANDING).stream()
                        .filter(sink -> sink.isSink()
                                && (sink == entry || SinkSpec.viewOf(sink).equals(entry.name())))
                        .map(Entry::id)
                        .toList();
                FirstRelease.copy(copy, names.firstApplication(entry.id()), Running.specOf(entry), sinks);
            }
            return Entry::moved;
        } catch (RuntimeException e) {
            if (e instanceof SqlException known && Cluster.isPassing(known)) {
                throw e;
            }
            LOG.error("Cannot upgrade the state of {}", entry.name(), e);
            return failed -> failed.with(Map.of(FAILURE, String.valueOf(e.getMessage())));
        }
    }
}
