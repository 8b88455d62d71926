package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.time.Time;
import io.riffle.state.Overlay;
import io.riffle.state.Store;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import io.riffle.topology.read.Cut;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a pool's views their epochs. A <i>tick</i> fixes a cut, which is an offset for each partition and a time. It lists
 * the views that have finished their last step and are not on that cut already, and those step to it as one epoch. So a
 * view that is slow, paused or failing is simply absent from some ticks, and one whose input rests costs nothing.
 *
 * <p>A view that is far behind gets an epoch of its own, which may end before the cut. So equal epochs mean equal cuts. An importer is listed only
 * when all that it imports is on the cut or listed with it, and is told at which epochs. Those are pinned until it has gone past.
 *
 * <pre>
 * clock = version:byte sequence epoch firstOfTick time cut seen          under the key 0; each {@link Listing} under 1 and its view
 * </pre>
 */
final class Clock implements AutoCloseable {
    static final int TASK = 0;

    private static final int VERSION = 1;
    private static final byte[] KEY = {0};
    private static final byte LISTING = 1;
    private static final long GATHER_MILLIS = 2000;

    /** A query's wish to find some views together. */
    private record Gathering(long sinceMillis, long untilMillis) {}

    private final Pool pool;
    private final Time time;
    private final Pace pace;
    private final Overlay entries;
    private final SortedMap<String, Listing> listings = new TreeMap<>();
    private final Set<String> unsaved = new TreeSet<>();
    private final Map<List<String>, Gathering> gatherings = new LinkedHashMap<>();
    private final Gates gates;
    private final Extent seen = new Extent();
    private Extent cut = new Extent();
    private Map<String, String> waits = Map.of();
    private Map<String, Entrant> views = Map.of();
    private @Nullable Roster roster;
    private long sequence;
    private long epoch;

    /** The first of the epochs that the last tick gave. */
    private long firstOfTick;

    private long timeMillis;
    private boolean changed;
    private boolean awaited;
    private long nextTickAtMillis;
    private long dueAtMillis;
    private long alarmMillis = Time.NEVER;

    Clock(Pool pool, Store store) {
        this.pool = pool;
        this.time = pool.resources().time();
        this.pace = pool.resources().pace();
        this.entries = new Overlay(store, Address.CLOCK.prefix());
        this.gates = new Gates(pool);
        this.nextTickAtMillis = time.millis();
        byte[] saved = entries.get(KEY);
        if (saved != null) {
            ByteReader in = new ByteReader(saved).expectVersion("a pool's clock", VERSION);
            sequence = in.readLong();
            epoch = in.readLong();
            firstOfTick = in.readLong();
            timeMillis = in.readLong();
            cut = Extent.read(in);
            seen.advanceTo(Extent.read(in));
        }
        byte[] from = Address.CLOCK.key(new byte[] {LISTING});
        for (List<byte[]> keys = Address.CLOCK.keys(store, from, 64);
                !keys.isEmpty();
                keys = Address.CLOCK.keys(store, from, 64)) {
            for (byte[] key : keys) {
                String view = HexFormat.of().formatHex(key, key.length - Long.BYTES, key.length);
                listings.put(view, new Listing(requireNonNull(store.get(key))));
                from = Arrays.copyOf(key, key.length + 1);
            }
        }
        listings.values().forEach(listing -> listing.listedAtMillis = time.millis());
    }

    private static byte[] keyOf(String view) {
        return Overlay.prefixed(new byte[] {LISTING}, HexFormat.of().parseHex(view));
    }

    void receive(Letter letter) {
        for (Message message : Message.decode(letter.body())) {
            if (message instanceof Message.Done done) {
                roster = listings.containsKey(letter.view()) ? roster : null;
                listings.computeIfAbsent(letter.view(), unused -> new Listing())
                        .hear(letter.from(), done, time.millis());
                unsaved.add(letter.view());
                awaited |= requireNonNull(listings.get(letter.view())).alone;
                // A view that has come from elsewhere brings its epochs along.
                epoch = Math.max(epoch, done.epoch());
                see(Extent.ofEnds(done.ends()));
            } else if (message instanceof Message.Seen grown) {
                see(grown.extent());
            } else if (message instanceof Message.Gather gather) {
                gatherings.merge(
                        gather.views(),
                        new Gathering(time.millis(), time.millis() + GATHER_MILLIS),
                        (first, again) -> new Gathering(first.sinceMillis(), again.untilMillis()));
            }
        }
        dueAtMillis = Math.min(dueAtMillis, nextTickAtMillis);
    }

