package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Deadline;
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

    /** A successor that keeps nothing of a broken table. */
    Entry anew(Entry old, Relation altered) {
        return draft(
                withNewId(altered), Math.max(schema.minBuckets(), old.plan().buckets()));
    }

    private Relation withNewId(Relation table) {
        return Relation.ofTable(schema.newId(), table.sql(), requireNonNull(table.table()), null);
    }

    /** A successor that reads the topic again, and inherits the rows whose messages have expired. */
    Entry heir(Entry old, Relation altered) {
        Table table = current(altered);
        List<Long> starts = new Starts(schema.cluster()).of(table);
        if (!table.reading().allowsTruncated()) {
            refuseIfRowsStayAsTheyAre(old, table, starts);
        }
        // With other options a message may name another key, or one where it named none.
        boolean addsColumn = table.fields().size()
                > requireNonNull(old.relation().table()).fields().size();
        List<Long> ends = addsColumn ? schema.cluster().endOffsets(table.topic(), table.partitions()) : List.of();
        Relation relation = withNewId(altered).withPlan(TablePlanner.heir(table, old.relation(), starts, ends));
        return schema.draft(relation, Set.of(), Schema.MAIN_POOL)
                .reading(Map.of(table.topic(), starts), old.topicIds())
                .with(old.options());
    }

    /** An entry as it takes over from another. An heir then imports nothing, and stands for all that its forebear has read. */
    static Entry succeeding(Entry old, Entry next) {
        if (next.relation().table() == null || !next.plan().isImporterOf(old.id())) {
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

    private void refuseIfRowsStayAsTheyAre(Entry old, Table table, List<Long> starts) {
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
            int width = requireNonNull(old.relation().table()).fields().size();
            throw SqlState.DATA_EXCEPTION.error(
                    "%s in %s %s of table \"%s\", such as %s: %s. To accept this, run ALTER TABLE %s SET (allow_truncated = true)",
                    table.fields().size() > width
                            ? "column \"" + table.fields().get(width).name() + "\" would be NULL"
                            : "the options would change nothing",
                    count[0],
                    count[0] == 1 ? "row" : "rows",
                    table.name(),
                    String.join(", ", samples),
                    Starts.describeCut(table, starts, cut.getAsInt()),
                    table.name());
        }
    }
}
