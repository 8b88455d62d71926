package io.riffle.compaction.sink;

import io.riffle.compaction.catalog.Catalogs;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderBuilder;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A sink's definition in Iceberg's terms. The sort order goes on past {@code sort_by} through every column, so a row's
 * sort key identifies it, and a delete can find its row with no index.
 */
record Layout(TableIdentifier name, Schema schema, PartitionSpec spec, List<SortColumn> sortColumns) {
    record SortColumn(String name, SortDirection direction, NullOrder nulls) {}

    static Layout of(SinkDefinition definition) {
        Schema schema = schema(definition.fields());
        return new Layout(
                Catalogs.tableName(definition.table()), schema, spec(definition, schema), sortColumns(definition));
    }

    /** The order over a schema with these columns, whatever their ids. */
    SortOrder order(Schema columns) {
        return addOrder(SortOrder.builderFor(columns)).build();
    }

    <T extends SortOrderBuilder<T>> T addOrder(T builder) {
        for (SortColumn column : sortColumns) {
            if (column.direction == SortDirection.ASC) {
                builder.asc(column.name, column.nulls);
            } else {
                builder.desc(column.name, column.nulls);
            }
        }
        return builder;
    }

    /** Whether a table's columns become these by adding some and promoting others. */
    boolean widens(Schema table) {
        List<NestedField> kept = schema.columns().stream()
                .filter(column -> table.asStruct().field(column.name()) != null)
                .toList();
        return !describe(table).equals(describe(schema))
                && kept.size() == table.columns().size()
                && IntStream.range(0, kept.size()).allMatch(place -> {
                    NestedField old = table.columns().get(place);
                    return old.isOptional()
                            && old.name().equals(kept.get(place).name())
                            && TypeUtil.isPromotionAllowed(
                                    old.type(), kept.get(place).type().asPrimitiveType());
                });
    }

    /** Takes the columns of a table that this {@link #widens}. */
    UpdateSchema widen(UpdateSchema update, Schema table) {
        String previous = null;
        for (NestedField column : schema.columns()) {
            String name = column.name();
            if (table.asStruct().field(name) != null) {
                update.updateColumn(name, column.type().asPrimitiveType());
            } else if (previous == null) {
                update.addColumn(null, name, column.type()).moveFirst(name);
            } else {
                update.addColumn(null, name, column.type()).moveAfter(name, previous);
            }
            previous = name;
        }
        return update;
    }

    static String describe(Schema schema) {
        return schema.columns().stream()
                .map(column -> column.name() + " " + column.type() + (column.isRequired() ? " NOT NULL" : ""))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    static String describe(PartitionSpec spec) {
        return spec.fields().stream()
                .map(field -> field.transform() + "(" + spec.schema().findColumnName(field.sourceId()) + ")")
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static Schema schema(List<Field> fields) {
        if (fields.isEmpty()) {
            throw SqlState.INVALID_TABLE_DEFINITION.error("an Iceberg table needs at least one column");
        }
        List<NestedField> columns = new ArrayList<>();
        for (Field field : fields) {
            if (columns.stream().anyMatch(column -> column.name().equals(field.name()))) {
                throw SqlState.DUPLICATE_COLUMN.error("column \"%s\" specified more than once", field.name());
            }
            if (MetadataColumns.isMetadataColumn(field.name())) {
                throw SqlState.DUPLICATE_COLUMN.error(
                        "column name \"%s\" is reserved by Iceberg: rename it in the view", field.name());
            }
            columns.add(NestedField.optional(columns.size() + 1, field.name(), ColumnTypes.toIceberg(field.type())));
        }
        return new Schema(columns);
    }

    private static List<SortColumn> sortColumns(SinkDefinition definition) {
        Map<String, SortColumn> columns = new LinkedHashMap<>();
        OptionText text = new OptionText("sort_by", definition.sortBy());
        text.readItems(() -> {
            Field field = find(text.name(), definition, text);
            if (ColumnTypes.isHeldAsText(field.type())) {
                throw text.error(
                        SqlState.DATATYPE_MISMATCH,
                        "Iceberg has no type like %s, so \"%s\" is kept as text and would sort as text; cast it in the view, to numeric(38,6) for example"
                                .formatted(field.type(), field.name()));
            }
            boolean descending = !text.accept("ASC") && text.accept("DESC");
            boolean nullsFirst = descending;
            if (text.accept("NULLS")) {
                nullsFirst = text.accept("FIRST");
                if (!nullsFirst && !text.accept("LAST")) {
                    throw text.expected("FIRST or LAST");
                }
            }
            SortColumn column = new SortColumn(
                    field.name(),
                    descending ? SortDirection.DESC : SortDirection.ASC,
                    nullsFirst ? NullOrder.NULLS_FIRST : NullOrder.NULLS_LAST);
            if (columns.put(field.name(), column) != null) {
                throw text.error(SqlState.DUPLICATE_COLUMN, "column \"" + field.name() + "\" is named twice");
            }
        });
        List<String> rest = new ArrayList<>(definition.key());
        definition.fields().forEach(field -> rest.add(field.name()));
        rest.forEach(name -> columns.putIfAbsent(name, new SortColumn(name, SortDirection.ASC, NullOrder.NULLS_LAST)));
        if (columns.size() > definition.fields().size()) {
            throw SqlState.UNDEFINED_COLUMN.error("the key %s names a column that does not exist", definition.key());
        }
        return List.copyOf(columns.values());
    }

    private static PartitionSpec spec(SinkDefinition definition, Schema schema) {
        PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
        OptionText text = new OptionText("partition_by", definition.partitionBy());
        try {
            text.readItems(() -> {
                String name = text.name();
                if (text.accept("(")) {
                    addTransform(name, text, definition, spec);
                    text.expect(")");
                } else {
                    spec.identity(find(name, definition, text).name());
                }
            });
            return spec.build();
        } catch (IllegalArgumentException | ValidationException refused) {
            throw text.error(SqlState.INVALID_PARAMETER_VALUE, String.valueOf(refused.getMessage()));
        }
    }

    private static void addTransform(
            String transform, OptionText text, SinkDefinition definition, PartitionSpec.Builder spec) {
        // Spark and Flink put the number first, and Trino puts it last.
        boolean takesNumber = Set.of("bucket", "truncate").contains(transform);
        int number = 0;
        if (takesNumber && text.isAtNumber()) {
            number = text.positiveNumber();
            text.expect(",");
        }
        String column = find(text.name(), definition, text).name();
        if (takesNumber && number == 0) {
            text.expect(",");
            number = text.positiveNumber();
        }
        switch (transform) {
            case "identity" -> spec.identity(column);
            case "year", "years" -> spec.year(column);
            case "month", "months" -> spec.month(column);
            case "day", "days" -> spec.day(column);
            case "hour", "hours" -> spec.hour(column);
            case "bucket" -> spec.bucket(column, number);
            case "truncate" -> spec.truncate(column, number);
            default ->
                throw text.error(
                        SqlState.UNDEFINED_FUNCTION,
                        "there is no transform " + transform + "; use year, month, day, hour, bucket or truncate");
        }
    }

    private static Field find(String name, SinkDefinition definition, OptionText text) {
        return definition.fields().stream()
                .filter(field -> field.name().equals(name))
                .findFirst()
                .orElseThrow(() -> text.error(SqlState.UNDEFINED_COLUMN, "column \"" + name + "\" does not exist"));
    }
}
