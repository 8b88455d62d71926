package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Partitioner;
import io.riffle.core.plan.Node;
import java.util.Collections;
import java.util.List;

/** Sends each row to its bucket, where the same node's consumers take it. */
final class Exchange implements Operator {
    /** Smaller batches say too little about whether summing pays. */
    private static final int TELLING_ROWS = 1024;
    /** After a batch that summing hardly shrank, this many go unsummed before it is tried again. */
    private static final int UNSUMMED_BATCHES = 15;

    private final int id;
    private final Node.Exchange node;
    private final int buckets;
    private final Dataflow.Sender sender;
    private int unsummed;

    Exchange(int id, Node.Exchange node, int buckets, Dataflow.Sender sender) {
        this.id = id;
        this.node = node;
        this.buckets = node.targets().isEmpty() ? buckets : node.targets().size();
        this.sender = sender;
    }

    @Override
    public void accept(int port, long epoch, Batch batch) {
        List<Batch> parts = switch (node.routing()) {
            case BROADCAST -> Collections.nCopies(buckets, batch);
            case HASH -> Partitioner.split(batch, node.key(), buckets);
            case SUM_AND_HASH -> sumIfItPays(batch);
        };
        for (int bucket = 0; bucket < buckets; bucket++) {
            if (!parts.get(bucket).isEmpty()) {
                sender.send(
                        node.targets().isEmpty() ? bucket : node.targets().get(bucket), id, epoch, parts.get(bucket));
            }
        }
    }

    private List<Batch> sumIfItPays(Batch batch) {
        boolean telling = batch.size() >= TELLING_ROWS;
        if (telling && unsummed > 0) {
            unsummed--;
            return Partitioner.split(batch, node.key(), buckets);
        }
        List<Batch> parts = Partitioner.sumAndSplit(batch, node.key(), buckets);
        if (telling && parts.stream().mapToInt(Batch::size).sum() > batch.size() * 0.9) {
            unsummed = UNSUMMED_BATCHES;
        }
        return parts;
    }
}