    private void see(Extent grown) {
        changed |= seen.advanceTo(grown);
    }

    long dueAtMillis(Roster current) {
        if (roster != current) {
            return 0;
        }
        long alarm = alarmMillis == Time.NEVER ? alarmMillis : time.millis() + alarmMillis - time.wallMillis();
        return Math.min(dueAtMillis, Math.max(gates.hasNews() ? 0 : alarm, nextTickAtMillis));
    }

    /** Ticks if that is due, and returns the letters for the views that it lists. */
    List<Letter> work(Roster current) {
        if (dueAtMillis(current) > time.millis()) {
            return List.of();
        }
        follow(current);
        see(pool.extent());
        changed |= gates.admit(seen);
        if (!gates.waits().equals(waits)) {
            waits = gates.waits();
            changed = true;
            awaited = true;
        }
        long now = time.millis();
        long wall = Math.max(timeMillis, time.wallMillis());
        Extent ends = seen.sums();
        gatherings.values().removeIf(gathering -> gathering.untilMillis() <= now);
        Lineup lineup = new Lineup(views.values(), ends, wall, now, nextTickAtMillis, pace);
        List<Entrant> listed = lineup.choose(gatherings.entrySet().stream()
                .map(each -> party(each.getKey(), each.getValue()))
                .toList());
        dueAtMillis = lineup.dueAtMillis();
        alarmMillis = lineup.alarmMillis();
        if (!listed.isEmpty()) {
            tick(listed, ends, wall);
        }
        List<Letter> letters = pins(new HashSet<>(listed));
        listed.forEach(view -> letters.addAll(ticksTo(view)));
        return letters;
    }

    private Lineup.Party party(List<String> ids, Gathering gathering) {
        Set<Entrant> members = new LinkedHashSet<>();
        ids.stream().map(views::get).filter(Objects::nonNull).forEach(view -> members.addAll(view.family));
        return new Lineup.Party(members, gathering.sinceMillis(), null);
    }

    /** A view hears what importers need before each of its epochs, since its last one cannot be merged with a later until then; and at rest. */
    private List<Letter> pins(Set<Entrant> listed) {
        Map<String, SortedSet<Long>> needs = new HashMap<>();
        listings.values()
                .forEach(listing ->
                        listing.forEachNeed(point -> needs.computeIfAbsent(point.view(), unused -> new TreeSet<>())
                                .add(point.epoch())));
        List<Letter> letters = new ArrayList<>();
        for (Entrant view : views.values()) {
            Listing listing = view.listing;
            List<Long> pins = List.copyOf(needs.getOrDefault(view.spec.id(), Collections.emptySortedSet()));
            long restsAtMillis = listing.listedAtMillis + pace.restMillis() / 2;
            boolean isStale = !listing.retired && !pins.containsAll(listing.pins);
            if (listed.contains(view) ? !pins.equals(listing.pins) : isStale && restsAtMillis <= time.millis()) {
                listing.pins = pins;
                unsaved.add(view.spec.id());
                IntStream.range(0, view.spec.plan().buckets())
                        .forEach(bucket -> letters.add(Letter.of(view.spec.id(), bucket, new Message.Pin(pins))));
            } else if (isStale) {
                dueAtMillis = Math.min(dueAtMillis, restsAtMillis);
            }
        }
        return letters;
    }

    private void follow(Roster current) {
        if (roster == current) {
            return;
        }
        roster = current;
        List<String> dropped =
                listings.keySet().stream().filter(current.wasDropped()).toList();
        dropped.forEach(listings::remove);
        unsaved.addAll(dropped);
        views = Entrant.all(current, listings);
        gates.follow(current, seen);
        for (Entrant view : views.values()) {
            if (view.spec.mode() == ViewSpec.Mode.RETIRED && !view.listing.retired) {
                view.listing.retired = true;
                unsaved.add(view.spec.id());
            }
        }
        if (!dropped.isEmpty() && views.size() == listings.size()) {
            Set<Input> read = current.members().values().stream()
                    .flatMap(member -> member.spec().topics().stream())
                    .collect(Collectors.toSet());
            seen.ends().keySet().removeIf(input -> !read.contains(input.at(0)));
        }
        changed = true;
        awaited = true;
    }

