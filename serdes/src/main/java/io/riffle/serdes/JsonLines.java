package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.Selection;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads JSON Lines as the rows of a table, a batch at a time. Blank lines are passed over, and a bad one ends the reading. */
public final class JsonLines {
    private static final int MAX_LINE_BYTES = 32 << 20;
    private static final int BATCH_BYTES = 2 << 20;
    private static final int BATCH_LINES = 32_768;

    private final InputStream in;
    private final ValueReader values;
    private final byte[] buffer = new byte[64 << 10];
    private int position;
    private int end;
    private long lineNumber;

    public JsonLines(Table table, InputStream in) {
        this.in = in;
        this.values = new ValueReader(
                new Selection(
                        table, IntStream.range(0, table.fields().size()).boxed().toList()),
                new Formats(table, Registry.NONE));
    }

    /** The table's columns and then each row's line. It is empty at the end. */
    public Batch next() throws IOException {
        List<Messages.Plain> lines = new ArrayList<>();
        for (long bytes = 0; bytes < BATCH_BYTES && lines.size() < BATCH_LINES; ) {
            byte[] line = readLine();
            if (line == null) {
                break;
            }
            if (!isBlank(line)) {
                lines.add(new Messages.Plain(lineNumber, null, line));
                bytes += line.length;
            }
        }
        Messages messages = Messages.of("", 0, lines, 0);
        Read read = values.readRecords(messages);
        for (int row = 0; row < lines.size(); row++) {
            SqlException error = read.absent()[row]
                    ? SqlState.INVALID_TEXT_REPRESENTATION.error("expected a JSON object")
                    : read.errors()[row];
            if (error != null) {
                throw error.within("line " + messages.offset(row));
            }
        }
        List<Column> columns = new ArrayList<>(read.rows().columns());
        columns.add(MetadataColumns.offsets(messages));
        return read.rows().withColumns(columns);
    }

    private static boolean isBlank(byte[] line) {
        for (byte next : line) {
            if (next != ' ' && next != '\t' && next != '\r') {
                return false;
            }
        }
        return true;
    }

    private byte @Nullable [] readLine() throws IOException {
        ByteWriter line = new ByteWriter(0);
        lineNumber++;
        while (true) {
            if (position == end) {
                position = 0;
                end = Math.max(0, in.read(buffer));
                if (end == 0) {
                    return line.length() == 0 ? null : line.toBytes();
                }
            }
            int from = position;
            while (position < end && buffer[position] != '\n') {
                position++;
            }
            if (line.writeRaw(buffer, from, position - from).length() > MAX_LINE_BYTES) {
                throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                        "line %s: a row may have at most %s MB", lineNumber, MAX_LINE_BYTES >> 20);
            }
            if (position < end) {
                position++;
                return line.toBytes();
            }
        }
    }
}
