package io.riffle.topology.operator;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks an importer's columns from the rows that one definition stores, and leaves out those with a fault that it would see. */
public final class ImportedColumns {
    private final List<Integer> places = new ArrayList<>();
    private final @Nullable Integer faults;
    private final BitSet used;
    private final int keyWidth;

    /**
     * @param keyWidth how many of the first stored columns come before those with the labels. Rows with a null there are left out
     * @param keepsFaults whether the rows' faults follow, as an index needs them
     */
    public ImportedColumns(Node.View view, Imported imported, List<String> labels, int keyWidth, boolean keepsFaults) {
        this.faults = view.faults();
        this.used = faults == null ? new BitSet() : used(view, imported);
        this.keyWidth = keyWidth;
        for (int place = 0; place < keyWidth; place++) {
            places.add(place);
        }
        labels.forEach(label -> places.add(view.placeOf(label)));
        if (keepsFaults) {
            places.add(requireNonNull(faults));
        }
    }

    /** The numbers by which {@link Faults} know the columns that an importer uses. */
    public static BitSet used(Node.View view, Imported imported) {
        BitSet used = new BitSet();
        for (String label : imported.used()) {
            int column = view.shown().indexOf(view.placeOf(label));
            if (column >= 0) {
                used.set(column);
            }
        }
        return used;
    }

    /** Whether {@link #of} looks at a stored column. */
    boolean reads(int place) {
        return places.contains(place) || (faults != null && place == faults);
    }

    /** A row for each stored one. Those that are left out have a diff of zero. */
    public Batch of(Batch stored) {
        Batch rows = stored.project(places);
        BytesColumn packed = faults != null && Faults.areIn((BytesColumn) stored.column(faults))
                ? (BytesColumn) stored.column(faults)
                : null;
        List<Column> nullable = new ArrayList<>(rows.columns().subList(0, keyWidth));
        nullable.removeIf(column -> !column.mayHaveNulls());
        if (packed == null && nullable.isEmpty()) {
            return rows;
        }
        long[] diffs = new long[rows.size()];
        for (int row = 0; row < diffs.length; row++) {
            boolean isOut = packed != null && packed.length(row) > 0 && Faults.spoil(packed.get(row), used);
            for (Column column : nullable) {
                isOut |= column.isNull(row);
            }
            diffs[row] = isOut ? 0 : rows.diffs().get(row);
        }
        return Batch.of(rows.columns(), LongColumn.of(diffs));
    }
}
