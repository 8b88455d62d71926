package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.files.Directories;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.core.type.Field;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.live.Interest;
import io.riffle.engine.live.Subscription;
import io.riffle.engine.live.Subscriptions;
import io.riffle.engine.peer.PeerLink;
import io.riffle.engine.peer.Peers;
import io.riffle.engine.sink.SinkLedger;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.engine.sink.Targets;
import io.riffle.engine.status.TopicMessage;
import io.riffle.kafka.sets.ClusterWithSets;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.Parameters;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import io.riffle.state.Scratch;
import io.riffle.topology.pool.PoolHost;
import io.riffle.topology.pool.Resources;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.RetiredException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs statements. It is safe for many threads. */
public final class Engine implements AutoCloseable {
    /**
     * See {@code RiffleProperties}.
     *
     * @param prefixIsChosen whether the prefix was set, and is not just the default
     * @param poolTasks how many tasks a new pool gets, unless it says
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
            int poolTasks,
            Path scratchDir) {}

    private static final long SCRATCH_HEAP_BYTES = 16 << 20;

    private final Settings settings;
    private final Catalog catalog;
    private final CatalogSchema schema;
    private final Peers peers;
    private final Plans plans;
    private final Sinks sinks;
    private final SinkLedger ledger;
    private final Pools pools;
    private final Supplier<Control> joining;
    private final Time time;

    private final Scratch.Space scratch;
    private final TableLog log;
    private final Statements statements;
    private final PreparedTexts texts = new PreparedTexts();
    private final Subscriptions subscriptions;
    private volatile @Nullable Control control;
    private boolean closed;

    /** It asks Kafka nothing, and takes no statement, until it has {@linkplain #join joined} its deployment. */
    public Engine(Resources given, PoolHost host, PeerLink link, Settings settings, SinkTargets tables) {
        this.time = given.time();
        this.settings = settings;
        Names names = new Names(settings.prefix(), time);
        ClusterWithSets cluster = new ClusterWithSets(given.cluster(), names.setsTopic(), names::isInternal);
        Resources resources = given.on(cluster);
        this.scratch =
                new Scratch.Space(settings.scratchDir(), resources.cache(), resources.sizes(), SCRATCH_HEAP_BYTES);
        this.catalog = new Catalog(cluster, names.catalogTopic());
        this.peers = new Peers(link, time, resources.cache(), this::members);
        this.pools = new Pools(catalog, names, resources, host, peers);
        PoolDefinitions poolDefinitions = new PoolDefinitions(catalog, names, pools, settings.poolTasks());
        this.ledger = new SinkLedger(cluster, names.ledgerTopic());
        SinkTargets targets = new Targets(cluster, resources.registry(), scratch, ledger, names::sinkWriter, tables);
        this.log = new TableLog(catalog, cluster, names.tableWriter(), pools::admit);
        this.plans = new Plans(
                catalog, peers, entry -> new Running(entry, cluster, log, settings.readTimeout(), pools::recheck));
        QueryRoom room = new QueryRoom(time, scratch, Runtime.getRuntime().maxMemory());
        this.sinks = new Sinks(catalog, plans, pools, link, targets, time, settings.readTimeout());
        this.schema = new CatalogSchema(
                catalog,
                cluster,
                resources.registry(),
                names,
                plans,
                new Statuses(plans, pools, sinks, cluster, settings.readTimeout()),
                room,
                settings.minBuckets(),
                resources.functions(),
                Map.of(),
                Set.of(),
                Set.of(),
                Caller.OWNER);
        Replacements replacements = new Replacements(catalog, schema, plans, pools, targets, settings);
        Indexes indexes = new Indexes(catalog, schema, plans, replacements);
        Definitions definitions = new Definitions(catalog, replacements, indexes, poolDefinitions);
        Queries queries = new Queries(
                catalog,
                plans,
                pools,
                cluster,
                resources.registry(),
                room,
                settings.readTimeout(),
                settings.queryTimeout(),
                Access.ALL);
        this.statements =
                new Statements(settings, definitions, queries, new TableWrites(log, plans, time), link, schema);
        this.subscriptions = new Subscriptions(time, name -> view(name).state(), this::deadline, scratch);
        plans.onSubscribed(subscriptions::expect);
        this.joining = () -> {
            catalog.open();
            cluster.checkUsable(names.catalogTopic(), names.unusedGroup());
            new Ownership(catalog, names, host).join(settings.application(), settings.prefixIsChosen());
            catalog.change(poolDefinitions::ensureMain);
            Directories.delete(scratch.directory());
            return new Control(
                    time,
                    plans,
                    sinks,
                    peers,
                    new Mover(
                            poolDefinitions,
                            cluster,
                            host,
                            ledger,
                            () -> peers.addresses().size() + 1),
                    new Switchover(catalog, replacements, indexes, plans, sinks),
                    new Leftovers(catalog, cluster, names, host, pools, ledger),
                    new TableUpkeep(
                            log,
                            new TableHistories(
                                    catalog,
                                    cluster,
                                    plans,
                                    log,
                                    resources.pace().historyBytes())));
        };
    }

