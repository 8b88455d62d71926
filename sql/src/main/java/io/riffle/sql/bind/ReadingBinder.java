package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conventions;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;

/** Checks what a table says of how its values are read. */
record ReadingBinder(WrittenOptions options, Table table) {
    static final List<String> OPTIONS = List.of(
            "key_format",
            "timestamp_unit",
            "decimal_encoding",
            "bytea_encoding",
            "delimiter",
            "descriptor_file",
            "message",
            "key_message",
            "latest_by",
            "allow_truncated",
            TimingBinder.TRANSACTION_TOPIC,
            WatermarkBinder.IDLE_TIMEOUT,
            WatermarkBinder.ADVANCE_WHEN_IDLE);

    private static final List<Conventions.Encoding> ENCODINGS =
            List.of(Conventions.Encoding.TEXT, Conventions.Encoding.BASE64);
    private static final Map<String, String> SHORT_UNITS =
            Map.of("s", "seconds", "ms", "milliseconds", "us", "microseconds", "ns", "nanoseconds");

    /** The table, with its reading changed as the options and some of its columns say, and as the registry has it now. */
    Table apply(List<Statement.ColumnDefinition> columns, Optional<TopicSchema> registered) {
        Reading before = table.reading();
        ColumnSources sources = new ColumnSources(table, columns);
        if (!table.isUpserted()) {
            options.refuse(List.of("latest_by"), "needs a primary key");
        }
        if (table.placement().partitioner() != Table.Partitioner.UNKNOWN) {
            options.refuse(List.of("latest_by"), "is for keys that move, and a partitioner says that they do not");
        }
        Conventions conventions = before.conventions();

        Table changed = table.withReading(new Reading(
                before.format(),
                keyFormat(sources),
                Stream.concat(before.schemas().stream(), registered.map(TopicSchema::text).stream())
                        .filter(text -> !text.isEmpty())
                        .distinct()
                        .toList(),
                new Conventions(
                        options.find("timestamp_unit").map(this::units).orElse(conventions.units()),
                        options.constant("decimal_encoding", ENCODINGS).orElse(conventions.decimals()),
                        options.constant("bytea_encoding", Columns.concat(ENCODINGS, List.of(Conventions.Encoding.HEX)))
                                .orElse(conventions.bytes())),
                sources.metadata(),
                options.constant("latest_by", List.of(Reading.LatestBy.OFFSET, Reading.LatestBy.TIMESTAMP))
                        .orElse(before.latestBy()),
                before.start(),
                options.flag("allow_truncated").orElse(before.allowsTruncated()),
                sources.paths(),
                before.csv(),
                before.unframed()));
        checkRaw(changed, columns);
        return sources.withFieldNames(changed.withReading(changed.reading().withCsv(csv(changed))), columns);
    }

    /** The descriptors and the names of types. Takes what gives the descriptors in a file. */
    static Reading.Unframed unframed(WrittenOptions options, Reading reading, UnaryOperator<String> files) {
        if (reading.format() != Reading.Format.PROTOBUF) {
            options.refuse(List.of("descriptor_file", "message", "key_message"), "is for format 'protobuf'");
        }
        Reading.Unframed before = reading.unframed();
        String descriptors = options.find("descriptor_file")
                .map(file -> PlacedException.placing(file, () -> files.apply(Syntax.text(file))))
                .orElse(before.descriptors());
        if (descriptors.isEmpty()) {
            options.refuse(List.of("key_message"), "needs the option descriptor_file");
        }
        return new Reading.Unframed(
                descriptors,
                options.find("message").map(Syntax::text).orElse(before.message()),
                options.find("key_message").map(Syntax::text).orElse(before.keyMessage()));
    }

    private Reading.Csv csv(Table changed) {
        Reading reading = changed.reading();
        if (reading.format() != Reading.Format.CSV && reading.keyFormat() != Reading.Format.CSV) {
            options.refuse(List.of("delimiter"), "is for format 'csv'");
            return reading.csv();
        }
        String delimiter = options.find("delimiter")
                .map(Syntax::text)
                .map(written -> written.equals("\\t") ? "\t" : written)
                .orElse(reading.csv().delimiter());
        if (!delimiter.matches("[^\"\r\n]")) {
            options.refuse(List.of("delimiter"), "must be one character, and no quote or end of a line");
        }
        return new Reading.Csv(delimiter, changed.plainColumns().size());
    }

    private static void checkRaw(Table changed, List<Statement.ColumnDefinition> columns) {
        long values = changed.plainColumns().stream()
                .filter(column -> !changed.placement().key().contains(column))
                .count();
        if (changed.reading().format() == Reading.Format.RAW && values > 1) {
            throw PlacedException.at(
                    columns.get(columns.size() - 1).name(),
                    SqlState.INVALID_TABLE_DEFINITION,
                    "format 'raw' fills one column beside those of the key and of METADATA, and the table has %s",
                    values);
        }
    }

    private Reading.Format keyFormat(ColumnSources sources) {
        Reading.Format format = options.constant("key_format", List.of(Reading.Format.values()))
                .orElse(table.reading().keyFormat());
        Table.Placement placement = table.placement();
        if (format != Reading.Format.JSON && placement.partitioner() != Table.Partitioner.UNKNOWN) {
            options.refuse(List.of("partitioner"), "needs key_format 'json'");
            options.refuse(List.of("key_format"), "must be 'json' for a table with a partitioner");
        }
        long width = placement.key().stream()
                .filter(column -> !sources.metadata()
                        .containsKey(table.fields().get(column).name()))
                .count();
        if ((format == Reading.Format.KAFKA && width != 1) || (format == Reading.Format.RAW && width > 1)) {
            options.refuse(
                    List.of("key_format"), "can be '" + WrittenOptions.word(format) + "' only for a key of one column");
            options.refuse(List.of("format"), "'raw' needs a key_format for a key of several columns");
        }
        if (format == Reading.Format.NONE
                && !table.isUpserted()
                && !placement.key().isEmpty()) {
            options.refuse(List.of("key_format"), "cannot be 'none' for a table with the option key");
        }
        return format;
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
