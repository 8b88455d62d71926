package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.kafka.Cluster;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Carries out CREATE and DROP on the catalog. The caller holds it exclusively. */
record Definitions(
        Catalog catalog,
        Cluster cluster,
        Names names,
        int tablePartitions,
        SinkTargets targets,
        Replacements replacements,
        PoolDefinitions pools) {
    /** Returns the statement's tag. */
    String apply(Command command) {
        if (command instanceof Command.CreateTable create) {
            store(entry(table(create), Set.of(), Schema.MAIN_POOL));
            return "CREATE TABLE";
        } else if (command instanceof Command.AlterTable alter) {
            store(catalog.findById(alter.altered().id()).orElseThrow().withRelation(alter.altered()));
            return "ALTER TABLE";
        } else if (command instanceof Command.CreateView create) {
            createView(create);
            return create.materialized() ? "CREATE MATERIALIZED VIEW" : "CREATE VIEW";
        } else if (command instanceof Command.CreateSink create) {
            createSink(create);
            return "CREATE SINK";
        } else if (command instanceof Command.AlterSink alter) {
            alterSink(alter);
            return "ALTER SINK";
        } else if (command instanceof Command.Drop drop) {
            drop(drop);
            return drop.tag();
        } else if (command instanceof Command.Pause pause) {
            Entry entry = catalog.findById(pause.relation().id()).orElseThrow();
            catalog.put(entry.isPaused() == pause.pauses() ? List.of() : List.of(entry.paused(pause.pauses())));
            return pause.tag();
        } else if (command instanceof Command.SetPool set) {
            pools.set(set);
            return set.tag();
        } else if (command instanceof Command.StartPoolOver start) {
            pools.startOver(start.name());
            return "ALTER POOL";
        } else if (command instanceof Command.DropPool drop) {
            pools.drop(drop.name());
            return "DROP POOL";
        }
        return ((Command.Nothing) command).tag();
    }

    /** A new table. One of Riffle's own gets a topic, and a plan that keeps its rows. */
    private Relation table(Command.CreateTable create) {
        String id = names.newId();
        Table table = create.table();
        if (table.envelope() != Table.Envelope.BATCHES) {
            return Relation.ofTable(id, create.sql(), table, null);
        }
        int partitions = table.partitions() == 0 ? tablePartitions : table.partitions();
        Table own = new Table(
                table.name(),
                table.fields(),
                table.key(),
                table.required(),
                table.envelope(),
                names.tableTopic(id),
                partitions);
        cluster.createTopic(own.topic(), partitions, Map.of());
        return Relation.ofTable(id, create.sql(), own, SqlStatement.planOfTable(own));
    }

    private void createView(Command.CreateView create) {
        Optional<Entry> standing = catalog.find(create.name());
        if (standing.isPresent()) {
            replacements.begin(standing.get(), create);
            return;
        }
        Entry view = entry(create.relation(names.newId()), create.uses(), create.pool());
        replacements.refuseIfBeingReplaced(view, "");
        if (create.materialized() && !create.allowsTruncated()) {
            expiredInput().refuseLoss(view, create.plan());
        }
        store(view);
    }

    /** The target is made first. One that a crash leaves without its sink is empty, and the next sink takes it over. */
    private void createSink(Command.CreateSink create) {
        Plan own = create.view().isMaterializedView() ? null : create.plan();
        Entry sink = withStarts(entry(
                        new Relation(
                                names.newId(),
                                Statement.ObjectKind.SINK,
                                create.name(),
                                create.sql(),
                                null,
                                own,
                                Map.of()),
                        Set.of(),
                        Schema.MAIN_POOL)
                .from(catalog.findById(create.view().id()).orElseThrow())
                .with(create.options())
                .with(Map.of(SinkSpec.VIEW, create.view().name())));
        replacements.refuseIfBeingReplaced(sink, "");
        SinkSpec spec = SinkSpec.of(sink, create.plan());
        if (own != null && !spec.allowsTruncated()) {
            expiredInput().refuseLoss(sink, own);
        }
        refuseIfTaken(spec);
        Entry source = own != null ? sink : catalog.findById(create.view().id()).orElseThrow();
        targets.create(spec.reading(withoutCompacted(source, create.plan())));
        Map<String, String> topicIds = new HashMap<>(sink.topicIds());
        if (spec.writesTopic()) {
            topicIds.put(spec.topic(), new Starts(cluster).topicId(spec.topic()));
        }
        catalog.put(List.of(sink.reading(sink.starts(), topicIds)));
    }

    /**
     * Compaction takes rows from a table with no primary key, and leaves its topic's id and start as they were. Without
     * that id, an entry does not pass for one that has all the rows which an earlier sink wrote.
     */
    private Entry withoutCompacted(Entry source, Plan plan) {
        Map<String, String> ids = new HashMap<>(source.topicIds());
        plan.sources().stream()
                .map(Node.Source::table)
                .filter(table ->
                        !table.isUpserted() && cluster.retention(table.topic()).isCompacted())
                .forEach(table -> ids.remove(table.topic()));
        return source.reading(source.starts(), ids);
    }

    private ExpiredInput expiredInput() {
        return new ExpiredInput(catalog, cluster, replacements.schema().registry());
    }

    private void refuseIfTaken(SinkSpec spec) {
        if (spec.writesTopic() && names.isInternal(spec.topic())) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("topic %s is internal", TextForm.quote(spec.topic()));
        }
        String option = spec.writesTopic() ? SinkOptions.TOPIC : SinkOptions.TABLE;
        String target = requireNonNull(spec.options().get(option));
        for (Entry other : catalog.standing()) {
            // Rows that are only ever added can come from several sinks.
            if (target.equals(other.options().get(option)) && !(appends(other.options()) && appends(spec.options()))) {
                throw SqlState.DUPLICATE_TABLE.error(
                        "sink \"%s\" already writes the %s %s",
                        other.name(), spec.writesTopic() ? "topic" : "Iceberg table", target);
            }
        }
    }

    private static boolean appends(Map<String, String> options) {
        return SinkOptions.APPEND.equals(options.get(SinkOptions.ENVELOPE));
    }

    private void alterSink(Command.AlterSink alter) {
        Entry sink = catalog.findById(alter.sink().id()).orElseThrow().with(alter.options());
        Plan own = sink.relation().plan();
        SinkSpec spec = SinkSpec.of(
                sink,
                own != null
                        ? own
                        : requireNonNull(catalog.find(SinkSpec.viewOf(sink))
                                .orElseThrow()
                                .relation()
                                .plan()));
        if (spec.writesTopic() && alter.options().containsKey(SinkOptions.SORT_BY)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("a sink to a topic has no %s", SinkOptions.SORT_BY);
        }
        targets.check(spec);
        catalog.put(List.of(sink));
    }

    private void drop(Command.Drop drop) {
        Set<String> named =
                drop.relations().stream().map(Relation::name).collect(Collectors.toCollection(TreeSet::new));
        Set<String> gone = new TreeSet<>(named);
        catalog.standing().stream()
                .filter(entry -> !Collections.disjoint(entry.uses(), named))
                .forEach(entry -> gone.add(entry.name()));
        Set<String> others = new TreeSet<>(gone);
        others.removeAll(named);
        Set<Entry> dropped = new LinkedHashSet<>();
        for (Entry entry : catalog.entries()) {
            if (entry.is(Entry.Role.DROPPED)
                    || (!gone.contains(entry.name()) && Collections.disjoint(entry.uses(), gone))) {
                continue;
            }
            dropped.add(entry);
            if (entry.is(Entry.Role.BUILDING)
                    && (!gone.contains(entry.name())
                            || gone.contains(entry.life().root()))) {
                dropped.addAll(replacements.group(entry.life().root()));
            }
            if (entry.is(Entry.Role.BUILDING) && !gone.contains(entry.name())) {
                others.add("the new definition of " + entry.name());
            } else if (!gone.contains(entry.name())
                    && !replacements.sinksOf(entry.name()).isEmpty()) {
                throw SqlState.OBJECT_IN_USE.error(
                        "the sinks of \"%s\" are still moving to its new definition; try again when they have",
                        entry.name());
            }
        }
        if (!drop.cascade() && !others.isEmpty()) {
            throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                    "cannot drop %s because others depend on it: %s; drop them first, or use CASCADE",
                    String.join(", ", named), String.join(", ", others));
        }
        if (!dropped.isEmpty()) {
            catalog.put(
                    dropped.stream().map(entry -> entry.as(Entry.Role.DROPPED)).toList());
        }
    }

    private Entry entry(Relation relation, Set<String> uses, String pool) {
        return Entry.of(relation, uses, pool, cluster.time().wallMillis());
    }

    private void store(Entry draft) {
        catalog.put(List.of(withStarts(draft)));
    }

    private Entry withStarts(Entry draft) {
        Plan plan = draft.relation().plan();
        return plan == null ? draft : new Starts(cluster).fix(draft, plan);
    }
}
