package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Plan;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.Command;
import io.riffle.sql.Rewording;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What some statements come to together, and what that does to all that stands. It plans each name after those that it reads, whatever
 * the order of the statements, and changes nothing until it is {@linkplain #prepare prepared}.
 */
final class Deployment {
    /** Marks an entry that a statement asked for, as against one that is rebuilt for another's sake. Later statements can join its group. */
    static final String STATED = "stated";

    /**
     * What sets a file apart from statements. There a view is the same if its words are, and what it reads, whatever its plan would be now.
     *
     * @param pruned the names that go at the switch
     * @param prunes whether a table may lose columns
     */
    record File(Set<String> pruned, boolean prunes) {}

    private final Replacements replacements;
    private final Contents contents;
    private final Map<String, SqlStatement> stated;
    private final @Nullable File file;
    private final Rebuild rebuild;
    private final SinkDefinitions sinks;
    private final List<String> known;
    private final Set<String> visited = new LinkedHashSet<>();
    private final List<Runnable> preparations = new ArrayList<>();

    /** The stored tables that cannot go on, and are read anew for a view above them. */
    private final Set<String> broken;

    /** The names that may lack input which has expired, as may what is rebuilt for their sake. */
    private final Set<String> mayLose;

    private Deployment(
            Replacements replacements,
            CatalogSchema schema,
            Map<String, SqlStatement> stated,
            @Nullable File file,
            Set<String> broken,
            Set<String> mayLose) {
        this.replacements = replacements;
        this.contents = replacements.catalog().contents();
        this.stated = stated;
        this.file = file;
        this.broken = broken;
        this.mayLose = mayLose;
        Set<String> leaving = new HashSet<>(file == null ? Set.of() : file.pruned());
        stated.forEach((name, statement) -> contents.standing(name)
                .filter(entry -> entry.isSink() && !SinkDefinitions.hasTarget(entry, statement))
                .ifPresent(sink -> leaving.add(name)));
        this.rebuild = new Rebuild(schema, replacements.settings().topKForm(), leaving, this::checkLoss);
        this.sinks = new SinkDefinitions(rebuild, replacements.targets());
        this.known = Stream.concat(
                        stated.keySet().stream(),
                        contents.entries(Entry.Role.STANDING).stream().map(Entry::name))
                .toList();
    }

    /** Takes the statements by the names that they define. */
    static Deployment ofStatements(Replacements replacements, Map<String, SqlStatement> stated) {
        return plan(replacements, replacements.schema(), stated, null);
    }

    static Deployment ofFile(
            Replacements replacements, CatalogSchema schema, Map<String, SqlStatement> stated, File file) {
        return plan(replacements, schema, stated, file);
    }

    /** A table is found to be broken only by planning a view above it, and then all is planned again. */
    private static Deployment plan(
            Replacements replacements, CatalogSchema schema, Map<String, SqlStatement> stated, @Nullable File file) {
        Set<String> broken = new HashSet<>();
        Set<String> mayLose = new HashSet<>();
        stated.keySet().stream()
                .filter(name -> requireNonNull(stated.get(name)).allowsTruncated())
                .forEach(mayLose::add);
        while (true) {
            Deployment deployment = new Deployment(replacements, schema, stated, file, broken, mayLose);
            try {
                deployment.known.forEach(deployment::visit);
                return deployment;
            } catch (FoundBroken e) {
                // The sets have grown.
            }
        }
    }

    private static final class FoundBroken extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static boolean isStated(Entry entry) {
        return entry.options().containsKey(STATED);
    }

    /** Those of some names in the catalog that a statement may mean. */
    static List<String> namesIn(SqlStatement statement, List<String> names) {
        Set<String> mentions = new HashSet<>(statement.mentions());
        return names.stream()
                .filter(name -> mentions.contains(name)
                        || (name.endsWith(")")
                                && mentions.contains(name.substring(0, Math.max(0, name.lastIndexOf('('))))))
                .toList();
    }

    Rebuild rebuild() {
        return rebuild;
    }

    /** The first name of a statement that has changed anything. */
    Optional<String> firstChanged() {
        return stated.keySet().stream()
                .filter(rebuild.schema().drafts()::containsKey)
                .findFirst();
    }

    /** What the catalog is to have until the switch. */
    List<Entry> entries(String root) {
        List<Entry> entries = new ArrayList<>(rebuild.entries(root));
        for (String name : file == null ? Set.<String>of() : file.pruned()) {
            entries.add(Amendments.dropping(contents.find(name).orElseThrow(), rebuild.schema())
                    .withLife(new Entry.Life(Entry.Role.BUILDING, 0, root)));
        }
        return entries;
    }

    /** Makes the topics and tables that the drafts need. Those that a crash leaves without their definition are empty. */
    void prepare() {
        sinks.checkFollowers();
        preparations.forEach(Runnable::run);
    }

    /** Adds the last thing to do before the entries are stored. */
    void before(Runnable preparation) {
        preparations.add(preparation);
    }

    private void checkLoss(ExpiredInput input, Entry entry, Plan plan) {
        if (!mayLose.contains(entry.name())
                && rebuild.schema().lineage().namesUnder(entry).stream()
                        .noneMatch(name -> mayLose.contains(name) && rebuild.touches(name))) {
            input.refuseLoss(entry, plan);
        }
    }

    private void visit(String name) {
        if (!visited.add(name)) {
            return;
        }
        SqlStatement statement = stated.get(name);
        if (statement == null) {
            contents.standing(name).ifPresent(entry -> {
                entry.uses().forEach(this::visit);
                keep(entry);
            });
            return;
        }
        visit(name.substring(0, name.indexOf('.') + 1));
        namesIn(statement, known).forEach(this::visit);
        try {
            define(name, statement, contents.find(name).orElse(null));
        } catch (SqlException e) {
            throw file == null ? e : statement.placed(e);
        }
        // The joins above may then probe these, and need none of their own.
        stated.forEach((index, other) -> {
            if (other.createsIndex() && other.mentions().contains(name)) {
                visit(index);
            }
        });
    }

    private void keep(Entry entry) {
        if (broken.contains(entry.name())) {
            rebuild.replaceAnew(
                    entry, replacements.tables().anew(entry, entry.relation()), "it cannot go on with its topic");
        } else {
            rebuild.reach(entry);
        }
    }

    private Command compile(SqlStatement statement) {
        return Definitions.compile(statement, rebuild.schema(), replacements.settings());
    }

    private void define(String name, SqlStatement statement, @Nullable Entry standing) {
        if (standing != null && file != null && keeps(standing, statement)) {
            return;
        }
        Command command = compile(statement);
        CatalogSchema schema = rebuild.schema();
        if (command instanceof Command.CreateView create) {
            defineView(create, statement, standing);
        } else if (command instanceof Command.CreateFunction create) {
            defineFunction(schema.draft(create.function(), create.uses(), Schema.MAIN_POOL), statement, standing);
        } else if (command instanceof Command.CreateTable create) {
            preparations.add(new TableChanges(replacements, rebuild).add(create));
        } else if (command instanceof Command.AlterTable alter) {
            new TableChanges(replacements, rebuild)
                    .alter(requireNonNull(standing), alter, statement, file != null && file.prunes());
        } else if (command instanceof Command.CreateSink create) {
            preparations.add(sinks.define(create, statement, standing));
        } else if (command instanceof Command.CreateIndex create) {
            rebuild.put(schema.draftIndex(create.index()).with(file == null ? Map.of(STATED, "true") : Map.of()));
        } else if (command instanceof Command.CreateSchema create) {
            rebuild.put(schema.draft(create.schema(), Set.of(), Schema.MAIN_POOL));
        }
        // A table's text does not say how its rows were to be converted, so nothing can plan it again.
        schema.lineage()
                .successorOf(name)
                .filter(draft -> file == null && draft.relation().table() == null)
                .ifPresent(draft -> rebuild.put(draft.with(Map.of(STATED, "true"))));
    }

    /** Settles what a file has in the words that stand, and returns whether it has. */
    private boolean keeps(Entry standing, SqlStatement statement) {
        Relation relation = standing.relation();
        if (statement.createdKind().filter(relation.kind()::equals).isEmpty()) {
            throw SqlState.WRONG_OBJECT_TYPE.error(
                    "\"%s\" is the name of a %s that stands; drop or rename that first",
                    relation.name(), DefinitionFiles.kindOf(relation));
        }
        boolean isView = relation.kind() == Statement.ObjectKind.VIEW;
        boolean isSame = relation.table() == null && Engine.standsAsWritten(standing, statement)
                ? !isView || !wouldChange(standing, statement)
                : statement.definesSameAs(SqlStatement.parse(Rewording.standalone(relation, replacements.schema()))
                        .get(0));
        if (!isSame && relation.isIndex()) {
            throw SqlState.DUPLICATE_TABLE.error(
                    "index \"%s\" stands in other words; give the new one another name, and --prune drops the old",
                    relation.name());
        }
        if (!isSame && relation.kind() != Statement.ObjectKind.SCHEMA) {
            return false;
        }
        Optional<String> misread = standing.uses().stream()
                .filter(name -> relation.isMaterializedView()
                        && !standing.plan().isOutdated()
                        && rebuild.misread(standing, name))
                .findFirst();
        if (misread.isPresent()) {
            rebuild.replace(
                    standing, rebuild.replan(relation), "table \"%s\" is read differently".formatted(misread.get()));
        } else {
            keep(standing);
        }
        return true;
    }

    /** Whether the words of a view now come to other columns, as {@code *} may. */
    private boolean wouldChange(Entry view, SqlStatement statement) {
        if (Rewording.seesLess(view.relation(), rebuild.schema())) {
            return true;
        }
        if (rebuild.causeFor(view).isEmpty()) {
            return false;
        }
        Plan before = view.relation().isMaterializedView()
                ? view.plan()
                : SqlStatement.replan(view.relation(), replacements.schema(), Optional.empty())
                        .plan();
        return !Rebuild.names(before).equals(Rebuild.names(((Command.CreateView) compile(statement)).plan()));
    }

    private void defineView(Command.CreateView create, SqlStatement statement, @Nullable Entry standing) {
        if (standing == null) {
            rebuild.add(create);
            return;
        }
        List<String> unusable = rebuild.schema().lineage().below(create.plan()).stream()
                .filter(entry -> create.materialized()
                        && contents.findById(entry.id()).isPresent()
                        && replacements.tables().isBroken(entry))
                .map(Entry::name)
                .toList();
        if (broken.addAll(unusable)) {
            mayLose.addAll(create.allowsTruncated() ? unusable : List.of());
            throw new FoundBroken();
        }
        boolean hasSameWords = Engine.standsAsWritten(standing, statement);
        if (file == null && hasSameWords && hasSamePlan(standing, create) && replacements.works(standing)) {
            rebuild.reach(standing);
        } else {
            rebuild.replace(
                    standing,
                    create,
                    hasSameWords ? "the columns of what it reads have changed" : "its words have changed");
            rebuild.redefine(standing.name());
        }
    }

    /** Which of its imports' arrangements a plan reads depends on when it was made, and is no difference. */
    private static boolean hasSamePlan(Entry entry, Command.CreateView create) {
        Plan before = entry.relation().plan();
        Plan after = create.plan();
        return before == null
                || (!before.isOutdated()
                        && before.view().fields().equals(after.view().fields())
                        && Set.copyOf(before.sources()).equals(Set.copyOf(after.sources()))
                        && before.importedNames().equals(after.importedNames())
                        && (before.imports().isEmpty()
                                ? before.nodes().equals(after.nodes()) && before.buckets() == after.buckets()
                                : entry.relation().seen().equals(create.seen())));
    }

    private void defineFunction(Entry draft, SqlStatement statement, @Nullable Entry standing) {
        if (standing == null) {
            rebuild.put(draft);
        } else if (Engine.standsAsWritten(standing, statement)) {
            rebuild.reach(standing);
        } else {
            rebuild.replace(standing, draft, "its words have changed");
            rebuild.redefine(standing.name());
        }
    }
}
