package io.riffle.sql;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Renaming;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.bind.Binding;
import io.riffle.sql.bind.FunctionBinder;
import io.riffle.sql.bind.Parameters;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.parse.Script;
import io.riffle.sql.parse.TableEdits;
import io.riffle.sql.parse.Wording;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.RelationNames;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.calcite.sql.SqlIdentifier;

/**
 * Writes a definition again after a renaming, so that its text goes on meaning what it did. For a query it tries several wordings, and
 * takes the first that comes to the same plan.
 *
 * @param after the schema with the new names, and with the new texts of all that the definition reads
 */
public record Rewording(Renaming renaming, Schema before, Schema after) {

    /** The relation under the new names, with its old text. */
    public static Relation renamed(Relation relation, Renaming renaming) {
        Map<String, List<String>> seen = new TreeMap<>();
        relation.seen().forEach((name, columns) -> seen.put(renaming.relation(name), renaming.columns(name, columns)));
        Table table = relation.table();
        Plan plan = relation.plan();
        return new Relation(
                relation.id(),
                relation.kind(),
                renaming.relation(relation.name()),
                relation.sql(),
                table == null ? null : renaming.table(table),
                plan == null ? null : renaming.plan(plan, new Stored(relation).owner()),
                seen);
    }

    /** Nothing if no wording means the same. */
    public Optional<String> textOf(Relation relation) {
        String name = renaming.relation(relation.name());
        return switch (relation.kind()) {
            case SCHEMA -> Optional.of("CREATE SCHEMA " + Wording.identifier(name.substring(0, name.length() - 1)));
            case TABLE -> Optional.of(ofTable(relation, requireNonNull(relation.table())));
            case INDEX -> Optional.of(relation.isAutomatic() ? "" : ofIndex(relation));
            case SINK -> Optional.of(withNames(relation.sql()));
            case VIEW, FUNCTION -> ofQuery(relation);
        };
    }

    private String withNames(String text) {
        Wording wording = new Wording(text);
        RelationNames names = new RelationNames(wording.statement());
        for (SqlIdentifier name : wording.statement() instanceof Statement.CreateSink
                ? Columns.concat(names.made(), names.used())
                : names.made()) {
            Optional.ofNullable(renaming.relations().get(Syntax.objectName(name)))
                    .ifPresent(to -> wording.replace(wording.spanOf(name), after.written(to)));
        }
        return wording.toString();
    }

    private String ofTable(Relation relation, Table table) {
        if (!relation.name().equals(renaming.owner())) {
            return withNames(TableEdits.folded(relation.sql(), table));
        }
        return new TableEdits(TableEdits.listingColumns(relation.sql(), table))
                .withColumnName(
                        renaming.column(),
                        renaming.newColumn(),
                        renaming.table(table).past().fieldNames().get(renaming.newColumn()));
    }

    /** One that had no name is given its own, which no longer follows from its relation and columns. */
    private String ofIndex(Relation index) {
        Wording wording = new Wording(index.sql());
        Statement.CreateIndex create = (Statement.CreateIndex) wording.statement();
        String owner = new Stored(index).owner();
        Wording.Span relation = wording.spanOf(create.relation());
        List<String> name = Script.nameIn(after.written(renaming.relation(index.name())));
        wording.replace(
                new Wording.Span(0, relation.last()),
                "CREATE INDEX %s ON %s"
                        .formatted(
                                Wording.identifier(name.get(name.size() - 1)),
                                after.written(renaming.relation(owner))));
        create.columns().stream()
                .map(Statement.IndexColumn::name)
                .filter(column ->
                        owner.equals(renaming.owner()) && column.getSimple().equals(renaming.column()))
                .forEach(column -> wording.replace(wording.spanOf(column), Wording.identifier(renaming.newColumn())));
        return wording.toString();
    }

    private Optional<String> ofQuery(Relation relation) {
        Relation renamed = renamed(relation, renaming);
        if (relation.kind() == Statement.ObjectKind.FUNCTION) {
            // A function has no plan, and NATURAL matches columns that it does not name.
            List<Expr.Ref> named = columnsNamedIn(relation, before);
            boolean isOpaque = relation.seen().containsKey(renaming.owner())
                    && relation.sql().toLowerCase(Locale.ROOT).contains("natural");
            return first(
                    isOpaque ? List.of() : wordings(relation),
                    text -> columnsNamedIn(renamed.withSql(text), after).equals(named));
        }
        Plan wanted = renaming.plan(
                SqlStatement.replan(relation, before, Optional.empty()).plan(), relation.name());
        List<String> columns = wanted.view().fields().stream().map(Field::name).toList();
        List<String> plain = wordings(relation);
        List<String> texts = new ArrayList<>(plain);
        // The view's own list of columns keeps their names, or changes one, whatever its query calls them.
        texts.addAll(
                Math.max(1, texts.size() - 1),
                plain.stream().map(text -> withColumnList(text, columns)).toList());
        return first(
                texts,
                text -> SqlStatement.replan(renamed.withSql(text), after, Optional.empty())
                        .plan()
                        .computesSameAs(wanted));
    }

