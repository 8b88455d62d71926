package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.time.Time;
import io.riffle.state.Store;
import io.riffle.state.StoreInParts;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Supply;
import io.riffle.topology.epoch.ViewSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One task of a pool: a partition of the exchange topic, a store, and the buckets that live in it. The first also has the
 * clock. Buckets take turns in short calls, and between calls all state is in the store, so a transaction may end there.
 */
public final class Task implements AutoCloseable {
    /** Under this key a task keeps the offset up to which it has read its exchange partition. */
    public static final byte[] OFFSET_KEY = Address.TASK.key(new byte[] {0});

    private static final int KEYS_DELETED_IN_A_CALL = 256;

    /** What a task runs in. */
    public interface Host {
        /** Sends an envelope as part of the current transaction. */
        void send(int task, byte[] envelope);

        /** Asks for the transaction to end after this call, since somebody waits for what it holds. */
        void commitSoon();
    }

    private final Pool pool;
    private final int index;
    private final Store store;
    private final Host host;
    private final Time time;
    private final @Nullable Clock clock;

    private final Map<Address, Tenant> tenants = new LinkedHashMap<>();
    /** Those that have mail or will be due, in the order of their turns. */
    private final Set<Tenant> awake = new LinkedHashSet<>();

    /** Those that wait for an import, with its id. */
    private final Map<Tenant, String> waiting = new LinkedHashMap<>();

    private final Supply.Neighbours neighbours = new Supply.Neighbours() {
        @Override
        public @Nullable ViewSpec spec(String view) {
            Roster.Member member = roster.members().get(view);
            return member == null ? null : member.spec();
        }

        @Override
        public @Nullable Bucket bucket(String view, int bucket) {
            Tenant tenant = tenants.get(new Address(view, bucket));
            return tenant == null ? null : tenant.bucket();
        }
    };

    /** The buckets of dropped views, each with the key from which it still has entries. */
    private final SortedMap<Address, byte[]> doomed = new TreeMap<>();

    private final SortedMap<Integer, List<Letter>> outbox = new TreeMap<>();
    private Roster roster = Roster.EMPTY;
    private long misfits;
    private long exchangeOffset;
    private boolean clockChanged;
    private boolean urgent;

    /** It writes nothing before its first {@link #call}. */
    public Task(Pool pool, int index, Store entries, Host host) {
        // A zombie that comes back must not go on with a generation that has been copied.
        pool.checkCurrent();
        this.pool = pool;
        this.index = index;
        this.store = new StoreInParts(entries);
        this.host = host;
        this.time = pool.resources().time();
        this.exchangeOffset = offsetOf(store.get(OFFSET_KEY));
        pool.spec().checkNothingLost(pool.resources().cluster(), index, exchangeOffset);
        this.clock = index == Clock.TASK ? new Clock(pool, store) : null;
        Address.allIn(store).forEach(this::tenant);
        follow();
        tenants.values().forEach(Tenant::open);
        committed();
    }

    public static long offsetOf(byte @Nullable [] saved) {
        return saved == null ? 0 : new ByteReader(saved).readLong();
    }

    static byte[] offsetEntry(long offset) {
        return new ByteWriter(10).writeLong(offset).toBytes();
    }

    public long exchangeOffset() {
        return exchangeOffset;
    }

    private Tenant tenant(Address address) {
        return tenants.computeIfAbsent(address, unused -> new Tenant(pool, address, store, neighbours));
    }

    private void follow() {
        if (roster != pool.roster()) {
            roster = pool.roster();
            rouse(view -> true);
            for (Roster.Member member : roster.members().values()) {
                ViewSpec spec = member.spec();
                for (int bucket = 0; bucket < spec.plan().buckets(); bucket++) {
                    if (spec.taskOf(bucket, pool.spec().tasks()) == index) {
                        tenant(new Address(spec.id(), bucket));
                    }
                }
            }
            for (Tenant tenant : List.copyOf(tenants.values())) {
                if (roster.wasDropped().test(tenant.address().view())) {
                    tenants.remove(tenant.address());
                    awake.remove(tenant);
                    tenant.close();
                    doomed.put(tenant.address(), tenant.address().prefix());
                } else {
                    tenant.follow(roster);
                    note(tenant);
                }
            }
        }
        if (misfits != pool.misfits()) {
            misfits = pool.misfits();
            tenants.values().forEach(Tenant::rouse);
            tenants.values().forEach(this::note);
        }
    }

    /** When it should be called even if no letter comes. */
    public long dueAtMillis() {
        if (roster != pool.roster() || misfits != pool.misfits() || !doomed.isEmpty()) {
            return 0;
        }
        long due = clock == null ? Time.NEVER : clock.dueAtMillis();
        for (Tenant tenant : awake) {
            due = Math.min(due, tenant.dueAtMillis());
        }
        return due;
    }

