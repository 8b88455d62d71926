package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.kafka.Outgoing;
import io.riffle.serdes.JsonLines;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Rows on their way into one of Riffle's own tables, in any number. They wait on disk, sorted as the table's arrangement is,
 * until all have been read and checked. In a table with a key, each has its line after its other columns.
 */
final class StagedRows implements AutoCloseable {
    private static final long SLICE_BYTES = 2 << 20;

    private final Table table;
    private final Node.View view;
    private final int width;
    private final int keyWidth;
    private final Scratch scratch;
    private long count;
    private long bytes;

    StagedRows(Relation relation, Scratch.Space space) {
        this.table = requireNonNull(relation.table());
        this.view = requireNonNull(relation.plan()).view();
        this.width = view.stored().size();
        this.keyWidth = table.key().size();
        this.scratch = new Scratch(space, 0);
    }

    static Relation ownTable(String name, Schema schema) {
        Relation relation = schema.find(name)
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("table %s does not exist", TextForm.quote(name)));
        Table table = relation.table();
        if (table == null || table.envelope() != Table.Envelope.BATCHES) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "%s is %s",
                    TextForm.quote(name),
                    table == null ? "not a table" : "over your topic, which Riffle never writes to");
        }
        return relation;
    }

    List<Field> fields() {
        return table.fields();
    }

    /** Takes JSON Lines. */
    void addLines(InputStream in) throws IOException {
        JsonLines lines = new JsonLines(table, in);
        for (Batch rows = lines.next(); !rows.isEmpty(); rows = lines.next()) {
            add(rows, rows.column(table.fields().size()));
        }
    }

    /** Takes rows that start with the table's columns, and the line of each. */
    void add(Batch rows, Column lines) {
        List<Column> columns = new ArrayList<>(TableDiffs.asStored(view, rows).columns());
        if (keyWidth > 0) {
            columns.add(lines);
        }
        addStaged(rows.withColumns(columns));
    }

    private void addStaged(Batch rows) {
        scratch.add(rows);
        count += rows.diffs().total();
        bytes += rows.bytes();
    }

    long count() {
        return count;
    }

    /** For {@link #addSent} on another instance: each batch after its length, and then a length of zero. */
    InputStream toSend() {
        Iterator<byte[]> parts = Lazily.concat(
                        List.of(slices(rows -> List.of(BatchCodec.encode(rows))), List.of(new byte[0])))
                .iterator();
        return new SequenceInputStream(new Enumeration<>() {
            @Override
            public boolean hasMoreElements() {
                return parts.hasNext();
            }

            @Override
            public InputStream nextElement() {
                byte[] part = parts.next();
                return new ByteArrayInputStream(ByteBuffer.allocate(Integer.BYTES + part.length)
                        .putInt(part.length)
                        .put(part)
                        .array());
            }
        });
    }

    void addSent(InputStream sent) throws IOException {
        DataInputStream in = new DataInputStream(sent);
        for (int length = in.readInt(); length > 0; length = in.readInt()) {
            byte[] part = new byte[length];
            in.readFully(part);
            addStaged(BatchCodec.decode(part));
        }
    }

    Duration timeToWrite() {
        return TableLog.timeoutFor(bytes);
    }

    /** Takes what gives at least the table's present rows for some sorted keys. */
    void checkUnique(UnaryOperator<Batch> rowsOfKeys) {
        Batch last = Batch.EMPTY;
        for (Iterator<Batch> slices = slices(List::of).iterator(); keyWidth > 0 && slices.hasNext(); ) {
            Batch rows = Batch.concat(List.of(last, slices.next()));
            LongColumn lines = (LongColumn) rows.column(width);
            boolean[] repeats = RowOrder.continuesKey(rows, keyWidth);
            for (int row = 1; row < repeats.length; row++) {
                if (repeats[row]) {
                    throw duplicate(rows, lines.get(row) > lines.get(row - 1) ? row : row - 1);
                }
            }
            Batch present = rowsOfKeys.apply(rows.prefix(keyWidth));
            if (!present.isEmpty()) {
                throw duplicate(rows, RowOrder.ASCENDING.lowerBound(rows, 0, present.prefix(keyWidth), 0));
            }
            last = rows.lastRow();
        }
    }

    private SqlException duplicate(Batch rows, int row) {
        return new TableDiffs(table, view, rows)
                .duplicate(rows, row)
                .within("line " + ((LongColumn) rows.column(width)).get(row));
    }

    /** All rows, in the columns of the table's arrangement and perhaps more. */
    Iterable<Batch> rows() {
        return slices(List::of);
    }

    /** The messages for the table's topic, made as they are asked for. */
    Iterable<Outgoing> records() {
        return slices(this::recordsOf);
    }

    private List<Outgoing> recordsOf(Batch rows) {
        return new TableDiffs(table, view, rows.withColumns(rows.columns().subList(0, width))).messages();
    }

    private <T> Iterable<T> slices(Function<Batch, List<T>> elements) {
        int rows = (int) Math.max(1, Math.min(Sizes.DEFAULT.sliceRows(), SLICE_BYTES * count / (bytes + 1)));
        return Lazily.slices(after -> scratch.runs().scan(after, rows), elements);
    }

    @Override
    public void close() {
        scratch.close();
    }
}
