package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import java.util.List;

/** Some columns of a table, to be read from keys or from values. A column's <em>place</em> is its number among these. */
public final class Selection {
    private final Table table;
    private final List<Integer> columns;
    private final boolean[] required;
    private final List<Converter> converters;
    private final Names names;

    /** With the table's own constraints. */
    public Selection(Table table, List<Integer> columns) {
        this(table, columns, table.required());
    }

    /** For values, which need not repeat what the message key holds. */
    public static Selection withOptionalKey(Table table, List<Integer> columns) {
        return new Selection(
                table,
                columns,
                table.required().stream()
                        .filter(column -> !table.placement().key().contains(column))
                        .toList());
    }

    private Selection(Table table, List<Integer> columns, List<Integer> requiredColumns) {
        this.table = table;
        this.columns = columns;
        this.names = new Names(table.fields().stream().map(Field::name).toList());
        this.required = new boolean[columns.size()];
        for (int place = 0; place < required.length; place++) {
            required[place] = requiredColumns.contains(columns.get(place)) && placeOf(columns.get(place)) >= 0;
        }
        this.converters = columns.stream()
                .map(column -> new Converter(
                        table.fields().get(column),
                        table.reading().conventions(),
                        table.envelope() == Table.Envelope.DEBEZIUM))
                .toList();
    }

    public Table table() {
        return table;
    }

    public int width() {
        return required.length;
    }

    public Names names() {
        return names;
    }

    /** The table's column at a place. */
    public int column(int place) {
        return columns.get(place);
    }

    /** Whether a message may hold Debezium's {@link Placeholder} there, so that its key's earlier value stays. */
    public boolean mayLack(int place) {
        return table.isUpserted() && !table.key().contains(column(place));
    }

    public Field field(int place) {
        return table.fields().get(columns.get(place));
    }

    public Converter converter(int place) {
        return converters.get(place);
    }

    boolean isRequired(int place) {
        return required[place];
    }

    /** The place of one of the table's columns, or -1 if it is not read from the key or value. */
    public int placeOf(int column) {
        return table.reading().metadata().containsKey(table.fields().get(column).name()) ? -1 : columns.indexOf(column);
    }

    public boolean hasColumn(String name) {
        return table.fields().stream().anyMatch(field -> field.name().equals(name));
    }

    /** The failure for a change event that is read as a row, which would else be all nulls. */
    public SqlException unexpectedEvent() {
        return SqlState.DATA_EXCEPTION.error(
                "the message has none of the columns of table \"%s\", and looks like a change event; use envelope = 'debezium'",
                table.name());
    }
}
