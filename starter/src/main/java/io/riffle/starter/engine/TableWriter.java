package io.riffle.starter.engine;

import java.util.ArrayList;
import io.riffle.core.batch.Batch;
import io.riffle.topology.streams.Cluster;
import io.riffle.sql.Command;
import java.time.Duration;
import io.riffle.starter.catalog.FencedWriter;
import io.riffle.core.type.Field;
import java.time.Instant;
import java.util.stream.IntStream;
import io.riffle.topology.read.Lease;
import java.util.List;
import io.riffle.core.plan.Node;
import io.riffle.core.batch.Partitioner;
import org.apache.kafka.clients.producer.ProducerRecord;
import io.riffle.sql.schema.Relation;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlState;
import java.util.stream.Stream;
import java.util.StringJoiner;
import io.riffle.core.plan.Table;
import io.riffle.serdes.TableMessage;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.topology.streams.ViewRunner;
import static java.util.Objects.requireNonNull;

/**
 * Changes one of Riffle's own tables, one statement at a time. A statement's diffs go to the table's topic in one
 * transaction, each row to the partition of its key.
 *
 * <p>A statement must see all before it. For a table with a key it need not wait for those to reach the arrangement,
 * since the writer remembers them.
 */
final class TableWriter implements AutoCloseable {
    private static final int MAX_RECENT_ROWS = 10_000;
    private static final int MESSAGE_ROWS = 16_384;
    private static final int MESSAGE_BYTES = 500_000;

    private final Table table;
    private final Node.View view;
    private final ViewRunner runner;
    private final Duration readTimeout;
    private final FencedWriter writer;
    private final RecentWrites none;
    private RecentWrites recent;

    TableWriter(Relation relation, ViewRunner runner, Cluster cluster, Duration readTimeout) {
        this.table = requireNonNull(relation.table());
        this.view = requireNonNull(relation.plan()).view();
        this.runner = runner;
        this.readTimeout = readTimeout;
        this.none = new RecentWrites(relation.id(), table.key().size(), Batch.EMPTY);
        this.recent = none;
        this.writer = new FencedWriter(cluster, table.topic(), this::catchUp);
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
            Batch rows = Batch.concat(queries.run(change.plan(), table.key().isEmpty() ? null : recent).rows());
            if (rows.isEmpty()) {
                return 0L;
            }
            int width = table.fields().size();
            Batch removed = change.verb() == Command.Verb.INSERT ? Batch.EMPTY : rows.withColumns(rows.columns().subList(0, width));
            Batch added = change.verb() == Command.Verb.DELETE ? Batch.EMPTY : rows.withColumns(rows.columns().subList(rows.columns().size() - width, rows.columns().size()));
            checkRequired(added);
            write(Batch.concat(List.of(removed.negate(), added)));
            return rows.diffs().total();
        });
    }

    private void write(Batch diffs) {
        List<Integer> storedOrder = IntStream.range(0, view.stored().size()).mapToObj(view.shown()::indexOf).toList();
        Batch changes = RowOrder.ASCENDING.consolidate(diffs.project(storedOrder));
        if (changes.isEmpty()) {
            return;
        }
        if (!table.key().isEmpty()) {
            checkUnique(changes);
        }
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        List<Batch> parts = Partitioner.split(changes.project(view.shown()), table.partitionKey(), table.partitions());
        for (int partition = 0; partition < parts.size(); partition++) {
            for (Batch message : messages(parts.get(partition))) {
                records.add(new ProducerRecord<>(table.topic(), partition, null, TableMessage.encode(message)));
            }
        }
        writer.commit(records);
        recent = table.key().isEmpty() ? none : recent.after(changes);
    }

    /** Cuts rows that are sorted by key into messages, but never between the halves of an update. */
    private List<Batch> messages(Batch rows) {
        boolean[] sameKey = RowOrder.continuesKey(rows.project(table.partitionKey()), table.partitionKey().size());
        List<Batch> messages = new ArrayList<>();
        int from = 0;
        int cut = 0;
        for (Batch piece : rows.isEmpty() ? List.<Batch>of() : rows.split(MESSAGE_ROWS, MESSAGE_BYTES)) {
            cut += piece.size();
            if (cut == rows.size() || !sameKey[cut]) {
                messages.add(rows.slice(from, cut));
                from = cut;
            } else if (cut - 1 > from) {
                messages.add(rows.slice(from, cut - 1));
                from = cut - 1;
            }
        }
        return messages;
    }

    private void checkRequired(Batch rows) {
        for (int column : rows.isEmpty() ? List.<Integer>of() : table.required()) {
            if (IntStream.range(0, rows.size()).anyMatch(rows.column(column)::isNull)) {
                throw SqlState.NOT_NULL_VIOLATION.error(
                        "null value in column \"%s\" of relation \"%s\" violates not-null constraint", table.fields().get(column).name(), table.name());
            }
        }
    }

    /** No key may end up with more than one row, so only those that gain one are looked up. */
    private void checkUnique(Batch changes) {
        int keyWidth = table.key().size();
        Batch net = RowOrder.ASCENDING.consolidate(changes.withColumns(changes.columns().subList(0, keyWidth)));
        Batch gaining = net.filter(row -> net.diffs().get(row) > 0);
        if (gaining.isEmpty()) {
            return;
        }
        List<Batch> counts = new ArrayList<>(List.of(gaining));
        try (Lease lease = runner.state().lease(Instant.now().plus(readTimeout))) {
            Stream.of(recent.notReplaced(lease.rows(runs -> runs.lookup(gaining))), recent.rows())
                    .filter(rows -> !rows.isEmpty())
                    .forEach(rows -> counts.add(rows.prefix(keyWidth)));
        }
        Batch totals = RowOrder.ASCENDING.merge(counts);
        Batch duplicates = totals.filter(row -> totals.diffs().get(row) > 1);
        if (!duplicates.isEmpty()) {
            StringJoiner names = new StringJoiner(", ");
            StringJoiner values = new StringJoiner(", ");
            for (int place = 0; place < keyWidth; place++) {
                Field field = view.stored().get(place);
                names.add(field.name());
                values.add(Values.truncate(TextForm.format(Values.getNonNull(duplicates.column(place), field.type().kind(), 0), field.type().kind()), 100));
            }
            throw SqlState.UNIQUE_VIOLATION.error("duplicate key value violates the primary key of \"%s\": (%s)=(%s) already exists", table.name(), names, values);
        }
    }

    @Override
    public void close() {
        writer.close();
    }
}
