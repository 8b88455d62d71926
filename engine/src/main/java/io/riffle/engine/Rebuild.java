package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.TableComparison;
import io.riffle.core.type.Field;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.physical.IndexPlanner;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stored;
import io.riffle.sql.syntax.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The entries that are drafted for one switch. The indexes of a replaced relation are among them, and those views above it that have
 * taken in its definition or cannot {@linkplain Followers follow}.
 */
final class Rebuild {
    private final Map<String, Entry> drafts = new LinkedHashMap<>();
    private final Map<String, String> reasons = new HashMap<>();
    private final CatalogSchema schema;
    private final Optional<Node.TopK.Form> topKForm;
    private final Set<String> leaving;
    private final LossCheck lossCheck;

    /** The names whose text changes. */
    private final Set<String> redefined = new HashSet<>();

    /** Those, and the names whose rows may change, from the bottom up. */
    private final Set<String> touched = new LinkedHashSet<>();

    /** Those whose rows may. */
    private final Set<String> affected = new HashSet<>();

    /** Throws if a new plan would lack rows that it must have. */
    @FunctionalInterface
    interface LossCheck {
        void check(ExpiredInput input, Entry entry, Plan plan);
    }

    /** Takes the names whose definitions go at the switch, and so need not follow. */
    Rebuild(CatalogSchema schema, Optional<Node.TopK.Form> topKForm, Set<String> leaving, LossCheck lossCheck) {
        this.schema = schema.with(drafts);
        this.topKForm = topKForm;
        this.leaving = leaving;
        this.lossCheck = lossCheck;
    }

    /** What names mean with the drafts so far. */
    CatalogSchema schema() {
        return schema;
    }

    /** The drafts as the catalog is to have them. Takes their {@linkplain Entry.Life root}. */
    List<Entry> entries(String root) {
        List<Entry> entries = new ArrayList<>();
        for (Entry draft : drafts.values()) {
            Entry entry = schema.catalog()
                    .findById(draft.id())
                    .map(standing -> Amendments.of(standing, draft, schema))
                    .orElse(draft);
            boolean servesAtOnce = draft.relation().isAutomatic()
                    && !isReplaced(draft.uses().get(0))
                    && schema.catalog().find(draft.name()).isEmpty();
            entries.add(servesAtOnce ? entry : entry.withLife(new Entry.Life(Entry.Role.BUILDING, 0, root)));
        }
        return entries;
    }

    /** Why something that stands has a draft. */
    Optional<String> reasonFor(String name) {
        return Optional.ofNullable(reasons.get(name));
    }

    /** The nearest of the names under an entry that change. */
    Optional<String> causeFor(Entry entry) {
        return nearest(entry, touched::contains);
    }

    private Optional<String> nearest(Entry entry, Predicate<String> counts) {
        Set<String> under = schema.lineage().namesUnder(entry);
        return touched.stream().filter(counts.and(under::contains)).reduce((lower, higher) -> higher);
    }

    boolean touches(String name) {
        return touched.contains(name);
    }

    private boolean isReplaced(String name) {
        return schema.lineage().successorOf(name).isPresent();
    }

    private void affect(String name) {
        affected.add(name);
        touched.add(name);
    }

    /** Adds something new, or changes a draft. */
    void put(Entry draft) {
        drafts.put(draft.name(), draft);
    }

    /** Adds an entry that stands, with changes that need no new state. */
    void amend(Entry changed, String why) {
        put(changed);
        reasons.putIfAbsent(changed.name(), why);
    }

    /** Has what took in a name's definition, or reads a table's topic by itself, go by the draft. */
    void redefine(String name) {
        redefined.add(name);
        touched.add(name);
    }

    /** Adds the indexes that a plan needs. */
    void putIndexes(List<Relation> indexes) {
        indexes.forEach(index -> put(schema.draftIndex(index)));
    }

    /** A view's text, planned on what has been drafted so far. */
    Command.CreateView replan(Relation view) {
        return SqlStatement.replan(view, schema, topKForm);
    }

    /** Adds a new view. */
    void add(Command.CreateView create) {
        put(draft(create, create.materialized()));
    }

    private Entry draft(Command.CreateView create, boolean mustBeWhole) {
        putIndexes(create.materialized() ? create.indexes() : List.of());
        Entry entry = schema.draft(create.relation(schema.newId()), create.uses(), create.pool());
        if (mustBeWhole) {
            lossCheck.check(schema.expiredInput(), entry, create.plan());
        }
        return entry;
    }

