package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The runs of an arrangement, and the merges that are under way.
 *
 * <pre>
 * manifest = version:byte nextRunId unsettledRows n run* n merge*       all numbers varints
 * run      = id place firstEpoch lastEpoch chunks pages rows retractions copies bytes       version 1 has no place
 * merge    = n inputId* run (0 | 1 lastRow:batch)
 * </pre>
 */
public final class Manifest {
    private static final int VERSION = 2;

    record Merge(List<Long> inputs, Run output, @Nullable Batch after) {}

    final List<Run> runs = new ArrayList<>();
    final List<Merge> merges = new ArrayList<>();
    long unsettledRows;
    private long nextRunId = 1;

    Manifest() {}

    public Manifest(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        boolean hasPlaces = in.readVersion("a manifest", VERSION) > 1;
        nextRunId = in.readLong();
        unsettledRows = in.readLong();
        runs.addAll(in.readAll(() -> Run.read(in, hasPlaces)));
        merges.addAll(
                in.readAll(() -> new Merge(in.readAll(in::readLong), Run.read(in, hasPlaces), in.readOptionalBatch())));
    }

    /** A new run, in the first place that is free. */
    Run newRun(long firstEpoch, long lastEpoch) {
        BitSet taken = new BitSet();
        Stream.concat(runs.stream(), merges.stream().map(Merge::output))
                .filter(run -> run.place() < 0)
                .forEach(run -> taken.set((int) ~run.place()));
        return Run.empty(nextRunId++, ~taken.nextClearBit(0), firstEpoch, lastEpoch);
    }

    static byte[] key(int arrangement) {
        return new EntryKey(arrangement, 0, EntryKey.Part.MANIFEST, 0).toBytes();
    }

    /** The arrangement whose manifest has a key, if it is that of one. */
    public static OptionalInt arrangementOf(byte[] key) {
        int arrangement = key.length < Integer.BYTES ? 0 : ByteBuffer.wrap(key).getInt();
        return Arrays.equals(key, key(arrangement)) ? OptionalInt.of(arrangement) : OptionalInt.empty();
    }

    /** Adds a number to all epochs. */
    public Manifest shift(long base) {
        runs.replaceAll(run -> run.shifted(base));
        merges.replaceAll(merge -> new Merge(merge.inputs(), merge.output().shifted(base), merge.after()));
        return this;
    }

    public List<Long> lastEpochs() {
        return runs.stream().map(Run::lastEpoch).toList();
    }

    public byte[] toBytes() {
        ByteWriter out =
                new ByteWriter(256).writeByte(VERSION).writeLong(nextRunId).writeLong(unsettledRows);
        out.writeAll(runs, run -> run.write(out));
        out.writeAll(merges, merge -> {
            merge.output().write(out.writeAll(merge.inputs(), out::writeLong));
            out.writeOptionalBatch(merge.after());
        });
        return out.toBytes();
    }
}
