package io.riffle.engine.sink;

import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.TopicWriter;
import io.riffle.serdes.MarkerEncoder;
import io.riffle.serdes.SinkEncoder;
import io.riffle.serdes.row.Marker;
import io.riffle.state.Scratch;
import io.riffle.topology.read.Changes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * A sink's Kafka topic. A commit is one transaction, which also writes the {@link SinkProgress}; one of very many messages
 * is several. The transactional id is the sink's, so opening fences the writer before.
 */
final class TopicTarget implements SinkTargets.Target {
    private static final long TRANSACTION_MILLIS = 5000;
    private static final long TOPIC_CHECK_MILLIS = 10_000;

    private final SinkSpec spec;
    private final Cluster cluster;
    private final SinkLedger ledger;
    private final Scratch.Space space;
    private final SinkMessages messages;
    private final Supplier<SinkEncoder> newEncoder;

    /** Those that no lot has. */
    private final Deque<SinkEncoder> encoders = new ArrayDeque<>();

    private final Optional<MarkerEncoder> markers;
    private final UniqueKeys uniqueKeys;
    private final TopicWriter writer;
    private SinkProgress progress;
    private int partitions;
    private long checkedAtMillis;

    TopicTarget(
            SinkSpec spec,
            Cluster cluster,
            SinkLedger ledger,
            String writerId,
            Scratch.Space space,
            Supplier<SinkEncoder> newEncoder,
            Optional<MarkerEncoder> markers) {
        this.spec = spec;
        this.cluster = cluster;
        this.ledger = ledger;
        this.space = space;
        this.messages = new SinkMessages(spec);
        this.newEncoder = newEncoder;
        encoders.push(newEncoder.get());
        this.markers = markers;
        this.uniqueKeys = new UniqueKeys(spec, space);
        this.writer = cluster.writer(writerId, spec.topic());
        try {
            checkTopic();
            this.progress = ledger.read(spec.id()).orElseGet(this::withoutRecord);
        } catch (RuntimeException e) {
            writer.close();
            throw e;
        }
    }

    /** Starting over would write everything twice, unless the sink's topic shows that nothing was ever written. */
    private SinkProgress withoutRecord() {
        if (cluster.endOffsets(spec.topic(), partitions).stream().anyMatch(end -> end > 0)) {
            throw SqlState.DATA_CORRUPTED.error(
                    "topic %s does not say how far the sink has got, unless you restore it" + Session.REMEDY,
                    ledger.name());
        }
        return SinkProgress.NONE;
    }

    /** A topic that is made again lacks what the sink has written, and the changes that follow would mean nothing. */
    private void checkTopic() {
        Cluster.Topic found = cluster.describe(spec.topic())
                .filter(topic -> topic.id().equals(spec.topicId()))
                .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error(
                        "topic \"%s\" was deleted; drop the sink and create it again", spec.topic()));
        spec.markerTopic().filter(topic -> cluster.describe(topic).isEmpty()).ifPresent(topic -> {
            throw SqlState.UNDEFINED_OBJECT.error("topic \"%s\" was deleted; create it again", topic);
        });
        partitions = found.partitions();
        checkedAtMillis = cluster.time().millis();
    }

    @Override
    public OptionalLong committedEpoch() {
        return progress.epoch() == 0 ? OptionalLong.empty() : OptionalLong.of(progress.epoch());
    }

    @Override
    public OptionalLong begunEpoch() {
        return progress.begun() == 0 ? OptionalLong.empty() : OptionalLong.of(progress.begun());
    }

    @Override
    public boolean commit(Changes changes, Runnable keep) {
        if (cluster.time().millis() - checkedAtMillis > TOPIC_CHECK_MILLIS) {
            checkTopic();
        }
        long epoch = changes.now().epoch();
        try (Changes.Sorted sorted = changes.groupedBy(
                spec.writesErrors() ? DeadLetters.ORDER : messages.isKeyed() ? messages.key() : List.of(), space)) {
            // Nothing of an epoch may be committed before it is known that all of it can be.
            // One that was begun has been checked.
            if (messages.isKeyed() && progress.begun() != epoch) {
                uniqueKeys.check(changes, sorted);
            }
            Epoch out = new Epoch(epoch, keep);
            if (spec.writesErrors()) {
                DeadLetters.write(sorted, spec.options().getOrDefault(SinkSpec.VIEW, ""), out.lots);
            } else {
                messages.write(sorted, epoch, partitions, out.lots);
            }
            // Errors stay listed until their sink has recorded their epoch, also those that have come and gone.
            if (out.lots.events() == 0 && changes.before() != null && !changes.crossesViews() && !spec.writesErrors()) {
                encoders.push(out.lots.finish().encoder());
                return false;
            }
            out.finish();
            uniqueKeys.apply(sorted);
            return true;
        }
    }

    /** The messages of one epoch, less those that an earlier writer has committed. */
    private final class Epoch {
        private final long epoch;
        private final Runnable keep;
        private final Lots lots;

        /** Sinks may share a topic of markers, so the epoch alone would not do. */
        private final String transaction;

        private boolean isMarked = progress.written() > 0;
        private boolean open;
        private long openedAtMillis;

        Epoch(long epoch, Runnable keep) {
            this.epoch = epoch;
            this.keep = keep;
            this.transaction = epoch + "-" + spec.id();
            this.lots = new Lots(cluster.time(), space.sizes(), this::lotAfter, this::sendPart, progress.written());
        }

        private Lot lotAfter(long events) {
            return new Lot(
                    writer.bundle(partitions),
                    encoders.isEmpty() ? newEncoder.get() : encoders.pop(),
                    event -> markers.isEmpty() ? null : new Marker.Place(transaction, spec.topic(), event),
                    events);
        }

        private void sendPart(Lot lot) {
            if (lots.messages() <= progress.written()) {
                encoders.push(lot.encoder());
                return;
            }
            send(lot);
            if (cluster.time().millis() - openedAtMillis > TRANSACTION_MILLIS) {
                commit(new SinkProgress(SinkProgress.VERSION, progress.epoch(), epoch, lots.messages()));
            }
        }

        void finish() {
            Lot last = lots.finish();
            messages.end(epoch, partitions, last.encoder(), last.bundle()::add);
            send(last);
            mark(OptionalLong.of(lots.events()));
            commit(SinkProgress.at(epoch));
        }

        private void send(Lot lot) {
            begin();
            if (!isMarked) {
                mark(OptionalLong.empty());
                isMarked = true;
            }
            lot.bundle().send();
            encoders.push(lot.encoder());
        }

        /** Only one partition has an order. */
        private void mark(OptionalLong counted) {
            if (markers.isPresent() && lots.events() > 0) {
                Marker marker = new Marker(transaction, spec.topic(), counted);
                writer.sendElsewhere(new Outgoing(
                        new Partition(spec.markerTopic().orElseThrow(), 0),
                        markers.get().key(marker),
                        markers.get().value(marker)));
            }
        }

        private void commit(SinkProgress reached) {
            keep.run();
            writer.sendElsewhere(ledger.message(spec.id(), reached));
            writer.commit();
            open = false;
            progress = reached;
        }

        private void begin() {
            if (!open) {
                writer.begin();
                open = true;
                openedAtMillis = cluster.time().millis();
            }
        }
    }

    @Override
    public void compact() {
        throw SqlState.WRONG_OBJECT_TYPE.error(
                "sink \"%s\" writes a topic, and so has no files to compact", spec.name());
    }

    @Override
    public Optional<SinkTargets.Files> files() {
        return Optional.empty();
    }

    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        try {
            writer.close();
            uniqueKeys.close();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
