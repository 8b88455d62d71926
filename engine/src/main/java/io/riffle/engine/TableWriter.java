package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.FencedWriter;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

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
    private final Running rows;
    private final Time time;
    private final Job takeOver;
    private final Duration readTimeout;
    private final FencedWriter writer;
    private final RecentWrites none;
    private RecentWrites recent;
    private boolean leads;

    TableWriter(Running rows, Cluster cluster, Duration readTimeout) {
        Relation relation = rows.relation();
        this.table = requireNonNull(relation.table());
        this.rows = rows;
        this.time = cluster.time();
        this.readTimeout = readTimeout;
        this.none = new RecentWrites(relation.id(), table.key().size(), Batch.EMPTY);
        this.recent = none;
        this.writer = new FencedWriter(cluster, table.topic(), this::catchUp);
        this.takeOver = time.job("Taking over table " + table.name(), Job.Kind.UPKEEP, () -> {
            writer.endAbandoned();
            return Time.NEVER;
        });
        ViewState state = rows.state();
        state.listen(() -> {
            if (state.leads() && !leads) {
                takeOver.wake();
            }
            leads = state.leads();
        });
    }

    private void catchUp() {
        if (!table.key().isEmpty()) {
            rows.awaitFresh(time.after(readTimeout));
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
                List<Outgoing> records = new ArrayList<>();
                diffs.forEachMessage((message, partition) ->
                        records.add(new Outgoing(new Partition(table.topic(), partition), null, message)));
                writer.commit(records);
                recent = table.key().isEmpty() ? none : recent.after(diffs.stored());
            }
            return result.rowCount();
        });
    }

    /** Adds all the rows or none. */
    void load(StagedRows staged) {
        writer.exclusively(staged.timeToWrite(), () -> {
            staged.checkUnique(this::rowsOfKeys);
            return writer.commit(staged.records());
        });
    }

    private Batch rowsOfKeys(Batch keys) {
        try (Lease lease = rows.state().lease(time.after(readTimeout))) {
            return Batch.concat(List.of(recent.notReplaced(lease.rows(runs -> runs.lookup(keys))), recent.rows()));
        }
    }

    @Override
    public void close() {
        takeOver.close();
        writer.close();
    }
}