    /** Returns once the catalog is read. Views start in the background. It may be called again, after a failure too, by one thread at a time. */
    public Engine join() {
        if (control == null) {
            Control started = joining.get();
            synchronized (this) {
                control = started;
                if (closed) {
                    started.close();
                }
            }
        }
        return this;
    }

    /** Says why one of the pools does not run here, if any has failed. */
    public Optional<String> poolFailure() {
        return pools.anyFailure();
    }

    private Set<String> members() {
        return pools.members();
    }

    /** Runs statements in turn. Each takes effect alone unless they say BEGIN and COMMIT, and the first that fails ends the text. */
    public List<Result> execute(String sql, List<? extends @Nullable Object> parameters) {
        return execute(sql, parameters, Caller.OWNER);
    }

    /** The parameters are strings, {@code BigDecimal}s, booleans and nulls. */
    public List<Result> execute(String sql, List<? extends @Nullable Object> parameters, Caller caller) {
        return attempt(sql, parameters, caller, Supplier::get).orThrow();
    }

    /**
     * The same, for a caller who wants the results before a failure too. It throws only if no statement may begin. Takes what runs each
     * query, and may cancel it by interrupting its thread. Nothing else may be interrupted.
     */
    public Outcome attempt(
            String sql,
            List<? extends @Nullable Object> parameters,
            Caller caller,
            Function<Supplier<Result>, Result> cancelably) {
        List<Prepared> all =
                texts.of(sql, parameters.stream().map(Parameters::kindOf).toList(), caller);
        for (Prepared prepared : all) {
            SqlStatement statement = prepared.statement();
            if (statement.copyOptions().isPresent()) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error("COPY is supported only through PostgreSQL's protocol");
            }
            if (!statement.isQuery() && statement.onSession().isEmpty()) {
                caller.access().check(statement.onlyReads());
            }
        }
        List<@Nullable String> values = new ArrayList<>();
        parameters.forEach(value -> values.add(value == null ? null : value.toString()));
        try (Session session = openSession(caller)) {
            return Outcome.of(all, session, values, cancelably);
        }
    }

    PreparedTexts texts() {
        return texts;
    }

    private void checkJoined() {
        if (control == null) {
            throw SqlState.CANNOT_CONNECT_NOW.error("Riffle has not yet joined its deployment in Kafka");
        }
    }

    public Session openSession(Caller caller) {
        checkJoined();
        return new Session(this, statements, scratch, caller);
    }

    /** See {@link Initializer}. */
    public void initialize(String sql) {
        try (Session session = openSession(Caller.OWNER)) {
            SqlStatement.parse(sql).forEach(new Initializer(statements, session)::run);
        }
    }

    /** All definitions as one text, and the way to make them match another. */
    public DefinitionFiles definitions() {
        checkJoined();
        return new DefinitionFiles(statements.definitions());
    }

    /** Runs an INSERT, UPDATE or DELETE that another instance has passed on, and returns its result. */
    public byte[] changeHere(byte[] statement) {
        catalog.refresh();
        Map.Entry<Call, Caller> call = Call.read(statement, texts);
        return SessionZone.during(
                call.getValue().settings().zone(),
                () -> statements.askedBy(call.getValue()).changeHere(call.getKey()));
    }

    /** Commits a transaction that another instance has passed on. */
    public void commitHere(byte[] diffs) {
        catalog.refresh();
        statements.commitHere(diffs);
    }

    static boolean standsAsWritten(Entry entry, SqlStatement statement) {
        return SqlStatement.parse(entry.relation().sql()).stream().anyMatch(statement::definesSameAs);
    }

    private List<Relation> relations() {
        return statements.relations();
    }

    /** The cluster as tables see it. */
    public ClusterWithSets cluster() {
        return schema.cluster();
    }

    /** What statements can name. */
    public Schema schema() {
        return schema;
    }

    /** All materialized views, by name. */
    public List<Running> views() {
        return plans.snapshot().views();
    }

    /** A view that a caller may not see is not there. */
    public Running view(String name, Access access) {
        if (access.isLimited()
                && (!access.allows(name)
                        || schema.find(name)
                                .filter(found -> !found.isMaterializedView())
                                .isPresent())) {
            throw SqlState.UNDEFINED_TABLE.error("view %s does not exist", TextForm.quote(name));
        }
        return view(name);
    }

    /** Those of a view's indexes that can be read. */
    public List<Running> indexesOf(Running view) {
        return schema.indexesOf(view.relation()).stream()
                .filter(schema::isReady)
                .flatMap(index -> plans.find(index.id()).stream())
                .toList();
    }

    /** What runs under an id, also if it has been replaced. */
    public Optional<Running> running(String id) {
        return plans.find(id);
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

    /** The census of a view or a stored table, with the sizes of its indexes, which it owns. */
    public Census withIndexes(Running relation, Census own) {
        Census all = own;
        for (Entry index : schema.lineage().indexesOf(relation.relation().id())) {
            all = all.withIndex(
                    index.name(),
                    plans.find(index.id())
                            .map(running -> running.state().censusSoFar())
                            .orElse(Census.NONE));
        }
        return all;
    }

    /** What keeps the rows of a table, if those are stored. */
    public Optional<Running> rowsOf(Relation table) {
        return plans.find(table.id());
    }

    public boolean followsCatalog() {
        return catalog.isFollowing();
    }

    public Statuses statuses() {
        return schema.monitor();
    }

    /** The newest messages of a user's topic, or those of one partition before an offset. */
    public List<TopicMessage> browse(String topic, OptionalInt partition, OptionalLong before, int limit) {
        return new TopicBrowser(schema).newest(topic, partition, before, limit);
    }

    public Sinks sinks() {
        return sinks;
    }

    public Peers peers() {
        return peers;
    }

    /**
     * Follows a view's changes, from its content on or after an epoch.
     *
     * @param wanted is given the view's columns
     */
    public Subscription subscribe(
            String name,
            Caller caller,
            HostFunctions functions,
            Function<List<Field>, Excerpt> wanted,
            OptionalLong after) {
        Access access = caller.access();
        try {
            view(name, access);
            return subscriptions.open(
                    name,
                    fields -> new Interest(
                            wanted.apply(fields).where(access.condition(name, fields)),
                            functions,
                            caller.settings().zone(),
                            access),
                    after);
        } catch (RetiredException e) {
            throw SqlState.CANNOT_CONNECT_NOW.error("%s; subscribe again", String.valueOf(e.getMessage()));
        }
    }

    public int subscribers() {
        return subscriptions.count();
    }

    /** Adds the rows of some JSON Lines to one of Riffle's own tables, all or none. The result has the table's columns. */
    public Result load(String table, InputStream lines) throws IOException {
        catalog.refresh();
        Relation relation = StagedRows.ownTable(table, schema);
        try (StagedRows rows = new StagedRows(relation, scratch)) {
            rows.addLines(lines);
            statements.load(relation.id(), rows);
            return new Result("COPY", rows.fields(), List.of(), rows.count(), InputErrors.NONE);
        }
    }

    /** Adds the rows that another instance has staged for the table with an id, and returns how many. */
    public long loadHere(String tableId, InputStream sent) throws IOException {
        catalog.refresh();
        try (StagedRows rows = new StagedRows(plans.of(tableId).relation(), scratch)) {
            rows.addSent(sent);
            statements.writes().load(tableId, rows);
            return rows.count();
        }
    }

    /** What a table waits for in any pool that reads it, if one of its source's transactions is not whole. */
    public Optional<String> waitsFor(Table table) {
        return pools.latestCuts().stream()
                .flatMap(cut -> Stream.ofNullable(
                        cut.waits().get(table.timing().markers().topic())))
                .findFirst();
    }

    /** When a read that starts now stops waiting. */
    public Deadline deadline() {
        return time.after(settings.readTimeout());
    }

    @Override
    public void close() {
        subscriptions.close();
        Control started;
        synchronized (this) {
            closed = true;
            started = control;
        }
        Optional.ofNullable(started).ifPresent(Control::close);
        log.close();
        ledger.close();
        peers.close();
        catalog.close();
    }
}