    /**
     * Takes envelopes, of which there may be none, and does what is due for a short while.
     *
     * @param envelopes by their offsets. Those that it has seen before are passed over
     * @param nextOffset where they end
     */
    public void call(SortedMap<Long, List<Letter>> envelopes, long nextOffset) {
        long untilMillis = time.millis() + pool.resources().pace().workMillis();
        if (nextOffset < exchangeOffset) {
            // Either the group's offsets have expired, or the topic was made again under a running task.
            pool.spec().checkNothingLost(pool.resources().cluster(), index, exchangeOffset);
        }
        follow();
        envelopes.tailMap(exchangeOffset).values().forEach(letters -> letters.forEach(this::deliver));
        if (nextOffset > exchangeOffset) {
            exchangeOffset = nextOffset;
            store.put(OFFSET_KEY, offsetEntry(exchangeOffset));
        }
        tick();
        for (Tenant next = nextToWork(); next != null; next = time.millis() < untilMillis ? nextToWork() : null) {
            awake.remove(next);
            run(next, OptionalLong.of(untilMillis));
        }
        tick();
        for (Tenant next = nextWithMail(); next != null; next = nextWithMail()) {
            run(next, OptionalLong.empty());
        }
        deleteSome();
        if (clock != null && clock.save()) {
            clockChanged = true;
            urgent |= clock.takeAwaited();
        }
        // An open transaction hides all that follows it in a partition, other views' letters too.
        if (urgent || (!outbox.isEmpty() && pool.isShared())) {
            host.commitSoon();
        }
        outbox.forEach((task, letters) -> Letter.pack(letters).forEach(envelope -> host.send(task, envelope)));
        outbox.clear();
        urgent = false;
    }

    private void deliver(Letter letter) {
        if (letter.to() == Letter.CLOCK) {
            Pieces.join(letter, store).ifPresent(requireNonNull(clock)::receive);
        } else if (!roster.wasDropped().test(letter.view())) {
            Tenant tenant = tenant(new Address(letter.view(), letter.to()));
            Pieces.join(letter, store).ifPresent(tenant::deliver);
            awake.add(tenant);
        }
    }

    private void tick() {
        if (clock != null) {
            clock.work(roster)
                    .forEach(letter -> route(
                            requireNonNull(roster.members().get(letter.view())).spec(), letter));
        }
    }

    private @Nullable Tenant nextToWork() {
        long now = time.millis();
        for (Tenant tenant : awake) {
            if (tenant.hasMail() || tenant.dueAtMillis() <= now) {
                return tenant;
            }
        }
        return null;
    }

    private @Nullable Tenant nextWithMail() {
        return awake.stream().filter(Tenant::hasMail).findFirst().orElse(null);
    }

    private void run(Tenant tenant, OptionalLong workUntilMillis) {
        Bucket before = tenant.bucket();
        long complete = before == null ? -1 : before.complete();
        Bucket.Output output = tenant.run(workUntilMillis);
        Bucket after = tenant.bucket();
        waiting.compute(tenant, (unused, old) -> after == null ? null : after.awaited());
        if (after != null && after.complete() != complete) {
            rouse(tenant.address().view()::equals);
        }
        if (tenant.apply()) {
            Optional.ofNullable(tenant.spec()).ifPresent(pool::noteWork);
        }
        urgent |= output.urgent();
        note(tenant);
        output.letters().forEach(letter -> route(requireNonNull(tenant.spec()), letter));
    }

    private void rouse(Predicate<String> hasMoved) {
        waiting.entrySet().removeIf(waiter -> {
            boolean goesOn = hasMoved.test(waiter.getValue());
            if (goesOn) {
                waiter.getKey().rouse();
                note(waiter.getKey());
            }
            return goesOn;
        });
    }

    private void note(Tenant tenant) {
        if (tenant.hasMail() || tenant.dueAtMillis() != Time.NEVER) {
            awake.add(tenant);
        } else {
            awake.remove(tenant);
        }
    }

    private void route(ViewSpec view, Letter letter) {
        int task = letter.to() == Letter.CLOCK
                ? Clock.TASK
                : view.taskOf(letter.to(), pool.spec().tasks());
        if (task == index) {
            deliver(letter);
        } else {
            outbox.computeIfAbsent(task, unused -> new ArrayList<>()).addAll(Pieces.cut(letter));
        }
    }

    private void deleteSome() {
        if (!doomed.isEmpty()) {
            Address address = doomed.firstKey();
            List<byte[]> keys = address.keys(store, requireNonNull(doomed.remove(address)), KEYS_DELETED_IN_A_CALL);
            keys.forEach(store::delete);
            if (keys.size() == KEYS_DELETED_IN_A_CALL) {
                doomed.put(address, keys.get(keys.size() - 1));
            }
        }
    }

    /** The transaction has committed, and nothing has been written since. */
    public void committed() {
        pool.exchangeOffsets().put(index, exchangeOffset);
        tenants.values().forEach(Tenant::publish);
        if (clock != null && clockChanged) {
            pool.cuts().hear(clock.cut());
        }
        clockChanged = false;
    }

    @Override
    public void close() {
        pool.exchangeOffsets().remove(index);
        Optional.ofNullable(clock).ifPresent(Clock::close);
        tenants.values().forEach(Tenant::close);
    }
}
