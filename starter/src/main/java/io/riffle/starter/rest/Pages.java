package io.riffle.starter.rest;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.engine.Engine;
import io.riffle.topology.read.Lease;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The cursors of paged reads, and the leases that keep their epochs. A lease holds for all instances, so any of them can go on
 * from a cursor that it has fetched.
 *
 * <p>Each leased epoch costs its view a run, and a client that polls a first page makes a cursor each time that it
 * never uses. So a view keeps a bounded number of epochs, and those that no cursor has come back to go first.
 */
public final class Pages implements AutoCloseable {
    private static final int MAX_EPOCHS_PER_VIEW = 64;
    private static final int MAX_CURSORS = 100_000;

    private record Epoch(String view, long number) {
        Epoch(Cursor cursor) {
            this(cursor.arrangement(), cursor.epoch());
        }
    }

    /** A cursor and its lease, which the caller must close. */
    record Resumed(Lease lease, Cursor cursor) {}

    private static final class Pin {
        final Lease lease;
        long usedAtNanos;
        boolean resumed;

        Pin(Lease lease) {
            this.lease = lease;
        }
    }

    private final Engine engine;
    private final long leaseNanos;
    private final Cache<String, Cursor> cursors;
    private final Map<Epoch, Pin> pins = new HashMap<>();
    private final ScheduledExecutorService sweeper = Executors.newSingleThreadScheduledExecutor(work -> {
        Thread thread = new Thread(work, "riffle-cursors");
        thread.setDaemon(true);
        return thread;
    });

    public Pages(Engine engine, Duration lease) {
        this.engine = engine;
        leaseNanos = lease.toNanos();
        cursors = Caffeine.newBuilder()
                .maximumSize(MAX_CURSORS)
                .expireAfterAccess(lease)
                .build();
        sweeper.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
    }

    /** Keeps the lease's epoch, and returns a name for the cursor. */
    synchronized String remember(Lease lease, Cursor cursor) {
        Epoch epoch = new Epoch(cursor);
        List<Map.Entry<Epoch, Pin>> others = pins.entrySet().stream()
                .filter(pin -> pin.getKey().view().equals(epoch.view())
                        && !pin.getKey().equals(epoch))
                .toList();
        if (others.size() >= MAX_EPOCHS_PER_VIEW) {
            Comparator<Pin> value =
                    Comparator.<Pin, Boolean>comparing(pin -> pin.resumed).thenComparingLong(pin -> pin.usedAtNanos);
            release(Collections.min(others, Map.Entry.comparingByValue(value)).getKey());
        }
        pins.computeIfAbsent(epoch, unused -> new Pin(lease.copy())).usedAtNanos = System.nanoTime();
        String name = UUID.randomUUID().toString();
        cursors.put(name, cursor);
        return name;
    }

    Resumed resume(String view, String name) {
        if (!name.matches("[0-9a-f-]{36}")) {
            throw SqlState.INVALID_CURSOR_NAME.error("%s is not a cursor", TextForm.quote(name));
        }
        Resumed found = here(name).or(() -> elsewhere(name)).orElseThrow(Pages::expired);
        if (!found.cursor().view().equals(view)) {
            found.lease().close();
            throw expired();
        }
        return found;
    }

    static SqlException expired() {
        return SqlState.SNAPSHOT_TOO_OLD.error("the cursor's lease has run out; read again from the start");
    }

    /** It counts as a use. */
    synchronized Optional<Resumed> here(String name) {
        Cursor cursor = cursors.getIfPresent(name);
        Pin pin = cursor == null ? null : pins.get(new Epoch(cursor));
        if (cursor == null || pin == null) {
            return Optional.empty();
        }
        pin.resumed = true;
        pin.usedAtNanos = System.nanoTime();
        return Optional.of(new Resumed(pin.lease.copy(), cursor));
    }

    private Optional<Resumed> elsewhere(String name) {
        IOException silence = null;
        for (String peer : engine.peers().addresses()) {
            try {
                byte[] bytes = engine.peers().link().cursor(peer, name);
                if (bytes.length > 0) {
                    Cursor cursor = Cursor.read(bytes);
                    return engine.running(cursor.arrangement())
                            .map(rows -> new Resumed(rows.state().leaseAgain(cursor.epoch()), cursor));
                }
            } catch (IOException e) {
                silence = e;
            }
        }
        if (silence != null) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "an instance that may have the cursor does not answer: %s", String.valueOf(silence.getMessage()));
        }
        return Optional.empty();
    }

    private synchronized void sweep() {
        pins.entrySet().stream()
                .filter(pin -> System.nanoTime() - pin.getValue().usedAtNanos > leaseNanos)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::release);
    }

    private void release(Epoch epoch) {
        requireNonNull(pins.remove(epoch)).lease.close();
    }

    @Override
    public void close() {
        sweeper.shutdownNow();
    }
}
