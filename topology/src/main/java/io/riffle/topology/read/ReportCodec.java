package io.riffle.topology.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.Node;
import io.riffle.kafka.Partition;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Hold;
import io.riffle.state.Layout;
import io.riffle.state.RunReader;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Figures;
import io.riffle.topology.time.Watermark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * The bytes of a {@link Report}. An instance reads the reports of one view from one peer with one of these, which keeps
 * that peer's chunks in the cache.
 *
 * <pre>
 * report = version:byte floor n pin* failure:bytes subscribed:byte n bucket*         all numbers varints
 * bucket = index epoch n (topic:text partition offset)* runs runs n usage* n (sink:text n pin*)* watermarks n figures*
 * runs   = arrangement n run*                                        of the rows, then of the errors; as in a manifest
 * usage  = name:bytes operator:bytes records bytes
 * </pre>
 *
 * The index of a stand-in has its bits flipped. Version 1 says nothing of subscribers. It has no pins, and no partitions, which were the buckets' own. Version 2 has no watermarks,
 * and version 3 no {@link Figures}.
 */
public final class ReportCodec {
    private static final int VERSION = 4;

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
        out.writeBoolean(report.hasSubscribers());
        Map<Integer, BucketState> all = new TreeMap<>(report.buckets());
        report.standIns().forEach((index, bucket) -> all.put(~index, bucket));
        out.writeLong(all.size());
        all.forEach((index, bucket) -> {
            out.writeLong(index).writeLong(bucket.epoch());
            out.writeAll(
                    bucket.covered().entrySet(),
                    end -> out.writeText(end.getKey().topic())
                            .writeLong(end.getKey().index())
                            .writeLong(end.getValue()));
            bucket.rows().write(out);
            bucket.errors().write(out);
            out.writeLong(bucket.usage().size());
            for (Dataflow.Usage usage : bucket.usage()) {
                out.writeText(usage.name()).writeText(usage.operator());
                out.writeLong(usage.records()).writeLong(usage.bytes());
            }
            out.writeAll(
                    bucket.pins().entrySet(),
                    kept -> out.writeText(kept.getKey()).writeAll(kept.getValue(), out::writeLong));
            Watermark.write(bucket.watermarks(), out);
            out.writeAll(bucket.figures(), figures -> figures.write(out));
        });
        return out.toBytes();
    }

    public Report read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        int version = in.readVersion("another instance's report", VERSION);
        Hold hold = new Hold(
                in.readLong(), Stream.generate(in::readLong).limit(in.readInt()).toList());
        byte[] failure = in.readBytes();
        boolean hasSubscribers = version > 1 && in.readBoolean();
        Map<Integer, BucketState> buckets = new HashMap<>();
        Map<Integer, BucketState> standIns = new HashMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            int written = in.readInt();
            int index = written < 0 ? ~written : written;
            (written < 0 ? standIns : buckets)
                    .put(index, readBucket(in, version, index, remotes.computeIfAbsent(index, this::remote)));
        }
        return new Report(hold, buckets, standIns, failure == null ? null : new String(failure, UTF_8), hasSubscribers);
    }

    private Remote remote(int bucket) {
        Entries entries = entriesOfBucket.apply(bucket);
        return new Remote(
                entries, new RunReader(layout, entries, cache), new RunReader(Layout.ascending(0), entries, cache));
    }

    private static BucketState readBucket(ByteReader in, int version, int index, Remote remote) {
        long epoch = in.readLong();
        Map<Partition, Long> covered = new HashMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            covered.put(new Partition(in.readText(), version == 1 ? index : in.readInt()), in.readLong());
        }
        RunSet rows = remote.rows().read(in, version > 1);
        RunSet errors = remote.errors().read(in, version > 1);
        List<Dataflow.Usage> usage =
                in.readAll(() -> new Dataflow.Usage(in.readText(), in.readText(), in.readLong(), in.readLong()));
        Map<String, List<Long>> pins = new HashMap<>();
        for (int remaining = version == 1 ? 0 : in.readInt(); remaining > 0; remaining--) {
            pins.put(in.readText(), in.readAll(in::readLong));
        }
        SortedMap<String, Watermark> watermarks = version < 3 ? new TreeMap<>() : Watermark.readAll(in);
        List<Figures> figures = version < 4 ? List.of() : in.readAll(() -> Figures.read(in));
        return new BucketState(epoch, covered, pins, rows, errors, usage, figures, watermarks, remote.entries());
    }
}
