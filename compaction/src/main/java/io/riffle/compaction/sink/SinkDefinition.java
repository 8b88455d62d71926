package io.riffle.compaction.sink;

import io.riffle.core.type.Field;
import java.util.List;

/**
 * What a sink's table is to be.
 *
 * @param id tells this sink from any other, also from an earlier one of the same name: epochs count within one id
 * @param table as {@code namespace.table}
 * @param sortBy as in {@code region, total DESC NULLS LAST}, or empty
 * @param partitionBy as in {@code day(placed), bucket(16, id)}, or empty
 * @param key the columns that best tell the view's rows apart, if any; they come next in the sort order
 * @param inputs what the view is computed from
 * @param formatVersion 3, or 2 for a table that only gains rows
 */
public record SinkDefinition(
        String id,
        String table,
        List<Field> fields,
        String sortBy,
        String partitionBy,
        List<String> key,
        Inputs inputs,
        int formatVersion) {
    public SinkDefinition(
            String id,
            String table,
            List<Field> fields,
            String sortBy,
            String partitionBy,
            List<String> key,
            Inputs inputs) {
        this(id, table, fields, sortBy, partitionBy, key, inputs, 3);
    }

    /** For rows that come from no topic. */
    public SinkDefinition(
            String id, String table, List<Field> fields, String sortBy, String partitionBy, List<String> key) {
        this(id, table, fields, sortBy, partitionBy, key, Inputs.NONE);
    }

    public SinkDefinition withSortBy(String newSortBy) {
        return new SinkDefinition(id, table, fields, newSortBy, partitionBy, key, inputs, formatVersion);
    }

    /** Throws what {@link SinkTable#create} would throw about the definition itself, and touches no catalog. */
    public void check() {
        Layout.of(this);
    }
}
