package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.time.Time;
import io.riffle.state.PendingStore;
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
 * clock. It works in short turns within the calls of its {@link Crew}, on any thread, and after each call all its state can be written.
 */
public final class Task {
    /** Under this key a task keeps the offset up to which it has read its exchange partition. */
    public static final byte[] OFFSET_KEY = Address.TASK.key(new byte[] {0});

    private static final int KEYS_DELETED_IN_A_CALL = 256;

    private static final int PROBE = -2;

    /**
     * @param works whether it does more than take its mail
     * @param untilMillis when it starts no further slice
     */
    record Turn(List<Letter> mail, boolean works, boolean mayMerge, long untilMillis) {}

    /** @param isAwaited whether the letter holds up its receiver until it has come */
    record Posted(int task, Letter letter, boolean isAwaited) {}

    /** @param isUrgent whether somebody waits for the transaction to end */
    record Output(List<Posted> letters, boolean isUrgent) {}

    private final Pool pool;
    private final int index;
    private final PendingStore store;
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

    private final List<Posted> outbox = new ArrayList<>();
    private Roster roster = Roster.EMPTY;
    private long misfits;
    private long exchangeOffset;
    private long lastProbe;
    private long clockRestsUntilMillis;
    private boolean clockChanged;
    private boolean urgent;

    Task(Pool pool, int index, Store entries) {
        // A zombie that comes back must not go on with a generation that has been copied.
        pool.checkCurrent();
        this.pool = pool;
        this.index = index;
        this.store = new PendingStore(new StoreInParts(entries));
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

    /** A letter that only tells a task that it has all which were sent before. */
    static Letter probe(long number) {
        return new Letter("", PROBE, PROBE, new ByteWriter(10).writeLong(number).toBytes());
    }

    long lastProbe() {
        return lastProbe;
    }

    public int index() {
        return index;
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
    long dueAtMillis() {
        boolean hasChores = roster != pool.roster() || misfits != pool.misfits() || !doomed.isEmpty();
        return hasChores ? 0 : Math.min(stepsAtMillis(), mergesAtMillis());
    }

    /** When it will have something to do that somebody may wait for. */
    long stepsAtMillis() {
        long due = clock == null ? Time.NEVER : Math.max(clock.dueAtMillis(roster), clockRestsUntilMillis);
        for (Tenant tenant : awake) {
            due = Math.min(due, tenant.hasMail() ? 0 : tenant.stepsAtMillis());
        }
        return due;
    }

    long mergesAtMillis() {
        return awake.stream().mapToLong(Tenant::mergesAtMillis).min().orElse(Time.NEVER);
    }

    /** Starts a call. Envelopes that it has seen before are passed over. */
    void begin(Crew.Delivery delivery) {
        if (delivery.nextOffset() < exchangeOffset) {
            // Either the group's offsets have expired, or the topic was made again under a running task.
            pool.spec().checkNothingLost(pool.resources().cluster(), index, exchangeOffset);
        }
        follow();
        deleteSome();
        delivery.envelopes().tailMap(exchangeOffset).values().forEach(letters -> letters.forEach(this::deliver));
        if (delivery.nextOffset() > exchangeOffset) {
            exchangeOffset = delivery.nextOffset();
            store.put(OFFSET_KEY, offsetEntry(exchangeOffset));
        }
        clockRestsUntilMillis = 0;
    }

    /** The buckets that are due take turns, and all take their mail. */
    Output take(Turn turn) {
        turn.mail().forEach(this::deliver);
        tick();
        Tenant next = turn.works() ? nextToWork(turn.mayMerge()) : null;
        while (next != null) {
            awake.remove(next);
            run(next, OptionalLong.of(turn.untilMillis()), turn.mayMerge());
            next = time.millis() < turn.untilMillis() ? nextToWork(turn.mayMerge()) : null;
        }
        for (next = nextWithMail(); next != null; next = nextWithMail()) {
            run(next, OptionalLong.empty(), false);
        }
        Output output = new Output(List.copyOf(outbox), urgent);
        outbox.clear();
        urgent = false;
        return output;
    }

    /** Ends a call. */
    void end() {
        clockChanged |= clock != null && clock.save();
    }

    void write() {
        store.write();
    }

    private void deliver(Letter letter) {
        if (letter.to() == PROBE) {
            lastProbe = new ByteReader(letter.body()).readLong();
        } else if (letter.to() == Letter.CLOCK) {
            clockRestsUntilMillis = 0;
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
                            requireNonNull(roster.members().get(letter.view())).spec(), letter, true));
            urgent |= clock.takeAwaited();
            clockRestsUntilMillis = time.millis() + 1;
        }
    }

    private @Nullable Tenant nextToWork(boolean mayMerge) {
        long now = time.millis();
        for (Tenant tenant : awake) {
            if (tenant.hasMail() || (mayMerge ? tenant.dueAtMillis() : tenant.stepsAtMillis()) <= now) {
                return tenant;
            }
        }
        return null;
    }

    private @Nullable Tenant nextWithMail() {
        return awake.stream().filter(Tenant::hasMail).findFirst().orElse(null);
    }

    private void run(Tenant tenant, OptionalLong workUntilMillis, boolean mayMerge) {
        Bucket before = tenant.bucket();
        long complete = before == null ? -1 : before.complete();
        Bucket.Output output = tenant.run(workUntilMillis, mayMerge);
        Bucket after = tenant.bucket();
        waiting.compute(tenant, (unused, old) -> after == null ? null : after.awaited());
        if (after != null && after.complete() != complete) {
            rouse(tenant.address().view()::equals);
        }
        if (tenant.apply()) {
            Optional.ofNullable(tenant.spec()).ifPresent(pool::noteWork);
        }
        urgent |= output.isUrgent();
        note(tenant);
        output.letters().forEach(letter -> route(requireNonNull(tenant.spec()), letter, output.isAwaited()));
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

    private void route(ViewSpec view, Letter letter, boolean isAwaited) {
        int task = letter.to() == Letter.CLOCK
                ? Clock.TASK
                : view.taskOf(letter.to(), pool.spec().tasks());
        outbox.add(new Posted(task, letter, isAwaited));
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

    void close() {
        pool.exchangeOffsets().remove(index);
        Optional.ofNullable(clock).ifPresent(Clock::close);
        tenants.values().forEach(Tenant::close);
    }
}
