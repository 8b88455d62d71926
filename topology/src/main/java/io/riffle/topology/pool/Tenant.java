package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Allowance;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Time;
import io.riffle.state.Entries;
import io.riffle.state.Overlay;
import io.riffle.state.SliceLimit;
import io.riffle.state.Store;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Supply;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Claim;
import io.riffle.topology.operator.Dataflow;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One bucket in its task. Each slice writes to an overlay and an outbox. If it throws, both are dropped and the bucket is
 * opened again from the store after a pause, so a failure aborts no transaction and holds up no other view. If it lacked
 * memory it is tried again at once, with the next {@link SliceLimit}.
 *
 * <p>Letters that the bucket cannot take wait in the store: under the key 2 is the number of the first and that after the
 * last, and under 255 and its number each letter.
 */
final class Tenant implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Tenant.class);
    private static final byte[] PARKED_RANGE = {2};
    private static final long FIRST_PAUSE_MILLIS = 1000;
    private static final long LAST_PAUSE_MILLIS = 60_000;

    /** After this long with smaller slices it tries the usual ones again. */
    private static final long NARROW_MILLIS = 60_000;

    private static final long STAND_BACK_MILLIS = 5;
    private static final Bucket.Output NOTHING = new Bucket.Output(List.of(), false, false);

    private final Pool pool;
    private final Address address;
    private final Supply.Neighbours neighbours;
    private final Time time;
    private final Overlay entries;
    private final Entries committed;
    private final Precedence.Place place;
    private final List<Letter> mail = new ArrayList<>();
    private Roster.@Nullable Member member;
    private Predicate<String> wasDropped = id -> false;
    private @Nullable Bucket bucket;
    private @Nullable BucketState unapplied;
    private @Nullable BucketState unpublished;
    private @Nullable String failure;
    private SliceLimit limit;
    private long widenAtMillis = Time.NEVER;

    /** The most that it has stored while the disk had room, or -1 before it has been opened. */
    private long grantedBytes = -1;

    private long publishedEpoch;
    private long firstParked;
    private long nextParked;
    private long stepsAtMillis = Time.NEVER;
    private long mergesAtMillis = Time.NEVER;
    private long pauseMillis = FIRST_PAUSE_MILLIS;

    Tenant(Pool pool, Address address, Store store, Supply.Neighbours neighbours) {
        this.neighbours = neighbours;
        this.pool = pool;
        this.address = address;
        this.time = pool.resources().time();
        this.limit = SliceLimit.of(pool.resources().sizes());
        byte[] prefix = address.prefix();
        Entries all = store.committed();
        this.place = pool.precedence().new Place(address);
        this.entries = new Overlay(store, prefix);
        this.committed = key -> all.get(Overlay.prefixed(prefix, key));
        readParkedRange();
    }

    private void readParkedRange() {
        ByteReader in = new ByteReader(Objects.requireNonNullElse(entries.get(PARKED_RANGE), new byte[2]));
        firstParked = in.readLong();
        nextParked = in.readLong();
    }

    Address address() {
        return address;
    }

    /** Null while this instance does not know the view. */
    @Nullable
    ViewSpec spec() {
        return member == null ? null : member.spec();
    }

    void follow(Roster roster) {
        Roster.Member now = roster.members().get(address.view());
        wasDropped = roster.wasDropped();
        if (now != member) {
            closeBucket();
            member = now;
            stepsAtMillis = now == null ? Time.NEVER : 0;
        } else if (bucket != null && bucket.sinks().stream().anyMatch(wasDropped)) {
            stepsAtMillis = 0;
        }
    }

    /** Null while it is not open. */
    @Nullable
    Bucket bucket() {
        return bucket;
    }

    /** Has an open bucket look at its topics and imports again. */
    void rouse() {
        stepsAtMillis = bucket == null ? stepsAtMillis : 0;
    }

    void deliver(Letter letter) {
        mail.add(letter);
    }

    boolean hasMail() {
        return !mail.isEmpty();
    }

    long stepsAtMillis() {
        return stepsAtMillis;
    }

    long mergesAtMillis() {
        return mergesAtMillis;
    }

    long dueAtMillis() {
        return Math.min(stepsAtMillis, mergesAtMillis);
    }

    /** Opens the bucket, so that what it has committed can be read. It writes nothing. */
    void open() {
        try {
            if (member != null) {
                opened(member);
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    private Bucket opened(Roster.Member view) {
        if (bucket == null) {
            Resources resources = pool.resources();
            Dataflow.Memory memory =
                    new Dataflow.Memory(entries, resources.cache(), limit.sizes(), resources.functions());
            bucket = new Bucket(
                    view.spec(),
                    address.bucket(),
                    new Bucket.Setting(
                            time,
                            resources.pace(),
                            pool.inputs(),
                            view.state(),
                            memory,
                            neighbours,
                            () -> pool.isShared() || widenAtMillis != Time.NEVER));
            unpublished = bucket.state(committed);
            if (grantedBytes < 0) {
                grantedBytes = unpublished.bytes();
                publishedEpoch = unpublished.epoch();
            }
        }
        return bucket;
    }

    /** Takes its mail, and if there is a time for that works until then. */
    Bucket.Output run(OptionalLong workUntilMillis, boolean mayMerge) {
        Roster.Member view = member;
        if (view == null || (bucket == null && stepsAtMillis > time.millis())) {
            park();
            return NOTHING;
        }
        if (time.millis() >= widenAtMillis) {
            closeBucket();
            limit = SliceLimit.of(pool.resources().sizes());
            widenAtMillis = Time.NEVER;
        }
        try {
            return Allowance.during(limit.allowance(), () -> slice(view, opened(view), workUntilMillis, mayMerge));
        } catch (RuntimeException | StackOverflowError | OutOfMemoryError e) {
            entries.discard();
            readParkedRange();
            if (e instanceof OutOfMemoryError lack) {
                limit.next().ifPresentOrElse(this::narrow, () -> fail(SliceLimit.explain(lack)));
            } else {
                fail(e);
            }
            park();
            return NOTHING;
        }
    }

    private void narrow(SliceLimit next) {
        closeBucket();
        limit = next;
        widenAtMillis = time.millis() + NARROW_MILLIS;
        stepsAtMillis = 0;
    }

    /** Throws if it has grown while the disk is nearly full. It asks only after a step's worth of growth, so a level view goes on. */
    private void checkGrowth(long bytes) {
        if (bytes > grantedBytes + 2 * pool.resources().sizes().sliceBytes()) {
            pool.diskShortage().ifPresent(cause -> {
                throw SqlState.DISK_FULL.error(
                        "it is paused, because it grows and %s; it goes on once there is room", cause);
            });
            grantedBytes = bytes;
        }
    }

    private Bucket.Output slice(Roster.Member view, Bucket open, OptionalLong workUntilMillis, boolean mayMerge) {
        boolean catchesUp = firstParked < nextParked;
        boolean standsBack = false;
        if (catchesUp) {
            addParked();
            byte[] key = parkedKey(firstParked++);
            open.receive(Letter.unpack(requireNonNull(entries.get(key)), 0));
            entries.delete(key);
            saveParkedRange();
        } else {
            open.receive(mail);
            open.sinks().stream().filter(wasDropped).forEach(open::release);
            place.note(open.isInEpoch() && open.awaited() == null, 0);
            standsBack = place.standsBack();
            if (!standsBack) {
                long startedAt = time.millis();
                workUntilMillis.ifPresent(until -> open.work(until, mayMerge));
                place.note(open.isInEpoch() && open.awaited() == null, time.millis() - startedAt);
            }
        }
        Bucket.Output output = open.flush();
        BucketState state = open.state(committed);
        checkGrowth(state.bytes());
        boolean worked = !catchesUp && !standsBack && workUntilMillis.isPresent();
        long due = worked ? open.stepsAtMillis() : standsBack ? time.millis() + STAND_BACK_MILLIS : 0;
        boolean isSound = worked && !open.isWaiting();
        mail.clear();
        stepsAtMillis = due;
        mergesAtMillis = worked ? open.mergesAtMillis() : Time.NEVER;
        unapplied = state;
        if (isSound && failure != null) {
            LOG.info(
                    "Bucket {} of \"{}\" goes on", address.bucket(), view.spec().name());
            failure = null;
            view.state().fail(address.bucket(), null);
        }
        pauseMillis = isSound && dueAtMillis() == Time.NEVER ? FIRST_PAUSE_MILLIS : pauseMillis;
        return output;
    }

    private void park() {
        addParked();
        mail.clear();
    }

    private void addParked() {
        for (byte[] envelope : Letter.pack(mail)) {
            entries.put(parkedKey(nextParked++), envelope);
            saveParkedRange();
        }
    }

    private static byte[] parkedKey(long number) {
        return ByteBuffer.allocate(1 + Long.BYTES)
                .put((byte) -1)
                .putLong(number)
                .array();
    }

    private void saveParkedRange() {
        entries.put(
                PARKED_RANGE,
                new ByteWriter(20).writeLong(firstParked).writeLong(nextParked).toBytes());
    }

    /** Writes what the last {@link #run} changed to the store. A failure of that is the task's. Returns whether there was any. */
    boolean apply() {
        boolean any = entries.apply();
        unpublished = any && unapplied != null ? unapplied : unpublished;
        unapplied = null;
        return any;
    }

    private void fail(Throwable error) {
        closeBucket();
        stepsAtMillis = time.millis() + pauseMillis;
        pauseMillis = Math.min(2 * pauseMillis, LAST_PAUSE_MILLIS);
        Roster.Member view = requireNonNull(member);
        SqlException cause = error instanceof SqlException known
                ? known
                : SqlState.INTERNAL_ERROR.error("%s", error).causedBy(error);
        boolean isNamed = cause == error;
        if (view.spec().plan().storedSource().isPresent() && cause.detail().contains(Claim.REMEDY)) {
            cause = cause.state()
                    .error(
                            "%s, on any view of the table; or run ALTER TABLE %s SET (allow_truncated = true)",
                            cause.detail(), view.spec().name());
        }
        if (!cause.detail().equals(failure)) {
            LOG.error("\"{}\" is failing: {}", view.spec().name(), cause.detail(), isNamed ? null : error);
        }
        failure = cause.detail();
        view.state().fail(address.bucket(), cause);
    }

    /** All that it has written is committed. */
    void publish() {
        if (unpublished != null && member != null) {
            member.state().publish(address.bucket(), publishedEpoch, unpublished);
            publishedEpoch = unpublished.epoch();
        }
        unpublished = null;
    }

    private void closeBucket() {
        if (bucket != null) {
            bucket.close();
            bucket = null;
            mergesAtMillis = Time.NEVER;
            place.note(false, 0);
        }
    }

    @Override
    public void close() {
        closeBucket();
        if (member != null) {
            member.state().withdraw(address.bucket());
        }
    }
}
