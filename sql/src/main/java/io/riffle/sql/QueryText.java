package io.riffle.sql;

import io.riffle.core.plan.Renaming;
import io.riffle.sql.parse.Script;
import io.riffle.sql.parse.Wording;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.RelationNames;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlWithItem;

/** The text of a view or a function, and the ways to write it with other names. Only planning shows which of those mean the same. */
final class QueryText {
    private final String text;
    private final Statement statement;

    private QueryText(String text) {
        this.text = text;
        this.statement = new Wording(text).statement();
    }

    /** Has some work make texts of a definition, or of the query that a function has in a string. */
    static List<String> variants(String definition, Function<QueryText, List<String>> work) {
        Wording outer = new Wording(definition);
        if (!(outer.statement() instanceof Statement.CreateFunction function
                && Syntax.isLiteral(function.body(), "string"))) {
            return work.apply(new QueryText(definition));
        }
        String body = Syntax.text(function.body());
        return work.apply(new QueryText(body)).stream()
                .map(changed -> changed.equals(body)
                        ? definition
                        : new Wording(definition)
                                .replace(
                                        outer.spanOf(function.body()),
                                        changed.contains("$") ? Wording.string(changed) : "$$" + changed + "$$")
                                .toString())
                .toList();
    }

    private Stream<SqlNode> nodes() {
        return Syntax.walk(
                statement instanceof Statement.CreateView view
                        ? view.query()
                        : statement instanceof Statement.CreateFunction function
                                ? function.body()
                                : statement instanceof Statement.Query query ? query.query() : null);
    }

    private List<SqlIdentifier> relations() {
        return new RelationNames(statement).used();
    }

    /** The names of the relations that it reads, and of the functions that it calls, without their types. */
    List<String> mentions() {
        return Stream.concat(relations().stream().map(Syntax::objectName), nodes().map(Syntax::functionName))
                .toList();
    }

    private static String last(SqlIdentifier name) {
        return name.names.get(name.names.size() - 1);
    }

    private static <T> Set<T> identities(Stream<? extends T> nodes) {
        return nodes.collect(Collectors.toCollection(() -> Collections.newSetFromMap(new IdentityHashMap<>())));
    }

    /** The names that have an alias after them. */
    private Set<SqlNode> aliased() {
        return identities(nodes().filter(node -> node.getKind() == SqlKind.AS).flatMap(node -> {
            SqlNode item = Syntax.operands(node).get(0);
            return Syntax.formName(item).equals(Syntax.CURRENT) ? Syntax.operands(item).stream() : Stream.of(item);
        }));
    }

    /** The names that may be those of columns. */
    private List<SqlIdentifier> columns() {
        Set<SqlNode> others = identities(Stream.concat(
                relations().stream(),
                nodes().flatMap(node -> node.getKind() == SqlKind.AS
                        ? Syntax.operands(node).stream().skip(1)
                        : node instanceof SqlWithItem item
                                ? Stream.concat(Stream.of(item.name), Syntax.walk(item.columnList))
                                : Stream.empty())));
        return nodes().filter(node -> node instanceof SqlIdentifier && others.add(node))
                .map(SqlIdentifier.class::cast)
                .toList();
    }

    /** Takes the schema in which the new names stand. */
    List<String> withRelations(Renaming renaming, Schema after) {
        List<String> all = new ArrayList<>();
        for (boolean keepsAlias : List.of(false, true)) {
            Wording wording = new Wording(text);
            Map<String, String> qualifiers = new HashMap<>();
            Set<SqlNode> aliased = aliased();
            for (SqlIdentifier name : relations()) {
                String to = renaming.relations().get(Syntax.objectName(name));
                if (to != null) {
                    // No query of WITH hides a name that has its schema before it.
                    boolean isHidden = nodes().anyMatch(node -> node instanceof SqlWithItem item
                            && item.name.getSimple().equals(to));
                    String written = (isHidden ? Schema.PUBLIC + "." : "") + after.written(to);
                    boolean namesItself = !aliased.contains(name);
                    wording.replace(
                            wording.spanOf(name),
                            written + (namesItself && keepsAlias ? " AS " + Wording.identifier(last(name)) : ""));
                    if (namesItself && !keepsAlias) {
                        List<String> parts = Script.nameIn(written);
                        qualifiers.put(last(name), Wording.identifier(parts.get(parts.size() - 1)));
                    }
                }
            }
            for (SqlIdentifier column : columns()) {
                String qualifier =
                        column.names.size() > 1 ? qualifiers.get(column.names.get(column.names.size() - 2)) : null;
                if (qualifier != null) {
                    Wording.Span span = wording.spanOf(column);
                    wording.replace(new Wording.Span(span.first(), span.last() - 2), qualifier);
                }
            }
            all.add(wording.toString());
        }
        return all;
    }

