package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Times;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Header;
import java.util.ArrayList;
import java.util.List;

/**
 * The columns of a view that give a sink's messages their headers and their timestamp.
 *
 * @param timestamp at most one
 */
public record LabelColumns(List<Field> fields, List<Integer> headers, List<Integer> timestamp) {
    /** For a message that gives a row, or a diff of it. A null gives no header, and the time of writing. */
    public Labels of(Batch rows, int row) {
        if (headers.isEmpty() && timestamp.isEmpty()) {
            return Labels.NONE;
        }
        return new Labels(
                headersOf(rows, row),
                timestamp.isEmpty() ? Messages.NO_TIMESTAMP : millis(rows, row, timestamp.get(0)));
    }

    /** For a message that deletes a row, which does not happen at that row's time. */
    public Labels ofDeleted(Batch rows, int row) {
        return headers.isEmpty() ? Labels.NONE : new Labels(headersOf(rows, row), Messages.NO_TIMESTAMP);
    }

    private List<Header> headersOf(Batch rows, int row) {
        List<Header> found = new ArrayList<>(headers.size());
        for (int column : headers) {
            Field field = fields.get(column);
            Kind kind = field.type().kind();
            Object value = Values.get(rows.column(column), kind, row);
            if (value != null) {
                found.add(new Header(
                        field.name(),
                        value instanceof byte[] bytes
                                ? bytes
                                : TextForm.formatForJson(value, kind).getBytes(UTF_8)));
            }
        }
        return found;
    }

    private long millis(Batch rows, int row, int column) {
        LongColumn times = (LongColumn) rows.column(column);
        if (times.isNull(row)) {
            return Messages.NO_TIMESTAMP;
        }
        if (times.get(row) < 0 || Times.isInfinite(times.get(row))) {
            Field field = fields.get(column);
            throw SqlState.DATETIME_FIELD_OVERFLOW.error(
                    "column \"%s\": a message's timestamp cannot be %s; make it NULL in the view",
                    field.name(), TextForm.format(times.get(row), field.type().kind()));
        }
        return times.get(row) / 1000;
    }
}
