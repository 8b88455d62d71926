package io.riffle.topology.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Layout;
import io.riffle.state.RunReader;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.operator.Dataflow;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * The bytes of a {@link Report}. An instance reads the reports of one view from one peer with one of these, which keeps
 * that peer's chunks in the cache.
 *
 * <pre>
 * report = version:byte floor n pin* failure:bytes n bucket*         all numbers varints
 * bucket = index epoch n (topic:bytes offset)* runs runs n usage*    the runs of the rows, and of the errors
 * runs   = arrangement n run*                                        each as in a manifest
 * usage  = name:bytes operator:bytes records bytes
 * </pre>
 */
public final class ReportCodec {
    private static final int VERSION = 1;

    private record Remote(Entries entries, RunReader rows, RunReader errors) {}

    private final Layout layout;
    private final IntFunction<Entries> entriesOfBucket;
    private final ChunkCache cache;
    private final Map<Integer, Remote> remotes = new HashMap<>();

    public ReportCodec(Node.View view, IntFunction<Entries> entriesOfBucket, ChunkCache cache) {
        this.layout = new Layout(new RowOrder(view.order()), view.filterWidth());
        this.entriesOfBucket = entriesOfBucket;
        this.cache = cache;
    }

    public static byte[] write(Report report) {
        ByteWriter out = new ByteWriter(512).writeByte(VERSION);
        out.writeLong(report.hold().floor()).writeLong(report.hold().pins().size());
        report.hold().pins().forEach(out::writeLong);
        out.writeBytes(report.failure() == null ? null : report.failure().getBytes(UTF_8));
        out.writeLong(report.buckets().size());
        new TreeMap<>(report.buckets()).forEach((index, bucket) -> {
            out.writeLong(index)
                    .writeLong(bucket.epoch())
                    .writeLong(bucket.covered().size());
            new TreeMap<>(bucket.covered())
                    .forEach((topic, offset) ->
                            out.writeBytes(topic.getBytes(UTF_8)).writeLong(offset));
            bucket.rows().write(out);
            bucket.errors().write(out);
            out.writeLong(bucket.usage().size());
            for (Dataflow.Usage usage : bucket.usage()) {
                out.writeBytes(usage.name().getBytes(UTF_8))
                        .writeBytes(usage.operator().getBytes(UTF_8));
                out.writeLong(usage.records()).writeLong(usage.bytes());
            }
        });
        return out.toBytes();
    }

    public Report read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes).expectVersion("another instance's report", VERSION);
        Hold hold = new Hold(
                in.readLong(), Stream.generate(in::readLong).limit(in.readInt()).toList());
        byte[] failure = in.readBytes();
        Map<Integer, BucketState> buckets = new HashMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            int index = in.readInt();
            buckets.put(index, readBucket(in, remotes.computeIfAbsent(index, this::remote)));
        }
        return new Report(hold, buckets, failure == null ? null : new String(failure, UTF_8));
    }

    private Remote remote(int bucket) {
        Entries entries = entriesOfBucket.apply(bucket);
        return new Remote(
                entries, new RunReader(layout, entries, cache), new RunReader(Layout.ascending(0), entries, cache));
    }

    private static BucketState readBucket(ByteReader in, Remote remote) {
        long epoch = in.readLong();
        Map<String, Long> covered = new HashMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            covered.put(text(in), in.readLong());
        }
        RunSet rows = remote.rows().read(in);
        RunSet errors = remote.errors().read(in);
        List<Dataflow.Usage> usage = Stream.generate(
                        () -> new Dataflow.Usage(text(in), text(in), in.readLong(), in.readLong()))
                .limit(in.readInt())
                .toList();
        return new BucketState(epoch, covered, 0, rows, errors, usage, remote.entries());
    }

    private static String text(ByteReader in) {
        return new String(requireNonNull(in.readBytes()), UTF_8);
    }
}
