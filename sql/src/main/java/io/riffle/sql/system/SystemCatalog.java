package io.riffle.sql.system;

import static java.util.Objects.requireNonNull;

import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Collation;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.sql.parse.Script;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Settings;
import io.riffle.sql.system.SystemObjects.Item;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of the system's tables for one caller, as of when they are first asked for. */
public final class SystemCatalog {

    private static final int DEFAULT_COLLATION = 100;
    private static final int C_COLLATION = 950;
    private static final int HEAP = 2;
    private static final int BTREE = 403;

    private final Schema schema;
    private final Function<Relation, List<Field>> plainColumns;
    private final HostFunctions functions;
    private @Nullable SystemObjects objects;

    /** Takes what finds the columns of a plain view. */
    public SystemCatalog(Schema schema, Function<Relation, List<Field>> plainColumns) {
        this.schema = schema;
        this.plainColumns = plainColumns;
        this.functions = SystemFunctions.of(schema, this::objects);
    }

    public HostFunctions functions() {
        return functions;
    }

    private synchronized SystemObjects objects() {
        if (objects == null) {
            objects = new SystemObjects(schema, plainColumns);
        }
        return objects;
    }

    /** Each has some of a table's columns by name, as objects whose text is their value. */
    public List<Map<String, Object>> rows(String table) {
        Caller caller = schema.caller();
        Stream<Map<String, Object>> rows = switch (table) {
            case "pg_namespace" ->
                objects().namespaces().entrySet().stream()
                        .map(each -> row("oid", each.getKey(), "nspname", each.getValue()));
            case "pg_class" -> objects().items().stream().map(this::relation);
            case "pg_attribute" -> objects().items().stream().flatMap(this::attributes);
            case "pg_attrdef" -> objects().items().stream().flatMap(this::defaults);
            case "pg_index" ->
                objects().items().stream().filter(item -> item.owner() != null).map(this::index);
            case "pg_constraint" ->
                objects().items().stream().filter(Item::isPrimaryKey).map(this::constraint);
            case "pg_description" ->
                Stream.concat(
                        objects().items().stream().flatMap(item -> descriptions(item.oid(), "pg_class")),
                        objects().namespaces().keySet().stream().flatMap(oid -> descriptions(oid, "pg_namespace")));
            case "pg_type" ->
                Stream.of(PgType.values()).flatMap(type -> Stream.of(type(type, false), type(type, true)));
            case "pg_opclass" ->
                Stream.of(PgType.values()).map(type -> row("oid", type.oid(), "opcname", type.typname() + "_ops"));
            case "pg_am" ->
                Stream.of(
                        row("oid", HEAP, "amname", "heap", "amtype", 't'),
                        row("oid", BTREE, "amname", "btree", "amtype", 'i'));
            case "pg_collation" ->
                Stream.of(
                        row("oid", DEFAULT_COLLATION, "collname", "default"), row("oid", C_COLLATION, "collname", "C"));
            case "pg_database" -> Stream.of(row("datname", caller.database()));
            case "pg_roles" ->
                Stream.of(row(
                        "rolname", caller.user(), "rolsuper", caller.access().mayChange()));
            case "pg_settings" ->
                Settings.names().stream()
                        .map(name ->
                                row("name", name, "setting", caller.settings().get(name)));
            case "pg_get_keywords()" -> Script.reservedWords().stream().map(word -> row("word", word));
            default ->
                table.startsWith("riffle_") ? schema.monitor().rows(table, caller.access()).stream() : Stream.of();
        };
        return rows.toList();
    }

    /** Takes names and values in turn. */
    private static Map<String, Object> row(Object... pairs) {
        Map<String, Object> row = new HashMap<>();
        for (int at = 0; at < pairs.length; at += 2) {
            row.put((String) pairs[at], pairs[at + 1]);
        }
        return row;
    }

    private static String array(IntStream values) {
        return values.mapToObj(Integer::toString).collect(Collectors.joining(",", "{", "}"));
    }

    private Map<String, Object> relation(Item item) {
        Relation relation = item.relation();
        Table table = relation == null ? null : relation.table();
        boolean isCounted = relation != null
                && relation.plan() != null
                && !schema.caller().access().isLimited();
        return row(
                "oid", item.oid(),
                "relname", item.name(),
                "relnamespace", objects().namespace(item.schema()).orElseThrow(),
                "relkind", item.kind(),
                "relam", item.kind() == 'i' ? BTREE : item.kind() == 'v' ? 0 : HEAP,
                "reltuples", isCounted ? schema.sizeOf(requireNonNull(relation)) : -1,
                "relhasindex",
                        (table != null && !table.key().isEmpty())
                                || (relation != null
                                        && schema.indexesOf(relation).stream()
                                                .anyMatch(index -> !index.isAutomatic())));
    }

