package io.riffle.sql.bind;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** Checks CREATE TABLE and its options. */
public final class TableBinder {
    private static final int MAX_PARTITIONS = 1024;
    private static final List<String> OPTIONS =
            List.of("topic", "format", "key_format", "envelope", "key", "partitioner", "key_layout", "partitions");

    private final Map<String, SqlNode> options = new HashMap<>();

    private TableBinder(List<Statement.Option> written) {
        for (Statement.Option option : written) {
            String name = option.name().getSimple();
            if (!OPTIONS.contains(name)) {
                throw PlacedException.at(
                        option.name(),
                        SqlState.INVALID_PARAMETER_VALUE,
                        "unrecognized option \"%s\"; a table takes %s",
                        name,
                        String.join(", ", OPTIONS));
            }
            if (options.put(name, option.value()) != null) {
                throw PlacedException.at(
                        option.name(),
                        SqlState.INVALID_PARAMETER_VALUE,
                        "option \"%s\" specified more than once",
                        name);
            }
        }
    }

    /** A table of Riffle's own gets an empty topic, and no partitions unless it names them. */
    public static Table bind(Statement.CreateTable create, Schema schema) {
        List<Field> fields = create.columns().stream()
                .map(column -> new Field(column.name().getSimple(), Types.of(column.type())))
                .toList();
        places(
                create.columns().stream()
                        .<SqlNode>map(Statement.ColumnDefinition::name)
                        .toList(),
                fields);
        String name = Syntax.objectName(create.name());
        if (create.primaryKeys().size() > 1) {
            throw PlacedException.at(
                    create.primaryKeys().get(1).get(0),
                    SqlState.INVALID_TABLE_DEFINITION,
                    "multiple primary keys for table \"%s\" are not allowed",
                    name);
        }
        List<Integer> key = create.primaryKeys().isEmpty()
                ? List.of()
                : places(create.primaryKeys().get(0), fields);
        List<Integer> required = IntStream.range(0, fields.size())
                .filter(place ->
                        key.contains(place) || create.columns().get(place).required())
                .boxed()
                .toList();
        TableBinder binder = new TableBinder(create.options());
        SqlNode topic = binder.options.get("topic");
        if (topic == null) {
            binder.refuse(
                    List.of("format", "key_format", "envelope", "key", "partitioner", "key_layout"),
                    "needs the option topic");
            return new Table(name, fields, key, required, Table.Envelope.BATCHES, "", binder.partitions());
        }
        binder.refuse(List.of("partitions"), "is for Riffle's own tables; a topic has its own");
        binder.choice("format", List.of("json"));
        binder.choice("key_format", List.of("json"));
        Table.Envelope envelope = binder.envelope(!key.isEmpty());
        int partitions = PlacedException.placing(topic, () -> partitionsOf(Syntax.text(topic), schema));
        return new Table(
                name, fields, key, required, envelope, Syntax.text(topic), partitions, binder.placement(fields, key));
    }

    private Table.Placement placement(List<Field> fields, List<Integer> primaryKey) {
        if (!primaryKey.isEmpty()) {
            refuse(List.of("key"), "is for a table with no primary key");
        }
        SqlNode named = options.get("key");
        List<Integer> key = named == null ? primaryKey : places(columnNames(named), fields);
        if (key.isEmpty()) {
            refuse(List.of("partitioner"), "needs a primary key or the option key");
        }
        for (int place : key) {
            Field field = fields.get(place);
            if (field.type().hasEqualForms()) {
                refuse(
                        List.of("key", "partitioner"),
                        "cannot take column \"%s\": equal values of type %s can be written differently"
                                .formatted(field.name(), field.type()));
            }
        }
        Optional<String> partitioner = choice("partitioner", List.of("murmur2", "crc32"));
        if (partitioner.isEmpty()) {
            refuse(List.of("key_layout"), "needs the option partitioner");
            return new Table.Placement(key, Table.Partitioner.UNKNOWN, Table.KeyLayout.ANY);
        }
        List<String> layouts = key.size() == 1 ? List.of("bare", "object") : List.of("object");
        return new Table.Placement(
                key,
                Table.Partitioner.valueOf(partitioner.get().toUpperCase(Locale.ROOT)),
                Table.KeyLayout.valueOf(
                        choice("key_layout", layouts).orElse(layouts.get(0)).toUpperCase(Locale.ROOT)));
    }

    /** The names in a list like {@code 'a, "B"'}. */
    private static List<SqlNode> columnNames(SqlNode list) {
        return Stream.of(Syntax.text(list).split(",", -1))
                .map(String::strip)
                .map(name ->
                        name.matches("\".+\"") ? name.substring(1, name.length() - 1) : name.toLowerCase(Locale.ROOT))
                .<SqlNode>map(name -> new SqlIdentifier(name, list.getParserPosition()))
                .toList();
    }

    static int partitionsOf(String topic, Schema schema) {
        return schema.partitionsOf(topic)
                .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error("topic %s does not exist", TextForm.quote(topic)));
    }

    /** The places of named columns, none of which may be named twice. */
    static List<Integer> places(List<SqlNode> names, List<Field> fields) {
        List<String> known = fields.stream().map(Field::name).toList();
        List<Integer> places = new ArrayList<>();
        for (SqlNode node : names) {
            String name = String.join(".", ((SqlIdentifier) node).names);
            if (!known.contains(name)) {
                throw PlacedException.at(node, SqlState.UNDEFINED_COLUMN, "column \"%s\" does not exist", name);
            }
            if (places.contains(known.indexOf(name))) {
                throw PlacedException.at(
                        node, SqlState.DUPLICATE_COLUMN, "column \"%s\" specified more than once", name);
            }
            places.add(known.indexOf(name));
        }
        return List.copyOf(places);
    }

    private Table.Envelope envelope(boolean hasKey) {
        String natural = hasKey ? "upsert" : "append";
        if (!choice("envelope", List.of("append", "upsert")).orElse(natural).equals(natural)) {
            String why = hasKey
                    ? "envelope 'append' cannot keep a primary key unique"
                    : "envelope 'upsert' needs a primary key";
            throw PlacedException.at(
                    requireNonNull(options.get("envelope")), SqlState.INVALID_TABLE_DEFINITION, "%s", why);
        }
        return hasKey ? Table.Envelope.UPSERT : Table.Envelope.APPEND;
    }

    private int partitions() {
        SqlNode value = options.get("partitions");
        if (value == null) {
            return 0;
        }
        int partitions = Syntax.text(value).matches("[0-9]{1,9}") ? Integer.parseInt(Syntax.text(value)) : 0;
        if (partitions < 1 || partitions > MAX_PARTITIONS) {
            throw PlacedException.at(
                    value, SqlState.INVALID_PARAMETER_VALUE, "partitions must be between 1 and %s", MAX_PARTITIONS);
        }
        return partitions;
    }

    private Optional<String> choice(String option, List<String> supported) {
        SqlNode value = options.get(option);
        Optional<String> chosen =
                Optional.ofNullable(value).map(node -> Syntax.text(node).toLowerCase(Locale.ROOT));
        if (value != null && !supported.contains(chosen.orElseThrow())) {
            throw PlacedException.at(
                    value,
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "%s %s is not supported; use %s",
                    option,
                    TextForm.quote(Syntax.text(value)),
                    String.join(" or ", supported));
        }
        return chosen;
    }

    private void refuse(List<String> names, String why) {
        for (String name : names) {
            SqlNode value = options.get(name);
            if (value != null) {
                throw PlacedException.at(value, SqlState.INVALID_PARAMETER_VALUE, "option %s %s", name, why);
            }
        }
    }
}
