package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conversion;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TableComparison;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Drafts new tables, and the next definitions of those that stand. A table whose stored rows change is built anew beside the old one. */
record TableChanges(Replacements replacements, Rebuild rebuild) {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Duration START_PATIENCE = Duration.ofSeconds(20);

    private CatalogSchema schema() {
        return rebuild.schema();
    }

    /** One of Riffle's own, and a keyed one, get a plan that keeps their rows. Returns what makes the topic of the first. */
    Runnable add(Command.CreateTable create) {
        String id = schema().newId();
        Table table = unlikeOthers(create.table(), id);
        Relation relation = Relation.ofTable(id, create.sql(), table, null);
        if (!relation.isOwnTable()) {
            rebuild.put(
                    StoredTables.isDue(relation)
                            ? replacements.tables().draft(relation, schema().minBuckets())
                            : schema().draft(relation, Set.of(), Schema.MAIN_POOL));
            return () -> {};
        }
        Table own = table.withTopic(
                schema().names().tableTopic(id),
                table.partitions() == 0 ? replacements.settings().tablePartitions() : table.partitions());
        rebuild.put(draftOwn(id, create.sql(), own));
        return () -> {
            schema().cluster().createTopic(own.topic(), own.partitions(), Map.of());
            schema().cluster().wish(own.topic(), TableHistories.topicConfig(0));
        };
    }

    /** A table that has been renamed keeps its first name in stored state. */
    private Table unlikeOthers(Table table, String id) {
        boolean isTaken = schema().lineage().standing().stream()
                .flatMap(entry -> Stream.ofNullable(entry.relation().table()))
                .anyMatch(other -> other.stateName().equals(table.name()));
        return isTaken
                ? table.withPast(
                        new Table.Past(table.name() + "#" + id, table.past().fieldNames(), List.of()))
                : table;
    }

    private Entry draftOwn(String id, String sql, Table table) {
        return schema().draft(
                        Relation.ofTable(id, sql, table, SqlStatement.planOfTable(table, schema())),
                        Set.of(),
                        Schema.MAIN_POOL);
    }

    /** Takes whether a CREATE TABLE may leave out columns that the table has. */
    void alter(Entry old, Command.AlterTable alter, SqlStatement statement, boolean prunes) {
        Relation altered = alter.altered();
        Table before = requireNonNull(old.relation().table());
        Table after = requireNonNull(altered.table());
        TableComparison change = new TableComparison(before, after);
        boolean isAlter = statement.alteredTable().isPresent();
        boolean isStored = old.relation().plan() != null;
        List<String> lost = change.lostColumns().stream()
                .filter(name ->
                        after.fields().stream().noneMatch(field -> field.name().equals(name)))
                .toList();
        if (!lost.isEmpty() && !isAlter && !prunes) {
            throw SqlState.INVALID_TABLE_DEFINITION.error(
                    "table \"%s\" would lose its column \"%s\"; only ALTER TABLE and riffle apply --prune drop a column, and only ALTER TABLE renames one",
                    old.name(), lost.get(0));
        }
        String why = describe(change, lost);
        boolean keepsRows = change.readsAlike() && after.fields().equals(before.fields());
        if (replacements.tables().isBroken(old)
                || before.isUpserted() != after.isUpserted()
                || (isStored && !old.relation().isOwnTable() && !change.keepsMessages())) {
            rebuild.replaceAnew(old, replacements.tables().anew(old, altered), why);
        } else if (isStored && !keepsRows) {
            rebuild.replace(
                    old,
                    old.relation().isOwnTable()
                            ? converting(old, altered)
                            : replacements.tables().heir(old, altered),
                    why);
        } else if (!after.equals(before)
                || !Engine.standsAsWritten(
                        old, SqlStatement.parse(altered.sql()).get(0))) {
            rebuild.amend(old.withRelation(altered.withPlan(old.relation().plan())), why);
        } else {
            return;
        }
        Entry draft = schema().lineage().find(old.name()).orElseThrow();
        rebuild.put(
                isAlter ? draft.formerly(old.formerly(), old.relation().sql(), statement.text()) : draft.formerly(""));
        if (alter.reshapes() && !change.readsAlike()) {
            rebuild.redefine(old.name());
        }
    }

