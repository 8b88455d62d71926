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
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Carries out CREATE, ALTER and DROP on the catalog. The caller holds it exclusively. */
record Definitions(
        Catalog catalog,
        Cluster cluster,
        Names names,
        int tablePartitions,
        SinkTargets targets,
        Replacements replacements,
        Indexes indexes,
        PoolDefinitions pools) {
    /** Returns the statement's tag. */
    String apply(Command command) {
        if (command instanceof Command.CreateTable create) {
            catalog.put(List.of(table(create)));
            return "CREATE TABLE";
        } else if (command instanceof Command.CreateSchema create) {
            catalog.put(List.of(schema().draft(create.schema(), Set.of(), Schema.MAIN_POOL)));
            return "CREATE SCHEMA";
        } else if (command instanceof Command.Comment comment) {
            catalog.put(List.of(Comments.set(
                    catalog.findById(comment.relation().id()).orElseThrow(), comment.column(), comment.text())));
            return "COMMENT";
        } else if (command instanceof Command.AlterTable alter) {
            new TableChanges(catalog, replacements).alter(alter.altered());
            return "ALTER TABLE";
        } else if (command instanceof Command.ReleaseTransaction release) {
            Entry table = catalog.findById(release.table().id()).orElseThrow();
            catalog.put(List.of(
                    Releases.add(table, release.id(), replacements.pools().latestCuts())));
            return "ALTER TABLE";
        } else if (command instanceof Command.CreateView create) {
            createView(create);
            return create.materialized() ? "CREATE MATERIALIZED VIEW" : "CREATE VIEW";
        } else if (command instanceof Command.CreateFunction create) {
            Entry function = schema().draft(create.function(), create.uses(), Schema.MAIN_POOL);
            catalog.find(function.name())
                    .ifPresentOrElse(
                            standing -> replacements.beginFunction(standing, function),
                            () -> catalog.put(List.of(function)));
            return "CREATE FUNCTION";
        } else if (command instanceof Command.CreateIndex create) {
            indexes.create(create.index());
            return "CREATE INDEX";
        } else if (command instanceof Command.CreateSink create) {
            createSink(create);
            return "CREATE SINK";
        } else if (command instanceof Command.AlterSink alter) {
            alterSink(alter);
            return "ALTER SINK";
        } else if (command instanceof Command.Drop drop) {
            if (drop.relations().stream().anyMatch(Relation::isIndex)) {
                indexes.drop(drop.relations());
            } else {
                new Drops(catalog, schema().plans(), replacements).drop(drop);
            }
            return drop.tag();
        } else if (command instanceof Command.Pause pause) {
            Entry entry = catalog.findById(pause.relation().id()).orElseThrow();
            catalog.put(entry.isPaused() == pause.pauses() ? List.of() : List.of(entry.paused(pause.pauses())));
            return pause.tag();
        } else if (command instanceof Command.Acknowledge seen) {
            catalog.put(schema().monitor().acknowledging(seen.relation()));
            return seen.tag();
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

    private CatalogSchema schema() {
        return replacements.schema();
    }

    /** A new table. One of Riffle's own gets a topic, and it and a keyed one get a plan that keeps their rows. */
    private Entry table(Command.CreateTable create) {
        String id = names.newId();
        Table table = create.table();
        if (table.envelope() != Table.Envelope.BATCHES) {
            Relation relation = Relation.ofTable(id, create.sql(), table, null);
            return StoredTables.isDue(relation)
                    ? replacements.tables().draft(relation, schema().minBuckets())
                    : schema().draft(relation, Set.of(), Schema.MAIN_POOL);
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
        cluster.wish(own.topic(), TableHistories.topicConfig(0));
        return schema().draft(
                        Relation.ofTable(id, create.sql(), own, SqlStatement.planOfTable(own, schema())),
                        Set.of(),
                        Schema.MAIN_POOL);
    }

    private void createView(Command.CreateView create) {
        Optional<Entry> standing = catalog.find(create.name());
        if (standing.isPresent()) {
            replacements.begin(standing.get(), create);
            return;
        }
        Entry view = schema().draft(create.relation(names.newId()), create.uses(), create.pool());
        replacements.refuseIfBeingReplaced(view, "");
        Map<String, Entry> drafts = draftIndexes(create.materialized() ? create.indexes() : List.of());
        if (create.materialized() && !create.allowsTruncated()) {
            schema().with(drafts).expiredInput().refuseLoss(view, create.plan());
        }
        catalog.put(Stream.concat(drafts.values().stream(), Stream.of(view)).toList());
    }

    private Map<String, Entry> draftIndexes(List<Relation> needed) {
        Map<String, Entry> drafts = new LinkedHashMap<>();
        needed.forEach(index -> drafts.put(index.name(), schema().draftIndex(index)));
        return drafts;
    }

    /** The target is made first. One that a crash leaves without its sink is empty, and the next sink takes it over. */
    private void createSink(Command.CreateSink create) {
        Plan own = create.plan().equals(create.view().plan()) ? null : create.plan();
        Entry sink = schema().draft(
                        new Relation(
                                names.newId(),
                                Statement.ObjectKind.SINK,
                                create.name(),
                                create.sql(),
                                null,
                                own,
                                Map.of()),
                        Set.of(),
                        create.view().isMaterializedView() ? schema().poolOf(create.view()) : Schema.MAIN_POOL)
                .from(catalog.findById(create.view().id()).orElseThrow())
                .with(create.options())
                .with(Map.of(SinkSpec.VIEW, create.view().name()));
        CatalogSchema drafted = schema().with(draftIndexes(create.indexes()));
        replacements.refuseIfBeingReplaced(sink, "");
        SinkSpec spec = SinkSpec.of(sink, create.plan());
        if (own != null && !spec.allowsTruncated()) {
            drafted.expiredInput().refuseLoss(sink, own);
        }
        refuseIfTaken(spec);
        Entry source = own != null ? sink : catalog.findById(create.view().id()).orElseThrow();
        targets.create(spec.reading(withoutCompacted(source, drafted.lineage())));
        Map<String, String> topicIds = new HashMap<>(sink.topicIds());
        if (spec.writesTopic()) {
            topicIds.put(spec.topic(), new Starts(cluster).topicId(spec.topic()));
        }
        catalog.put(Stream.concat(drafted.drafts().values().stream(), Stream.of(sink.reading(sink.starts(), topicIds)))
                .toList());
    }

    /**
     * Compaction takes rows from a table with no primary key, and leaves its topic's id and start as they were. Without
     * that id, an entry does not pass for one that has all the rows which an earlier sink wrote.
     */
    private Entry withoutCompacted(Entry source, Lineage lineage) {
        Entry flat = lineage.flattened(source);
        Map<String, String> ids = new HashMap<>(flat.topicIds());
        lineage.family(source).stream()
                .flatMap(each -> each.plan().sources().stream())
                .map(Node.Source::table)
                .filter(table ->
                        !table.isUpserted() && cluster.retention(table.topic()).isCompacted())
                .forEach(table -> ids.remove(table.topic()));
        return flat.reading(flat.starts(), ids);
    }

    private void refuseIfTaken(SinkSpec spec) {
        Stream.of(SinkOptions.TOPIC, SinkOptions.TRANSACTION_TOPIC)
                .map(spec.options()::get)
                .filter(topic -> topic != null && names.isInternal(topic))
                .forEach(topic -> {
                    throw SqlState.INVALID_PARAMETER_VALUE.error("topic %s is internal", TextForm.quote(topic));
                });
        String option = spec.writesTopic() ? SinkOptions.TOPIC : SinkOptions.TABLE;
        String target = requireNonNull(spec.options().get(option));
        for (Entry other : catalog.standing()) {
            if (other.relation().kind() == Statement.ObjectKind.SINK
                    && (marksAmongRows(spec.options(), other.options())
                            || marksAmongRows(other.options(), spec.options()))) {
                throw SqlState.DUPLICATE_TABLE.error(
                        "this sink and \"%s\" would write rows and markers to one topic", other.name());
            }
            // Rows that are only ever added can come from several sinks.
            if (target.equals(other.options().get(option)) && !(appends(other.options()) && appends(spec.options()))) {
                throw SqlState.DUPLICATE_TABLE.error(
                        "sink \"%s\" already writes the %s %s",
                        other.name(), spec.writesTopic() ? "topic" : "Iceberg table", target);
            }
        }
    }

    private static boolean marksAmongRows(Map<String, String> marking, Map<String, String> writing) {
        String markers = marking.get(SinkOptions.TRANSACTION_TOPIC);
        return markers != null && markers.equals(writing.get(SinkOptions.TOPIC));
    }

    private static boolean appends(Map<String, String> options) {
        return SinkOptions.APPEND.equals(options.get(SinkOptions.ENVELOPE)) || SinkSpec.writesErrors(options);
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
}
