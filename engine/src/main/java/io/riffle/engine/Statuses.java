package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.plan.Keys;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkRunner;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.engine.status.Acknowledged;
import io.riffle.engine.status.ErrorPage;
import io.riffle.engine.status.OperatorStatus;
import io.riffle.engine.status.Row;
import io.riffle.engine.status.Status;
import io.riffle.kafka.Partition;
import io.riffle.kafka.sets.ClusterWithSets;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Monitor;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Says how tables, views and sinks are doing. Every instance says the same of each, wherever its buckets run. */
public final class Statuses implements Monitor {
    public static final List<String> STATES =
            List.of("starting", "catching_up", "running", "waiting", "paused", "failing");

    /** How many errors of each view and sink {@code riffle_errors} lists. */
    private static final int ERRORS_IN_SQL = 1000;

    private final Plans plans;
    private final Pools pools;
    private final Sinks sinks;
    private final ClusterWithSets cluster;
    private final Duration readTimeout;

    Statuses(Plans plans, Pools pools, Sinks sinks, ClusterWithSets cluster, Duration readTimeout) {
        this.plans = plans;
        this.pools = pools;
        this.sinks = sinks;
        this.cluster = cluster;
        this.readTimeout = readTimeout;
    }

    private List<Entry> entries() {
        return plans.snapshot().contents().entries(Entry.Role.STANDING).stream()
                .filter(entry -> switch (entry.relation().kind()) {
                    case TABLE, VIEW, INDEX, SINK -> true;
                    default -> false;
                })
                .sorted(Comparator.comparing(Entry::name))
                .toList();
    }

