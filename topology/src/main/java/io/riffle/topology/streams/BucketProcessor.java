package io.riffle.topology.streams;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Entries;
import io.riffle.state.Horizon;
import io.riffle.state.streams.EntryStore;
import io.riffle.topology.epoch.Bucket;
import io.riffle.topology.epoch.BucketState;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * Runs one bucket as a Streams task. Its output is envelopes for the exchange topic, keyed by their destination.
 *
 * <p>Streams fences a zombie through its offset commit, so a task that has consumed nothing is not fenced. Until it
 * has, it writes nothing but a wake-up to itself.
 */
final class BucketProcessor implements Processor<byte[], byte[], Integer, byte[]> {
    private final ViewSpec spec;
    private final ViewState view;
    private final Resources resources;
    private final Traffic traffic;
    private final Tombstones tombstones;
    private final Map<TopicPartition, Long> resumedAt;
    private @Nullable Task task;

    BucketProcessor(
            ViewSpec spec,
            ViewState view,
            Resources resources,
            Traffic traffic,
            Tombstones tombstones,
            Map<TopicPartition, Long> resumedAt) {
        this.tombstones = tombstones;
        this.resumedAt = resumedAt;
        this.spec = spec;
        this.view = view;
        this.resources = resources;
        this.traffic = traffic;
    }

    @Override
    public void init(ProcessorContext<Integer, byte[]> context) {
        task = new Task(context);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        requireNonNull(task).process(record);
    }

    @Override
    public void close() {
        if (task != null) {
            task.close();
            task = null;
        }
    }

    private final class Task implements Bucket.Host {
        private final ProcessorContext<Integer, byte[]> context;
        private final int index;
        private final EntryStore store;
        private final Bucket bucket;
        private final Traffic.Watch watch = traffic.new Watch();
        private final Tombstones.Watch deletes;
        private boolean fenced;
        private @Nullable Cancellable timer;
        private long timerDueAt = Bucket.NEVER;

        Task(ProcessorContext<Integer, byte[]> context) {
            this.context = context;
            this.index = context.taskId().partition();
            if (index >= spec.plan().buckets()) {
                throw gainedPartitions("an input topic");
            }
            Map<String, Long> starts = new HashMap<>();
            spec.starts()
                    .forEach((topic, offsets) -> starts.put(topic, index < offsets.size() ? offsets.get(index) : 0));
            store = context.getStateStore(ViewSpec.STORE);
            deletes = tombstones.new Watch(store);
            bucket = new Bucket(
                    spec.plan(),
                    index,
                    starts,
                    new Dataflow.Memory(store, resources.cache(), resources.sizes()),
                    resources.pace(),
                    this);
            starts.keySet().forEach(this::checkNothingLost);
            Entries committed = store.committed();
            checkStateFits(
                    new TopicPartition(spec.exchangeTopic(), index),
                    bucket.state(committed).exchangeOffset());
            Runnable publish = () -> {
                BucketState state = bucket.state(committed);
                watch.committed(state);
                view.publish(index, state);
            };
            store.afterCommit(publish);
            publish.run();
            setTimer();
        }

        /** The group's offset may have expired and been set again, so Streams would not notice. */
        private void checkNothingLost(String topic) {
            TopicPartition partition = new TopicPartition(topic, index);
            if (index < requireNonNull(spec.starts().get(topic)).size() && !view.isRetired()) {
                if (resources.cluster().startOffset(partition) > bucket.position(topic)) {
                    throw ViewRunner.lostMessages(partition);
                }
                checkStateFits(partition, bucket.position(topic));
            }
            resumedAt.put(partition, bucket.position(topic));
        }

        /**
         * A lost topic may have been made again, empty. A bucket would then skip the messages that only its lost
         * state had seen, or pass over new ones as seen before.
         */
        private void checkStateFits(TopicPartition partition, long position) {
            Cluster cluster = resources.cluster();
            if (position == spec.start(partition)) {
                OffsetAndMetadata read =
                        cluster.committedOffsets(spec.applicationId()).get(partition);
                if (read != null && read.offset() > position) {
                    throw ViewRunner.lostState(spec.changelogTopic());
                }
            } else if (cluster.endOffset(partition) < position) {
                throw ViewRunner.lostState(partition.topic());
            }
        }

        void process(Record<byte[], byte[]> record) {
            String topic = context.recordMetadata().orElseThrow().topic();
            fenced = true;
            Folding.unfold(topic, index, record.key(), record.value(), this::take);
            setTimer();
        }

        private void take(Messages messages, boolean moreIsWaiting) {
            String topic = messages.topic();
            if (topic.equals(spec.exchangeTopic())) {
                bucket.receive(messages);
            } else if (index < spec.starts().getOrDefault(topic, List.of()).size()) {
                if (!view.isRetired()) {
                    long position = bucket.position(topic);
                    boolean isFirst = position == spec.start(new TopicPartition(topic, index));
                    deletes.check(messages, position, isFirst, moreIsWaiting, nowMillis());
                    watch.took(messages);
                    bucket.input(messages, moreIsWaiting);
                }
            } else {
                throw gainedPartitions("topic \"" + topic + "\"");
            }
        }

        /** Streams commits after every punctuation, so an idle task must have no punctuator. */
        private void setTimer() {
            long dueAt = bucket.dueAtMillis();
            if (dueAt == timerDueAt) {
                return;
            }
            cancelTimer();
            timerDueAt = dueAt;
            if (dueAt != Bucket.NEVER) {
                Duration delay = Duration.ofMillis(Math.max(1, dueAt - nowMillis()));
                timer = context.schedule(delay, PunctuationType.WALL_CLOCK_TIME, now -> onTimer());
            }
        }

        private void onTimer() {
            cancelTimer();
            if (fenced) {
                bucket.work();
                setTimer();
            } else {
                send(index, Message.encode(List.of(new Message.Wake())));
                commitSoon();
            }
        }

        private void cancelTimer() {
            if (timer != null) {
                timer.cancel();
            }
            timer = null;
            timerDueAt = Bucket.NEVER;
        }

        void close() {
            cancelTimer();
            store.afterCommit(() -> {});
            view.withdraw(index);
        }

        @Override
        public void send(int destination, byte[] envelope) {
            context.forward(new Record<>(destination, envelope, nowMillis()));
        }

        @Override
        public void commitSoon() {
            context.commit();
        }

        @Override
        public long nowMillis() {
            return System.currentTimeMillis();
        }

        @Override
        public Horizon readers() {
            return view.horizon(index);
        }

        @Override
        public Registry registry() {
            return resources.registry();
        }
    }

    static SqlException gainedPartitions(String topic) {
        return SqlState.FEATURE_NOT_SUPPORTED.error(
                "%s has gained partitions since the view was created; CREATE OR REPLACE builds it anew", topic);
    }
}