    private Stream<Map<String, Object>> attributes(Item item) {
        List<Field> fields = objects().columnsOf(item);
        Optional<Relation> relation = Optional.ofNullable(item.relation());
        List<Integer> required =
                relation.map(Relation::table).map(Table::required).orElse(List.of());
        Set<String> withDefault =
                relation.map(Relation::defaults).orElse(Map.of()).keySet();
        return IntStream.range(0, fields.size()).mapToObj(place -> {
            Type type = fields.get(place).type();
            return row(
                    "attrelid", item.oid(),
                    "attname", fields.get(place).name(),
                    "attnum", place + 1,
                    "atttypid", PgType.oidOf(type),
                    "attlen", PgType.lengthOf(type),
                    "atttypmod", PgType.modifierOf(type),
                    "attndims", type.kind().isArray() ? 1 : 0,
                    "attnotnull", required.contains(place),
                    "atthasdef", withDefault.contains(fields.get(place).name()),
                    "attcollation", collation(type));
        });
    }

    private static int collation(Type type) {
        return !type.kind().isCollatable() ? 0 : type.collation() == Collation.C ? C_COLLATION : DEFAULT_COLLATION;
    }

    private Stream<Map<String, Object>> defaults(Item item) {
        return Stream.ofNullable(item.relation())
                .flatMap(relation -> relation.defaults().entrySet().stream())
                .map(each -> {
                    int number = 1
                            + objects().columnsOf(item).stream()
                                    .map(Field::name)
                                    .toList()
                                    .indexOf(each.getKey());
                    return row(
                            "oid",
                            item.oid() + number,
                            "adrelid",
                            item.oid(),
                            "adnum",
                            number,
                            "adbin",
                            each.getValue().text());
                });
    }

    private Map<String, Object> index(Item item) {
        List<Field> fields = objects().columnsOf(item);
        return row(
                "indexrelid", item.oid(),
                "indrelid", requireNonNull(item.owner()).oid(),
                "indnatts", fields.size(),
                "indnkeyatts", fields.size(),
                "indisunique", item.isPrimaryKey(),
                "indisprimary", item.isPrimaryKey(),
                "indkey", array(item.key().stream().mapToInt(place -> place + 1)),
                "indcollation", array(fields.stream().mapToInt(field -> collation(field.type()))),
                "indclass",
                        array(fields.stream()
                                .mapToInt(field -> PgType.of(field.type()).oid())),
                "indoption",
                        array(IntStream.range(0, fields.size())
                                .map(place -> (item.direction(place).descending() ? 1 : 0)
                                        + (item.direction(place).nullsFirst() ? 2 : 0))));
    }

    private Map<String, Object> constraint(Item item) {
        return row(
                "oid", item.oid(),
                "conname", item.name(),
                "connamespace", objects().namespace(item.schema()).orElseThrow(),
                "conrelid", requireNonNull(item.owner()).oid(),
                "conindid", item.oid(),
                "conkey", array(item.key().stream().mapToInt(place -> place + 1)));
    }

    private Stream<Map<String, Object>> descriptions(int oid, String listedIn) {
        return objects().comments(oid).entrySet().stream()
                .map(each -> row(
                        "objoid", oid,
                        "classoid",
                                objects().item(List.of(listedIn)).orElseThrow().oid(),
                        "objsubid", each.getKey(),
                        "description", each.getValue()));
    }

    private static Map<String, Object> type(PgType type, boolean isArray) {
        String stem = isArray ? "array_" : type.typname();
        return row(
                "oid",
                isArray ? type.arrayOid() : type.oid(),
                "typname",
                (isArray ? "_" : "") + type.typname(),
                "typlen",
                isArray ? -1 : type.length(),
                "typbyval",
                !isArray && type.length() > 0 && type.length() <= Long.BYTES,
                "typcategory",
                isArray ? 'A' : type.category(),
                "typelem",
                isArray ? type.oid() : 0,
                "typarray",
                isArray ? 0 : type.arrayOid(),
                "typinput",
                SystemFunctions.procedure(stem + "in"),
                "typoutput",
                SystemFunctions.procedure(stem + "out"),
                "typreceive",
                SystemFunctions.procedure(stem + "recv"),
                "typsend",
                SystemFunctions.procedure(stem + "send"),
                "typcollation",
                collation(Type.of(type.kind())));
    }
}
