package io.riffle.sql.system;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Direction;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.syntax.Statement;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The schemas and relations that a caller can see, each with a number that follows from its name. */
final class SystemObjects {

    static final String CATALOG = "pg_catalog";
    private static final int FIRST_OF_SYSTEM = 12_000;
    private static final int FIRST_OF_USERS = 16_384;

    /**
     * A row of {@code pg_class}.
     *
     * @param relation null for one of the system's, and for the index of a primary key
     * @param owner for an index, what it is of
     * @param key the places of an index's columns among its owner's
     */
    record Item(
            int oid,
            String schema,
            String name,
            char kind,
            @Nullable Relation relation,
            @Nullable Item owner,
            List<Integer> key) {

        boolean isPrimaryKey() {
            return owner != null && relation == null;
        }

        Direction direction(int place) {
            return relation == null
                    ? Direction.ASC_NULLS_LAST
                    : new Stored(relation).directions(key.size()).get(place);
        }
    }

    private final Schema schema;
    private final Function<Relation, List<Field>> plainColumns;
    private final Map<Integer, String> namespaces = new LinkedHashMap<>();
    private final Map<Integer, Item> items = new LinkedHashMap<>();
    private final Map<Integer, List<Field>> columns = new HashMap<>();

    SystemObjects(Schema schema, Function<Relation, List<Field>> plainColumns) {
        this.schema = schema;
        this.plainColumns = plainColumns;
        namespaces.putAll(Map.of(11, CATALOG, 2200, Schema.PUBLIC, FIRST_OF_SYSTEM - 1, "information_schema"));
        schema.names(Statement.ObjectKind.SCHEMA)
                .forEach(name -> namespaces.put(freeOid(name), name.substring(0, name.length() - 1)));
        SystemRelations.all().forEach((name, definition) -> {
            String[] parts = name.split("\\.", 2);
            int oid = FIRST_OF_SYSTEM + items.size();
            if (!name.endsWith(")")) {
                items.put(
                        oid,
                        new Item(
                                oid,
                                parts[0],
                                parts[1],
                                parts[0].equals(CATALOG) && definition instanceof Statement.CreateTable ? 'r' : 'v',
                                null,
                                null,
                                List.of()));
            }
        });
        Stream.of(Statement.ObjectKind.TABLE, Statement.ObjectKind.VIEW)
                .flatMap(kind -> schema.names(kind).stream())
                .flatMap(name -> schema.find(name).stream())
                .forEach(this::add);
    }

    private void add(Relation relation) {
        Table table = relation.table();
        Item item = add(
                relation.name(), table != null ? 'r' : relation.plan() != null ? 'm' : 'v', relation, null, List.of());
        if (table != null && !table.key().isEmpty()) {
            add(relation.name() + "_pkey", 'i', null, item, table.key());
        }
        for (Relation index : schema.indexesOf(relation)) {
            List<String> names = columnsOf(item).stream().map(Field::name).toList();
            if (!index.isAutomatic()) {
                add(
                        index.name(),
                        'i',
                        index,
                        item,
                        new Stored(index)
                                .keyLabels().stream().map(names::indexOf).toList());
            }
        }
    }

    private Item add(String name, char kind, @Nullable Relation relation, @Nullable Item owner, List<Integer> key) {
        String namespace = schema.schemaOf(name);
        Item item = new Item(
                freeOid(name),
                namespace,
                namespace.equals(Schema.PUBLIC) ? name : name.substring(namespace.length() + 1),
                kind,
                relation,
                owner,
                key);
        items.put(item.oid(), item);
        return item;
    }

    private int freeOid(String name) {
        int oid = FIRST_OF_USERS + Math.floorMod(name.hashCode() * 0x9E3779B1, 1 << 30);
        while (items.containsKey(oid) || namespaces.containsKey(oid)) {
            oid++;
        }
        return oid;
    }

    Map<Integer, String> namespaces() {
        return namespaces;
    }

    Optional<Integer> namespace(String name) {
        return namespaces.keySet().stream()
                .filter(oid -> name.equals(namespaces.get(oid)))
                .findFirst();
    }

    Collection<Item> items() {
        return items.values();
    }

    Optional<Item> item(long oid) {
        return Optional.ofNullable(items.get((int) oid));
    }

    /** Takes a name with or without its schema. */
    Optional<Item> item(List<String> name) {
        Stream<String> path = name.size() > 1
                ? Stream.of(name.get(name.size() - 2))
                : Stream.concat(Stream.of(CATALOG), schema.searchPath().stream());
        return path.flatMap(each -> items().stream()
                        .filter(item -> item.name().equals(name.get(name.size() - 1))
                                && item.schema().equals(each)))
                .findFirst();
    }

    boolean isVisible(Item item) {
        List<String> path = schema.searchPath();
        return item.schema().equals(CATALOG)
                || path.indexOf(item.schema()) == 0
                || item(List.of(item.name())).orElse(null) == item;
    }

    /** Those of the system's own relations are not listed. */
    List<Field> columnsOf(Item item) {
        Item owner = item.owner();
        Relation relation = item.relation();
        if (owner != null) {
            return item.key().stream().map(columnsOf(owner)::get).toList();
        }
        return relation == null
                ? List.of()
                : columns.computeIfAbsent(
                        item.oid(),
                        unused -> relation.table() != null
                                ? requireNonNull(relation.table()).fields()
                                : relation.plan() != null
                                        ? new Stored(relation).view().fields()
                                        : plainColumns.apply(relation));
    }

    /** By the number of their column, or under 0 for the thing itself. */
    Map<Integer, String> comments(long oid) {
        Optional<Item> item = item(oid);
        Optional<Relation> relation = item.map(Item::relation)
                .or(() -> Optional.ofNullable(namespaces.get((int) oid)).flatMap(name -> schema.find(name + ".")));
        Map<Integer, String> found = new TreeMap<>();
        relation.map(schema::commentsOn).orElse(Map.of()).forEach((column, text) -> {
            int number = column.isEmpty()
                    ? 0
                    : 1
                            + columnsOf(item.orElseThrow()).stream()
                                    .map(Field::name)
                                    .toList()
                                    .indexOf(column);
            if (column.isEmpty() || number > 0) {
                found.put(number, text);
            }
        });
        return found;
    }
}
