package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Casts;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TableComparison;
import io.riffle.core.time.Deadline;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.engine.catalog.Entry;
import io.riffle.serdes.KeyedRows;
import io.riffle.serdes.Stamps;
import io.riffle.sql.physical.TablePlanner;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.topology.input.Claim;
import io.riffle.topology.read.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** Drafts the entries of keyed tables over users' topics, which are stored once for all that read them. */
record StoredTables(CatalogSchema schema, Plans plans) {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    /** Whether it is a table that has no plan yet, and should. */
    static boolean isDue(Relation relation) {
        Table table = relation.table();
        return table != null && table.isUpserted() && relation.plan() == null;
    }

    /** The table as it is read from where its topic begins now. */
    Entry draft(Relation relation, int minBuckets) {
        Table table = current(relation);
        Entry entry = schema.draft(relation.withPlan(TablePlanner.plan(table, minBuckets)), Set.of(), Schema.MAIN_POOL);
        return new Starts(schema.cluster())
                .lostBeginning(table, requireNonNull(entry.starts().get(table.topic())))
                .map(loss -> entry.with(Map.of(ExpiredInput.TRUNCATED, loss)))
                .orElse(entry);
    }

    private Table current(Relation relation) {
        Table table = requireNonNull(relation.table());
        return table.withPartitions(schema.cluster().required(table.topic()).partitions());
    }

    /** Whether it is a stored table that can never go on with its topic. */
    boolean isBroken(Entry entry) {
        Optional<Table> read = Optional.ofNullable(entry.relation().plan())
                .flatMap(Plan::storedSource)
                .map(Node.Source::table);
        return read.isPresent()
                && (!new Starts(schema.cluster()).stillFit(entry)
                        || (read.get().keysStayInPlace()
                                && current(entry.relation()).partitions()
                                        > read.get().partitions())
                        || plans.of(entry.id())
                                .state()
                                .failureOfItsOwn()
                                .filter(cause -> cause.contains(Claim.REMEDY))
                                .isPresent());
    }

    /** A successor that keeps nothing of a table. */
    Entry anew(Entry old, Relation altered) {
        Relation relation = withNewId(altered);
        Plan before = old.relation().plan();
        return isDue(relation)
                ? draft(relation, Math.max(schema.minBuckets(), before == null ? 1 : before.buckets()))
                : schema.draft(relation, Set.of(), Schema.MAIN_POOL);
    }

    private Relation withNewId(Relation table) {
        return Relation.ofTable(schema.newId(), table.sql(), requireNonNull(table.table()), null);
    }

    /** A successor that reads the topic again, and inherits the rows whose messages have expired. */
    Entry heir(Entry old, Relation altered) {
        Table table = current(altered);
        List<Long> starts = new Starts(schema.cluster()).of(table);
        Table before = requireNonNull(old.relation().table());
        TableComparison change = new TableComparison(before, table);
        List<Integer> origins = new ArrayList<>(change.origins());
        Optional<String> effect =
                change.keepsOptions() ? Optional.empty() : Optional.of("the options would change nothing");
        for (int column = origins.size() - 1; column >= 0; column--) {
            Field field = table.fields().get(column);
            int origin = origins.get(column);
            if (origin < 0
                    || !Casts.isAssignable(
                            before.fields().get(origin).type().kind(),
                            field.type().kind())) {
                origins.set(column, -1);
                effect = Optional.of("column \"" + field.name() + "\" would be NULL");
            } else if (table.required().contains(column) && !before.required().contains(origin)) {
                effect = Optional.of("column \"" + field.name() + "\" would not be checked");
            }
        }
        effect.filter(any -> !table.reading().allowsTruncated())
                .ifPresent(what -> refuseIfRowsStayAsTheyAre(old, table, starts, what));
        // With other options or types a message may name another key, or one where it named none.
        boolean keepsKeys = change.keepsOptions() && keyTypes(before).equals(keyTypes(table));
        List<Long> ends = keepsKeys ? schema.cluster().endOffsets(table.topic(), table.partitions()) : List.of();
        Relation relation =
                withNewId(altered).withPlan(TablePlanner.heir(table, old.relation(), starts, ends, origins));
        return schema.draft(relation, Set.of(), Schema.MAIN_POOL)
                .reading(Map.of(table.topic(), starts), old.topicIds())
                .with(old.options());
    }

    private static List<Type> keyTypes(Table table) {
        return table.key().stream()
                .map(column -> table.fields().get(column).type())
                .toList();
    }

    /** An entry as it takes over from another. An heir then imports nothing, and stands for all that its forebear has read. */
    static Entry succeeding(Entry old, Entry next) {
        if (next.relation().table() == null
                || next.relation().plan() == null
                || !next.plan().isImporterOf(old.id())) {
            return next;
        }
        Map<String, List<Long>> starts = new HashMap<>();
        next.starts().forEach((topic, own) -> {
            List<Long> first = requireNonNull(old.starts().get(topic));
            starts.put(
                    topic,
                    IntStream.range(0, own.size())
                            .mapToObj(index -> index < first.size() ? first.get(index) : 0L)
                            .toList());
        });
        return next.withPlan(next.plan().withImports(List.of())).reading(starts, next.topicIds());
    }

    private void refuseIfRowsStayAsTheyAre(Entry old, Table table, List<Long> starts, String effect) {
        List<Long> before = requireNonNull(old.starts().get(table.topic()));
        OptionalInt cut = IntStream.range(0, starts.size())
                .filter(index -> starts.get(index) > (index < before.size() ? before.get(index) : 0))
                .findFirst();
        if (cut.isEmpty()) {
            return;
        }
        Running stored = plans.of(old.id());
        Deadline deadline = schema.cluster().time().after(PATIENCE);
        stored.awaitFresh(deadline);
        KeyedRows layout = new KeyedRows(old.plan().storedSource().orElseThrow());
        long[] count = {0};
        List<String> samples = new ArrayList<>();
        try (Lease lease = stored.state().lease(deadline)) {
            lease.scan(Lease.Part.ROWS, Batch.EMPTY, rows -> {
                Stamps stamps = layout.stamps(rows);
                Batch expired = rows.filter(row -> stamps.isBefore(row, starts));
                count[0] += expired.size();
                IntStream.range(0, Math.min(expired.size(), 3 - samples.size()))
                        .forEach(row -> samples.add(KeyedRows.describeKey(table, expired, row)));
            });
        }
        if (count[0] > 0) {

            throw SqlState.DATA_EXCEPTION.error(
                    "%s in %s %s of table \"%s\", such as %s: %s. To accept this, run ALTER TABLE %s SET (allow_truncated = true)",
                    effect,
                    count[0],
                    count[0] == 1 ? "row" : "rows",
                    table.name(),
                    String.join(", ", samples),
                    Starts.describeCut(table, starts, cut.getAsInt()),
                    table.name());
        }
    }
}
