package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.plan.TopicSchema;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.parse.TableText;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** Checks CREATE TABLE. */
public final class TableBinder {
    private static final int MAX_PARTITIONS = 1024;
    private static final List<String> TOPIC_OPTIONS = Columns.concat(
            Columns.concat(SourceBinder.OPTIONS, List.of("key", "partitioner", "key_layout")), ReadingBinder.OPTIONS);
    static final List<String> OPTIONS = Columns.concat(TOPIC_OPTIONS, List.of("partitions"));

    /** A new table, and what its statement left to be found out from JSON messages: columns, a primary key and options. */
    public record Bound(Table table, List<Field> columns, List<String> key, Map<String, String> options) {}

    /** A table's columns and primary key. */
    private record Shape(List<Field> fields, List<Integer> key) {}

    private final Statement.CreateTable create;
    private final Schema schema;
    private final WrittenOptions options;
    private final String name;

    private final Optional<FormerTable> former;

    private TableBinder(Statement.CreateTable create, Schema schema, Optional<FormerTable> former) {
        this.create = create;
        this.schema = schema;
        this.former = former;
        this.options = new WrittenOptions(create.options(), OPTIONS, "a table");
        this.name = Syntax.objectName(create.name());
    }

    /** A table of Riffle's own gets an empty topic, and no partitions unless it names them. */
    public static Bound bind(Statement.CreateTable create, Schema schema) {
        return bind(create, schema, Optional.empty());
    }

    static Bound bind(Statement.CreateTable create, Schema schema, Optional<FormerTable> former) {
        TableBinder binder = new TableBinder(create, schema, former.flatMap(FormerTable::onSameTopic));
        Bound bound = binder.options
                .find("topic_pattern")
                .or(() -> binder.options.find("topic"))
                .map(binder::overTopic)
                .orElseGet(() -> new Bound(binder.own(), List.of(), List.of(), Map.of()));
        return new Bound(
                new WatermarkBinder(binder.options, schema).ofNew(bound.table(), create.watermarks()),
                bound.columns(),
                bound.key(),
                bound.options());
    }

    private static void refuseDefault(Statement.ColumnDefinition column) {
        Statement.Default fallback = column.fallback();
        if (fallback != null) {
            throw PlacedException.unsupported(fallback.value(), "DEFAULT in a table over a topic");
        }
    }

    private Table own() {
        options.refuse(TOPIC_OPTIONS, "needs the option topic");
        for (Statement.ColumnDefinition column : create.columns()) {
            if (column.metadata() != null || column.path() != null || column.field() != null) {
                throw PlacedException.at(
                        column.name(),
                        SqlState.INVALID_TABLE_DEFINITION,
                        "%s needs the option topic",
                        column.metadata() != null ? "METADATA" : column.path() != null ? "PATH" : "FIELD");
            }
        }
        List<Field> fields = fields(List.of());
        List<Integer> key = primaryKey(fields);
        Defaults.check(create, fields, schema);
        return new Table(
                name,
                fields,
                key,
                required(fields, key),
                Table.Envelope.BATCHES,
                "",
                options.count("partitions", MAX_PARTITIONS).orElse(0));
    }

    private Bound overTopic(SqlNode written) {
        create.columns().forEach(TableBinder::refuseDefault);
        options.refuse(List.of("partitions"), "is for Riffle's own tables; a topic has its own");
        SourceBinder source = new SourceBinder(create, written, options, schema, former);
        Table.Envelope envelope = source.envelope;
        Reading reading = reading(source);
        Optional<TopicSchema> registered = PlacedException.placing(
                options.find("message").orElse(written),
                () -> create.listsColumns()
                        ? registered(source.topic, reading, envelope)
                        : schema.topics().schema(source.topic, reading, envelope));
        boolean keyed = envelope == Table.Envelope.UPSERT || envelope == Table.Envelope.DEBEZIUM;
        if (!create.listsColumns()
                && registered.isEmpty()
                && (source.format.hasSchemas() || create.columns().isEmpty())) {
            throw unknownColumns(written, source);
        }

        Shape shape = create.listsColumns() || registered.isEmpty()
                ? writtenShape()
                : registeredShape(registered.get(), keyed);
        List<Field> fields = shape.fields();
        List<Integer> key = shape.key();
        if (keyed == key.isEmpty() && envelope != Table.Envelope.DEBEZIUM) {
            throw PlacedException.at(
                    options.find("envelope").orElse(written),
                    SqlState.INVALID_TABLE_DEFINITION,
                    "envelope '%s' %s",
                    WrittenOptions.word(envelope),
                    keyed ? "needs a primary key" : "cannot keep a primary key unique");
        }
        if (envelope == Table.Envelope.DIFF || (envelope == Table.Envelope.DEBEZIUM && key.isEmpty())) {
            options.refuse(List.of("key"), "is not for a table of diffs or change events");
        }
        Table table = new Table(
                name,
                fields,
                key,
                required(fields, key),
                envelope,
                source.topic,
                source.partitions,
                placement(fields, key),
                reading,
                Timing.NONE,
                Table.Past.NONE);
        List<Field> proposed = source.format.hasSchemas()
                ? List.of()
                : fields.subList(0, fields.size() - create.columns().size());
        return new Bound(
                new TimingBinder(options, schema)
                        .ofNew(
                                new ReadingBinder(options, table).apply(create.columns(), registered),
                                former.flatMap(found -> found.keeping(TimingBinder.TRANSACTION_TOPIC))
                                        .filter(before -> before.envelope() == envelope)),
                proposed,
                proposed.isEmpty() || !create.primaryKeys().isEmpty()
                        ? List.of()
                        : key.stream().map(names(fields)::get).toList(),
                source.found);
    }

