package io.riffle.topology.streams;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.kafka.Cluster;
import io.riffle.topology.read.ViewState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one view's Streams application running, and starts it again with growing pauses when it fails. */
public final class ViewRunner {
    private static final Logger LOG = LoggerFactory.getLogger(ViewRunner.class);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration MAX_BACKOFF = Duration.ofSeconds(60);

    /** A view that has caught up once counts as running until it falls this far behind. */
    private static final long RUNNING_LAG = 100_000;

    private final ViewSpec spec;
    private final Resources resources;
    private final Cluster cluster;
    private final String instanceId;
    private final ViewState state;

    private final Traffic traffic = new Traffic();
    private final Tombstones tombstones;
    private volatile @Nullable KafkaStreams streams;
    private volatile boolean failed;
    private volatile Map<String, List<Long>> endsAtStart = Map.of();
    private boolean stopped;
    private Duration backoff = Duration.ofSeconds(1);
    private Instant nextStart = Instant.MIN;
    private Map<TopicPartition, Long> purged = Map.of();

    public ViewRunner(ViewSpec spec, Resources resources, String instanceId) {
        this.spec = spec;
        this.resources = resources;
        this.cluster = resources.cluster();
        this.instanceId = instanceId;
        this.tombstones = new Tombstones(spec.plan().sources());
        this.state = new ViewState(spec.name(), spec.plan(), spec.epochBase());
    }

    public Traffic traffic() {
        return traffic;
    }

    /** The addresses of the instances that took part in the last rebalance. */
    public List<String> members() {
        KafkaStreams running = streams;
        try {
            return running == null
                    ? List.of()
                    : running.metadataForAllStreamsClients().stream()
                            .map(member -> Utils.formatAddress(member.host(), member.port()))
                            .toList();
        } catch (IllegalStateException | InvalidStateStoreException e) {
            return List.of();
        }
    }

    public ViewState state() {
        return state;
    }

    /** Starts the application if it is not running and its pause is over. Takes how many views share the heap. */
    public synchronized void ensureRunning(IntSupplier views) {
        if (failed) {
            failed = false;
            closeStreams(CloseOptions.GroupMembershipOperation.REMAIN_IN_GROUP);
            nextStart = Instant.now().plus(backoff);
            backoff = Collections.min(List.of(backoff.multipliedBy(2), MAX_BACKOFF));
        }
        if (streams == null && !stopped && Instant.now().isAfter(nextStart)) {
            try {
                start(views.getAsInt());
            } catch (RuntimeException e) {
                fail(e);
            }
        }
    }

    /** Why the view's state no longer fits one of its input topics, if it does not. */
    private Optional<SqlException> misfit() {
        for (Map.Entry<String, List<Long>> input : spec.starts().entrySet()) {
            String topic = input.getKey();
            TopicDescription found = cluster.describe(topic).orElse(null);
            if (found == null) {
                return Optional.of(SqlState.UNDEFINED_OBJECT.error("topic \"%s\" does not exist", topic));
            }
            String id = found.topicId().toString();
            if (!id.equals(spec.topicIds().getOrDefault(topic, id))) {
                return Optional.of(SqlState.DATA_EXCEPTION.error(
                        "topic \"%s\" was deleted and made again; CREATE OR REPLACE builds the view anew", topic));
            }
            if (found.partitions().size() > input.getValue().size()) {
                return Optional.of(BucketProcessor.gainedPartitions("topic \"" + topic + "\""));
            }
        }
        return Optional.empty();
    }

    /** Streams notices a changed topic late or not at all, and the view would be silently wrong. */
    public synchronized void checkInputs() {
        if (streams != null && !failed) {
            misfit().ifPresent(this::fail);
            watchTombstones();
        }
    }

    private void watchTombstones() {
        for (String topic : tombstones.topics()) {
            tombstones.setLife(topic, cluster.tombstoneLife(topic));
            long now = System.currentTimeMillis();
            List<Long> ends = cluster.endOffsets(
                    topic, requireNonNull(spec.starts().get(topic)).size());
            state.localBuckets().forEach((index, bucket) -> {
                if (index < ends.size() && bucket.covered().getOrDefault(topic, 0L) >= ends.get(index)) {
                    tombstones.upToDate(new TopicPartition(topic, index), now);
                }
            });
        }
    }

