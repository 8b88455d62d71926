package io.riffle.engine;

import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.catalog.PoolEntry;
import io.riffle.sql.Rewording;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.parse.Wording;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes all definitions, each after those that it needs and otherwise by kind and name, so that equal catalogs give equal texts. */
final class Dump {
    private static final List<Statement.ObjectKind> ORDER = List.of(
            Statement.ObjectKind.SCHEMA,
            Statement.ObjectKind.FUNCTION,
            Statement.ObjectKind.TABLE,
            Statement.ObjectKind.VIEW,
            Statement.ObjectKind.INDEX,
            Statement.ObjectKind.SINK);

    private final CatalogSchema schema;
    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final Set<String> written = new HashSet<>();
    private final List<String> statements = new ArrayList<>();

    private Dump(CatalogSchema schema) {
        this.schema = schema;
        schema.lineage().standing().stream()
                .filter(entry -> !entry.relation().isAutomatic())
                .sorted(Comparator.<Entry>comparingInt(
                                entry -> ORDER.indexOf(entry.relation().kind()))
                        .thenComparing(Entry::name))
                .forEach(entry -> entries.put(entry.name(), entry));
    }

    /** The catalog must not change meanwhile. */
    static String of(CatalogSchema schema) {
        Dump dump = new Dump(schema);
        schema.catalog().contents().pools().forEach(dump::add);
        dump.entries.keySet().forEach(dump::add);
        return dump.statements.stream().map(statement -> statement + ";\n").collect(Collectors.joining("\n"));
    }

    private void add(PoolEntry pool) {
        List<String> sizes = new ArrayList<>();
        if (pool.sizedByUser()) {
            sizes.add("tasks = " + pool.tasks());
        }
        if (pool.threads() > 0) {
            sizes.add("threads = " + pool.threads());
        }
        String options = "(" + String.join(", ", sizes) + ")";
        if (!pool.name().equals(Schema.MAIN_POOL)) {
            statements.add(
                    "CREATE POOL " + Wording.identifier(pool.name()) + (sizes.isEmpty() ? "" : " WITH " + options));
        } else if (!sizes.isEmpty()) {
            statements.add("ALTER POOL main SET " + options);
        }
    }

    private void add(String name) {
        Entry entry = entries.get(name);
        if (entry == null || !written.add(name)) {
            return;
        }
        Relation relation = entry.relation();
        entry.uses().forEach(this::add);
        Table table = relation.table();
        if (table != null) {
            // A default may call a function, and a sink may make the topic.
            Deployment.namesIn(SqlStatement.parse(relation.sql()).get(0), List.copyOf(entries.keySet())).stream()
                    .filter(each -> each.endsWith(")"))
                    .forEach(this::add);
            addAll(other ->
                    other.isSink() && table.topic().equals(other.options().get(SinkOptions.TOPIC)));
        }
        statements.add(Rewording.standalone(relation, schema));
        Map<String, String> comments = new TreeMap<>(Comments.of(entry));
        if (!comments.isEmpty()) {
            comments.keySet()
                    .retainAll(Stream.concat(
                                    Stream.of(""),
                                    SqlStatement.columnsOf(relation, schema).stream()
                                            .map(Field::name))
                            .toList());
        }
        comments.forEach((column, text) ->
                statements.add("COMMENT ON " + subject(relation, column) + " IS " + Wording.string(text)));
        addAll(other -> other.relation().isIndex() && other.uses().contains(name));
    }

    private void addAll(Predicate<Entry> wanted) {
        entries.values().stream().filter(wanted).map(Entry::name).forEach(this::add);
    }

    private String subject(Relation relation, String column) {
        String name = relation.name();
        if (relation.kind() == Statement.ObjectKind.SCHEMA) {
            return "SCHEMA " + Wording.identifier(name.substring(0, name.length() - 1));
        }
        return column.isEmpty()
                ? DefinitionFiles.kindOf(relation).toUpperCase(Locale.ROOT) + " " + schema.written(name)
                : "COLUMN " + schema.written(name) + "." + Wording.identifier(column);
    }
}
