package io.riffle.starter.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.type.TextForm;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import io.riffle.starter.catalog.Catalog;
import io.riffle.starter.catalog.Entry;
import io.riffle.starter.sink.SinkRunner;
import io.riffle.starter.sink.SinkTargets;
import io.riffle.topology.streams.Cluster;
import io.riffle.topology.streams.Resources;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs statements. It is safe for many threads. */
public final class Engine implements AutoCloseable {
    /** See {@code RiffleProperties}. */
    public record Settings(
            String prefix, int tablePartitions, Duration readTimeout, Optional<Node.TopK.Form> topKForm) {}

    private final Settings settings;
    private final Catalog catalog;
    private final Schema schema;
    private final Supervisor supervisor;
    private final Definitions definitions;
    private final Queries queries;

    /** Returns once the catalog is read. Views start in the background. */
    public Engine(Resources resources, Settings settings, SinkTargets targets) {
        Cluster cluster = resources.cluster();
        Names names = new Names(settings.prefix());
        this.settings = settings;
        this.catalog = new Catalog(cluster, names.catalogTopic());
        this.schema = new CatalogSchema(catalog, cluster, resources.registry(), names);
        this.supervisor = new Supervisor(catalog, names, resources, settings.readTimeout(), targets);
        this.definitions = new Definitions(catalog, cluster, names, settings.tablePartitions(), targets);
        this.queries = new Queries(supervisor, cluster, resources.registry(), settings.readTimeout());
    }

    /** Runs statements in turn. Each takes effect alone, and the first that fails ends the text. */
    public List<Result> execute(String sql, List<? extends @Nullable Object> parameters) {
        List<SqlStatement> statements = SqlStatement.parse(sql);
        List<Result> results = new ArrayList<>();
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
     * are changes to tables that stood before.
     */
    public void initialize(String sql) {
        Set<String> stoodBefore = catalog.standing().stream().map(Entry::id).collect(Collectors.toSet());
        for (SqlStatement statement : SqlStatement.parse(sql)) {
            Optional<Entry> existing =
                    statement.created().or(statement::alteredTable).flatMap(catalog::find);
            boolean done = existing.isPresent()
                    ? standsAsWritten(existing.get(), statement)
                    : !statement.changesSchema()
                            && compile(statement, List.of()) instanceof Command.Change change
                            && stoodBefore.contains(change.table().id());
            try {
                if (!done) {
                    execute(statement, List.of());
                }
            } catch (SqlException e) {
                throw e.state() == SqlState.DUPLICATE_TABLE
                        ? e.within("the definition differs from the one that stands, and does not say OR REPLACE")
                        : e;
            }
        }
    }

    private Result execute(SqlStatement statement, List<? extends @Nullable Object> parameters) {
        if (statement.changesSchema()) {
            return define(statement);
        }
        Command command = compile(statement, parameters);
        if (command instanceof Command.Select select) {
            return queries.run(select.plan(), null);
        }
        if (command instanceof Command.Change change) {
            return Result.done(
                    change.verb().name(),
                    supervisor.of(change.table().id()).writer().apply(change, queries));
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

    private Result define(SqlStatement statement) {
        record Outcome(String tag, @Nullable Entry created) {}
        Outcome outcome = catalog.exclusively(() -> {
            Command command = compile(statement, List.of());
            if (command instanceof Command.CreateTable create) {
                return new Outcome("CREATE TABLE", definitions.createTable(create));
            }
            if (command instanceof Command.AlterTable alter) {
                return new Outcome("ALTER TABLE", definitions.alterTable(alter));
            }
            if (command instanceof Command.CreateView create) {
                boolean unchanged = catalog.find(create.name())
                        .filter(entry -> standsAsWritten(entry, statement)
                                && create.plan().equals(entry.relation().plan()))
                        .isPresent();
                return new Outcome("CREATE MATERIALIZED VIEW", unchanged ? null : definitions.createView(create));
            }
            if (command instanceof Command.CreateSink create) {
                return new Outcome("CREATE SINK", definitions.createSink(create));
            }
            if (command instanceof Command.AlterSink alter) {
                return new Outcome("ALTER SINK", definitions.alterSink(alter));
            }
            if (command instanceof Command.Drop drop) {
                definitions.drop(drop);
                return new Outcome(drop.tag(), null);
            }
            return new Outcome(((Command.Nothing) command).tag(), null);
        });
        // The catalog has the change, so it will be carried out even if this first try fails.
        Entry created = outcome.created();
        if (created != null && created.relation().plan() != null) {
            Supervisor.attempt(() -> supervisor.of(created.id()).ensureRunning());
        }
        Supervisor.attempt(supervisor::reap);
        return Result.done(outcome.tag(), 0);
    }

    private static boolean standsAsWritten(Entry entry, SqlStatement statement) {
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

    /** All views, by name. */
    public List<Running> views() {
        return relations().stream()
                .filter(Relation::isView)
                .flatMap(relation -> supervisor.find(relation.id()).stream())
                .toList();
    }

    public Running view(String name) {
        return catalog.find(name)
                .filter(entry -> entry.relation().isView())
                .flatMap(entry -> supervisor.find(entry.id()))
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("view %s does not exist", TextForm.quote(name)));
    }

    /** All sinks, by name. */
    public List<SinkRunner> sinks() {
        return supervisor.sinks().stream()
                .sorted(Comparator.comparing(sink -> sink.spec().name()))
                .toList();
    }

    public SinkRunner sink(String name) {
        return sinks().stream()
                .filter(sink -> sink.spec().name().equals(name))
                .findFirst()
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("sink %s does not exist", TextForm.quote(name)));
    }

    /** When a read that starts now stops waiting. */
    public Instant deadline() {
        return Instant.now().plus(settings.readTimeout());
    }

    @Override
    public void close() {
        supervisor.close();
        catalog.close();
    }
}
