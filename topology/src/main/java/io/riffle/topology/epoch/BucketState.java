package io.riffle.topology.epoch;

import io.riffle.kafka.Partition;
import io.riffle.state.Entries;
import io.riffle.state.RunSet;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Figures;
import io.riffle.topology.time.Watermark;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/**
 * What readers may know of a bucket.
 *
 * @param epoch the last complete epoch
 * @param covered for each of its partitions, the offset before which all messages are in that epoch
 * @param pins for each sink, the epochs that are kept for it
 * @param figures by node, or none if they are not known
 * @param watermarks by table, those of that epoch
 * @param entries what the runs are read from
 */
public record BucketState(
        long epoch,
        Map<Partition, Long> covered,
        Map<String, List<Long>> pins,
        RunSet rows,
        RunSet errors,
        List<Dataflow.Usage> usage,
        List<Figures> figures,
        SortedMap<String, Watermark> watermarks,
        Entries entries) {
    /** The size of all its arrangements. */
    public long bytes() {
        long bytes = 0;
        for (Dataflow.Usage part : usage) {
            bytes += part.bytes();
        }
        return bytes;
    }
}
