package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Deadline;
import io.riffle.core.time.Time;
import io.riffle.core.type.Field;
import io.riffle.core.type.SessionZone;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.PeerLink;
import io.riffle.kafka.Partition;
import io.riffle.sql.Command;
import io.riffle.sql.Rewording;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.Statement;
import io.riffle.topology.read.RetiredException;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs single statements, each of which takes effect alone. */
record Statements(
        Engine.Settings settings,
        Definitions definitions,
        Queries queries,
        TableWrites writes,
        PeerLink peers,
        CatalogSchema schema) {
    /** A definition is stored and parsed again by every view above it. */
    private static final int MAX_DEFINITION_CHARS = 1 << 20;

    /** CREATE OR REPLACE and CREATE INDEX wait this long, so that a script goes on with what they made of a small view. */
    private static final Duration SWITCH_WAIT = Duration.ofSeconds(10);

    /** A call of another instance. */
    @FunctionalInterface
    interface PeerCall<T> {
        T at(String peer) throws IOException;
    }

    Statements askedBy(Caller caller) {
        return new Statements(settings, definitions, queries.askedBy(caller), writes, peers, schema.seenBy(caller));
    }

    Catalog catalog() {
        return definitions.catalog();
    }

    private Time time() {
        return queries.cluster().time();
    }

    /** Takes what a query's {@link Snapshot} does, and what hears of the table that a write may change. */
    Result execute(Call call, @Nullable Map<Partition, Long> floor, Consumer<Relation> written) {
        if (call.prepared().statement().changesSchema()) {
            return define(call.prepared().statement().qualified(schema));
        }
        Contents known = catalog().contents();
        Prepared.Bound bound;
        try {
            bound = bind(call);
        } catch (SqlException e) {
            if (catalog().contents().hasSwitchedSince(known)) {
                return execute(call, floor, written);
            }
            throw e;
        }
        try {
            if (bound.command() instanceof Command.Select select) {
                return queries.run(select, floor, known);
            }
            if (bound.command() instanceof Command.Write write) {
                written.accept(write.table());
                return atLeader(
                                write.table().id(),
                                leader -> peers.change(
                                        leader, call.toBytes(bound.statement(), schema.caller()), patience()))
                        .map(answer -> resultOf(write, new ByteReader(answer)))
                        .orElseGet(() -> writes.apply(write, queries));
            }
        } catch (RetiredException e) {
            return execute(call, floor, written);
        }
        return show(bound.command());
    }

    Prepared.Bound bind(Call call) {
        return call.prepared().bind(schema, call.texts(), call.nowMicros(), settings.topKForm());
    }

    /** Answers a SHOW or an EXPLAIN. */
    Result show(Command command) {
        if (command instanceof Command.Explain explain) {
            return Result.explanation(explain);
        }
        if (command instanceof Command.ShowTopics) {
            return schema().topics().show();
        }
        if (command instanceof Command.ShowPools) {
            return queries.pools().show();
        }
        if (command instanceof Command.ShowCreate show) {
            return Result.text(
                    "SHOW",
                    List.of("name", "sql"),
                    show.relations().stream()
                            .map(relation -> List.of(relation.name(), Rewording.standalone(relation, schema)))
                            .toList());
        }
        if (command instanceof Command.Describe describe) {
            return describe(describe.relation(), describe.columns());
        }
        Command.Show show = (Command.Show) command;
        Statement.ObjectKind kind = show.kind();
        if (kind == Statement.ObjectKind.INDEX) {
            return definitions.indexes().show();
        }
        return Result.text(
                "SHOW",
                List.of("name", "sql"),
                relations().stream()
                        .filter(relation ->
                                show.onlyMaterialized() ? relation.isMaterializedView() : relation.kind() == kind)
                        .map(relation -> List.of(relation.name(), relation.sql()))
                        .toList());
    }

    /** A view's key is what it is arranged by. */
    private Result describe(Relation relation, List<Field> columns) {
        Table table = relation.table();
        Plan plan = relation.plan();
        List<String> key = table != null
                ? table.key().stream().map(column -> columns.get(column).name()).toList()
                : plan != null ? plan.view().keyNames() : List.of();
        Map<String, Statement.Default> defaults = relation.defaults();
        Map<String, String> comments = schema.commentsOn(relation);
        return Result.typed(
                "SHOW",
                Stream.of("name", "type", "nullable", "key", "default", "comment")
                        .map(name -> new Field(name, name.matches("nullable|key") ? Type.BOOLEAN : Type.TEXT))
                        .toList(),
                columns.stream()
                        .map(column -> Arrays.<@Nullable String>asList(
                                column.name(),
                                column.type().toString(),
                                String.valueOf(
                                        table == null || !table.required().contains(columns.indexOf(column))),
                                String.valueOf(key.contains(column.name())),
                                Optional.ofNullable(defaults.get(column.name()))
                                        .map(Statement.Default::text)
                                        .orElse(null),
                                comments.get(column.name())))
                        .toList());
    }

    /** Writers fence each other, so all changes go to the instance that has the tables' bucket 0. Nothing if that is this one, or none. */
    <T> Optional<T> atLeader(String tableId, PeerCall<T> call) {
        Optional<String> leader = queries.plans().of(tableId).state().leader();
        try {
            return leader.isEmpty() ? Optional.empty() : Optional.of(call.at(leader.get()));
        } catch (ConnectException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                    "the instance that writes the table did not answer, so the statement may or may not have taken effect: %s",
                    String.valueOf(e.getMessage()));
        }
    }

    /** Runs a write that another instance has passed on. */
    byte[] changeHere(Call call) {
        if (!(bind(call).command() instanceof Command.Write write)) {
            throw SqlState.PROTOCOL_VIOLATION.error("the statement changes no table");
        }
        try {
            Result result = writes.apply(write, queries);
            ByteWriter out = new ByteWriter(64).writeLong(result.rowCount());
            return out.writeAll(result.rows(), out::writeBatch).toBytes();
        } catch (RetiredException e) {
            return changeHere(call);
        }
    }

    private static Result resultOf(Command.Write write, ByteReader answer) {
        long count = answer.readLong();
        return new Result(
                write.change().verb().name(),
                write.change().returning().fields(),
                answer.readAll(answer::readBatch),
                count,
                InputErrors.NONE);
    }

    /** Adds all the rows or none. */
    void load(String tableId, StagedRows rows) {
        if (rows.count() > 0
                && atLeader(tableId, leader -> peers.load(leader, tableId, rows.toSend()))
                        .isEmpty()) {
            writes.load(tableId, rows);
        }
    }

    /** Takes a statement whose names need no search path. It means the same in every time zone. */
    Result define(SqlStatement statement) {
        return define(statement, false);
    }

    static void checkLength(SqlStatement statement) {
        if (statement.text().length() > MAX_DEFINITION_CHARS) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "a definition may have at most %s characters", MAX_DEFINITION_CHARS);
        }
    }

    /** See {@link Definitions#define}. */
    Result define(SqlStatement statement, boolean joins) {
        checkLength(statement);
        TableChanges.awaitStarted(definitions.replacements(), List.of(statement));
        String tag = SessionZone.during(
                ZoneOffset.UTC, () -> catalog().exclusively(() -> definitions.define(statement, joins)));
        statement
                .alteredTable()
                .or(() -> statement
                        .created()
                        .filter(any -> statement.createdKind().equals(Optional.of(Statement.ObjectKind.TABLE))
                                && statement.replaces()))
                .ifPresent(name ->
                        TableChanges.await(definitions.replacements(), name, time().after(settings.queryTimeout())));
        Deadline deadline = time().after(SWITCH_WAIT);
        while (isUnderWay(statement) && !deadline.hasPassed()) {
            time().sleep(10);
        }
        return Result.done(tag, 0);
    }

    /** Whether a replacement has yet to take over, an index to be built, or something that was dropped to go. */
    private boolean isUnderWay(SqlStatement statement) {
        if (statement.createsIndex()) {
            return catalog().standing().stream()
                    .filter(entry ->
                            entry.relation().isIndex() && entry.relation().sql().equals(statement.text()))
                    .anyMatch(index -> !schema().isReady(index.relation())
                            && definitions.replacements().failure(index).isEmpty());
        }
        return statement
                .created()
                .map(name -> catalog().find(name, Entry.Role.BUILDING).isPresent()
                        || !definitions.replacements().group(name).isEmpty())
                .orElse(!catalog().entries(Entry.Role.DROPPED).isEmpty());
    }

    /** For a statement with no parameters. */
    Command compile(SqlStatement statement) {
        return Definitions.compile(statement, schema, settings);
    }

    /** By name. */
    List<Relation> relations() {
        return catalog().standing().stream()
                .map(Entry::relation)
                .sorted(Comparator.comparing(Relation::name))
                .toList();
    }

    void dropIfStanding(Relation relation) {
        catalog().change(() -> {
            if (catalog()
                    .findById(relation.id())
                    .filter(entry -> entry.is(Entry.Role.STANDING))
                    .isPresent()) {
                definitions.apply(new Command.Drop("DROP", List.of(relation), false));
            }
        });
    }

    /** Commits the diffs of a transaction, by the ids of their tables. */
    void commit(SortedMap<String, Batch> diffs) {
        if (!diffs.isEmpty()
                && atLeader(diffs.firstKey(), leader -> {
                            ByteWriter out = new ByteWriter(1024);
                            out.writeAll(
                                    diffs.entrySet(),
                                    table -> out.writeText(table.getKey()).writeBatch(table.getValue()));
                            peers.commit(leader, out.toBytes(), patience());
                            return leader;
                        })
                        .isEmpty()) {
            writes.commit(diffs);
        }
    }

    void commitHere(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        SortedMap<String, Batch> diffs = new TreeMap<>();
        in.readAll(() -> diffs.put(in.readText(), in.readBatch()));
        writes.commit(diffs);
    }

    private Duration patience() {
        return settings.readTimeout().plus(settings.queryTimeout());
    }
}