    /** Adds a view's new definition. */
    void replace(Entry old, Command.CreateView create, String why) {
        refuseIfSinksCannotFollow(old, create);
        replace(old, draft(create, create.materialized() || old.relation().isMaterializedView()), why);
    }

    /** Adds a table's new definition, which reads its topic from where that begins now. */
    void replaceAnew(Entry old, Entry draft, String why) {
        if (draft.relation().plan() != null) {
            Map<String, Entry> with = new HashMap<>(drafts);
            with.put(draft.name(), draft);
            lossCheck.check(schema.with(with).expiredInput(), draft, draft.plan());
        }
        replace(old, draft, why);
    }

    /** Adds a draft, with the indexes of what it replaces. */
    void replace(Entry old, Entry draft, String why) {
        amend(draft, why);
        affect(old.name());
        for (Entry index : staying(schema.lineage().indexesOf(old.id()))) {
            IndexPlanner.Shape shape = IndexPlanner.Shape.of(new Stored(index.relation()));
            Stored owner = new Stored(draft.relation());
            boolean fits = draft.relation().plan() != null
                    && owner.columns().stream().map(Field::name).toList().containsAll(shape.labels());
            boolean isAutomatic = index.relation().isAutomatic();
            if (!fits && !isAutomatic) {
                throw cannotFollow("index", index, "there would be no stored columns " + shape.labels());
            }
            if (fits && (!isAutomatic || Objects.equals(draft.pool(), old.pool()))) {
                Plan plan = IndexPlanner.plan(
                        owner, isAutomatic ? shape : IndexPlanner.Shape.asked(owner, shape.labels(), shape.order()));
                Relation again = new Relation(
                        schema.newId(),
                        index.relation().kind(),
                        index.name(),
                        index.relation().sql(),
                        null,
                        plan,
                        Map.of());
                amend(schema.draftIndex(again), "\"%s\" is rebuilt".formatted(old.name()));
            }
        }
    }

    List<Entry> staying(List<Entry> entries) {
        return entries.stream().filter(entry -> !leaving.contains(entry.name())).toList();
    }

    /** Settles what becomes of something that stands above what has been drafted. Those that it reads must have been settled. */
    void reach(Entry entry) {
        if (entry.relation().isIndex()
                || leaving.contains(entry.name())
                || Collections.disjoint(entry.uses(), touched)) {
            return;
        }
        if (entry.relation().plan() == null) {
            reachUnplanned(entry);
            return;
        }
        Set<String> imported = entry.plan().importedNames();
        Optional<String> takenIn = entry.uses().stream()
                .filter(name -> redefined.contains(name) && !imported.contains(name) && !stillReads(entry, name))
                .findFirst();
        if (takenIn.isEmpty() && Collections.disjoint(imported, affected)) {
            return;
        }
        boolean isDirect = takenIn.isPresent() || imported.stream().anyMatch(this::isReplaced);
        if (takenIn.isEmpty()
                && stillOnlyGains(entry.plan())
                && (!isDirect || follows(entry, again(entry.isSink() ? viewOf(entry) : entry)))) {
            return;
        }
        affect(entry.name());
        if (entry.isSink()) {
            if (takenIn.isPresent() || (isDirect && !follows(entry, again(viewOf(entry))))) {
                throw cannotFollow("sink", entry, "it can go only from one materialized view to another");
            }
            refuseIfItOnlyAdds(entry);
        } else if (isDirect) {
            Command.CreateView again = again(entry);
            if (!names(entry.plan()).equals(names(again.plan()))) {
                throw cannotFollow("view", entry, describeChange(entry.plan(), again.plan()));
            }
            if (takenIn.isPresent() || !follows(entry, again)) {
                replace(
                        entry,
                        again,
                        takenIn.map("it reads \"%s\", which changes"::formatted)
                                .orElseGet(() -> "it cannot take the difference from the new \"%s\""
                                        .formatted(imported.stream()
                                                .filter(this::isReplaced)
                                                .findFirst()
                                                .orElseThrow())));
            }
        }
    }

    /** Whether a name is that of a table whose changes make no difference to a plan that reads its topic. */
    private boolean stillReads(Entry entry, String name) {
        if (schema.find(name).map(Relation::table).isEmpty() || misread(entry, name)) {
            return false;
        }
        // It may name a column that it does not read.
        again(entry.isSink() ? viewOf(entry) : entry);
        return true;
    }

