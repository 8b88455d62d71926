package io.riffle.topology.read;

import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.time.Watermark;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A view's rows and errors at its epoch, and the sizes of its arrangements over all buckets.
 *
 * @param watermark the earliest of those that it follows
 */
public record Census(long rows, long errors, List<Dataflow.Usage> arrangements, Optional<Watermark> watermark) {
    public static final Census NONE = new Census(0, 0, List.of(), Optional.empty());

    /** For a view that cannot be read yet, or not now: only the sizes of the buckets that are there. */
    static Census ofSizes(List<BucketState> buckets) {
        Map<String, Dataflow.Usage> usage = new LinkedHashMap<>();
        buckets.forEach(bucket -> bucket.usage().forEach(part -> usage.merge(part.name(), part, Dataflow.Usage::plus)));
        return new Census(0, 0, List.copyOf(usage.values()), Optional.empty());
    }

    static Census of(List<BucketState> buckets, long epoch) {
        long rows = 0;
        long errors = 0;
        for (BucketState bucket : buckets) {
            rows += bucket.rows().upTo(epoch).copies();
            errors += bucket.errors().upTo(epoch).copies();
        }
        return new Census(
                rows,
                errors,
                ofSizes(buckets).arrangements(),
                buckets.stream()
                        .flatMap(bucket -> bucket.watermarks().values().stream())
                        .reduce(Watermark::least));
    }

    /** With an index of the view among its arrangements. */
    public Census withIndex(String name, Census index) {
        Dataflow.Usage usage = new Dataflow.Usage(
                "index " + name,
                "Index",
                index.arrangements.stream().mapToLong(Dataflow.Usage::records).sum(),
                index.bytes());
        return new Census(
                rows,
                errors,
                Stream.concat(arrangements.stream(), Stream.of(usage)).toList(),
                watermark);
    }

    public long bytes() {
        return arrangements.stream().mapToLong(Dataflow.Usage::bytes).sum();
    }
}
