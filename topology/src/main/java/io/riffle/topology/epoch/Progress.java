package io.riffle.topology.epoch;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.state.Entries;
import io.riffle.topology.operator.Dataflow;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a bucket remembers beside its arrangements. It is one entry of the store, written with every change.
 *
 * <pre>
 * progress = version:byte open requested wanted issued issuedAt time alarm exchangeOffset alarms positions covered n closed* stage*
 * closed   = epoch time positions
 * stage    = done node cursor:bytes sealed*               one sealed epoch for each bucket
 * </pre>
 */
final class Progress {
    private static final int VERSION = 1;
    /** No arrangement has a key this short. */
    private static final byte[] KEY = {0};

    /** How far the operators between two exchanges are. */
    static final class Stage {
        /** The last epoch that every operator of the stage has stepped. */
        long done;
        /** The place in the stage of the operator that is stepping the next epoch, and its cursor. */
        int node;

        byte @Nullable [] cursor;
        /** For each bucket, the last epoch that it has sealed to this stage. */
        final long[] sealed;

        Stage(int buckets) {
            sealed = new long[buckets];
        }
    }

    /** What a tick fixed of an epoch. */
    static final class Closed {
        final long timeMillis;
        final long[] positions;

        Closed(long timeMillis, long[] positions) {
            this.timeMillis = timeMillis;
            this.positions = positions;
        }
    }

    /** The epoch that input is stamped with. */
    long open = Dataflow.FIRST_EPOCH;
    /** The last epoch that this bucket has asked to be closed. */
    long requested;
    /** In bucket 0: the last epoch that any bucket has asked for, the last that it has closed, and when. */
    long wanted = Dataflow.FIRST_EPOCH;

    long issued;
    long issuedAtMillis;
    /** In bucket 0: the time of the last epoch that it has closed, and the last alarm of each bucket. */
    long timeMillis;

    final long[] alarms;

    /** The last alarm that this bucket has sent. */
    long alarmMillis;

    /** The offset up to which the exchange topic has been read. */
    long exchangeOffset;
    /** For each input topic, the offset up to which it has been read. */
    final long[] positions;
    /** The positions of the last complete epoch. */
    long[] covered;
    /** The epochs that are closed but not complete. */
    final NavigableMap<Long, Closed> closed = new TreeMap<>();

    final List<Stage> stages;
    private byte @Nullable [] saved;

    Progress(Entries entries, long[] starts, int stageCount, int buckets) {
        positions = starts.clone();
        covered = starts.clone();
        alarms = new long[buckets];
        stages = Stream.generate(() -> new Stage(buckets)).limit(stageCount).toList();
        saved = entries.get(KEY);
        if (saved != null) {
            read(new ByteReader(saved).expectVersion("a bucket's progress", VERSION));
        }
    }

    /** The last epoch that all stages have stepped. */
    long complete() {
        return stages.get(stages.size() - 1).done;
    }

    void save(Entries.Writable entries) {
        ByteWriter out = new ByteWriter(128).writeByte(VERSION);
        write(out, open, requested, wanted, issued, issuedAtMillis, timeMillis, alarmMillis, exchangeOffset);
        write(out, alarms);
        write(out, positions);
        write(out, covered);
        out.writeLong(closed.size());
        closed.forEach((epoch, fixed) -> write(out.writeLong(epoch).writeLong(fixed.timeMillis), fixed.positions));
        for (Stage stage : stages) {
            write(out.writeLong(stage.done).writeLong(stage.node).writeBytes(stage.cursor), stage.sealed);
        }
        byte[] bytes = out.toBytes();
        if (!Arrays.equals(bytes, saved)) {
            entries.put(KEY, bytes);
            saved = bytes;
        }
    }

    private void read(ByteReader in) {
        open = in.readLong();
        requested = in.readLong();
        wanted = in.readLong();
        issued = in.readLong();
        issuedAtMillis = in.readLong();
        timeMillis = in.readLong();
        alarmMillis = in.readLong();
        exchangeOffset = in.readLong();
        fill(alarms, in);
        fill(positions, in);
        fill(covered, in);
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            closed.put(in.readLong(), new Closed(in.readLong(), fill(new long[positions.length], in)));
        }
        for (Stage stage : stages) {
            stage.done = in.readLong();
            stage.node = in.readInt();
            stage.cursor = in.readBytes();
            fill(stage.sealed, in);
        }
    }

    private static void write(ByteWriter out, long... values) {
        for (long value : values) {
            out.writeLong(value);
        }
    }

    private static long[] fill(long[] values, ByteReader in) {
        Arrays.setAll(values, index -> in.readLong());
        return values;
    }
}
