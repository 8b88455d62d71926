package io.riffle.serdes.text;

import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;

/** Reads all the bytes of a key or a value into one column. */
public record RawFormat(Selection selection) implements RowReader.Format<Void> {
    @Override
    public RowReader<Void> open(RowBuffer rows, Payloads payloads) {
        int valuePlace = selection.loneColumn().stream()
                .map(selection::placeOf)
                .findFirst()
                .orElse(-1);
        return new PlainRows() {
            @Override
            public boolean addValue(int message) {
                add(message, valuePlace);
                return true;
            }

            @Override
            public void addKey(int message) {
                add(message, 0);
            }

            private void add(int message, int place) {
                if (place >= 0) {
                    rows.appendRaw(place, payloads.data(), payloads.start(message), payloads.end(message));
                }
                rows.fillMissing();
                rows.endRow();
            }
        };
    }
}