    /** Whether a plan reads a table's topic by itself, and not as the table now says. */
    boolean misread(Entry entry, String name) {
        return schema.find(name)
                .map(Relation::table)
                .filter(table -> entry.plan().sources().stream()
                        .anyMatch(source -> source.table().name().equals(name)
                                && !new TableComparison(source.table(), table).readsAlike(source.columns())))
                .isPresent();
    }

    private Entry viewOf(Entry sink) {
        return schema.lineage().find(SinkSpec.viewOf(sink)).orElseThrow();
    }

    /** Whether a plan loses no row even if its affected imports do, as where it only looks events up in those. */
    private boolean stillOnlyGains(Plan plan) {
        return plan.withImports(plan.imports().stream()
                        .map(each -> affected.contains(each.relation()) ? each.losingRows() : each)
                        .toList())
                .onlyInserts();
    }

    private boolean follows(Entry entry, Command.CreateView again) {
        return Followers.canFollow(entry, again.plan(), schema.lineage());
    }

    /** A plain view must still make sense, and a sink of a materialized view must be able to write the difference. */
    private void reachUnplanned(Entry entry) {
        if (entry.isSink()) {
            if (affected.contains(SinkSpec.viewOf(entry))) {
                refuseIfItOnlyAdds(entry);
            }
        } else if (entry.relation().kind() == Statement.ObjectKind.FUNCTION) {
            reachFunction(entry);
        } else if (!Collections.disjoint(entry.uses(), redefined)) {
            Command.CreateView again = again(entry);
            if (!again.uses().equals(Set.copyOf(entry.uses()))) {
                replace(entry, again, "what it reads has changed");
            }
        }
    }

    /** A function must still make sense too, and may now need other things. */
    private void reachFunction(Entry function) {
        Command.CreateFunction again;
        try {
            again = SqlStatement.recheck(function.relation(), schema);
        } catch (SqlException e) {
            throw cannotFollow("function", function, e.detail());
        }
        if (!again.uses().equals(Set.copyOf(function.uses()))) {
            replace(
                    function,
                    schema.draft(again.function(), again.uses(), Schema.MAIN_POOL),
                    "what it reads has changed");
        }
    }

    private Command.CreateView again(Entry view) {
        try {
            return replan(view.relation());
        } catch (SqlException e) {
            throw cannotFollow("view", view, e.detail());
        }
    }

    private void refuseIfItOnlyAdds(Entry sink) {
        if (SinkOptions.APPEND.equals(sink.options().get(SinkOptions.ENVELOPE))) {
            throw cannotFollow("sink", sink, "the envelope append cannot say that a row has gone");
        }
        if (SinkSpec.isForgetful(sink)) {
            throw cannotFollow("sink", sink, "it does not keep the rows that it has written");
        }
    }

    private void refuseIfSinksCannotFollow(Entry old, Command.CreateView create) {
        for (Entry sink : staying(schema.lineage().sinksOf(old.name()))) {
            Plan before = old.relation().plan();
            if (before == null || !create.materialized()) {
                throw cannotFollow("sink", sink, "it can go only from one materialized view to another");
            }
            if (!SinkSpec.writesErrors(sink.options())
                    && !SinkSpec.of(sink, before)
                            .canGoOnWith(create.plan().view().fields())) {
                throw cannotFollow(
                        "sink",
                        sink,
                        describeChange(before, create.plan())
                                + ", and a sink takes only more or wider columns; with a schema its key must stay, and in Protobuf new columns come last");
            }
            if (sink.relation().plan() == null) {
                refuseIfItOnlyAdds(sink);
            }
        }
    }

    static List<String> names(Plan plan) {
        return plan.view().fields().stream().map(Field::name).toList();
    }

    static String describeChange(Plan before, Plan after) {
        return "its columns " + describe(before) + " would become " + describe(after);
    }

    private static String describe(Plan plan) {
        return plan.view().fields().stream()
                .map(field -> field.name() + " " + field.type())
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private SqlException cannotFollow(String kind, Entry dependent, String why) {
        String subject = nearest(dependent, redefined::contains)
                .or(() -> causeFor(dependent))
                .orElseGet(() -> dependent.isSink()
                        ? SinkSpec.viewOf(dependent)
                        : dependent.uses().get(0));
        return SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                "cannot %s \"%s\" because %s \"%s\" cannot follow: %s",
                schema.find(subject).map(Relation::table).isPresent() ? "alter" : "replace",
                subject,
                kind,
                dependent.name(),
                why);
    }
}
