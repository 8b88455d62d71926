package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.Lease;
import io.riffle.topology.streams.ViewRunner;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Answers one-off queries, from running views and from users' topics. */
record Queries(Plans plans, Cluster cluster, Registry registry, Duration readTimeout, Duration queryTimeout) {
    /** Runs a plan on all that its inputs hold now. */
    Result run(Plan plan) {
        return run(plan, null, relation -> true);
    }

    /**
     * Runs the query of a write, and fails if it had to leave anything out. An error of one of Riffle's own tables is a
     * stranger's message in its topic, which hides no row.
     *
     * @param recent the writes to the table that spare its writer the wait
     */
    Result runWhole(Plan plan, @Nullable RecentWrites recent) {
        Result result = run(plan, recent, Relation::isMaterializedView);
        result.errors().refuseWrite();
        return result;
    }

    private Result run(Plan plan, @Nullable RecentWrites recent, Predicate<Relation> errorsCount) {
        Instant deadline = Instant.now().plus(readTimeout);
        Map<String, Lease> leases = new HashMap<>();
        try {
            return OneRun.answer(plan, queryTimeout, (source, sink) -> {
                        if (source.table().envelope() != Table.Envelope.STORED) {
                            readTopic(source, sink);
                            return;
                        }
                        RecentWrites own = recent != null
                                        && recent.tableId()
                                                .equals(source.table().topic())
                                ? recent
                                : null;
                        Lease lease = leases.computeIfAbsent(
                                source.table().topic(), relation -> lease(relation, own == null, deadline));
                        OneRun.readStored(source, lease, own, sink);
                    })
                    .withMoreErrors(leases.entrySet().stream()
                            .filter(lease ->
                                    errorsCount.test(plans.of(lease.getKey()).relation()))
                            .map(lease -> InputErrors.of(lease.getValue()))
                            .reduce(InputErrors.NONE, InputErrors::plus));
        } finally {
            leases.values().forEach(Lease::close);
        }
    }

    private Lease lease(String relation, boolean waits, Instant deadline) {
        ViewRunner runner = plans.of(relation).runner();
        if (waits) {
            runner.state().awaitOffsets(runner.endOffsets(), deadline);
        }
        return runner.state().lease(deadline);
    }

    /** Reads a user's topic from its start to where it ends now. It gives up only when it has made no progress. */
    private void readTopic(Node.Source source, Consumer<Decoder.Decoded> sink) {
        Table table = source.table();
        Decoder decoder = Decoder.of(source, registry);
        List<Long> starts = new Starts(cluster).of(table);
        if (!table.reading().allowsTruncated()) {
            new Starts(cluster).lostBeginning(table, starts).ifPresent(loss -> {
                throw SqlState.DATA_EXCEPTION.error(
                        "the query would miss rows of table \"%s\": %s. To accept this, run ALTER TABLE %s SET"
                                + " (allow_truncated = true)",
                        table.name(), loss, table.name());
            });
        }
        List<Long> ends = cluster.endOffsets(table.topic(), table.partitions());
        List<TopicPartition> open = new ArrayList<>(Cluster.partitions(table.topic(), table.partitions()));
        KafkaConsumer<byte[], byte[]> consumer = cluster.consumer();
        try {
            consumer.assign(open);
            open.forEach(partition -> consumer.seek(partition, starts.get(partition.partition())));
            while (true) {
                List<TopicPartition> done = open.stream()
                        .filter(partition -> consumer.position(partition) >= ends.get(partition.partition()))
                        .toList();
                consumer.pause(done);
                open.removeAll(done);
                if (open.isEmpty()) {
                    return;
                }
                ConsumerRecords<byte[], byte[]> records = consumer.poll(readTimeout);
                if (records.nextOffsets().isEmpty()) {
                    throw SqlState.CANNOT_CONNECT_NOW.error(
                            "cannot read topic \"%s\" to its end: a producer may have a transaction open",
                            table.topic());
                }
                records.nextOffsets()
                        .forEach((partition, next) ->
                                sink.accept(decoder.decode(messages(records, partition, next.offset()))));
            }
        } catch (KafkaException e) {
            throw Cluster.failure(e);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private static Messages messages(
            ConsumerRecords<byte[], byte[]> records, TopicPartition partition, long nextOffset) {
        List<Messages.Plain> share = records.records(partition).stream()
                .map(record -> new Messages.Plain(record.offset(), record.timestamp(), record.key(), record.value()))
                .toList();
        return Messages.of(partition.topic(), partition.partition(), share, nextOffset);
    }
}
