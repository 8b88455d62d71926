package io.riffle.topology.epoch;

import io.riffle.state.Entries;
import io.riffle.state.RunSet;
import io.riffle.topology.operator.Dataflow;
import java.util.List;
import java.util.Map;

/**
 * What readers may know of a bucket.
 *
 * @param epoch the last complete epoch
 * @param covered for each input topic, the offset before which all messages are in that epoch
 * @param exchangeOffset the offset before which the bucket no longer needs its exchange partition
 * @param entries what the runs are read from
 */
public record BucketState(
        long epoch,
        Map<String, Long> covered,
        long exchangeOffset,
        RunSet rows,
        RunSet errors,
        List<Dataflow.Usage> usage,
        Entries entries) {}
