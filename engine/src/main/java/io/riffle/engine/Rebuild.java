package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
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
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The entries that are built for one replacement. The replaced relation's indexes are among them, and those views above it that have
 * taken in its definition or cannot {@linkplain Followers follow}.
 */
final class Rebuild {
    private final Map<String, Entry> drafts = new LinkedHashMap<>();
    private final CatalogSchema schema;
    private final Optional<Node.TopK.Form> topKForm;
    private final String root;
    private final String subject;
    private final LossCheck lossCheck;
    /** The names whose text changes. */
    private final Set<String> redefined = new HashSet<>();
    /** Those whose rows may. */
    private final Set<String> affected = new HashSet<>();

    /** Throws if a new plan would lack rows that it must have. */
    @FunctionalInterface
    interface LossCheck {
        void check(ExpiredInput input, Entry entry, Plan plan);
    }

    /**
     * @param root see {@link Entry.Life}
     * @param subject the name that errors say is being replaced
     */
    Rebuild(CatalogSchema schema, Optional<Node.TopK.Form> topKForm, String root, String subject, LossCheck lossCheck) {
        this.schema = schema.with(drafts);
        this.topKForm = topKForm;
        this.root = root;
        this.subject = subject;
        this.lossCheck = lossCheck;
    }

    List<Entry> entries() {
        return List.copyOf(drafts.values());
    }

    /** A view's text, planned on what has been drafted so far. */
    Command.CreateView replan(Relation view) {
        return SqlStatement.replan(view, schema, topKForm);
    }

    /** Adds a view's new definition. Takes whether its text is another, so that those which took in the old one must not keep that. */
    void replace(Entry old, Command.CreateView create, boolean isRedefined) {
        refuseIfSinksCannotFollow(old, create);
        for (Relation index : create.indexes()) {
            Entry entry = schema.draftIndex(index);
            drafts.put(index.name(), drafts.containsKey(entry.uses().get(0)) ? building(entry) : entry);
        }
        Entry entry = schema.draft(create.relation(schema.newId()), create.uses(), create.pool());
        if (create.materialized() || old.relation().isMaterializedView()) {
            lossCheck.check(schema.expiredInput(), entry, create.plan());
        }
        if (isRedefined) {
            redefined.add(old.name());
        }
        replace(old, entry);
    }

    /** Adds a function's new definition. */
    void redefine(Entry old, Entry draft) {
        redefined.add(old.name());
        replace(old, draft);
    }

    /** Adds a draft, with the indexes of what it replaces. */
    void replace(Entry old, Entry draft) {
        drafts.put(old.name(), building(draft));
        affected.add(old.name());
        for (Entry index : schema.lineage().indexesOf(old.id())) {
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
                drafts.put(index.name(), building(schema.draftIndex(again)));
            }
        }
    }

    private Entry building(Entry draft) {
        return draft.withLife(new Entry.Life(Entry.Role.BUILDING, 0, root));
    }

    /** Settles what becomes of something that stands above what has been drafted. Those that it reads must have been settled. */
    void reach(Entry entry) {
        if (entry.relation().isIndex() || (Collections.disjoint(entry.uses(), affected))) {
            return;
        }
        if (entry.relation().plan() == null) {
            reachUnplanned(entry);
            return;
        }
        Set<String> imported = entry.plan().importedNames();
        boolean hasTakenIn =
                entry.uses().stream().anyMatch(name -> redefined.contains(name) && !imported.contains(name));
        if (!hasTakenIn && Collections.disjoint(imported, affected)) {
            return;
        }
        boolean isDirect = hasTakenIn || !Collections.disjoint(imported, drafts.keySet());
        if (!hasTakenIn
                && stillOnlyGains(entry.plan())
                && (!isDirect || follows(entry, again(entry.isSink() ? viewOf(entry) : entry)))) {
            return;
        }
        affected.add(entry.name());
        if (entry.isSink()) {
            if (hasTakenIn || (isDirect && !follows(entry, again(viewOf(entry))))) {
                throw cannotFollow("sink", entry, "it can go only from one materialized view to another");
            }
            refuseIfItOnlyAdds(entry);
        } else if (isDirect) {
            Command.CreateView again = again(entry);
            if (!names(entry.plan()).equals(names(again.plan()))) {
                throw cannotFollow("view", entry, describeChange(entry.plan(), again.plan()));
            }
            if (hasTakenIn || !follows(entry, again)) {
                replace(entry, again, false);
            }
        }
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
                replace(entry, again, false);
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
            replace(function, schema.draft(again.function(), again.uses(), Schema.MAIN_POOL));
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
        for (Entry sink : schema.lineage().sinksOf(old.name())) {
            Plan before = old.relation().plan();
            if (before == null || !create.materialized()) {
                throw cannotFollow("sink", sink, "it can go only from one materialized view to another");
            }
            if (!SinkSpec.writesErrors(sink.options())
                    && !before.view().fields().equals(create.plan().view().fields())) {
                throw cannotFollow("sink", sink, describeChange(before, create.plan()));
            }
            if (sink.relation().plan() == null) {
                refuseIfItOnlyAdds(sink);
            }
        }
    }

    private static List<String> names(Plan plan) {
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
        return SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                "cannot replace \"%s\" because %s \"%s\" cannot follow: %s", subject, kind, dependent.name(), why);
    }
}
