package io.riffle.starter.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Relation;
import io.riffle.starter.catalog.Catalog;
import io.riffle.starter.catalog.Entry;
import io.riffle.starter.sink.SinkSpec;
import io.riffle.starter.sink.SinkTargets;
import io.riffle.topology.streams.Cluster;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Carries out CREATE and DROP on the catalog. The caller holds it exclusively. */
record Definitions(Catalog catalog, Cluster cluster, Names names, int tablePartitions, SinkTargets targets) {
    Entry createTable(Command.CreateTable create) {
        return store(Entry.of(table(create, names, tablePartitions), Set.of()), List.of());
    }

    /** A new table. One of Riffle's own gets a topic, and a plan that keeps its rows. */
    static Relation table(Command.CreateTable create, Names names, int defaultPartitions) {
        String id = Names.newId();
        Table table = create.table();
        if (table.envelope() != Table.Envelope.BATCHES) {
            return new Relation(id, table.name(), create.sql(), table, null);
        }
        int partitions = table.partitions() == 0 ? defaultPartitions : table.partitions();
        Table own = new Table(
                table.name(),
                table.fields(),
                table.key(),
                table.required(),
                table.envelope(),
                names.tableTopic(id),
                partitions);
        return new Relation(id, own.name(), create.sql(), own, SqlStatement.planOfTable(own));
    }

    Entry alterTable(Command.AlterTable alter) {
        return store(catalog.findById(alter.altered().id()).orElseThrow().withRelation(alter.altered()), List.of());
    }

    Entry createView(Command.CreateView create) {
        List<Entry> replaced = withDependents(create.replaces().stream().toList(), "replace", false);
        Relation view = new Relation(Names.newId(), create.name(), create.sql(), null, create.plan());
        return store(Entry.of(view, create.uses()), replaced);
    }

    /** The table is made first. One that a crash leaves without its sink is empty, and the next sink takes it over. */
    Entry createSink(Command.CreateSink create) {
        Set<String> uses =
                new TreeSet<>(catalog.findById(create.view().id()).orElseThrow().uses());
        uses.add(create.view().name());
        Entry sink = Entry.of(new Relation(Names.newId(), create.name(), create.sql(), null, null), uses)
                .with(create.options())
                .with(Map.of(SinkSpec.VIEW, create.view().name()));
        SinkSpec spec = SinkSpec.of(sink, create.view());
        for (Entry other : catalog.standing()) {
            if (spec.table().equals(other.options().get(SinkOptions.TABLE))) {
                throw SqlState.DUPLICATE_TABLE.error(
                        "sink \"%s\" already writes the Iceberg table %s", other.name(), spec.table());
            }
        }
        targets.create(spec);
        return store(sink, List.of());
    }

    Entry alterSink(Command.AlterSink alter) {
        Entry sink = catalog.findById(alter.sink().id()).orElseThrow().with(alter.options());
        targets.check(SinkSpec.of(
                sink, catalog.find(SinkSpec.viewOf(sink)).orElseThrow().relation()));
        return store(sink, List.of());
    }

    void drop(Command.Drop drop) {
        if (!drop.relations().isEmpty()) {
            catalog.put(withDependents(drop.relations(), "drop", drop.cascade()).stream()
                    .map(Entry::asDropped)
                    .toList());
        }
    }

    private Entry store(Entry draft, List<Entry> replaced) {
        Plan plan = draft.relation().plan();
        Entry entry = plan == null ? draft : new Starts(cluster).fix(draft, plan);
        catalog.put(Stream.concat(replaced.stream().map(Entry::asDropped), Stream.of(entry))
                .toList());
        return entry;
    }

    private List<Entry> withDependents(List<Relation> relations, String verb, boolean cascade) {
        Set<String> named = relations.stream().map(Relation::name).collect(Collectors.toCollection(TreeSet::new));
        List<Entry> all = catalog.standing().stream()
                .filter(entry -> named.contains(entry.name()) || !Collections.disjoint(entry.uses(), named))
                .toList();
        List<String> others = all.stream()
                .map(Entry::name)
                .filter(name -> !named.contains(name))
                .toList();
        if (!cascade && !others.isEmpty()) {
            throw SqlState.DEPENDENT_OBJECTS_STILL_EXIST.error(
                    "cannot %s %s because others depend on it: %s; drop them first%s",
                    verb,
                    String.join(", ", named),
                    String.join(", ", others),
                    verb.equals("drop") ? ", or use CASCADE" : "");
        }
        return all;
    }
}