    private Reading reading(SourceBinder source) {
        Optional<FormerTable> same =
                former.filter(found -> found.table().reading().format() == source.format);
        Reading bare = Reading.of(
                        source.format,
                        former.flatMap(found -> found.keeping("start"))
                                .map(table -> table.reading().start())
                                .orElseGet(source::start))
                .withSchemas(
                        same.map(found -> found.table().reading().schemas()).orElse(List.of()));
        return bare.withUnframed(ReadingBinder.unframed(
                options,
                bare,
                file -> same.flatMap(found -> found.keeping("descriptor_file"))
                        .map(table -> table.reading().unframed().descriptors())
                        .orElseGet(() -> schema.topics().descriptors(file))));
    }

    /** A table that has all its columns already needs no newer schema, and so no registry. */
    private Optional<TopicSchema> registered(String topic, Reading reading, Table.Envelope envelope) {
        boolean isKnown = former.map(FormerTable::table)
                .filter(before -> before.reading().format() == reading.format()
                        && before.reading().unframed().equals(reading.unframed())
                        && before.envelope() == envelope
                        && names(before.fields()).containsAll(names(fields(List.of()))))
                .isPresent();
        return reading.format().hasSchemas() && !isKnown
                ? schema.topics().schema(topic, reading, envelope)
                : Optional.empty();
    }

    private Shape writtenShape() {
        List<Field> fields = fields(List.of());
        return new Shape(fields, primaryKey(fields));
    }

    /** The fields that only the message key has come first. */
    private Shape registeredShape(TopicSchema registered, boolean keyed) {
        boolean readsKeys = options.find("key_format")
                .map(Syntax::text)
                .filter("none"::equalsIgnoreCase)
                .isEmpty();
        List<Field> keyFields = readsKeys && (keyed || options.find("key").isPresent()) ? registered.key() : List.of();
        List<Field> columns = registered.columns().stream()
                .filter(field -> TableText.isName(field.name())
                        && (!keyed || !field.name().equals(Table.DELETED_MARK)))
                .toList();
        List<String> inValue = names(columns);
        List<Field> fields = fields(Columns.concat(
                keyFields.stream()
                        .filter(field -> !inValue.contains(field.name()))
                        .toList(),
                columns));
        return new Shape(
                fields,
                keyed && create.primaryKeys().isEmpty()
                        ? names(keyFields).stream().map(names(fields)::indexOf).toList()
                        : primaryKey(fields));
    }

    private PlacedException unknownColumns(SqlNode topic, SourceBinder source) {
        if (source.format.hasSchemas()) {
            return PlacedException.at(
                    topic,
                    SqlState.UNDEFINED_OBJECT,
                    "%s has no record for envelope '%s'%s; list the table's columns",
                    options.find("descriptor_file").isPresent() ? "the descriptor file" : "the Schema Registry",
                    WrittenOptions.word(source.envelope),
                    options.find("descriptor_file").isPresent()
                            ? ""
                            : " under the subject \"" + Syntax.text(topic) + "-value\"");
        }
        return PlacedException.at(
                create.name(),
                SqlState.INVALID_TABLE_DEFINITION,
                "table \"%s\" needs columns: %s",
                name,
                source.format == Reading.Format.JSON
                        ? "its topic has no JSON yet to take them from"
                        : "format = '" + WrittenOptions.word(source.format)
                                + "', which its topic seems to have, names none");
    }

    private static List<String> names(List<Field> fields) {
        return fields.stream().map(Field::name).toList();
    }

