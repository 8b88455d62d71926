package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.engine.DefinitionFiles.Action;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.syntax.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What it takes to make the catalog match a file of definitions. Working that out changes nothing. */
final class FilePlan {
    private final Contents contents;
    private final boolean prunes;

    /** By the names that they define. */
    private final Map<String, SqlStatement> stated = new LinkedHashMap<>();

    private final Map<String, Command.SetPool> pools = new LinkedHashMap<>();
    private final List<SqlStatement> comments = new ArrayList<>();

    /** What stands and is not in the file, by name. */
    private final Set<String> unlisted = new TreeSet<>();

    private final Deployment deployment;
    private final Rebuild rebuild;

    FilePlan(Replacements replacements, List<SqlStatement> statements, boolean prunes) {
        this.contents = replacements.catalog().contents();
        this.prunes = prunes;
        statements.forEach(this::sort);
        if (prunes && statements.isEmpty()) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "the file has no statements, and pruning would drop everything");
        }
        contents.entries(Entry.Role.STANDING).stream()
                .filter(entry -> !entry.relation().isAutomatic() && !stated.containsKey(entry.name()))
                .forEach(entry -> unlisted.add(entry.name()));
        this.deployment = Deployment.ofFile(
                replacements,
                replacements.schema().withPools(pools.keySet()),
                stated,
                new Deployment.File(prunes ? unlisted : Set.of(), prunes));
        this.rebuild = deployment.rebuild();
        comment(replacements.settings());
        if (prunes) {
            stated.forEach(this::refuseIfItNeedsPruned);
        }
    }

    private void sort(SqlStatement statement) {
        Statements.checkLength(statement);
        Optional<Command.SetPool> pool = statement.poolSizes();
        if (statement.comments()) {
            comments.add(statement);
        } else if (pool.isPresent()) {
            putOnce(pools, pool.get().name(), pool.get(), statement);
        } else if (statement.createdKind().isPresent()) {
            putOnce(
                    stated,
                    statement.created().orElseGet(() -> nameOfIndex(statement)),
                    statement.replacing(),
                    statement);
        } else {
            throw statement.placed(
                    SqlState.FEATURE_NOT_SUPPORTED.error(
                            "a file that is applied says what is to stand, with CREATE and COMMENT ON; change those, or run this statement with riffle sql"));
        }
    }

    private static <T> void putOnce(Map<String, T> all, String name, T value, SqlStatement statement) {
        if (all.put(name, value) != null) {
            throw statement.placed(SqlState.DUPLICATE_TABLE.error("the file defines \"%s\" twice", name));
        }
    }

    /** An index with no name is known by its words. */
    private String nameOfIndex(SqlStatement statement) {
        return contents.entries(Entry.Role.STANDING).stream()
                .filter(entry -> entry.relation().isIndex() && Engine.standsAsWritten(entry, statement))
                .map(Entry::name)
                .findFirst()
                .orElseGet(statement::meaning);
    }

    private void comment(Engine.Settings settings) {
        Map<String, Map<String, String>> wanted = new TreeMap<>();
        for (String name : prunes ? stated.keySet() : Set.<String>of()) {
            commentsOn(name)
                    .keySet()
                    .forEach(column -> wanted.computeIfAbsent(name, unused -> new TreeMap<>())
                            .put(column, ""));
        }
        for (SqlStatement statement : comments) {
            Command.Comment comment = (Command.Comment) Definitions.compile(statement, rebuild.schema(), settings);
            refuseIfPruned(comment.relation().name(), statement);
            wanted.computeIfAbsent(comment.relation().name(), unused -> new TreeMap<>())
                    .put(comment.column(), comment.text());
        }
        wanted.forEach((name, texts) -> texts.forEach((column, text) -> {
            if (!text.equals(commentsOn(name).getOrDefault(column, ""))) {
                rebuild.amend(
                        Comments.set(rebuild.schema().lineage().find(name).orElseThrow(), column, text),
                        "its comments have changed");
            }
        }));
    }

    private Map<String, String> commentsOn(String name) {
        return contents.standing(name).map(Comments::of).orElse(Map.of());
    }

    private void refuseIfItNeedsPruned(String name, SqlStatement statement) {
        rebuild.schema()
                .lineage()
                .find(name)
                .map(Entry::uses)
                .orElseGet(statement::mentions)
                .forEach(used -> refuseIfPruned(used, statement));
        refuseIfPruned(rebuild.schema().schemaOf(name) + ".", statement);
    }

    private void refuseIfPruned(String name, SqlStatement statement) {
        if (prunes && unlisted.contains(name)) {
            throw statement.placed(SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                    "this needs \"%s\", which the file does not define and pruning would drop", name));
        }
    }

    Deployment deployment() {
        return deployment;
    }

    /** Those that are new, or get other sizes. */
    List<Command.SetPool> pools() {
        return pools.values().stream()
                .filter(wanted -> contents.pool(wanted.name())
                        .filter(pool -> wanted.tasks().orElse(pool.tasks()) == pool.tasks()
                                && wanted.threads().orElse(pool.threads()) == pool.threads())
                        .isEmpty())
                .toList();
    }

    /** In the order of the file, and then what that does not name. */
    List<DefinitionFiles.Step> steps() {
        List<DefinitionFiles.Step> steps = new ArrayList<>();
        List<Command.SetPool> changed = pools();
        pools.forEach((name, pool) -> steps.add(
                contents.pool(name).isEmpty()
                        ? new DefinitionFiles.Step(Action.CREATE, "pool", name, "")
                        : changed.contains(pool)
                                ? new DefinitionFiles.Step(
                                        Action.ALTER, "pool", name, "its sizes change at once, before the switch")
                                : new DefinitionFiles.Step(Action.KEEP, "pool", name, "")));
        Lineage lineage = rebuild.schema().lineage();
        stated.forEach((name, statement) -> steps.add(stepFor(lineage.find(name)
                .or(() -> lineage.drafts().values().stream()
                        .filter(index -> index.relation().sql().equals(statement.text()))
                        .findFirst())
                .orElseThrow())));
        unlisted.forEach(name -> steps.add(stepFor(lineage.find(name).orElseThrow())));
        return steps;
    }

    private DefinitionFiles.Step stepFor(Entry entry) {
        String name = entry.name();
        Lineage lineage = rebuild.schema().lineage();
        Action action;
        String why = rebuild.reasonFor(name).orElse("");
        if (contents.standing(name).isEmpty()) {
            action = Action.CREATE;
            why = "";
        } else if (unlisted.contains(name) && (prunes || why.isEmpty())) {
            action = prunes ? Action.DROP : Action.LEAVE;
            why = "the file does not have it";
        } else if (why.isEmpty()) {
            action = Action.KEEP;
            why = rebuild.causeFor(entry)
                    .filter(cause -> entry.isSink() || entry.relation().isMaterializedView())
                    .map("it goes on with the new \"%s\""::formatted)
                    .orElse("");
        } else {
            action = lineage.successorOf(name)
                            .filter(next -> next.relation().plan() != null || next.isSink())
                            .isPresent()
                    ? Action.REBUILD
                    : Action.ALTER;
        }
        boolean isSchema = entry.relation().kind() == Statement.ObjectKind.SCHEMA;
        return new DefinitionFiles.Step(
                action,
                DefinitionFiles.kindOf(entry.relation()),
                isSchema ? name.substring(0, name.length() - 1) : name,
                why);
    }
}
