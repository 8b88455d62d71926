package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.SessionZone;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.Command;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.state.Scratch;
import io.riffle.topology.input.Input;
import io.riffle.topology.read.RetiredException;
import io.riffle.topology.time.Replay;
import io.riffle.topology.transaction.Gatekeeper;
import io.riffle.topology.transaction.Source;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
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
        QueryRoom room,
        Duration readTimeout,
        Duration queryTimeout,
        Access access) {

    /** How long a query may keep a thread that serves many clients. */
    private static final Duration MOMENT = Duration.ofMillis(5);

    Queries askedBy(Caller caller) {
        Duration limit = caller.settings().statementTimeout();
        UnaryOperator<Duration> bounded = usual -> limit.isZero() || limit.compareTo(usual) > 0 ? usual : limit;
        return new Queries(
                catalog,
                plans,
                pools,
                cluster,
                registry,
                room,
                bounded.apply(readTimeout),
                bounded.apply(queryTimeout),
                caller.access());
    }

    /**
     * Takes what a {@link Snapshot} does, and the catalog as it was before the query was planned. After a switch the query is planned
     * again, since it might read some old definitions and some new ones.
     */
    Result run(Command.Select query, @Nullable Map<Partition, Long> floor, Contents known) {
        Deadline deadline = cluster.time().after(readTimeout);
        try (Snapshot snapshot = new Snapshot(pools, floor)) {
            return run(query, snapshot, null, Map.of(), relation -> true, stored -> {
                snapshot.add(stored, topicsOf(query.plan()), deadline);
                if (catalog.contents().hasSwitchedSince(known)) {
                    throw new RetiredException("a relation");
                }
            });
        }
    }

    /** The same for a look-up in one arrangement. It throws where it would have to wait, or takes more than a moment. */
    Result runAtOnce(Command.Select query, Map<Partition, Long> floor) {
        Queries hasty = new Queries(catalog, plans, pools, cluster, registry, room, Duration.ZERO, MOMENT, access);
        try (Snapshot snapshot = new Snapshot(pools, floor)) {
            return hasty.run(
                    query,
                    snapshot,
                    null,
                    Map.of(),
                    relation -> true,
                    stored -> snapshot.addAtOnce(stored.get(0), cluster.time().after(Duration.ZERO)));
        }
    }

    /**
     * Runs the query of a write, and fails if it had to leave anything out. An error of one of Riffle's own tables is a
     * stranger's message in its topic, which hides no row.
     *
     * @param recent the writes to the table that spare its writer the wait
     */
    Result runWhole(Command.Write write, @Nullable RecentWrites recent) {
        Command.Select query = write.query();
        Deadline deadline = cluster.time().after(readTimeout);
        try (Snapshot snapshot = new Snapshot(pools, null)) {
            Result result = run(query, snapshot, recent, Map.of(), relation -> !relation.isOwnTable(), stored -> {
                if (recent != null
                        && stored.removeIf(each -> each.relation().id().equals(recent.tableId()))) {
                    snapshot.addLatest(plans.of(recent.tableId()), deadline);
                }
                snapshot.add(stored, topicsOf(query.plan()), deadline);
            });
            result.errors().refuseWrite();
            return result;
        }
    }

    /** Runs a plan on a transaction's snapshot, with its diffs laid over that. Takes whether it is the query of a write. */
    Result runIn(Command.Select query, Snapshot snapshot, Map<String, Scratch> uncommitted, boolean writes) {
        Result result = run(
                query,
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
            Command.Select query,
            Snapshot snapshot,
            @Nullable RecentWrites recent,
            Map<String, Scratch> uncommitted,
            Predicate<Relation> errorsCount,
            Consumer<List<Running>> lease) {
        Plan plan = query.plan();
        try {
            List<Running> stored = new ArrayList<>(plan.imports().size());
            for (Imported imported : plan.imports()) {
                catalog.find(imported.relation()).ifPresent(Queries::refuseIfTruncated);
                Running running = plans.of(imported.id());
                if (!stored.contains(running)) {
                    stored.add(running);
                }
            }
            lease.accept(stored);
            StoredInputs inputs = new StoredInputs(plan, snapshot.leases(), recent, uncommitted, access);
            // An error may quote any row.
            InputErrors errors = access.isLimited()
                    ? InputErrors.NONE
                    : inputs.errors(name -> catalog.find(name)
                            .map(Entry::relation)
                            .map(errorsCount::test)
                            .orElse(true));
            return OneRun.answer(
                            plan,
                            inputs,
                            query.functions(),
                            room,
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

    /** Reads a user's topic from its start, and returns its watermark. */
    private long readTopic(Node.Source source, Snapshot snapshot, Consumer<Decoder.Decoded> sink) {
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
                : cluster.offsets(
                        Partition.of(table.topic(), table.partitions()),
                        snapshot.waitsForInput() ? Cluster.Bound.END : Cluster.Bound.STABLE);
        List<Scan.Range> ranges = Scan.ranges(table.topic(), starts, ends).stream()
                .map(range -> new Scan.Range(
                        range.partition(), range.from(), snapshot.until(range.partition(), range.until())))
                .toList();
        Replay replay = new Replay(source, cluster.time().wallMillis());
        // A message means the same in every session.
        Scan.read(
                cluster,
                ranges,
                readTimeout,
                messages -> sink.accept(
                        SessionZone.during(ZoneOffset.UTC, () -> replay.judge(messages, decoder.decode(messages)))));
        return replay.watermark();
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
