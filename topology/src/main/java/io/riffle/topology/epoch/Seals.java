package io.riffle.topology.epoch;

import io.riffle.core.plan.Plan;
import io.riffle.topology.time.Fronts;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * How a bucket learns that a stage has all its rows of an epoch, and what the epoch's watermarks are.
 *
 * <p>In a view of few buckets each tells all others. That grows with their square, so in a larger one each tells only bucket 0 how many rows it
 * has sent to whom. Once all have, bucket 0 tells each how many to wait for, which costs one more round for a stage.
 */
final class Seals {
    private static final int RELAY = 0;

    private final int index;
    private final int buckets;
    private final int[] depths;
    private final boolean areRelayed;
    private final Progress progress;
    private final Post post;

    Seals(Plan plan, int index, Pace pace, Progress progress, Post post) {
        this.index = index;
        this.buckets = plan.buckets();
        this.depths = plan.depths();
        // A view of the first release may have come with several epochs on their way.
        this.areRelayed = buckets > pace.directSeals() && plan.version() > 1;
        this.progress = progress;
        this.post = post;
    }

    void send(int bucket, Message.Data data) {
        if (areRelayed) {
            stageOf(data).sentRows.merge(bucket, (long) data.batch().size(), Long::sum);
        }
        post.send(bucket, data);
    }

    void took(Message.Data data) {
        if (areRelayed) {
            stageOf(data).missingRows -= data.batch().size();
        }
    }

    private Progress.Stage stageOf(Message.Data data) {
        return progress.stages.get(depths[data.exchange()]);
    }

    /** This bucket has sent all its rows of an epoch for a stage. */
    void seal(int depth, long epoch) {
        SortedMap<Integer, Long> sent = progress.stages.get(depth).sentRows;
        if (areRelayed) {
            post.send(RELAY, new Message.Tally(new Message.Seal(index, depth, epoch), new TreeMap<>(sent)));
            sent.clear();
        } else {
            IntStream.range(0, buckets).forEach(bucket -> post.send(bucket, new Message.Seal(index, depth, epoch)));
        }
    }

    void hear(Message.Seal seal) {
        progress.stages.get(seal.depth()).sealed[seal.sender()] = seal.epoch();
    }

    void hear(Message.Tally tally) {
        Message.Seal seal = tally.seal();
        Progress.Stage stage = progress.stages.get(seal.depth());
        hear(seal);
        tally.rows().forEach((bucket, rows) -> stage.talliedRows.merge(bucket, rows, Long::sum));
        if (isSealedByAll(stage, seal.epoch())) {
            for (int bucket = 0; bucket < buckets; bucket++) {
                post.send(
                        bucket,
                        new Message.Total(seal.depth(), seal.epoch(), stage.talliedRows.getOrDefault(bucket, 0L)));
            }
            stage.talliedRows.clear();
        }
    }

    void hear(Message.Total total) {
        Progress.Stage stage = progress.stages.get(total.depth());
        stage.totalled = total.epoch();
        stage.missingRows += total.rows();
    }

    boolean hasAllRows(Progress.Stage stage, long epoch) {
        return areRelayed ? stage.totalled >= epoch && stage.missingRows == 0 : isSealedByAll(stage, epoch);
    }

    private static boolean isSealedByAll(Progress.Stage stage, long epoch) {
        return LongStream.of(stage.sealed).allMatch(last -> last >= epoch);
    }

    /** This bucket has closed an epoch, and knows so much of its watermarks. */
    void close(long epoch, Fronts fronts) {
        IntStream.range(0, areRelayed ? RELAY + 1 : buckets)
                .forEach(bucket -> post.send(bucket, new Message.Closing(epoch, fronts)));
    }

    void hear(Message.Closing closing) {
        long epoch = closing.epoch();
        progress.watermarks
                .hear(epoch, closing.fronts(), areRelayed && index != RELAY ? 1 : buckets)
                .filter(all -> areRelayed && index == RELAY)
                .ifPresent(all -> IntStream.range(RELAY + 1, buckets)
                        .forEach(bucket -> post.send(bucket, new Message.Closing(epoch, all))));
    }
}