    private static String describe(TableComparison change, List<String> lost) {
        List<String> parts = new ArrayList<>();
        Map<String, Type> types = change.before().fields().stream().collect(Collectors.toMap(Field::name, Field::type));
        for (Field field : change.after().fields()) {
            Type was = types.get(field.name());
            if (!field.type().equals(was)) {
                parts.add(
                        was == null
                                ? "column \"%s\" is new".formatted(field.name())
                                : "column \"%s\" goes from %s to %s".formatted(field.name(), was, field.type()));
            }
        }
        lost.forEach(name -> parts.add("column \"%s\" goes".formatted(name)));
        return parts.isEmpty() ? "its words have changed" : String.join(", ", parts);
    }

    /** The next definition of one of Riffle's own tables reads the same topic. Throws if a row that is there cannot be converted. */
    private Entry converting(Entry old, Relation altered) {
        Entry next = draftOwn(schema().newId(), altered.sql(), requireNonNull(altered.table()))
                .sharingTopic(true);
        riskOf(next).ifPresent(conversion -> {
            Running table = replacements.plans().of(old.id());
            Deadline deadline = schema().cluster().time().after(PATIENCE);
            table.awaitFresh(deadline);
            try (Lease lease = table.state().lease(deadline)) {
                new Changes(null, lease).scan(conversion::check);
            }
        });
        return next;
    }

    /** For a definition of one of Riffle's own tables that is being built: how it converts the rows, if that can fail. */
    static Optional<Conversion> riskOf(Entry building) {
        Table table = building.relation().table();
        return table == null || !building.sharesTopic() || Amendments.isOne(building)
                ? Optional.empty()
                : table.past().conversions().stream()
                        .reduce((earlier, later) -> later)
                        .filter(Conversion::mayFail);
    }

    /**
     * Waits a little for the tables that some statements change to be readable. Drafting may read their rows, and one that is
     * new could not start while the catalog is held for that.
     */
    static void awaitStarted(Replacements replacements, List<SqlStatement> statements) {
        Deadline deadline = replacements.schema().cluster().time().after(START_PATIENCE);
        for (SqlStatement statement : statements) {
            Optional<Running> table = statement
                    .alteredTable()
                    .or(statement::created)
                    .flatMap(replacements.catalog().contents()::standing)
                    .filter(entry -> entry.relation().table() != null && !Engine.standsAsWritten(entry, statement))
                    .flatMap(entry -> replacements.plans().find(entry.id()));
            try {
                table.ifPresent(found -> found.state().lease(deadline).close());
            } catch (SqlException | RetiredException e) {
                // Drafting says so, if it needs the rows.
            }
        }
    }

    /** Returns once a table's new definition has taken over, if it has one. If that fails, it is dropped and the table stays as it was. */
    static void await(Replacements replacements, String name, Deadline deadline) {
        Catalog catalog = replacements.catalog();
        Entry building = catalog.find(name, Entry.Role.BUILDING).orElse(null);
        if (building == null) {
            // What is produced from now on must be read as the table now says.
            replacements.pools().awaitFollowed(deadline.within(START_PATIENCE));
            return;
        }
        String root = building.life().root();
        BooleanSupplier isBuilding = () -> catalog.findById(building.id())
                .filter(entry -> entry.is(Entry.Role.BUILDING))
                .isPresent();
        String why = "it lost its place in its topic, met a row that it cannot convert, or was dropped";
        while (isBuilding.getAsBoolean()) {
            Optional<String> failure = replacements.failureOf(root);
            if (failure.isPresent() && root.equals(name)) {
                catalog.change(() -> catalog.put(isBuilding.getAsBoolean() ? replacements.cancelled(root) : List.of()));
                why = failure.get();
            } else if (deadline.hasPassed()) {
                throw SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                        "table \"%s\" is still being read again from its topic; the change takes effect once that is done",
                        name);
            }
            deadline.time().sleep(10);
        }
        boolean hasTakenOver = Amendments.isOne(building)
                ? catalog.find(name)
                        .filter(table -> table.relation()
                                .sql()
                                .equals(building.relation().sql()))
                        .isPresent()
                : !catalog.contents().wasDropped(building.id());
        if (!hasTakenOver) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "table \"%s\" stays as it was, since it could not be read again: %s", name, why);
        }
    }
}
