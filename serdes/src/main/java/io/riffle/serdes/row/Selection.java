package io.riffle.serdes.row;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Some columns of a table, to be read from keys or from values. A column's <em>place</em> is its number among these. */
public final class Selection {
    private final Table table;
    private final List<Integer> columns;
    private final boolean[] required;
    private final List<Converter> converters;
    private final Names names;
    private final List<Integer> plain;
    private final List<Nested> nested;
    private final int[] places;

    /** A column that a path leads to. */
    public record Nested(int place, ValuePath path) {}

    /** With the table's own constraints. */
    public Selection(Table table, List<Integer> columns) {
        this(table, columns, table.required(), table.plainColumns());
    }

    /** For message keys, in which a column is found by its name alone. */
    public static Selection ofKeys(Table table, List<Integer> columns) {
        return new Selection(table, columns, table.required(), columns);
    }

    /** As {@link #withOptionalKey}, and then {@link Table#DELETED_MARK}, which only a name finds. */
    public static Selection withDeletedMark(Table table, List<Integer> columns) {
        return new Selection(
                table.withColumn(new Field(Table.DELETED_MARK, Type.TEXT)),
                Stream.concat(columns.stream(), Stream.of(table.fields().size()))
                        .toList(),
                requiredOfValues(table),
                table.plainColumns());
    }

    /** For values, which need not repeat what the message key holds. */
    public static Selection withOptionalKey(Table table, List<Integer> columns) {
        return new Selection(table, columns, requiredOfValues(table), table.plainColumns());
    }

    private static List<Integer> requiredOfValues(Table table) {
        return table.required().stream()
                .filter(column -> !table.placement().key().contains(column))
                .toList();
    }

    private Selection(Table table, List<Integer> columns, List<Integer> requiredColumns, List<Integer> plain) {
        this.table = table;
        this.columns = columns;
        this.names = new Names(table.fields().stream().map(Field::name).toList());
        this.plain = plain;
        this.required = new boolean[columns.size()];
        this.places = new int[table.fields().size()];
        Arrays.fill(places, -1);
        List<Nested> paths = new ArrayList<>();
        for (int place = required.length - 1; place >= 0; place--) {
            int column = columns.get(place);
            String name = table.fields().get(column).name();
            if (!table.reading().metadata().containsKey(name)) {
                ValuePath path =
                        plain.contains(column) ? null : table.reading().paths().get(name);
                if (path == null) {
                    places[column] = place;
                } else {
                    paths.add(0, new Nested(place, path));
                }
                required[place] = requiredColumns.contains(column);
            }
        }
        this.nested = List.copyOf(paths);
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

    /** The place of one of the table's columns, or -1 if no field of its name is read into it. */
    public int placeOf(int column) {
        return places[column];
    }

    public List<Nested> nested() {
        return nested;
    }

    /** The table's columns that fields with no names fill, in their order. */
    public List<Integer> plainColumns() {
        return plain;
    }

    /** Those of them that the message key does not hold. */
    public List<Integer> plainColumnsBesideKey() {
        return plain.stream()
                .filter(column -> !table.placement().key().contains(column))
                .toList();
    }

    /** The table's column that takes a message which is a single value, if there is only one that could. */
    public OptionalInt loneColumn() {
        List<Integer> candidates = plain.size() == 1 ? plain : plainColumnsBesideKey();
        return candidates.size() == 1 && table.envelope() != Table.Envelope.BATCHES
                ? OptionalInt.of(candidates.get(0))
                : OptionalInt.empty();
    }

    /** Whether a path of the table takes a value whole or as an array, so that this is one record whatever it is. */
    public boolean takesAnyValue() {
        return table.reading().paths().values().stream()
                .anyMatch(path -> path.head().isEmpty());
    }

    /** Whether a column of the table has this name, or a path that starts with it. */
    public boolean uses(String name) {
        return table.fields().stream().anyMatch(field -> field.name().equals(name))
                || table.reading().paths().values().stream()
                        .anyMatch(path -> path.head().equals(Optional.of(name)));
    }

    /** The failure for a change event that is read as a row, which would else be all nulls. */
    public SqlException unexpectedEvent() {
        return SqlState.DATA_EXCEPTION.error(
                "the message has none of the columns of table \"%s\", and looks like a change event; use envelope = 'debezium'",
                table.name());
    }
}