    private Entry named(String name) {
        return entries().stream()
                .filter(entry -> entry.name().equals(name))
                .findFirst()
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("%s does not exist", TextForm.quote(name)));
    }

    public Relation relation(String name) {
        return named(name).relation();
    }

    /** By name. */
    public List<Status> all() {
        Look look = new Look(cluster);
        sinks.reconcile();
        Map<String, SinkRunner> runners = sinks.runners().stream()
                .collect(Collectors.toMap(runner -> runner.spec().id(), runner -> runner));
        Map<String, Long> indexBytes = indexBytes();
        return entries().stream()
                .map(entry -> status(entry, Optional.ofNullable(runners.get(entry.id())), look, indexBytes))
                .toList();
    }

    public Status of(String name) {
        Entry entry = named(name);
        return status(
                entry,
                entry.isSink() ? Optional.of(sinks.here(entry.id())) : Optional.empty(),
                new Look(cluster),
                indexBytes());
    }

    /** Gives the status of plans, a sink's own too. It asks Kafka once about each topic, so it is for one moment and one thread. */
    public Function<Running, Status.Run> look() {
        Look look = new Look(cluster);
        Map<String, Long> indexBytes = indexBytes();
        return plan -> run(plan, look, indexBytes);
    }

    /** By the id of their relation, which owns them. */
    private Map<String, Long> indexBytes() {
        Map<String, Long> bytes = new HashMap<>();
        for (Entry entry : plans.snapshot().contents().entries(Entry.Role.STANDING)) {
            if (entry.relation().isIndex()) {
                plans.find(entry.id())
                        .ifPresent(index -> bytes.merge(
                                entry.plan().imports().get(0).id(),
                                index.state().censusSoFar().bytes(),
                                Long::sum));
            }
        }
        return bytes;
    }

    private Status status(Entry entry, Optional<SinkRunner> runner, Look look, Map<String, Long> indexBytes) {
        Relation relation = entry.relation();
        String kind = relation.isMaterializedView()
                ? "materialized_view"
                : relation.kind().name().toLowerCase(Locale.ROOT);
        if (entry.isSink()) {
            Optional<Status.Run> run = runner.flatMap(found -> sinks.sourceOf(entry)
                    .map(source ->
                            ofSink(sinks.status(found), run(source, look, indexBytes), relation.plan() != null)));
            return new Status(
                    entry.name(),
                    kind,
                    List.of(SinkSpec.viewOf(entry)),
                    entry.options().get(SinkOptions.TOPIC),
                    run.orElse(null));
        }
        Table table = relation.table();
        return new Status(
                entry.name(),
                kind,
                relation.seen().isEmpty()
                        ? entry.uses()
                        : List.copyOf(relation.seen().keySet()),
                table == null || relation.isOwnTable() ? null : TopicSet.plainName(table.topic()),
                plans.find(entry.id()).map(plan -> run(plan, look, indexBytes)).orElse(null));
    }

    /** A sink is as far behind as its view is, and then some. It has errors and state only if it computes that view itself. */
    private static Status.Run ofSink(SinkStatus sink, Status.Run view, boolean computes) {
        boolean followsView = computes && sink.state().equals("running");
        return new Status.Run(
                view.pool(),
                followsView ? view.state() : sink.state(),
                sink.failure(),
                view.waitingFor(),
                sink.epoch(),
                null,
                sink.stateBytes(),
                view.partitions(),
                view.lagMessages(),
                view.freshnessMillis() == null ? null : view.freshnessMillis() + Math.round(sink.lagSeconds() * 1000),
                computes ? view.errorCount() : null,
                computes ? view.unacknowledgedErrorCount() : null,
                view.rowsOut());
    }

    private Status.Run run(Running plan, Look look, Map<String, Long> indexBytes) {
        ViewState state = plan.state();
        Optional<Map<Partition, Long>> ends = plan.ends(look);
        Optional<Long> lag = ends.map(state::lag);
        Optional<String> awaited = pools.waitsOf(plan).or(() -> plan.openTransaction(look));
        // Read before the figures, so that those of a running view are there.
        String phase = plan.phase(lag);
        Optional<Census> census = state.census();
        boolean hasErrors = plan.relation().table() == null && !plan.relation().isIndex();
        return new Status.Run(
                plan.pool(),
                awaited.isPresent() && (phase.equals("running") || phase.equals("catching_up")) ? "waiting" : phase,
                state.failure().orElse(null),
                awaited.orElse(null),
                state.epoch(),
                census.map(Census::rows).orElse(null),
                census.orElseGet(state::censusSoFar).bytes()
                        + indexBytes.getOrDefault(plan.relation().id(), 0L),
                partitions(plan, ends.orElse(Map.of())),
                lag.orElse(null),
                ends.map(plan::freshnessMillis).orElse(null),
                census.filter(any -> hasErrors).map(Census::errors).orElse(null),
                census.filter(any -> hasErrors)
                        .flatMap(found -> unacknowledged(plan, found.errors()))
                        .orElse(null),
                state.present().values().stream()
                        .filter(bucket -> !bucket.figures().isEmpty())
                        .mapToLong(bucket -> bucket.figures()
                                .get(bucket.figures().size() - 1)
                                .rowsIn())
                        .sum());
    }

    private Optional<Long> unacknowledged(Running plan, long errors) {
        if (errors == 0 || !plan.entry().options().containsKey(Acknowledged.OPTION)) {
            return Optional.of(errors);
        }
        try (Lease lease = plan.state().lease(cluster.time().after(Duration.ZERO))) {
            return Optional.of(plan.unacknowledged(lease));
        } catch (SqlException e) {
            // Its state says why it cannot be read.
            return Optional.empty();
        }
    }

    private List<Status.Lag> partitions(Running plan, Map<Partition, Long> ends) {
        Map<Partition, Long> positions = plan.positions();
        return Stream.concat(positions.keySet().stream(), ends.keySet().stream())
                .distinct()
                .flatMap(partition -> cluster
                        .origin(partition)
                        .map(origin ->
                                new Status.Lag(origin, positions.getOrDefault(partition, 0L), ends.get(partition)))
                        .stream())
                .sorted(Comparator.comparing((Status.Lag lag) -> lag.partition().topic())
                        .thenComparingInt(lag -> lag.partition().index()))
                .toList();
    }

    /** None unless it has a plan of its own. */
    public List<OperatorStatus> operators(Relation relation) {
        return plans.find(relation.id())
                .map(running -> {
                    Plan plan = running.entry().plan();
                    Keys keys =
                            new Keys(plan, imported -> plans.find(imported.id()).map(Running::view));
                    return OperatorStatus.of(plan, keys, running.state().present());
                })
                .orElse(List.of());
    }

    @Override
    public List<String> analyze(Relation relation) {
        Running running = plans.of(relation.id());
        Plan plan = running.entry().plan();
        List<String> lines = new ArrayList<>(OperatorStatus.explain(plan, operators(relation)));
        int present = running.state().present().size();
        if (present < plan.buckets()) {
            lines.add("Of %s buckets, %s are starting or moving, and are not counted"
                    .formatted(plan.buckets(), plan.buckets() - present));
        }
        return lines;
    }

    /** The errors of a materialized view, or of what computes the rows of a sink. */
    public ErrorPage errors(Relation relation, ErrorPage.Query query) {
        Running plan = plans.snapshot()
                .contents()
                .findById(relation.id())
                .filter(Entry::isSink)
                .flatMap(sinks::sourceOf)
                .orElseGet(() -> plans.of(relation.id()));
        try (Lease lease = plan.state().lease(cluster.time().after(readTimeout))) {
            return ErrorPage.read(lease, Acknowledged.in(plan.entry().options()), query);
        }
    }

    /**
     * A relation's entry with the errors that it has now marked as seen, and likewise those of the views and sinks that import these. It
     * waits for none of them, since every other change of the catalog would wait too.
     */
    List<Entry> acknowledging(Relation relation) {
        Running plan = plans.of(relation.id());
        Acknowledged seen;
        try (Lease lease = plan.state().lease(cluster.time().after(Duration.ZERO))) {
            seen = Acknowledged.all(lease);
        }
        List<Entry> changed = new ArrayList<>(List.of(plan.entry().with(seen.toOptions())));
        Lineage lineage = new Lineage(plans.snapshot().contents());
        for (Entry above : lineage.above(Set.of(relation.name()))) {
            Optional<ViewState> state = plans.find(above.id())
                    .map(Running::state)
                    .filter(found -> !above.relation().isIndex()
                            && found.failure().isEmpty()
                            && found.census().orElse(Census.NONE).errors() > 0);
            if (state.isPresent() && lineage.below(above.plan()).contains(plan.entry())) {
                try (Lease lease = state.get().lease(cluster.time().after(Duration.ZERO))) {
                    changed.add(above.with(Acknowledged.in(above.options())
                            .andThoseOf(seen, lease)
                            .toOptions()));
                }
            }
        }
        return changed;
    }

    @Override
    public List<Map<String, Object>> rows(String table, Access access) {
        if (access.isLimited()) {
            throw SqlState.INSUFFICIENT_PRIVILEGE.error("the token may read only the rows of its views");
        }
        Stream<Relation> relations = entries().stream().map(Entry::relation);
        Stream<Map<String, Object>> rows = switch (table) {
            case "riffle_status" -> all().stream().map(Status::columns);
            case "riffle_lag" -> all().stream().flatMap(status -> status.lagRows().stream());
            case "riffle_operators" ->
                relations.flatMap(relation -> operators(relation).stream().map(each -> each.columns(relation.name())));
            case "riffle_errors" -> relations.flatMap(relation -> errorRows(relation, access).stream());
            default -> throw new IllegalArgumentException(table);
        };
        return rows.toList();
    }

    /** One view that cannot be read hides no other's errors, and its row says why. */
    private List<Map<String, Object>> errorRows(Relation relation, Access access) {
        Optional<Running> plan =
                plans.find(relation.id()).filter(any -> relation.table() == null && !relation.isIndex());
        if (plan.isEmpty()) {
            return List.of();
        }
        try (Lease lease = plan.get().state().lease(cluster.time().after(Duration.ZERO))) {
            return ErrorPage.read(
                            lease,
                            Acknowledged.in(plan.get().entry().options()),
                            new ErrorPage.Query(Expr.TRUE, "", access.mayChange(), null, ERRORS_IN_SQL))
                    .rows(relation.name());
        } catch (SqlException e) {
            return List.of(new Row()
                    .with("name", relation.name())
                    .with("code", e.state().code())
                    .with("detail", "its errors cannot be read now: " + e.detail())
                    .values());
        }
    }
}
