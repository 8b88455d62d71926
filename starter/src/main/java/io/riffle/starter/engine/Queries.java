package io.riffle.starter.engine;

import java.util.ArrayList;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import org.apache.kafka.clients.consumer.CloseOptions;
import io.riffle.topology.streams.Cluster;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import io.riffle.serdes.Decoder;
import java.time.Duration;
import io.riffle.core.expr.Expr;
import io.riffle.topology.streams.Folding;
import java.util.HashMap;
import java.time.Instant;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import io.riffle.topology.read.Lease;
import java.util.List;
import io.riffle.topology.local.LocalView;
import java.util.Map;
import io.riffle.core.plan.Node;
import org.jspecify.annotations.Nullable;
import io.riffle.core.plan.Plan;
import io.riffle.state.RunSet;
import io.riffle.state.Sizes;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import org.apache.kafka.common.TopicPartition;
import io.riffle.topology.streams.ViewRunner;

/** Answers one-off queries, by feeding what they read through their plan in memory. */
record Queries(Supervisor supervisor, Cluster cluster, Duration readTimeout) {
    private static final long MAX_ROWS = 10_000_000;

    /**
     * Runs a plan on all that its inputs hold now.
     *
     * @param recent for a table whose writer is asking, the writes that spare it the wait
     */
    Result run(Plan plan, @Nullable RecentWrites recent) {
        Instant deadline = Instant.now().plus(readTimeout);
        LocalView local = new LocalView(plan, Sizes.DEFAULT, Runtime.getRuntime().maxMemory() / 8);
        Map<String, Lease> leases = new HashMap<>();
        long errors;
        try {
            for (int id = 0; id < plan.nodes().size(); id++) {
                if (plan.nodes().get(id) instanceof Node.Source source) {
                    int node = id;
                    if (source.table().envelope() != Table.Envelope.STORED) {
                        readTopic(source, rows -> local.input(node, rows));
                        continue;
                    }
                    RecentWrites own = recent != null && recent.tableId().equals(source.table().topic()) ? recent : null;
                    Lease lease = leases.computeIfAbsent(source.table().topic(), relation -> lease(relation, own == null, deadline));
                    readStored(source, lease, own, rows -> local.input(node, new Decoder.Decoded(rows.project(source.columns()), Batch.EMPTY)));
                }
            }
            errors = leases.values().stream().mapToLong(Lease::errorCount).sum();
        } finally {
            leases.values().forEach(Lease::close);
        }
        while (local.state().epoch() == 0 && local.step(choices -> 0)) {
            // All input is in the first epoch.
        }
        try (Lease answer = local.state().lease(deadline)) {
            answer.scan(Lease.Part.ERRORS, Batch.EMPTY, Queries::failOnOwnError);
            List<Batch> rows = new ArrayList<>();
            long count = answer.rows(RunSet::copies);
            if (count > MAX_ROWS) {
                throw SqlState.PROGRAM_LIMIT_EXCEEDED.error("the result has %s rows, and the most is %s; page through a view instead", count, MAX_ROWS);
            }
            answer.scan(Lease.Part.ROWS, Batch.EMPTY, batch -> rows.add(batch.project(plan.view().shown())));
            return new Result("SELECT", plan.view().fields(), rows, count, errors + answer.errorCount());
        }
    }

    private Lease lease(String relation, boolean waits, Instant deadline) {
        ViewRunner runner = supervisor.of(relation).runner();
        if (waits) {
            runner.state().awaitOffsets(runner.endOffsets(), deadline);
        }
        return runner.state().lease(deadline);
    }

    /** A failing expression fails the statement, as in PostgreSQL. A bad message is only counted. */
    private static void failOnOwnError(Batch errors) {
        for (int row = 0; row < errors.size(); row++) {
            if (errors.column(2).isNull(row)) {
                throw SqlState.ofCode(((BytesColumn) errors.column(0)).text(row)).error("%s", ((BytesColumn) errors.column(1)).text(row));
            }
        }
    }

    private static void readStored(Node.Source source, Lease lease, @Nullable RecentWrites recent, Consumer<Batch> sink) {
        Batch key = Batch.inserts(source.keyValues().stream().map(Expr.Literal::column).toList(), 1);
        lease.scan(Lease.Part.ROWS, key, rows -> sink.accept(recent == null ? rows : recent.notReplaced(rows)));
        if (recent != null && !recent.latest().isEmpty()) {
            sink.accept(recent.rows());
        }
    }

    /** Reads a user's topic from its start to where it ends now. It gives up only when it has made no progress. */
    private void readTopic(Node.Source source, Consumer<Decoder.Decoded> sink) {
        Table table = source.table();
        Decoder decoder = Decoder.of(source);
        List<Long> ends = cluster.endOffsets(table.topic(), table.partitions());
        List<TopicPartition> open = new ArrayList<>(Cluster.partitions(table.topic(), table.partitions()));
        KafkaConsumer<byte[], byte[]> consumer = cluster.consumer();
        try {
            consumer.assign(open);
            while (true) {
                List<TopicPartition> done = open.stream().filter(partition -> consumer.position(partition) >= ends.get(partition.partition())).toList();
                consumer.pause(done);
                open.removeAll(done);
                if (open.isEmpty()) {
                    return;
                }
                ConsumerRecords<byte[], byte[]> records = consumer.poll(readTimeout);
                if (records.nextOffsets().isEmpty()) {
                    throw SqlState.CANNOT_CONNECT_NOW.error("cannot read topic \"%s\" to its end: a producer may have a transaction open", table.topic());
                }
                records.nextOffsets().forEach((partition, next) -> sink.accept(decoder.decode(Folding.messages(records, partition, next.offset()))));
            }
        } catch (KafkaException e) {
            throw Cluster.failure(e);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
