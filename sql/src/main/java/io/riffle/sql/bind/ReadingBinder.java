package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conventions;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;

/** Checks what a table says of how its values are read. */
record ReadingBinder(WrittenOptions options, Table table) {
    /** The options that ALTER TABLE can set. */
    static final List<String> ALTERABLE = List.of(
            "key_format",
            "timestamp_unit",
            "decimal_encoding",
            "bytea_encoding",
            "latest_by",
            "allow_truncated",
            TimingBinder.TRANSACTION_TOPIC);

    private static final List<Conventions.Encoding> ENCODINGS =
            List.of(Conventions.Encoding.TEXT, Conventions.Encoding.BASE64);
    private static final Map<String, String> SHORT_UNITS =
            Map.of("s", "seconds", "ms", "milliseconds", "us", "microseconds", "ns", "nanoseconds");

    /** The table, with its reading changed as the options and some of its columns say, and as the registry has it now. */
    Table apply(List<Statement.ColumnDefinition> columns, Optional<TopicSchema> registered) {
        Reading before = table.reading();
        Map<String, Reading.Metadata> metadata = new TreeMap<>(before.metadata());
        for (Statement.ColumnDefinition column : columns) {
            if (column.metadata() != null) {
                metadata.put(column.name().getSimple(), metadata(column, column.metadata()));
            }
        }
        if (!table.isUpserted()) {
            options.refuse(List.of("latest_by"), "needs a primary key");
        }
        if (table.placement().partitioner() != Table.Partitioner.UNKNOWN) {
            options.refuse(List.of("latest_by"), "is for keys that move, and a partitioner says that they do not");
        }
        Conventions conventions = before.conventions();
        return table.withReading(new Reading(
                before.format(),
                keyFormat(),
                Stream.concat(before.schemas().stream(), registered.map(TopicSchema::text).stream())
                        .distinct()
                        .toList(),
                new Conventions(
                        options.find("timestamp_unit").map(this::units).orElse(conventions.units()),
                        options.constant("decimal_encoding", ENCODINGS).orElse(conventions.decimals()),
                        options.constant("bytea_encoding", Columns.concat(ENCODINGS, List.of(Conventions.Encoding.HEX)))
                                .orElse(conventions.bytes())),
                metadata,
                options.constant("latest_by", List.of(Reading.LatestBy.OFFSET, Reading.LatestBy.TIMESTAMP))
                        .orElse(before.latestBy()),
                before.start(),
                options.flag("allow_truncated").orElse(before.allowsTruncated())));
    }

    private Reading.Format keyFormat() {
        Reading.Format format = options.constant("key_format", List.of(Reading.Format.values()))
                .orElse(table.reading().keyFormat());
        Table.Placement placement = table.placement();
        if (format != Reading.Format.JSON && placement.partitioner() != Table.Partitioner.UNKNOWN) {
            options.refuse(List.of("partitioner"), "needs key_format 'json'");
            options.refuse(List.of("key_format"), "must be 'json' for a table with a partitioner");
        }
        if (format == Reading.Format.KAFKA && placement.key().size() != 1) {
            options.refuse(List.of("key_format"), "can be 'kafka' only for a key of one column");
        }
        if (format == Reading.Format.NONE
                && !table.isUpserted()
                && !placement.key().isEmpty()) {
            options.refuse(List.of("key_format"), "cannot be 'none' for a table with the option key");
        }
        return format;
    }

    private Reading.Metadata metadata(Statement.ColumnDefinition column, SqlNode written) {
        Reading.Metadata metadata =
                WrittenOptions.constant("METADATA", written, Syntax.text(written), List.of(Reading.Metadata.values()));
        List<Type> types = switch (metadata) {
            case TIMESTAMP -> List.of(Type.of(Kind.TIMESTAMPTZ), Type.of(Kind.TIMESTAMP));
            case PARTITION -> List.of(Type.INTEGER, Type.BIGINT);
            case OFFSET -> List.of(Type.BIGINT);
        };
        int place = TableBinder.places(List.of(column.name()), table.fields()).get(0);
        Type type = table.fields().get(place).type();
        // Kafka counts milliseconds, so a precision of three or more loses nothing.
        if (!types.contains(type.kind().isTimestamp() && type.precision() >= 3 ? Type.of(type.kind()) : type)) {
            throw PlacedException.at(
                    column.name(),
                    SqlState.DATATYPE_MISMATCH,
                    "the column of a message's %s must be of type %s",
                    WrittenOptions.word(metadata),
                    types.stream().map(Type::toString).collect(Collectors.joining(" or ")));
        }
        if (table.required().contains(place)
                || table.placement().key().contains(place)
                || table.envelope() == Table.Envelope.DIFF) {
            throw PlacedException.at(
                    column.name(),
                    SqlState.INVALID_TABLE_DEFINITION,
                    "a METADATA column cannot be NOT NULL, in a key, or in a table of diffs");
        }
        return metadata;
    }

    /** Reads a list like {@code 'microseconds, born days'}. */
    private Map<String, Conventions.Unit> units(SqlNode list) {
        Map<String, Conventions.Unit> units = new TreeMap<>();
        for (String item : WrittenOptions.items(list)) {
            int space = item.lastIndexOf(' ');
            String word = item.substring(space + 1);
            String column = Conventions.ANY_COLUMN;
            if (space > 0) {
                SqlNode name =
                        WrittenOptions.columnName(item.substring(0, space).strip(), list);
                column = table.fields()
                        .get(TableBinder.places(List.of(name), table.fields()).get(0))
                        .name();
            }
            Conventions.Unit unit = WrittenOptions.constant(
                    "unit", list, SHORT_UNITS.getOrDefault(word, word), List.of(Conventions.Unit.values()));
            if (units.put(column, unit) != null) {
                throw PlacedException.at(
                        list, SqlState.INVALID_PARAMETER_VALUE, "timestamp_unit gives two units for the same columns");
            }
        }
        return units;
    }
}
