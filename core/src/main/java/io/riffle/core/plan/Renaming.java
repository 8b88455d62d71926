package io.riffle.core.plan;

import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * New names for some relations, or for one column. State is stored by position, so a plan goes on under them with all that it has.
 *
 * @param relations the new names by the old
 * @param owner the relation whose column it is, or empty
 */
public record Renaming(Map<String, String> relations, String owner, String column, String newColumn) {
    /** An older plan may still know a column that has since been dropped, and whose name is now given to another. */
    private static final String DROPPED = "?dropped?";

    public static Renaming ofRelations(Map<String, String> relations) {
        return new Renaming(relations, "", "", "");
    }

    public static Renaming ofColumn(String owner, String column, String newColumn) {
        return new Renaming(Map.of(), owner, column, newColumn);
    }

    public String relation(String name) {
        return relations.getOrDefault(name, name);
    }

    public List<String> columns(String relation, List<String> names) {
        return names.stream().map(name -> column(relation, name)).toList();
    }

    private String column(String relation, String name) {
        boolean isStale = name.equals(newColumn) || name.startsWith(DROPPED);
        return !relation.equals(owner) ? name : name.equals(column) ? newColumn : isStale ? DROPPED + name : name;
    }

    public Table table(Table table) {
        return relations.containsKey(table.name())
                ? table.withName(relation(table.name()))
                : table.name().equals(owner) ? table.withColumnNames(name -> column(owner, name)) : table;
    }

    /** Takes the name of the table or view whose rows the plan keeps. */
    public Plan plan(Plan plan, String keeper) {
        List<Node> nodes = plan.withTables(this::table).nodes().stream()
                .map(node -> node(node, plan, keeper))
                .toList();
        return new Plan(
                plan.version(),
                plan.buckets(),
                nodes,
                plan.slots(),
                plan.imports().stream().map(this::imported).toList(),
                plan.placements());
    }

    private Node node(Node node, Plan plan, String keeper) {
        if (node instanceof Node.Import rows) {
            String relation = plan.imports().get(rows.from()).relation();
            return new Node.Import(
                    rows.from(), columns(relation, rows.columns()), rows.probed(), columns(relation, rows.key()));
        }
        if (node instanceof Node.View view) {
            List<Field> stored = view.stored().stream()
                    .map(field -> new Field(column(keeper, field.name()), field.type()))
                    .toList();
            return new Node.View(
                    view.input(),
                    stored,
                    view.keyWidth(),
                    view.order(),
                    view.shown(),
                    view.keyIsUnique(),
                    view.faults());
        }
        return node;
    }

    private Imported imported(Imported imported) {
        Map<String, Expr> frontiers = new TreeMap<>();
        imported.frontiers().forEach((label, frontier) -> frontiers.put(column(imported.relation(), label), frontier));
        return new Imported(
                imported.id(),
                relation(imported.relation()),
                relation(imported.index()),
                columns(imported.relation(), imported.used()),
                imported.onlyInserts(),
                frontiers);
    }
}
