package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.List;

/**
 * The columns in which the messages of a keyed table reach the operator that remembers each key's row. They are:
 *
 * <ol>
 *   <li>the key, in its canonical form;
 *   <li>the {@link Stamps}. A table that is read in place has none: its rows are in the order of their messages, and
 *       have a diff of zero if they delete;
 *   <li>the values: the other columns that the plan uses. A source that names a column of the key twice has it here again,
 *       as it was written;
 *   <li>a packed error, which is empty for a good value; or, where a bad value spoils only itself, the row's {@link Faults};
 *   <li>which values are {@link Unavailable}.
 * </ol>
 */
public final class KeyedRows {
    static final byte[] NOTHING = new byte[0];

    private final Reading.LatestBy latestBy;
    private final int keyWidth;
    private final List<Integer> values = new ArrayList<>();
    private final List<Integer> output = new ArrayList<>();

    public KeyedRows(Node.Source source) {
        List<Integer> key = source.table().key();
        latestBy = source.table().reading().latestBy();
        keyWidth = key.size();
        for (int column : source.columns()) {
            int place = key.indexOf(column);
            if (place < 0 || output.contains(place)) {
                place = firstValue() + values.size();
                values.add(column);
            }
            output.add(place);
        }
    }

    public int keyWidth() {
        return keyWidth;
    }

    public int firstValue() {
        return keyWidth + latestBy.stampWidth();
    }

    public int valueCount() {
        return values.size();
    }

    /** The table's columns that the values are. */
    public List<Integer> values() {
        return values;
    }

    /** Where each column of the source lies. */
    public List<Integer> output() {
        return output;
    }

    public Stamps stamps(Batch rows) {
        return Stamps.of(latestBy, rows, keyWidth);
    }

    public int errorColumn() {
        return firstValue() + values.size();
    }

    public BytesColumn errors(Batch rows) {
        return (BytesColumn) rows.column(errorColumn());
    }

    public BytesColumn unavailable(Batch rows) {
        return (BytesColumn) rows.column(errorColumn() + 1);
    }

    /** Whether any message gives its key a row that could be read. */
    public boolean anyRow(Batch rows) {
        BytesColumn errors = errors(rows);
        Stamps stamps = latestBy == Reading.LatestBy.OFFSET ? null : stamps(rows);
        for (int row = 0; row < rows.size(); row++) {
            if (errors.length(row) == 0
                    && (stamps == null
                            ? rows.diffs().get(row) > 0
                            : stamps.effect(row) == Effect.PUT || stamps.effect(row) == Effect.FOUND)) {
                return true;
            }
        }
        return false;
    }

    /** The key of one of a table's rows, as in {@code (id)=(7)}. */
    public static String describeKey(Table table, Batch rows, int row) {
        return KeyReader.describe(table, rows, row);
    }

    /** The column of errors, or of unavailable values, for rows that have none. */
    public static Column nothing(int size) {
        return Values.column(Kind.BYTEA, List.of(NOTHING)).repeat(0, size);
    }
}