    private List<String> wordings(Relation relation) {
        if (!renaming.owner().isEmpty()) {
            List<String> seen = relation.seen().get(renaming.owner());
            return seen == null
                    ? List.of(relation.sql())
                    : QueryText.variants(relation.sql(), text -> text.withColumn(renaming, seen));
        }
        Map.Entry<String, String> first =
                renaming.relations().entrySet().iterator().next();
        if (before.find(first.getKey()).orElseThrow().kind() != Statement.ObjectKind.FUNCTION) {
            return QueryText.variants(withNames(relation.sql()), text -> text.withRelations(renaming, after));
        }
        String newName = FunctionBinder.withoutTypes(first.getValue());
        Wording own = new Wording(relation.sql());
        if (relation.name().equals(first.getKey())) {
            return List.of(own.replace(
                            own.spanOf(((Statement.CreateFunction) own.statement()).name()),
                            Wording.identifier(newName))
                    .toString());
        }
        return QueryText.variants(
                relation.sql(), text -> text.withFunction(FunctionBinder.withoutTypes(first.getKey()), newName));
    }

    private static Optional<String> first(List<String> texts, Predicate<String> meansSame) {
        for (String text : new LinkedHashSet<>(texts)) {
            try {
                if (meansSame.test(text)) {
                    return Optional.of(text);
                }
            } catch (SqlException | PlacedException e) {
                // The next may do.
            }
        }
        return Optional.empty();
    }

    private static List<Expr.Ref> columnsNamedIn(Relation function, Schema schema) {
        Binding binding = Binding.forOneRun(schema, Parameters.NONE).again(function);
        Script script = new Script(function.sql());
        script.placingFailures(() -> FunctionBinder.check(
                (Statement.CreateFunction) script.parse().get(0).statement(), function.sql(), binding));
        return binding.namedColumns();
    }

    /** A wording that cannot be parsed stays as it is, and is passed over like any that is wrong. */
    private static String withColumnList(String text, List<String> columns) {
        Wording wording;
        try {
            wording = new Wording(text);
        } catch (SqlException e) {
            return text;
        }
        Statement.CreateView create = (Statement.CreateView) wording.statement();
        int name = wording.spanOf(create.name()).last();
        String list = columns.stream().map(Wording::identifier).collect(Collectors.joining(", ", "(", ")"));
        return create.columns().isEmpty()
                ? wording.append(name, " " + list).toString()
                : wording.replace(
                                new Wording.Span(
                                        name + 1, name + 2 * create.columns().size() + 1),
                                list)
                        .toString();
    }

    /** The text of a view that runs in a pool, with another name for that. */
    public static String withPool(String text, String pool) {
        Wording wording = new Wording(text);
        return wording.withOption(((Statement.CreateView) wording.statement()).options(), "pool", pool);
    }

    /**
     * The statement that would make a relation as it is. A view does not see the columns that what it reads has gained since it was
     * made, so where those would change it, its text is kept from them.
     */
    public static String standalone(Relation relation, Schema schema) {
        Table table = relation.table();
        if (table != null) {
            return TableEdits.folded(relation.sql(), table);
        }
        if (relation.kind() != Statement.ObjectKind.VIEW || !seesLess(relation, schema)) {
            return relation.sql();
        }
        Map<String, List<String>> items = new HashMap<>();
        grown(relation, schema)
                .forEach((name, columns) -> items.put(
                        name, columns.stream().map(Wording::identifier).toList()));
        return first(
                        QueryText.variants(relation.sql(), text -> List.of(text.through(items))),
                        text -> meansSame(relation, text, schema))
                .orElse(relation.sql());
    }

    /** Whether a view's text would come to something else if it were written now. */
    public static boolean seesLess(Relation view, Schema schema) {
        return !grown(view, schema).isEmpty()
                && first(List.of(view.sql()), text -> meansSame(view, text, schema))
                        .isEmpty();
    }

    /** The columns that a view sees of those relations that have more. */
    private static Map<String, List<String>> grown(Relation view, Schema schema) {

        Map<String, List<String>> grown = new HashMap<>();
        view.seen()
                .forEach((name, seen) -> schema.find(name).ifPresent(read -> {
                    List<String> now = SqlStatement.columnsOf(read, schema).stream()
                            .map(Field::name)
                            .toList();
                    if (!seen.containsAll(now)) {
                        grown.put(name, now.stream().filter(seen::contains).toList());
                    }
                }));
        return grown;
    }

    private static boolean meansSame(Relation view, String text, Schema schema) {
        Relation fresh = new Relation(view.id(), view.kind(), view.name(), text, null, null, Map.of());
        return SqlStatement.replan(fresh, schema, Optional.empty())
                .plan()
                .computesSameAs(
                        SqlStatement.replan(view, schema, Optional.empty()).plan());
    }
}