    /** The columns that a registry gave, and then those that are written. */
    private List<Field> fields(List<Field> registered) {
        List<Field> fields = new ArrayList<>(registered);
        for (Statement.ColumnDefinition column : create.columns()) {
            Field field = field(column);
            if (fields.stream().anyMatch(other -> other.name().equals(field.name()))) {
                throw PlacedException.at(
                        column.name(),
                        SqlState.DUPLICATE_COLUMN,
                        "column \"%s\" specified more than once",
                        field.name());
            }
            fields.add(field);
        }
        if (fields.isEmpty()) {
            throw PlacedException.at(
                    create.name(), SqlState.INVALID_TABLE_DEFINITION, "table \"%s\" needs columns", name);
        }
        return List.copyOf(fields);
    }

    private static Field field(Statement.ColumnDefinition column) {
        return new Field(column.name().getSimple(), Types.of(column.type()));
    }

    private List<Integer> primaryKey(List<Field> fields) {
        if (create.primaryKeys().size() > 1) {
            throw PlacedException.at(
                    create.primaryKeys().get(1).get(0),
                    SqlState.INVALID_TABLE_DEFINITION,
                    "multiple primary keys for table \"%s\" are not allowed",
                    name);
        }
        return create.primaryKeys().isEmpty()
                ? List.of()
                : places(create.primaryKeys().get(0), fields);
    }

    private List<Integer> required(List<Field> fields, List<Integer> key) {
        int firstWritten = fields.size() - create.columns().size();
        return IntStream.range(0, fields.size())
                .filter(place -> key.contains(place)
                        || (place >= firstWritten
                                && create.columns().get(place - firstWritten).required()))
                .boxed()
                .toList();
    }

    private Table.Placement placement(List<Field> fields, List<Integer> primaryKey) {
        if (!primaryKey.isEmpty()) {
            options.refuse(List.of("key"), "is for a table with no primary key");
        }
        List<Integer> key = options.find("key")
                .map(list -> places(
                        WrittenOptions.items(list).stream()
                                .map(item -> WrittenOptions.columnName(item, list))
                                .toList(),
                        fields))
                .orElse(primaryKey);
        if (key.isEmpty()) {
            options.refuse(List.of("partitioner"), "needs a primary key or the option key");
        }
        for (int place : key) {
            Field field = fields.get(place);
            if (field.type().hasEqualForms()) {
                options.refuse(
                        List.of("key", "partitioner"),
                        "cannot take column \"%s\": equal values of type %s can be written differently"
                                .formatted(field.name(), field.type()));
            }
        }
        Optional<Table.Partitioner> partitioner =
                options.constant("partitioner", List.of(Table.Partitioner.MURMUR2, Table.Partitioner.CRC32));
        if (partitioner.isEmpty()) {
            options.refuse(List.of("key_layout"), "needs the option partitioner");
        }
        // The first release did not check the claim, and its tables go without it.
        if (partitioner.isEmpty()
                || former.flatMap(found -> found.keeping("partitioner"))
                        .filter(before -> !before.keysStayInPlace())
                        .isPresent()) {
            return new Table.Placement(key, Table.Partitioner.UNKNOWN, Table.KeyLayout.ANY);
        }
        List<Table.KeyLayout> layouts = key.size() == 1
                ? List.of(Table.KeyLayout.BARE, Table.KeyLayout.OBJECT)
                : List.of(Table.KeyLayout.OBJECT);
        return new Table.Placement(
                key, partitioner.get(), options.constant("key_layout", layouts).orElse(layouts.get(0)));
    }

    static int partitionsOf(String topic, Schema schema) {
        return schema.partitionsOf(topic)
                .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error("topic %s does not exist", TextForm.quote(topic)));
    }

    /** The places of named columns, none of which may be named twice. */
    public static List<Integer> places(List<SqlNode> names, List<Field> fields) {
        List<String> known = names(fields);
        List<Integer> places = new ArrayList<>();
        for (SqlNode node : names) {
            String name = String.join(".", ((SqlIdentifier) node).names);
            if (!known.contains(name)) {
                throw PlacedException.at(
                        node,
                        SqlState.UNDEFINED_COLUMN,
                        "column \"%s\" does not exist%s",
                        name,
                        Spelling.hint(name, known));
            }
            if (places.contains(known.indexOf(name))) {
                throw PlacedException.at(
                        node, SqlState.DUPLICATE_COLUMN, "column \"%s\" specified more than once", name);
            }
            places.add(known.indexOf(name));
        }
        return List.copyOf(places);
    }
}