    private void start(int views) {
        Optional<SqlException> misfit = misfit();
        if (misfit.isPresent()) {
            throw misfit.get();
        }
        checkOwnTopics();
        watchTombstones();
        endsAtStart = endOffsets();
        cluster.createTopic(spec.exchangeTopic(), spec.plan().buckets(), ViewApplication.TOPIC_CONFIG);
        setMissingOffsets();
        Map<TopicPartition, Long> resumedAt = new ConcurrentHashMap<>();
        Topology topology = ViewApplication.topology(
                spec, () -> new BucketProcessor(spec, state, resources, traffic, tombstones, resumedAt));
        KafkaStreams started = new KafkaStreams(
                topology,
                ViewApplication.properties(spec, resources, instanceId, views),
                new FoldingClients(resumedAt));
        streams = started;
        started.setUncaughtExceptionHandler(error -> {
            fail(error);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        started.setStateListener((now, before) -> {
            if (now == KafkaStreams.State.RUNNING && !failed) {
                state.fail(null);
            }
        });
        started.start();
    }

    /** A view that has run must find its topics. Making them again would start it from empty state at its old offsets. */
    private void checkOwnTopics() {
        // The exchange topic is made first, then the changelog, and only then is anything read. This asks in reverse.
        boolean hasRead = cluster.committedOffsets(spec.applicationId()).entrySet().stream()
                .anyMatch(read -> read.getValue() != null && read.getValue().offset() > spec.start(read.getKey()));
        boolean hasChangelog = cluster.describe(spec.changelogTopic()).isPresent();
        if (hasRead && !hasChangelog) {
            throw lostState(spec.changelogTopic());
        }
        if (hasChangelog && cluster.describe(spec.exchangeTopic()).isEmpty()) {
            throw lostState(spec.exchangeTopic());
        }
    }

    static SqlException lostState(String topic) {
        return SqlState.DATA_CORRUPTED.error(
                "topic \"%s\" has lost messages on which the state rests; restore it, or build a view anew with CREATE OR"
                        + " REPLACE",
                topic);
    }

    /**
     * Gives the group an offset wherever it has none: at first, and after offsets have expired. Buckets know from their
     * own state what they have seen, so the earliest offset is always safe, provided that nothing unseen lies before it.
     */
    private void setMissingOffsets() {
        Map<TopicPartition, OffsetAndMetadata> missing = missingOffsets();
        try {
            if (!missing.isEmpty()) {
                Cluster.get(cluster.admin()
                        .alterConsumerGroupOffsets(spec.applicationId(), missing)
                        .all());
            }
        } catch (SqlException e) {
            // Kafka refuses once another instance has joined the group, and that one has set them.
            if (!missingOffsets().isEmpty()) {
                throw e;
            }
        }
    }

    private Map<TopicPartition, OffsetAndMetadata> missingOffsets() {
        Map<TopicPartition, OffsetAndMetadata> committed = cluster.committedOffsets(spec.applicationId());
        Map<String, Integer> topics =
                new HashMap<>(Map.of(spec.exchangeTopic(), spec.plan().buckets()));
        spec.starts().forEach((topic, offsets) -> topics.put(topic, offsets.size()));
        Map<TopicPartition, OffsetAndMetadata> missing = new HashMap<>();
        topics.forEach((topic, count) -> {
            List<Long> earliest = cluster.startOffsets(topic, count);
            Cluster.partitions(topic, count).stream()
                    .filter(partition -> committed.get(partition) == null)
                    .forEach(partition -> missing.put(
                            partition,
                            new OffsetAndMetadata(
                                    Math.max(earliest.get(partition.partition()), spec.start(partition)))));
        });
        return missing;
    }

    private void fail(Throwable error) {
        SqlException cause = explain(error);
        LOG.error(
                "View \"{}\" is failing: {}",
                spec.name(),
                cause.detail(),
                cause.state() == SqlState.INTERNAL_ERROR ? error : null);
        failed = true;
        state.fail(cause);
    }

    private static SqlException explain(Throwable error) {
        Throwable root = error;
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SqlException known) {
                return known;
            }
            if (cause instanceof OffsetOutOfRangeException outOfRange) {
                return lostMessages(outOfRange.partitions().iterator().next());
            }
            if (cause instanceof NoOffsetForPartitionException noOffset) {
                return SqlState.DATA_EXCEPTION.error(
                        "%s is new to the view: its topic has gained partitions or was made again",
                        noOffset.partitions());
            }
            root = cause;
        }
        return SqlState.INTERNAL_ERROR.error("%s", root);
    }

