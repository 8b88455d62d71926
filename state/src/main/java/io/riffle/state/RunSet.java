package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.Counts;
import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some runs of one layout, read as their sum. They may belong to several arrangements and buckets. A set does not
 * change when its arrangement does.
 */
public final class RunSet {
    record Member(RunStore store, Run run, UnaryOperator<Batch> recount) {}

    private final Layout layout;
    /** Also the runs with no rows, which say that their epochs can no longer be told apart. */
    private final List<Member> all;

    private final List<Member> members;

    /** Gives those of the runs that can have the rows of one key, or null if any can. */
    private final Function<Batch, @Nullable RunSet> narrowing;

    private RunSet(Layout layout, List<Member> all) {
        this(layout, all, key -> null);
    }

    private RunSet(Layout layout, List<Member> all, Function<Batch, @Nullable RunSet> narrowing) {
        this.layout = layout;
        this.all = all;
        this.members = all.stream().filter(member -> member.run().chunks() > 0).toList();
        this.narrowing = narrowing;
    }

    /** The sum of some buckets. Takes what gives the bucket in which all rows of a key lie, or -1 if that is not known. */
    public static RunSet ofBuckets(List<RunSet> buckets, ToIntFunction<Batch> bucketOfKey) {
        return new RunSet(
                buckets.get(0).layout,
                buckets.stream().flatMap(bucket -> bucket.all.stream()).toList(),
                key -> {
                    int bucket = bucketOfKey.applyAsInt(key);
                    return bucket < 0 ? null : buckets.get(bucket);
                });
    }

    static RunSet of(RunStore store, List<Run> runs) {
        return new RunSet(
                store.layout(),
                runs.stream()
                        .map(run -> new Member(store, run, UnaryOperator.identity()))
                        .toList());
    }

    public RunSet plus(RunSet other) {
        return new RunSet(
                layout, Stream.concat(all.stream(), other.all.stream()).toList());
    }

    /** The collection as of an epoch. */
    public RunSet upTo(long epoch) {
        return select(epoch, run -> run.lastEpoch() <= epoch);
    }

    /** The diffs of one epoch. */
    public RunSet at(long epoch) {
        return upTo(epoch).after(epoch - 1);
    }

    /** The diffs since an epoch. */
    public RunSet after(long epoch) {
        return select(epoch, run -> run.firstEpoch() > epoch);
    }

    /** Whether the diffs up to an epoch can still be told from the later ones. */
    public boolean separates(long epoch) {
        for (Member member : all) {
            if (member.run().firstEpoch() <= epoch && epoch < member.run().lastEpoch()) {
                return false;
            }
        }
        return true;
    }

    /** The first epoch after one at which something changes and that can be told from later ones. */
    public OptionalLong nextChange(long epoch) {
        return members.stream()
                .mapToLong(member -> member.run().lastEpoch())
                .filter(last -> last > epoch)
                .sorted()
                .filter(this::separates)
                .findFirst();
    }

    /** For runs of one arrangement: whether these are as it was at the time of some others, or later. Ids only rise, and runs only grow. */
    public boolean isAsLateAs(RunSet other) {
        Comparator<Run> age = Comparator.comparingLong(Run::id).thenComparingLong(Run::rows);
        return other.all.stream()
                .allMatch(earlier -> all.stream().anyMatch(member -> age.compare(member.run(), earlier.run()) >= 0));
    }

    /** No diff is of an earlier epoch than this. */
    public long firstEpoch() {
        return members.stream()
                .mapToLong(member -> member.run().firstEpoch())
                .min()
                .orElse(Long.MAX_VALUE);
    }

    /** Describes the runs of one arrangement for a {@link RunReader}. */
    public void write(ByteWriter out) {
        out.writeLong(all.isEmpty() ? 0 : all.get(0).store().arrangement()).writeLong(all.size());
        all.forEach(member -> member.run().write(out));
    }

    private RunSet select(long boundary, Predicate<Run> wanted) {
        if (!separates(boundary)) {
            throw SqlState.SNAPSHOT_TOO_OLD.error("epoch %s is merged with later ones", boundary);
        }
        return new RunSet(
                layout, all.stream().filter(member -> wanted.test(member.run())).toList());
    }

    /** The same rows with other counts, applied before they are summed. */
    public RunSet recounted(UnaryOperator<Batch> recount) {
        return new RunSet(
                layout,
                all.stream()
                        .map(member -> new Member(member.store(), member.run(), recount))
                        .toList());
    }

    /** The same runs read through another view of their store. */
    public RunSet readingFrom(Entries entries) {
        return new RunSet(
                layout,
                all.stream()
                        .map(member -> new Member(member.store().readingFrom(entries), member.run(), member.recount()))
                        .toList());
    }

