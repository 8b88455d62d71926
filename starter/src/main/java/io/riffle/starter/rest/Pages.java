package io.riffle.starter.rest;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.topology.read.Lease;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The cursors of paged reads, and the leases that keep their epochs.
 *
 * <p>Each leased epoch costs its view a run, and a client that polls a first page makes a cursor each time that it
 * never uses. So a view keeps a bounded number of epochs, and those that no cursor has come back to go first.
 */
public final class Pages implements AutoCloseable {
    private static final int MAX_EPOCHS_PER_VIEW = 64;
    private static final int MAX_CURSORS = 100_000;

    private record Epoch(String view, long number) {}

    private record Cursor(Epoch epoch, Page.Position position) {}

    /** A cursor's lease, which the caller must close, and its position. */
    record Resumed(Lease lease, Page.Position position) {}

    private static final class Pin {
        final Lease lease;
        long usedAtNanos;
        boolean resumed;

        Pin(Lease lease) {
            this.lease = lease;
        }
    }

    private final long leaseNanos;
    private final Cache<String, Cursor> cursors;
    private final Map<Epoch, Pin> pins = new HashMap<>();
    private final ScheduledExecutorService sweeper = Executors.newSingleThreadScheduledExecutor(work -> {
        Thread thread = new Thread(work, "riffle-cursors");
        thread.setDaemon(true);
        return thread;
    });

    public Pages(Duration lease) {
        leaseNanos = lease.toNanos();
        cursors = Caffeine.newBuilder()
                .maximumSize(MAX_CURSORS)
                .expireAfterAccess(lease)
                .build();
        sweeper.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
    }

    /** Keeps the lease's epoch, and returns a cursor for the position. */
    synchronized String remember(String view, Lease lease, Page.Position position) {
        Epoch epoch = new Epoch(view, lease.epoch());
        List<Map.Entry<Epoch, Pin>> others = pins.entrySet().stream()
                .filter(pin -> pin.getKey().view().equals(view) && !pin.getKey().equals(epoch))
                .toList();
        if (others.size() >= MAX_EPOCHS_PER_VIEW) {
            Comparator<Pin> value =
                    Comparator.<Pin, Boolean>comparing(pin -> pin.resumed).thenComparingLong(pin -> pin.usedAtNanos);
            release(Collections.min(others, Map.Entry.comparingByValue(value)).getKey());
        }
        pins.computeIfAbsent(epoch, unused -> new Pin(lease.copy())).usedAtNanos = System.nanoTime();
        String name = UUID.randomUUID().toString();
        cursors.put(name, new Cursor(epoch, position));
        return name;
    }

    synchronized Resumed resume(String view, String name) {
        if (!name.matches("[0-9a-f-]{36}")) {
            throw SqlState.INVALID_CURSOR_NAME.error("%s is not a cursor", TextForm.quote(name));
        }
        Cursor cursor = cursors.getIfPresent(name);
        Pin pin = cursor == null || !cursor.epoch().view().equals(view) ? null : pins.get(cursor.epoch());
        if (cursor == null || pin == null) {
            throw SqlState.SNAPSHOT_TOO_OLD.error("the cursor's lease has run out; read again from the start");
        }
        pin.resumed = true;
        pin.usedAtNanos = System.nanoTime();
        return new Resumed(pin.lease.copy(), cursor.position());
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