    private void tick(List<Entrant> listed, Extent ends, long wall) {
        long now = time.millis();
        nextTickAtMillis = now + pace.pauseAfter(listed.size(), total(seen) - total(cut));
        pool.clockLooksAt(nextTickAtMillis);
        cut = seen.copy();
        timeMillis = wall;
        awaited = true;
        dueAtMillis = nextTickAtMillis;
        listed.forEach(view -> epoch = Math.max(epoch, view.spec.freshAfter()));
        firstOfTick = epoch + 1;
        long shared = ++epoch;
        for (Entrant view : listed) {
            Listing listing = view.listing;
            listing.alone = view.isFarBehind(ends, pace);
            listing.target = view.sum(ends);
            listing.stamp = view.stamp(ends);
            listing.last = listing.alone ? ++epoch : shared;
            listing.imports = view.latestImports();
            listing.listedAtMillis = now;
            unsaved.add(view.spec.id());
        }
    }

    private static long total(Extent extent) {
        return extent.ends().values().stream().mapToLong(Long::longValue).sum();
    }

    private List<Letter> ticksTo(Entrant view) {
        List<SortedMap<Input, Long>> targets = forEachBucket(view);
        List<SortedMap<Input, Long>> covers = forEachBucket(view);
        for (Input topic : view.spec.allTopics()) {
            boolean isGated = view.spec.isGated(topic);
            boolean isRead = view.topics.contains(topic);
            if (isRead) {
                Extent.ofTopic(isGated ? cut.admitted() : cut.ends(), topic)
                        .forEach((input, offset) -> targets.get(view.spec.bucketOf(input.partition()))
                                .put(input, offset));
            }
            if (isGated || !isRead) {
                Extent.ofTopic(isGated ? cut.judged() : cut.ends(), topic)
                        .forEach((input, offset) -> covers.get(view.spec.bucketOf(input.partition()))
                                .put(input, offset));
            }
        }
        Listing listing = view.listing;
        return IntStream.range(0, targets.size())
                .mapToObj(bucket -> Letter.of(
                        view.spec.id(),
                        bucket,
                        new Message.Tick(
                                listing.last,
                                timeMillis,
                                listing.alone,
                                targets.get(bucket),
                                listing.imports,
                                covers.get(bucket))))
                .toList();
    }

    private static List<SortedMap<Input, Long>> forEachBucket(Entrant view) {
        return Stream.<SortedMap<Input, Long>>generate(TreeMap::new)
                .limit(view.spec.plan().buckets())
                .toList();
    }

    /** Leaves all state in the store. Returns whether any had changed. */
    boolean save() {
        if (!changed && unsaved.isEmpty()) {
            return false;
        }
        for (String view : unsaved) {
            Listing listing = listings.get(view);
            if (listing == null) {
                entries.delete(keyOf(view));
            } else {
                entries.put(keyOf(view), listing.toBytes());
            }
        }
        ByteWriter out =
                new ByteWriter(256).writeByte(VERSION).writeLong(++sequence).writeLong(epoch);
        entries.put(
                KEY,
                seen.write(cut.write(out.writeLong(firstOfTick).writeLong(timeMillis)))
                        .toBytes());
        unsaved.clear();
        changed = false;
        return entries.apply();
    }

    /** Whether anything has happened since this was last asked that somebody may be waiting for. */
    boolean takeAwaited() {
        boolean was = awaited;
        awaited = false;
        return was;
    }

    /** What readers may know once all that has been saved is committed. */
    Cut cut() {
        Map<String, Long> levels = new HashMap<>();
        Entrant.level(views.values(), cut.sums(), timeMillis, firstOfTick)
                .forEach(view -> levels.put(view.spec.id(), view.listing.last));
        return new Cut(sequence, epoch, cut, seen.copy(), levels, waits);
    }

    @Override
    public void close() {
        gates.close();
    }
}