    List<String> withFunction(String name, String newName) {
        Wording wording = new Wording(text);
        Set<SqlNode> items = selected(false);
        for (SqlNode call :
                nodes().filter(node -> Syntax.functionName(node).equals(name)).toList()) {
            int place = wording.spanOf(call).first();
            while (!wording.isAt(place + 1, "(")) {
                place++;
            }
            wording.replace(place, Wording.identifier(newName));
            if (items.contains(call)) {
                List<Wording.Span> arguments = wording.itemsAfter(place + 1);
                wording.append(arguments.get(arguments.size() - 1).last() + 1, " AS " + Wording.identifier(name));
            }
        }
        return List.of(text, wording.toString());
    }

    /** The items of the first select list, or of all. */
    private Set<SqlNode> selected(boolean onlyOutermost) {
        Set<SqlNode> inWith =
                identities(nodes().filter(SqlWithItem.class::isInstance).flatMap(Syntax::walk));
        return identities(nodes().filter(node -> node instanceof SqlSelect && !(onlyOutermost && inWith.contains(node)))
                .limit(onlyOutermost ? 1 : Long.MAX_VALUE)
                .flatMap(node -> ((SqlSelect) node).getSelectList().stream()));
    }

    /** The plainest come first. Takes the columns that it sees of the relation, by their old names. */
    List<String> withColumn(Renaming renaming, List<String> seen) {
        Set<String> tables = new HashSet<>();
        Predicate<SqlNode> isOwner = node -> relations().stream()
                .anyMatch(name -> name == node && Syntax.objectName(name).equals(renaming.owner()));
        relations().stream().filter(isOwner).forEach(name -> tables.add(last(name)));
        nodes().filter(node -> node.getKind() == SqlKind.AS
                        && Syntax.walk(Syntax.operands(node).get(0)).limit(3).anyMatch(isOwner))
                .forEach(node ->
                        tables.add(((SqlIdentifier) Syntax.operands(node).get(1)).getSimple()));
        List<String> all = new ArrayList<>(List.of(text));
        for (boolean takesBare : List.of(true, false)) {
            for (boolean onlyOutermost : List.of(true, false)) {
                Wording wording = new Wording(text);
                Set<SqlNode> items = selected(onlyOutermost);
                for (SqlIdentifier column : columns()) {
                    int parts = column.names.size();
                    if (last(column).equals(renaming.column())
                            && (parts == 1 ? takesBare : tables.contains(column.names.get(parts - 2)))) {
                        wording.replace(
                                wording.spanOf(column).last(),
                                Wording.identifier(renaming.newColumn())
                                        + (items.contains(column)
                                                ? " AS " + Wording.identifier(renaming.column())
                                                : ""));
                    }
                }
                all.add(wording.toString());
            }
        }
        all.add(through(Map.of(
                renaming.owner(),
                seen.stream()
                        .map(column -> (column.equals(renaming.column())
                                        ? Wording.identifier(renaming.newColumn()) + " AS "
                                        : "")
                                + Wording.identifier(column))
                        .toList())));
        return all;
    }

    /** With some relations read through subqueries. Takes the select list of each, by its name. */
    String through(Map<String, List<String>> items) {
        Wording wording = new Wording(text);
        Set<SqlNode> aliased = aliased();
        for (SqlIdentifier name : relations()) {
            List<String> list = items.get(Syntax.objectName(name));
            if (list != null) {
                Wording.Span span = wording.spanOf(name);
                wording.replace(
                        span,
                        "(SELECT %s FROM %s)%s"
                                .formatted(
                                        String.join(", ", list),
                                        wording.textOf(span),
                                        aliased.contains(name) ? "" : " AS " + Wording.identifier(last(name))));
            }
        }
        return wording.toString();
    }
}
