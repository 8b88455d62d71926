package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.time.Deadline;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.schema.Relation;
import io.riffle.state.Scratch;
import io.riffle.topology.input.Input;
import io.riffle.topology.read.RetiredException;
import io.riffle.topology.transaction.Gatekeeper;
import io.riffle.topology.transaction.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers one-off queries, from running views and from users' topics. */
record Queries(
        Catalog catalog,
        Plans plans,
        Pools pools,
        Cluster cluster,
        Registry registry,
        HostFunctions functions,
        Duration readTimeout,
        Duration queryTimeout) {
    /** Runs a plan on all that its inputs hold now. */
    Result run(Plan plan) {
        return run(plan, null, relation -> true);
    }

    /**
     * Runs the query of a write, and fails if it had to leave anything out. An error of one of Riffle's own tables is a
     * stranger's message in its topic, which hides no row.
     *
     * @param recent the writes to the table that spare its writer the wait
     */
    Result runWhole(Plan plan, @Nullable RecentWrites recent) {
        Result result = run(plan, recent, relation -> !relation.isOwnTable());
        result.errors().refuseWrite();
        return result;
    }

    private Result run(Plan plan, @Nullable RecentWrites recent, Predicate<Relation> errorsCount) {
        Deadline deadline = cluster.time().after(readTimeout);
        try (Snapshot snapshot = new Snapshot(pools)) {
            return run(plan, snapshot, recent, Map.of(), errorsCount, stored -> {
                if (recent != null
                        && stored.removeIf(each -> each.relation().id().equals(recent.tableId()))) {
                    snapshot.addLatest(plans.of(recent.tableId()), deadline);
                }
                snapshot.add(stored, topicsOf(plan), deadline);
            });
        }
    }

    /** Runs a plan on a transaction's snapshot, with its diffs laid over that. Takes whether it is the query of a write. */
    Result runIn(Plan plan, Snapshot snapshot, Map<String, Scratch> uncommitted, boolean writes) {
        Result result = run(
                plan,
                snapshot,
                null,
                uncommitted,
                relation -> !writes || !relation.isOwnTable(),
                stored -> extend(snapshot, stored));
        if (writes) {
            result.errors().refuseWrite();
        }
        return result;
    }

    void extend(Snapshot snapshot, List<Running> stored) {
        snapshot.extend(stored, plans::all, cluster.time().after(readTimeout));
    }

    private static Set<String> topicsOf(Plan plan) {
        return plan.sources().stream().map(source -> source.table().topic()).collect(Collectors.toSet());
    }

    /** Takes what has the snapshot hold some relations. */
    private Result run(
            Plan plan,
            Snapshot snapshot,
            @Nullable RecentWrites recent,
            Map<String, Scratch> uncommitted,
            Predicate<Relation> errorsCount,
            Consumer<List<Running>> lease) {
        plan.importedNames().forEach(name -> catalog.find(name).ifPresent(Queries::refuseIfTruncated));
        try {
            lease.accept(new ArrayList<>(plan.imports().stream()
                    .map(Imported::id)
                    .distinct()
                    .sorted()
                    .map(plans::of)
                    .toList()));
            StoredInputs inputs = new StoredInputs(plan, snapshot.leases(), recent, uncommitted);
            InputErrors errors = inputs.errors(name -> catalog.find(name)
                    .map(Entry::relation)
                    .map(errorsCount::test)
                    .orElse(true));
            return OneRun.answer(
                            plan,
                            inputs,
                            functions,
                            cluster.time(),
                            queryTimeout,
                            (source, sink) -> readTopic(source, snapshot, sink))
                    .withMoreErrors(errors);
        } catch (SqlException e) {
            for (Imported index : plan.imports()) {
                if (!index.index().isEmpty() && catalog.contents().wasDropped(index.id())) {
                    throw new RetiredException(index.index());
                }
            }
            throw e;
        }
    }

    private static void refuseIfTruncated(Entry entry) {
        Table table = entry.relation().table();
        String loss = entry.options().get(ExpiredInput.TRUNCATED);
        if (table != null && loss != null && !table.reading().allowsTruncated()) {
            throw truncated(table, loss);
        }
    }

    private static SqlException truncated(Table table, String loss) {
        return SqlState.DATA_EXCEPTION.error(
                "the query would miss rows of table \"%s\": %s. To accept this, run ALTER TABLE %s SET (allow_truncated = true)",
                table.name(), loss, table.name());
    }

    /** Reads a user's topic from its start. */
    private void readTopic(Node.Source source, Snapshot snapshot, Consumer<Decoder.Decoded> sink) {
        Table table = source.table();
        Decoder decoder = Decoder.of(source, registry);
        List<Long> starts = new Starts(cluster).of(table);
        if (!table.reading().allowsTruncated()) {
            new Starts(cluster).lostBeginning(table, starts).ifPresent(loss -> {
                throw truncated(table, loss);
            });
        }
        List<Long> ends = table.isTransactional() && !snapshot.fixes(table.topic())
                ? wholeEnds(table)
                : cluster.endOffsets(table.topic(), table.partitions());
        List<Scan.Range> ranges = Scan.ranges(table.topic(), starts, ends).stream()
                .map(range -> new Scan.Range(
                        range.partition(), range.from(), snapshot.until(range.partition(), range.until())))
                .toList();
        Scan.read(cluster, ranges, readTimeout, messages -> sink.accept(decoder.decode(messages)));
    }

    /** Where the last whole transaction of all that a table's topics hold now ends. */
    private List<Long> wholeEnds(Table table) {
        Input topic = new Input(table.topic(), cluster.required(table.topic()).id(), 0);
        Timing.Markers markers = table.timing().markers();
        Map<Input, Long> admitted = Gatekeeper.once(
                new Source(markers, new TreeMap<>(Map.of(topic, table))),
                Releases.in(catalog.contents()).getOrDefault(markers.topic(), Set.of()),
                cluster,
                registry,
                cluster.time().after(readTimeout));
        return IntStream.range(0, table.partitions())
                .mapToObj(index -> admitted.getOrDefault(topic.at(index), 0L))
                .toList();
    }
}
