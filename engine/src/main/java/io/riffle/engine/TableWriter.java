package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Table;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.FencedWriter;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.Lease;
import io.riffle.topology.streams.ViewRunner;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Changes one of Riffle's own tables, one statement at a time. A statement's diffs go to the table's topic in one
 * transaction, each row to the partition of its key.
 *
 * <p>A statement must see all before it. For a table with a key it need not wait for those to reach the arrangement,
 * since the writer remembers them.
 */
final class TableWriter implements AutoCloseable {
    private static final int MAX_RECENT_ROWS = 10_000;

    private final Table table;
    private final ViewRunner runner;
    private final Duration readTimeout;
    private final FencedWriter writer;
    private final RecentWrites none;
    private RecentWrites recent;

    TableWriter(Relation relation, ViewRunner runner, Cluster cluster, Duration readTimeout) {
        this.table = requireNonNull(relation.table());
        this.runner = runner;
        this.readTimeout = readTimeout;
        this.none = new RecentWrites(relation.id(), table.key().size(), Batch.EMPTY);
        this.recent = none;
        this.writer = new FencedWriter(cluster, table.topic(), this::catchUp);
    }

    /** See {@link FencedWriter#endAbandoned}. */
    void endAbandoned() {
        writer.endAbandoned();
    }

    private void catchUp() {
        if (!table.key().isEmpty()) {
            runner.state().awaitOffsets(runner.endOffsets(), Instant.now().plus(readTimeout));
            recent = none;
        }
    }

    /** Returns how many rows the statement changed. */
    long apply(Command.Change change, Queries queries) {
        return writer.exclusively(() -> {
            if (recent.latest().size() > MAX_RECENT_ROWS) {
                catchUp();
            }
            Result result = queries.runWhole(change.plan(), table.key().isEmpty() ? null : recent);
            TableDiffs diffs = TableDiffs.of(change, Batch.concat(result.rows()), this::rowsOfKeys);
            if (!diffs.stored().isEmpty()) {
                List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
                diffs.forEachMessage((message, partition) ->
                        records.add(new ProducerRecord<>(table.topic(), partition, null, message)));
                writer.commit(records);
                recent = table.key().isEmpty() ? none : recent.after(diffs.stored());
            }
            return result.rowCount();
        });
    }

    /** Adds all the rows or none. */
    void load(StagedRows rows) {
        writer.exclusively(rows.timeToWrite(), () -> {
            rows.checkUnique(this::rowsOfKeys);
            return writer.commit(rows.records());
        });
    }

    private Batch rowsOfKeys(Batch keys) {
        try (Lease lease = runner.state().lease(Instant.now().plus(readTimeout))) {
            return Batch.concat(List.of(recent.notReplaced(lease.rows(runs -> runs.lookup(keys))), recent.rows()));
        }
    }

    @Override
    public void close() {
        writer.close();
    }
}
