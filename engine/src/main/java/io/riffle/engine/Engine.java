package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.PeerClient;
import io.riffle.engine.peer.Peers;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.engine.sink.Targets;
import io.riffle.kafka.Cluster;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.Statement;
import io.riffle.state.Scratch;
import io.riffle.topology.read.Feed;
import io.riffle.topology.read.RetiredException;
import io.riffle.topology.streams.Resources;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs statements. It is safe for many threads. */
public final class Engine implements AutoCloseable {
    /**
     * See {@code RiffleProperties}.
     *
     * @param prefixIsChosen whether the prefix was set, and is not just the default
     */
    public record Settings(
            Application application,
            String prefix,
            boolean prefixIsChosen,
            int tablePartitions,
            int minBuckets,
            Duration readTimeout,
            Duration queryTimeout,
            Optional<Node.TopK.Form> topKForm,
            PeerClient.Settings peers) {}

    /** A definition is stored and parsed again by every view above it. */
    private static final int MAX_DEFINITION_CHARS = 1 << 20;

    private static final long SCRATCH_HEAP_BYTES = 16 << 20;

    /** CREATE OR REPLACE waits this long for the switch, so that a script goes on with a small view's new definition. */
    private static final Duration SWITCH_WAIT = Duration.ofSeconds(10);

    private final Settings settings;
    private final Catalog catalog;
    private final CatalogSchema schema;
    private final Peers peers;
    private final Plans plans;
    private final Sinks sinks;
    private final Supervisor supervisor;
    private final Definitions definitions;
    private final Queries queries;
    private final Scratch.Space scratch;

    /** Returns once the catalog is read. Views start in the background. */
    public Engine(Resources resources, Settings settings, SinkTargets tables) {
        Cluster cluster = resources.cluster();
        Names names = new Names(settings.prefix());
        Scratch.Space scratch = new Scratch.Space(
                resources.stateDir().resolve("scratch").resolve(settings.prefix() + "-files"),
                resources.cache(),
                resources.sizes(),
                SCRATCH_HEAP_BYTES);

        SinkTargets targets = new Targets(cluster, resources.registry(), scratch, names::sinkTopic, tables);
        this.settings = settings;
        this.scratch = scratch;
        this.catalog = new Catalog(cluster, names.catalogTopic());
        try {
            new Ownership(catalog, names, resources.stateDir()).join(settings.application(), settings.prefixIsChosen());
            Leftovers.delete(scratch.directory().toFile());
        } catch (RuntimeException e) {
            catalog.close();
            throw e;
        }
        this.schema = new CatalogSchema(catalog, cluster, resources.registry(), names, settings.minBuckets(), Map.of());
        this.peers = new Peers(settings.peers(), resources.cache());
        this.plans = new Plans(catalog, peers, names, resources, settings.readTimeout());
        this.sinks = new Sinks(catalog, plans, peers.client(), targets, settings.readTimeout());
        Replacements replacements = new Replacements(catalog, schema, plans, settings.topKForm());
        this.definitions = new Definitions(catalog, cluster, names, settings.tablePartitions(), targets, replacements);
        this.queries =
                new Queries(plans, cluster, resources.registry(), settings.readTimeout(), settings.queryTimeout());
        this.supervisor = new Supervisor(
                catalog,
                plans,
                sinks,
                peers,
                new Switchover(catalog, replacements, plans, sinks),
                new Leftovers(catalog, cluster, names, resources.stateDir()));
    }

    /** Runs statements in turn. Each takes effect alone, and the first that fails ends the text. */
    public List<Result> execute(String sql, List<? extends @Nullable Object> parameters) {
        List<SqlStatement> statements = SqlStatement.parse(sql);
        List<Result> results = new ArrayList<>();
        catalog.refresh();
        for (SqlStatement statement : statements) {
            try {
                results.add(execute(statement, parameters));
            } catch (SqlException e) {
                throw results.isEmpty()
                        ? e
                        : e.within("statement " + (results.size() + 1) + " failed, and those before it took effect");
            }
        }
        return results;
    }