    static SqlException lostMessages(TopicPartition partition) {
        return SqlState.DATA_EXCEPTION.error(
                "partition %s of topic \"%s\" has lost messages that the view had not read; CREATE OR REPLACE builds it anew",
                partition.partition(), partition.topic());
    }

    /** For each input topic, the high watermark of each partition. */
    public Map<String, List<Long>> endOffsets() {
        Map<String, List<Long>> ends = new HashMap<>();
        spec.starts().forEach((topic, starts) -> ends.put(topic, cluster.endOffsets(topic, starts.size())));
        return ends;
    }

    /** How many messages the view is behind, if that can be said now. */
    public Optional<Long> lag() {
        Map<String, Integer> topics = new HashMap<>();
        spec.starts().forEach((topic, starts) -> topics.put(topic, starts.size()));
        return state.buckets().isEmpty() || failed
                ? Optional.empty()
                : cluster.peekOffsets(topics, OffsetSpec.latest()).map(state::lag);
    }

    /** {@code starting}, {@code catching_up}, {@code running} or {@code failing}, for a {@link #lag}. */
    public String phase(Optional<Long> lag) {
        if (state.failure().isPresent()) {
            return "failing";
        }
        boolean behind = state.lag(endsAtStart) > 0 || lag.orElse(0L) > RUNNING_LAG;
        return state.buckets().isEmpty() ? "starting" : behind ? "catching_up" : "running";
    }

    /** Deletes the exchange messages that their buckets have committed. */
    public synchronized void purge() {
        Map<TopicPartition, Long> read = new HashMap<>();
        // The committed offset can be one short of the bucket's, at the start of an empty fold.
        state.localBuckets()
                .forEach((index, bucket) -> read.put(
                        new TopicPartition(spec.exchangeTopic(), index), Math.max(0, bucket.exchangeOffset() - 1)));
        if (!read.isEmpty() && !read.equals(purged) && !stopped) {
            Map<TopicPartition, RecordsToDelete> deletions = new HashMap<>();
            read.forEach((partition, offset) -> deletions.put(partition, RecordsToDelete.beforeOffset(offset)));
            Cluster.get(cluster.admin().deleteRecords(deletions).all());
            purged = read;
            backoff = Duration.ofSeconds(1);
        }
    }

    /** Stops the application, to be started again by a later process. */
    public synchronized void stop() {
        stopped = true;
        state.close(SqlState.CANNOT_CONNECT_NOW.error("the server is stopping"));
        closeStreams(CloseOptions.GroupMembershipOperation.REMAIN_IN_GROUP);
    }

    /** Stops the application for good, and deletes its topics, group and local state. */
    public synchronized void destroy() {
        stopped = true;
        state.close(SqlState.UNDEFINED_TABLE.error("\"%s\" was dropped or replaced", spec.name()));
        closeStreams(CloseOptions.GroupMembershipOperation.LEAVE_GROUP);
        cluster.deleteTopic(spec.exchangeTopic());
        cluster.deleteTopic(spec.changelogTopic());
        Admin admin = cluster.admin();
        // Static members outlive their process, and a group with members cannot be deleted.
        Cluster.attempt(
                admin.removeMembersFromConsumerGroup(spec.applicationId(), new RemoveMembersFromConsumerGroupOptions())
                        .all(),
                Exception.class);
        Cluster.attempt(
                admin.deleteConsumerGroups(List.of(spec.applicationId())).all(),
                GroupIdNotFoundException.class,
                GroupNotEmptyException.class);
        try {
            Utils.delete(resources.stateDir().resolve(spec.applicationId()).toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void closeStreams(CloseOptions.GroupMembershipOperation membership) {
        if (streams != null) {
            streams.close(CloseOptions.timeout(CLOSE_TIMEOUT).withGroupMembershipOperation(membership));
            streams = null;
        }
    }
}
