package io.riffle.kafka.sets;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.topic.TopicSet;
import io.riffle.kafka.Block;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Reads the partitions of topics and of {@link TopicSet}s. Each set has a reader of its own, since sets and topics may overlap. */
final class SetReader implements TopicReader {
    private final Function<Receiver, TopicReader> open;
    private final Function<Partition, Optional<Partition>> origins;
    private final Consumer<SetReader> onClose;
    private final Receiver receiver;
    private final TopicReader plain;
    private final Map<String, TopicReader> ofSets = new HashMap<>();

    /** For each set, the index of each partition that has been asked for. */
    private final Map<String, Map<Partition, Integer>> indexes = new ConcurrentHashMap<>();

    /** Those that are to be read, from an offset, once they have a partition behind them. */
    private final Map<Partition, Long> awaited = new HashMap<>();

    /** Is held while the receiver is called. */
    private final Object turn = new Object();

    SetReader(
            Function<Receiver, TopicReader> open,
            Function<Partition, Optional<Partition>> origins,
            Consumer<SetReader> onClose,
            Receiver receiver) {
        this.open = open;
        this.origins = origins;
        this.onClose = onClose;
        this.receiver = receiver;
        this.plain = open.apply(new Renaming(UnaryOperator.identity()));
    }

    @Override
    public void read(Partition partition, long from) {
        if (TopicSet.named(partition.topic()).isEmpty()) {
            plain.read(partition, from);
            return;
        }
        synchronized (this) {
            awaited.remove(partition);
            origins.apply(partition)
                    .ifPresentOrElse(
                            origin -> {
                                indexesOf(partition.topic()).put(origin, partition.index());
                                readerOf(partition.topic()).read(origin, from);
                            },
                            () -> awaited.put(partition, from));
        }
    }

    /** Begins those that now have a partition behind them. */
    synchronized void retry() {
        Map.copyOf(awaited).forEach(this::read);
    }

    private Map<Partition, Integer> indexesOf(String set) {
        return indexes.computeIfAbsent(set, unused -> new ConcurrentHashMap<>());
    }

    private TopicReader readerOf(String set) {
        return ofSets.computeIfAbsent(
                set,
                unused -> open.apply(new Renaming(origin ->
                        new Partition(set, requireNonNull(indexesOf(set).get(origin))))));
    }

    @Override
    public void stop(Partition partition) {
        if (TopicSet.named(partition.topic()).isEmpty()) {
            plain.stop(partition);
            return;
        }
        synchronized (this) {
            awaited.remove(partition);
            indexesOf(partition.topic()).forEach((origin, index) -> {
                if (index == partition.index()) {
                    readerOf(partition.topic()).stop(origin);
                }
            });
        }
    }

    @Override
    public void close() {
        onClose.accept(this);
        List<TopicReader> all;
        synchronized (this) {
            awaited.clear();
            all = List.copyOf(ofSets.values());
        }
        all.forEach(TopicReader::close);
        plain.close();
    }

    private final class Renaming implements Receiver {
        private final UnaryOperator<Partition> name;

        Renaming(UnaryOperator<Partition> name) {
            this.name = name;
        }

        @Override
        public void take(Block block) {
            synchronized (turn) {
                receiver.take(new Block(
                        name.apply(block.partition()),
                        block.from(),
                        block.to(),
                        block.batches(),
                        block.isLast(),
                        block.origin()));
            }
        }

        @Override
        public void fail(Partition partition, long offset, SqlException cause) {
            synchronized (turn) {
                receiver.fail(name.apply(partition), offset, cause);
            }
        }
    }
}
