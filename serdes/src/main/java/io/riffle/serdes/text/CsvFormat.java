package io.riffle.serdes.text;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.type.TextForm;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Names;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads delimited text. A record's fields fill the table's columns in their order, with or without those of the message key. */
public final class CsvFormat implements RowReader.Format<Void> {
    private final Selection selection;
    private final Reading.Csv layout;
    private final List<Integer> all;
    private final List<Integer> besideKey;

    public CsvFormat(Selection selection) {
        this.selection = selection;
        this.layout = selection.table().reading().csv();
        this.all = selection.plainColumns();
        this.besideKey = selection.plainColumnsBesideKey();
    }

    @Override
    public RowReader<Void> open(RowBuffer rows, Payloads payloads) {
        CsvRecord record = new CsvRecord(payloads.data(), layout.delimiter());
        return new PlainRows() {
            @Override
            public boolean addValue(int message) {
                readOnly(message);
                if (isHeader(record)) {
                    throw SqlState.INVALID_TEXT_REPRESENTATION.error(
                            "the message's header does not have the columns in the order of table \"%s\"",
                            selection.table().name());
                }
                fill(record, columnsOf(record), rows);
                if (record.hasNext()) {
                    throw SqlState.INVALID_TEXT_REPRESENTATION.error("malformed CSV: a later record has a stray quote");
                }
                return true;
            }

            @Override
            public void addKey(int message) {
                int from = payloads.start(message);
                if (selection.width() == 1 && payloads.data()[from] != '"') {
                    rows.appendRaw(0, payloads.data(), from, payloads.end(message));
                    rows.endRow();
                    return;
                }
                readOnly(message);
                if (record.size() != all.size() || record.hasNext()) {
                    throw miscounted(record, all.size());
                }
                fill(record, all, rows);
            }

            private void readOnly(int message) {
                if (!record.over(payloads.start(message), payloads.end(message)).hasNext()) {
                    throw SqlState.INVALID_TEXT_REPRESENTATION.error("expected a record of CSV but found nothing");
                }
                record.next();
            }
        };
    }

    /** A header is left out. One in another order is not, and fails its message. */
    @Override
    public Optional<List<byte[]>> split(Payloads values, int message) {
        CsvRecord record =
                new CsvRecord(values.data(), layout.delimiter()).over(values.start(message), values.end(message));
        List<byte[]> records = new ArrayList<>();
        boolean hasHeader = false;
        try {
            while (record.hasNext()) {
                record.next();
                if (!records.isEmpty() || !isHeader(record)) {
                    records.add(record.bytes());
                } else if (named(record).equals(columnsOf(record))) {
                    hasHeader = true;
                } else {
                    return Optional.empty();
                }
            }
        } catch (SqlException e) {
            // The reader gives the verdict.
            return Optional.empty();
        }
        return hasHeader || records.size() > 1 ? Optional.of(records) : Optional.empty();
    }

    /** A single field is a value, whatever it says. */
    private boolean isHeader(CsvRecord record) {
        return record.size() > 1 && record.mayBeNames() && named(record).size() == record.size();
    }

    /** The columns that a record's first fields name, up to one that names none. */
    private List<Integer> named(CsvRecord record) {
        List<Integer> columns = new ArrayList<>();
        for (int field = 0; field < record.size(); field++) {
            Optional<Names.Match> match = record.name(field).flatMap(selection.names()::match);
            if (match.isEmpty() || columns.contains(match.get().column())) {
                break;
            }
            columns.add(match.get().column());
        }
        return columns;
    }

    private List<Integer> columnsOf(CsvRecord record) {
        int size = record.size();
        if (size >= layout.width() && size <= all.size()) {
            return all.subList(0, size);
        }
        if (size >= layout.width() - (all.size() - besideKey.size()) && size <= besideKey.size()) {
            return besideKey.subList(0, size);
        }
        throw miscounted(record, all.size());
    }

    private SqlException miscounted(CsvRecord record, int expected) {
        return SqlState.INVALID_TEXT_REPRESENTATION.error(
                "expected %s fields with %s between them but found %s; see the table's columns and its option delimiter",
                expected, TextForm.quote(layout.delimiter()), record.size());
    }

    private void fill(CsvRecord record, List<Integer> columns, RowBuffer rows) {
        for (int field = 0; field < columns.size(); field++) {
            int place = selection.placeOf(columns.get(field));
            if (place >= 0) {
                Converter column = selection.converter(place);
                try {
                    record.append(field, column, rows.builder(place));
                } catch (SqlException e) {
                    throw column.named(e);
                }
            }
        }
        rows.fillMissing();
        rows.endRow();
    }
}
