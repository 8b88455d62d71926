package io.riffle.topology.move;

import io.riffle.core.batch.ByteReader;
import io.riffle.topology.epoch.Progress;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Input;
import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A bucket's progress as the first release stored it, when a view had a clock of its own and counted its epochs from 1.
 *
 * <pre>
 * progress = 1:byte open requested wanted issued issuedAt time alarm exchangeOffset alarms positions covered n closed* stage*
 * closed   = epoch time positions                         a position for each topic, in the order of the plan's sources
 * stage    = done node cursor:bytes sealed*
 * </pre>
 */
final class FirstProgress {
    private final ViewSpec view;
    private final int bucket;
    private final long base;
    final Progress progress;

    /** The epoch that input was stamped with, counted from the view's base. */
    final long open;

    /** In bucket 0, the time of the last epoch that it had closed. */
    long timeMillis;

    long exchangeOffset;

    /** Takes no bytes for a bucket that had committed nothing. */
    FirstProgress(ViewSpec view, int bucket, byte @Nullable [] saved) {
        this.view = view;
        this.bucket = bucket;
        this.base = view.epochBase();
        this.progress = new Progress(view, bucket);
        progress.first = base + 1;
        if (saved == null) {
            open = base + 1;
            return;
        }
        ByteReader in = new ByteReader(saved).expectVersion("a bucket's progress", 1);
        open = base + in.readLong();
        skip(in, 4);
        timeMillis = in.readLong();
        skip(in, 1);
        exchangeOffset = in.readLong();
        skip(in, view.plan().buckets());
        progress.positions.putAll(positions(in));
        progress.covered = positions(in);
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            progress.closed.put(base + in.readLong(), new Progress.Closed(in.readLong(), positions(in)));
        }
        for (Progress.Stage stage : progress.stages) {
            stage.done = shifted(in.readLong());
            stage.node = in.readInt();
            stage.cursor = in.readBytes();
            Arrays.setAll(stage.sealed, sender -> shifted(in.readLong()));
        }
    }

    private long shifted(long epoch) {
        return epoch == 0 ? 0 : base + epoch;
    }

    private static void skip(ByteReader in, int numbers) {
        IntStream.range(0, numbers).forEach(number -> in.readLong());
    }

    private SortedMap<Input, Long> positions(ByteReader in) {
        SortedMap<Input, Long> positions = new TreeMap<>();
        view.plan().sources().stream()
                .map(source -> source.table().topic())
                .distinct()
                .forEach(topic -> positions.put(
                        new Input(topic, view.topicIds().getOrDefault(topic, ""), bucket), in.readLong()));
        positions.keySet().retainAll(view.startsOf(bucket).keySet());
        return positions;
    }
}
