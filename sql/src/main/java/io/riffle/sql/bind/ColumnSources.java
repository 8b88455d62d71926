package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.parse.TableText;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlNode;

/** Checks the columns of a table that say where they come from: with {@code METADATA} or a {@code PATH}. */
final class ColumnSources {
    private static final Pattern WITHIN = Pattern.compile("(?is)(header|source)\\.(.+)");

    private final Table table;
    private final Map<String, Reading.Metadata> metadata;
    private final Map<String, ValuePath> paths;

    /** Takes those of the table's columns that are written. */
    ColumnSources(Table table, List<Statement.ColumnDefinition> columns) {
        this.table = table;
        this.metadata = new TreeMap<>(table.reading().metadata());
        this.paths = new TreeMap<>(table.reading().paths());
        for (Statement.ColumnDefinition column : columns) {
            if (column.metadata() != null) {
                addMetadata(column, column.metadata());
            }
            if (column.path() != null) {
                addPath(column, column.path());
            }
        }
    }

    Map<String, Reading.Metadata> metadata() {
        return metadata;
    }

    Map<String, ValuePath> paths() {
        return paths;
    }

    /** Takes the table with its metadata and paths. */
    Table withFieldNames(Table read, List<Statement.ColumnDefinition> columns) {
        Map<String, String> names = new TreeMap<>();
        for (Statement.ColumnDefinition column : columns) {
            String field = column.field() == null ? column.name().getSimple() : Syntax.text(column.field());
            if (column.field() != null && (!read.isFoundByName(placeOf(column)) || !TableText.isName(field))) {
                throw invalid(column, "FIELD takes a name, and is not for a column with METADATA or a PATH");
            }
            if (!field.equals(column.name().getSimple())) {
                names.put(column.name().getSimple(), field);
            }
        }
        Table named = read.withPast(new Table.Past("", names, List.of()));
        List<String> fields = IntStream.range(0, named.fields().size())
                .mapToObj(named::fieldName)
                .toList();
        for (Statement.ColumnDefinition column : columns) {
            String field = named.fieldName(placeOf(column));
            if (Collections.frequency(fields, field) > 1) {
                throw invalid(
                        column,
                        "two columns would be called %s in messages; give one another name and a PATH"
                                .formatted(TextForm.quote(field)));
            }
        }
        return named;
    }

    private void addPath(Statement.ColumnDefinition column, SqlNode written) {
        Reading.Format format = table.reading().format();
        if (column.metadata() != null || format == Reading.Format.CSV || format == Reading.Format.RAW) {
            throw invalid(column, "PATH is not for a METADATA column, or for format 'csv' or 'raw'");
        }
        paths.put(
                column.name().getSimple(),
                PlacedException.placing(written, () -> ValuePath.parse(Syntax.text(written))));
    }

    private void addMetadata(Statement.ColumnDefinition column, SqlNode written) {
        String name = column.name().getSimple();
        Matcher within = WITHIN.matcher(Syntax.text(written));
        Reading.Metadata part;
        if (within.matches()) {
            part = within.group(1).equalsIgnoreCase("header") ? Reading.Metadata.HEADERS : Reading.Metadata.SOURCE;
            paths.put(name, ValuePath.of(within.group(2)));
        } else {
            part = Stream.of(Reading.Metadata.values())
                    .filter(each -> each.name().equalsIgnoreCase(Syntax.text(written)))
                    .findFirst()
                    .orElseThrow(() -> PlacedException.at(
                            written,
                            SqlState.FEATURE_NOT_SUPPORTED,
                            "METADATA %s is not supported; use %s, header.NAME or source.NAME",
                            TextForm.quote(Syntax.text(written)),
                            Stream.of(Reading.Metadata.values())
                                    .map(WrittenOptions::word)
                                    .collect(Collectors.joining(", "))));
            checkType(column, part);
        }
        metadata.put(name, part);
        checkPlace(column, part);
    }

    private int placeOf(Statement.ColumnDefinition column) {
        return TableBinder.places(List.of(column.name()), table.fields()).get(0);
    }

    private void checkType(Statement.ColumnDefinition column, Reading.Metadata part) {
        Type type = table.fields().get(placeOf(column)).type();
        List<Type> types = switch (part) {
            case TIMESTAMP -> List.of(Type.of(Kind.TIMESTAMPTZ), Type.of(Kind.TIMESTAMP));
            case PARTITION -> List.of(Type.INTEGER, Type.BIGINT);
            case OFFSET -> List.of(Type.BIGINT);
            case TOPIC, OP -> List.of(Type.TEXT, Type.varchar(Type.UNLIMITED));
            case HEADERS, SOURCE -> List.of(Type.JSONB);
            case KEY, VALUE -> List.of(type);
        };
        // Kafka counts milliseconds, so a precision of three or more loses nothing.
        if (!types.contains(type)
                && !(type.kind().isTimestamp() && type.precision() >= 3 && types.contains(Type.of(type.kind())))) {
            throw PlacedException.at(
                    column.name(),
                    SqlState.DATATYPE_MISMATCH,
                    "the column of a message's %s must be of type %s",
                    WrittenOptions.word(part),
                    types.stream().map(Type::toString).collect(Collectors.joining(" or ")));
        }
    }

    private void checkPlace(Statement.ColumnDefinition column, Reading.Metadata part) {
        int place = placeOf(column);
        boolean isEvents = table.envelope() == Table.Envelope.DEBEZIUM;
        if ((part == Reading.Metadata.SOURCE || part == Reading.Metadata.OP) && !isEvents) {
            throw invalid(
                    column,
                    "only a table with envelope 'debezium' has the METADATA '" + WrittenOptions.word(part) + "'");
        }
        if (table.envelope() == Table.Envelope.DIFF || (isEvents && table.key().isEmpty())) {
            throw invalid(
                    column, "a METADATA column cannot be in a table of diffs, or of change events with no primary key");
        }
        // Topics that each have a part of the data, such as shards, may repeat each other's keys.
        boolean qualifiesKey = part == Reading.Metadata.TOPIC
                && TopicSet.isPattern(table.topic())
                && table.key().contains(place)
                && table.key().stream()
                        .anyMatch(other ->
                                !metadata.containsKey(table.fields().get(other).name()));
        if (!qualifiesKey
                && (table.required().contains(place) || table.placement().key().contains(place))) {
            throw invalid(
                    column,
                    "a METADATA column cannot be NOT NULL or in a key, but for the topic beside other columns of a primary key, with topic_pattern");
        }
    }

    private static PlacedException invalid(Statement.ColumnDefinition column, String why) {
        return PlacedException.at(column.name(), SqlState.INVALID_TABLE_DEFINITION, "%s", why);
    }
}