    /**
     * Runs a file of statements in a way that is safe to repeat. A definition that stands as written is skipped, and so
     * are changes to tables that this very call did not create, so that of instances that start together only one makes them.
     */
    public void initialize(String sql) {
        Set<String> created = new HashSet<>();
        for (SqlStatement statement : SqlStatement.parse(sql)) {
            boolean isNew = statement.created().flatMap(catalog::find).isEmpty();
            boolean done = stands(statement)
                    || (!statement.changesSchema()
                            && compile(statement, List.of()) instanceof Command.Change change
                            && !created.contains(change.table().name()));
            try {
                if (!done) {
                    execute(statement, List.of());
                    statement.created().filter(name -> isNew).ifPresent(created::add);
                }
            } catch (SqlException e) {
                if (e.state() != SqlState.DUPLICATE_TABLE
                        || statement.created().flatMap(catalog::find).isEmpty()) {
                    throw e;
                }
                if (!stands(statement)) {
                    throw e.within("the definition differs from the one that stands, and does not say OR REPLACE");
                }
            }
        }
    }

    private boolean stands(SqlStatement statement) {
        return statement
                .created()
                .or(statement::alteredTable)
                .flatMap(catalog::find)
                .filter(entry -> standsAsWritten(entry, statement))
                .isPresent();
    }

    private Result execute(SqlStatement statement, List<? extends @Nullable Object> parameters) {
        if (statement.changesSchema()) {
            return define(statement);
        }
        Command command = compile(statement, parameters);
        if (command instanceof Command.Select select) {
            try {
                return queries.run(select.plan());
            } catch (RetiredException e) {
                return execute(statement, parameters);
            }
        }
        if (command instanceof Command.Change change) {
            return Result.done(
                    change.verb().name(),
                    changeAtLeader(change, statement, parameters)
                            .orElseGet(() -> change(change, statement, parameters)));
        }
        if (command instanceof Command.Explain explain) {
            return Result.explanation(explain);
        }
        Statement.ObjectKind kind = ((Command.Show) command).kind();
        return Result.text(
                "SHOW",
                List.of("name", "sql"),
                relations().stream()
                        .filter(relation -> relation.kind() == kind)
                        .map(relation -> List.of(relation.name(), relation.sql()))
                        .toList());
    }

