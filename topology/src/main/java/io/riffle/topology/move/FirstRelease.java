package io.riffle.topology.move;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.state.Manifest;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.epoch.Progress;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.pool.PoolSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Copies a view that the first release ran as an application of its own. Chunks stay byte for byte, and epochs get the
 * view's base added. Every bucket closes the epochs that any had begun, so the view finishes those and is then merely behind.
 *
 * <pre>
 * envelope = 1:byte n message*
 * message  = 0 | 1 sender epoch | 2 epoch time | 3 exchange epoch batch | 4 sender depth epoch | 5 sender time | 6 sender epoch
 * </pre>
 */
public final class FirstRelease {
    private static final int WAKE = 0;
    private static final int TICK = 2;
    private static final int DATA = 3;
    private static final int SEAL = 4;

    private final Copy copy;
    private final PoolSpec source;
    private final ViewSpec view;
    private final List<String> sinks;
    private final NavigableMap<Long, Long> timesOfEpochs = new TreeMap<>();

    private FirstRelease(Copy copy, String applicationId, ViewSpec view, List<String> sinks) {
        this.copy = copy;
        this.source = new PoolSpec(applicationId, view.plan().buckets(), 0);
        this.view = view;
        this.sinks = sinks;
    }

    /** Takes the ids of the sinks whose targets may have one of the view's epochs. */
    public static void copy(Copy copy, String applicationId, ViewSpec view, List<String> sinks) {
        new FirstRelease(copy, applicationId, view, sinks).copy();
    }

    private void copy() {
        Cluster cluster = copy.cluster();
        if (cluster.describe(source.changelogTopic()).isEmpty()) {
            if (cluster.describe(source.exchangeTopic()).isPresent() && !hasNeverRun()) {
                throw SqlState.DATA_CORRUPTED.error("topic \"%s\" does not exist", source.changelogTopic());
            }
            return;
        }
        List<FirstProgress> buckets =
                IntStream.range(0, source.tasks()).mapToObj(this::copyBucket).toList();
        long last = buckets.stream().mapToLong(bucket -> bucket.open).max().orElseThrow();
        // No bucket has closed the last epoch, so its time is free. It must not lie before that of an earlier one.
        timesOfEpochs.put(
                last, Math.max(buckets.get(0).timeMillis, cluster.time().wallMillis()));
        for (int index = 0; index < buckets.size(); index++) {
            Progress progress = buckets.get(index).progress;
            for (long epoch = buckets.get(index).open; epoch <= last; epoch++) {
                long timeMillis =
                        requireNonNull(timesOfEpochs.ceilingEntry(epoch)).getValue();
                progress.closed.put(epoch, new Progress.Closed(timeMillis, progress.positions));
            }
            copy.put(view, index, Progress.KEY, progress.toBytes());
        }
    }

    private boolean hasNeverRun() {
        return copy.cluster().endOffsets(source.exchangeTopic(), source.tasks()).stream()
                .allMatch(end -> end == 0);
    }

    private FirstProgress copyBucket(int bucket) {
        Map<Integer, byte @Nullable []> last = new HashMap<>();
        int rows = Dataflow.rowsArrangement(view.plan());
        int progressPlace = -1;
        copy.read(source.changelog(bucket), 0, message -> {
            byte[] key = requireNonNull(message.key());
            byte[] value = message.value();
            OptionalInt arrangement = Manifest.arrangementOf(key);
            if (Arrays.equals(key, Progress.KEY)) {
                last.put(progressPlace, value);
            } else if (arrangement.isPresent() && value != null) {
                last.put(
                        arrangement.getAsInt(),
                        new Manifest(value).shift(view.epochBase()).toBytes());
                copy.put(view, bucket, key, last.get(arrangement.getAsInt()));
            } else {
                copy.put(view, bucket, key, value);
            }
        });
        FirstProgress first = new FirstProgress(view, bucket, last.get(progressPlace));
        // Whatever epoch a sink has lies between two runs. It says which when it starts.
        byte[] manifest = last.get(rows);
        List<Long> pins = manifest == null ? List.of() : new Manifest(manifest).lastEpochs();
        sinks.forEach(sink -> first.progress.holds.put(sink, new Progress.Kept(0, new TreeSet<>(pins))));
        copy.read(
                source.exchange(bucket),
                first.exchangeOffset,
                message -> resend(bucket, requireNonNull(message.value())));
        return first;
    }

    private void resend(int bucket, byte[] envelope) {
        ByteReader in = new ByteReader(envelope).expectVersion("an exchange message", 1);
        long base = view.epochBase();
        List<Message> kept = new ArrayList<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            switch (in.readByte()) {
                case WAKE -> {}
                case TICK -> timesOfEpochs.put(base + in.readLong(), in.readLong());
                case DATA -> kept.add(new Message.Data(in.readInt(), base + in.readLong(), in.readBatch()));
                case SEAL -> kept.add(new Message.Seal(in.readInt(), in.readInt(), base + in.readLong()));
                default -> {
                    // It was for the view's clock.
                    in.readLong();
                    in.readLong();
                }
            }
        }
        if (!kept.isEmpty()) {
            copy.send(view, new Letter(view.id(), bucket, Letter.CLOCK, Message.encode(kept)));
        }
    }
}