    public boolean isEmpty() {
        return members.isEmpty();
    }

    /** The stored rows, before those of different runs are summed. */
    public long records() {
        return members.stream().mapToLong(member -> member.run().rows()).sum();
    }

    /** The sum of all diffs. */
    public long copies() {
        return members.stream()
                .mapToLong(member -> member.run().totals().copies())
                .reduce(0, Counts::add);
    }

    /** The stored size of the chunks, bounds and filters, with their keys. */
    public long bytes() {
        return members.stream()
                .mapToLong(member -> member.run().totals().bytes())
                .sum();
    }

    /** About {@code maxRows} stored rows that follow a row, or all the rows that start with a key. */
    public Slice scan(@Nullable Batch after, int maxRows) {
        return new RunScan(members, layout.order(), after, maxRows).read();
    }

    /**
     * As {@link #scan}, for a reader that adds the rows up itself and needs only some columns. The rows of different runs may come
     * one after the other, unsummed, and other columns may hold zeros.
     */
    public Slice sweep(@Nullable Batch after, int maxRows, IntPredicate wanted) {
        return new RunScan(members, layout.order(), after, maxRows).sweep(wanted);
    }

    /** The next few rows that a walk from a key meets, in the runs' own order. It goes on from the slice's end, which it leaves out. */
    public Slice walk(Batch key, boolean inclusive, boolean backwards) {
        return new RunWalk(members, layout.order(), backwards).from(key, inclusive);
    }

    /** A cursor over the keys of these runs of one bucket. */
    public KeyCursor cursor(int keyWidth) {
        return cursor(keyWidth, new RunSet(layout, List.of()));
    }

    /** The same with changes laid over them, which are in the same order but may be bare keys. */
    public KeyCursor cursor(int keyWidth, RunSet changes) {
        List<KeyCursor.Lane> lanes = new ArrayList<>();
        members.forEach(member -> lanes.add(new KeyCursor.Lane(member.store(), member.run(), false)));
        changes.members.forEach(member -> lanes.add(new KeyCursor.Lane(member.store(), member.run(), true)));
        return new KeyCursor(lanes, layout.order(), keyWidth);
    }

    /** All rows of some keys, which are sorted and distinct. */
    public Batch lookup(Batch keys) {
        return lookup(keys, null, Integer.MAX_VALUE).rows();
    }

    /** The rows of some keys that follow a row, up to about {@code maxRows} from each run. */
    public Slice lookup(Batch keys, @Nullable Batch after, int maxRows) {
        RunSet narrowed = keys.size() == 1 ? narrowing.apply(keys) : null;
        if (narrowed != null) {
            return narrowed.lookup(keys, after, maxRows);
        }
        long[] hashes = hashes(keys);
        List<Batch> parts = new ArrayList<>();
        Batch end = null;
        for (Member member : members) {
            RunProbe probe = new RunProbe(member.store(), member.run(), keys, hashes);
            boolean stoppedEarly = probe.collect(after, maxRows, Integer.MAX_VALUE);
            Batch rows = probe.rows();
            end = stoppedEarly ? earlier(end, rows.lastRow()) : end;
            addPart(parts, member, rows);
        }
        Batch last = end;
        parts.replaceAll(part -> layout.order().between(part, null, last));
        parts.removeIf(Batch::isEmpty);
        return new Slice(parts.isEmpty() ? Batch.EMPTY : layout.order().merge(parts), end);
    }

    /**
     * The first rows of each key in each run, not yet summed. Each batch has one more count, which is positive on a row
     * after which the run may hold more of that key: the sum is only right up to the first such row.
     */
    public List<Batch> heads(Batch keys, int rowsPerKey) {
        long[] hashes = hashes(keys);
        List<Batch> heads = new ArrayList<>();
        for (Member member : members) {
            RunProbe probe = new RunProbe(member.store(), member.run(), keys, hashes);
            probe.collect(null, Integer.MAX_VALUE, rowsPerKey);
            Batch rows = probe.rows();
            if (!rows.isEmpty()) {
                List<Column> counts =
                        new ArrayList<>(member.recount().apply(rows).counts());
                counts.add(probe.cuts());
                heads.add(new Batch(rows.columns(), counts));
            }
        }
        return heads;
    }

    private long @Nullable [] hashes(Batch keys) {
        return keys.columns().size() == layout.keyWidth() && !members.isEmpty() ? KeyFilter.hashes(keys) : null;
    }

    private static void addPart(List<Batch> parts, Member member, Batch rows) {
        if (!rows.isEmpty()) {
            parts.add(member.recount().apply(rows));
        }
    }

    private Batch earlier(@Nullable Batch row, Batch other) {
        return row == null || layout.order().compare(other, 0, row, 0) < 0
                ? other.prefix(other.columns().size())
                : row;
    }
}