    /** Writers of one table fence each other, so all its changes go to the instance that has its bucket 0. */
    private Optional<Long> changeAtLeader(
            Command.Change change, SqlStatement statement, List<? extends @Nullable Object> parameters) {
        Optional<String> leader = plans.of(change.table().id()).runner().state().leader();
        try {
            return leader.isEmpty()
                    ? Optional.empty()
                    : Optional.of(peers.client()
                            .post(
                                    leader.get(),
                                    "/change",
                                    Map.of("sql", statement.text(), "parameters", parameters),
                                    Long.class,
                                    settings.readTimeout().plus(settings.queryTimeout())));
        } catch (ConnectException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                    "the instance that writes the table did not answer, so the statement may or may not have taken effect: %s",
                    String.valueOf(e.getMessage()));
        }
    }

    /** Runs an INSERT, UPDATE or DELETE that another instance has passed on, and returns how many rows it changed. */
    public long changeHere(String sql, List<? extends @Nullable Object> parameters) {
        catalog.refresh();
        return change(SqlStatement.parse(sql).get(0), parameters);
    }

    private long change(SqlStatement statement, List<? extends @Nullable Object> parameters) {
        if (!(compile(statement, parameters) instanceof Command.Change change)) {
            throw SqlState.PROTOCOL_VIOLATION.error("the statement changes no table");
        }
        return change(change, statement, parameters);
    }

    private long change(Command.Change change, SqlStatement statement, List<? extends @Nullable Object> parameters) {
        try {
            return plans.of(change.table().id()).writer().apply(change, queries);
        } catch (RetiredException e) {
            return change(statement, parameters);
        }
    }

    private Result define(SqlStatement statement) {
        if (statement.text().length() > MAX_DEFINITION_CHARS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "a definition may have at most %s characters", MAX_DEFINITION_CHARS);
        }
        String tag = catalog.exclusively(() -> definitions.apply(compile(statement, List.of())));
        // The catalog has the change, so it will be carried out even if this first try fails.
        Supervisor.attempt(supervisor::reap);
        statement.created().flatMap(catalog::find).ifPresent(supervisor::start);
        Instant deadline = Instant.now().plus(SWITCH_WAIT);
        while (statement
                        .created()
                        .flatMap(name -> catalog.find(name, Entry.Role.BUILDING))
                        .isPresent()
                && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(20_000_000);
        }
        return Result.done(tag, 0);
    }

    static boolean standsAsWritten(Entry entry, SqlStatement statement) {
        return SqlStatement.parse(entry.relation().sql()).stream().anyMatch(statement::definesSameAs);
    }

    private Command compile(SqlStatement statement, List<? extends @Nullable Object> parameters) {
        return statement.compile(schema, parameters, settings.topKForm());
    }

    private List<Relation> relations() {
        return catalog.standing().stream()
                .map(Entry::relation)
                .sorted(Comparator.comparing(Relation::name))
                .toList();
    }

    /** All materialized views, by name. */
    public List<Running> views() {
        return relations().stream()
                .filter(Relation::isMaterializedView)
                .flatMap(relation -> plans.find(relation.id()).stream())
                .toList();
    }

    public Running view(String name) {
        if (catalog.find(name).isEmpty()) {
            catalog.refresh();
        }
        Relation view = catalog.find(name)
                .map(Entry::relation)
                .filter(relation -> relation.kind() == Statement.ObjectKind.VIEW)
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("view %s does not exist", TextForm.quote(name)));
        return plans.find(view.id())
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error(
                        "view %s is not materialized; only SELECT reads it", TextForm.quote(name)));
    }

    /** Reads a view, and its new definition if the reader was still waiting when that took over. */
    public <T> T reading(String name, Function<Running, T> reader) {
        try {
            return reader.apply(view(name));
        } catch (RetiredException e) {
            return reading(name, reader);
        }
    }

    /** The definition that is catching up to take over a view's name. */
    public Optional<Running> replacement(String name) {
        return catalog.find(name, Entry.Role.BUILDING).flatMap(entry -> plans.find(entry.id()));
    }

    /** What becomes of a view, if an earlier release planned it. */
    public Optional<String> outdated(Running view) {
        return catalog.findById(view.relation().id()).flatMap(Upgrades::outlook);
    }

    /** All tables, by name. */
    public List<Relation> tables() {
        return relations().stream().filter(relation -> relation.table() != null).toList();
    }

    /** What keeps the rows of one of Riffle's own tables. */
    public Optional<Running> rowsOf(Relation table) {
        return plans.find(table.id());
    }

    public boolean followsCatalog() {
        return catalog.isFollowing();
    }

    public Sinks sinks() {
        return sinks;
    }

    public Peers peers() {
        return peers;
    }

    /** Follows a view's changes, from its content on. */
    public Feed follow(String name, Function<Node.View, Feed.Filter> filters) {
        return new Feed(() -> view(name).runner().state(), filters, this::deadline, scratch);
    }

    /** Adds the rows of some JSON Lines to one of Riffle's own tables, all or none. The result has the table's columns. */
    public Result load(String table, InputStream lines) throws IOException {
        catalog.refresh();
        Relation relation = StagedRows.ownTable(table, schema);
        try (StagedRows rows = new StagedRows(relation, scratch)) {
            long count = rows.add(lines);
            if (count > 0) {
                plans.of(relation.id()).writer().load(rows);
            }
            return new Result("COPY", rows.fields(), List.of(), count, InputErrors.NONE);
        }
    }

    /** When a read that starts now stops waiting. */
    public Instant deadline() {
        return Instant.now().plus(settings.readTimeout());
    }

    @Override
    public void close() {
        supervisor.close();
        peers.close();
        catalog.close();
    }
}
