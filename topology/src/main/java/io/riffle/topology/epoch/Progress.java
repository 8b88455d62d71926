package io.riffle.topology.epoch;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.state.Entries;
import io.riffle.topology.input.Input;
import io.riffle.topology.time.Watermarks;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a bucket remembers beside its arrangements. It is one entry of the store, written with every change.
 *
 * <pre>
 * progress = version:byte first reported:byte positions covered since deadlines (0 | 1 tick) n closed* stage* credit* n hold* sharing watermarks?
 * closed   = epoch time positions                         positions and the like as {@link Input#write} has them
 * stage    = done node cursor:bytes sealed* rows rows totalled missing      one sealed epoch for each bucket
 * rows     = n (bucket count)*
 * credit   = unconfirmed owed                             one pair for each bucket
 * hold     = sink:text committed n pin*
 * sharing  = n pin* points points isSpoiled:byte sound    what is taken and being taken, as {@link Point#write} has them
 * </pre>
 *
 * Only a plan that follows {@link Watermarks} has those.
 */
public final class Progress {
    /** No arrangement has a key this short. */
    public static final byte[] KEY = {0};

    private static final int VERSION = 2;

    /** How far the operators between two exchanges are. */
    public static final class Stage {
        /** The last epoch that every operator of the stage has stepped. */
        public long done;

        /** The place in the stage of the operator that is stepping the next epoch, and its cursor. */
        public int node;

        public byte @Nullable [] cursor;

        /** For each bucket, the last epoch that it has sealed to this stage. */
        public final long[] sealed;

        /** See {@link Seals}. By receiver, the rows that this bucket has sent and not yet told of, and those that it has been told of. */
        final SortedMap<Integer, Long> sentRows = new TreeMap<>();

        final SortedMap<Integer, Long> talliedRows = new TreeMap<>();

        /** The last epoch whose total it has been told, and the rows of that which have not come. */
        long totalled;

        long missingRows;

        Stage(int buckets) {
            sealed = new long[buckets];
        }
    }

    /** An epoch whose input has all been read. */
    public record Closed(long timeMillis, SortedMap<Input, Long> positions) {}

    /** The epoch that a sink's target is known to have had, and those from there on that it may have now. */
    public record Kept(long committed, SortedSet<Long> pins) {}

    /** The view's first epoch, or 0. */
    public long first;

    /** Whether the clock has been told of the last complete epoch. */
    boolean reported;

    /** For each partition, the offset up to which it has been read. */
    public final SortedMap<Input, Long> positions;

    /** The positions of the last epoch that may be read; in bucket 0 also those of the imports. */
    public SortedMap<Input, Long> covered;

    /** See {@link Tombstones}. */
    final SortedMap<Input, Long> unreadSince = new TreeMap<>();

    final SortedMap<Input, Long> deadlines = new TreeMap<>();

    /** The epoch whose input is being read. */
    Message.@Nullable Tick reading;

    /** The epochs that are closed but not complete. */
    public final NavigableMap<Long, Closed> closed = new TreeMap<>();

    public final List<Stage> stages;

    /** For each bucket, the bytes sent to it that it has not confirmed, and those taken from it that this one has not. */
    final long[] unconfirmed;

    final long[] owed;

    /** By sink. */
    public final SortedMap<String, Kept> holds = new TreeMap<>();

    /** The epochs that importers need kept apart. */
    List<Long> pins = List.of();

    /** What the last complete epoch saw of each import, and what the closed one sees. An importer has no more than one closed. */
    List<Point> taken = List.of();

    List<Point> taking = List.of();

    /** Whether the closed epoch does not see all that its tick said. See {@link Supply}. */
    boolean isSpoiled;

    /** If the last complete epoch was spoiled, the last that was not. Else -1. */
    long sound = -1;

    final Watermarks watermarks = new Watermarks();
    final boolean hasWatermarks;

    private byte @Nullable [] saved;

    /** That of a bucket which has done nothing yet. */
    public Progress(ViewSpec spec, int bucket) {
        int buckets = spec.plan().buckets();
        hasWatermarks = !spec.plan().watermarks().isEmpty();
        positions = spec.startsOf(bucket);
        covered = spec.startsOf(bucket);
        stages = Stream.generate(() -> new Stage(buckets))
                .limit(IntStream.of(spec.plan().depths()).max().orElseThrow() + 1)
                .toList();
        unconfirmed = new long[buckets];
        owed = new long[buckets];
    }

    static Progress load(ViewSpec spec, int bucket, Entries entries) {
        Progress progress = new Progress(spec, bucket);
        progress.saved = entries.get(KEY);
        if (progress.saved != null) {
            progress.read(new ByteReader(progress.saved).expectVersion("a bucket's progress", VERSION));
        }
        return progress;
    }

    /** The last epoch that all stages have stepped. */
    public long complete() {
        return stages.get(stages.size() - 1).done;
    }

    /** The last epoch that may be read. */
    long shown() {
        return sound < 0 ? complete() : sound;
    }

    void save(Entries.Writable entries) {
        byte[] bytes = toBytes();
        if (!Arrays.equals(bytes, saved)) {
            entries.put(KEY, bytes);
            saved = bytes;
        }
    }

    public byte[] toBytes() {
        ByteWriter out = new ByteWriter(256).writeByte(VERSION).writeLong(first).writeBoolean(reported);
        List.of(positions, covered, unreadSince, deadlines).forEach(offsets -> Input.write(offsets, out));
        out.writeBoolean(reading != null);
        if (reading != null) {
            Message.write(reading, out);
        }
        out.writeAll(
                closed.entrySet(),
                epoch -> Input.write(
                        epoch.getValue().positions(),
                        out.writeLong(epoch.getKey()).writeLong(epoch.getValue().timeMillis())));
        for (Stage stage : stages) {
            out.writeLong(stage.done).writeLong(stage.node).writeBytes(stage.cursor);
            LongStream.of(stage.sealed).forEach(out::writeLong);
            Message.write(stage.talliedRows, Message.write(stage.sentRows, out));
            out.writeLong(stage.totalled).writeLong(stage.missingRows);
        }
        for (int bucket = 0; bucket < owed.length; bucket++) {
            out.writeLong(unconfirmed[bucket]).writeLong(owed[bucket]);
        }
        out.writeAll(
                holds.entrySet(),
                hold -> out.writeText(hold.getKey())
                        .writeLong(hold.getValue().committed())
                        .writeAll(hold.getValue().pins(), out::writeLong));
        Point.write(taking, Point.write(taken, out.writeAll(pins, out::writeLong)));
        out.writeBoolean(isSpoiled).writeLong(sound);
        if (hasWatermarks) {
            watermarks.write(out);
        }
        return out.toBytes();
    }

    private void read(ByteReader in) {
        first = in.readLong();
        reported = in.readBoolean();
        List.of(positions, covered, unreadSince, deadlines).forEach(offsets -> offsets.putAll(Input.read(in)));
        reading = in.readBoolean() ? (Message.Tick) Message.read(in) : null;
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            closed.put(in.readLong(), new Closed(in.readLong(), Input.read(in)));
        }
        for (Stage stage : stages) {
            stage.done = in.readLong();
            stage.node = in.readInt();
            stage.cursor = in.readBytes();
            Arrays.setAll(stage.sealed, bucket -> in.readLong());
            stage.sentRows.putAll(Message.readNumbers(in));
            stage.talliedRows.putAll(Message.readNumbers(in));
            stage.totalled = in.readLong();
            stage.missingRows = in.readLong();
        }
        for (int bucket = 0; bucket < owed.length; bucket++) {
            unconfirmed[bucket] = in.readLong();
            owed[bucket] = in.readLong();
        }
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            holds.put(in.readText(), new Kept(in.readLong(), new TreeSet<>(in.readAll(in::readLong))));
        }
        pins = in.readAll(in::readLong);
        taken = Point.read(in);
        taking = Point.read(in);
        isSpoiled = in.readBoolean();
        sound = in.readLong();
        if (hasWatermarks) {
            watermarks.read(in);
        }
    }
}
