package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Plan;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Partition;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.operator.StoredTable;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.RetiredException;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Has stored tables forget their deleted keys. A delete is remembered because an older message of its key may lie unread in another
 * partition. That was written before the delete, so it lies before the end that its partition has at any time after the delete was
 * read. Once the table has read up to such ends, the deletes that it had read before they were taken have done their work.
 */
final class DeletedKeys {
    private static final long ROUND_MILLIS = 2000;

    /** @param read how far the table had read when the ends were taken */
    private record Goal(SortedMap<Integer, Long> read, Map<Partition, Long> ends, boolean isTold) {}

    private final Plans plans;
    private final Pools pools;
    private final Time time;
    private final Map<String, Goal> goals = new HashMap<>();

    DeletedKeys(Plans plans, Pools pools, Time time) {
        this.plans = plans;
        this.pools = pools;
        this.time = time;
    }

    /** Returns when to look again. */
    long advance() {
        List<Entry> tables = plans.snapshot().contents().entries(Entry.Role.STANDING).stream()
                .filter(DeletedKeys::remembers)
                .toList();
        goals.keySet().retainAll(tables.stream().map(Entry::id).toList());
        for (Entry table : tables) {
            try {
                plans.find(table.id()).filter(DeletedKeys::hasAnyHere).ifPresent(this::advance);
            } catch (SqlException | RetiredException e) {
                // The table says itself what is wrong, and the next round tries again.
                goals.remove(table.id());
            }
        }
        return tables.isEmpty() ? Time.NEVER : ROUND_MILLIS;
    }

    /** Where timestamps alone decide, an older message may come at any time. */
    private static boolean remembers(Entry entry) {
        return Optional.ofNullable(entry.relation().plan())
                .flatMap(Plan::storedSource)
                .filter(source ->
                        !source.table().keysStayInPlace() && !source.table().isLatestByTimestamp())
                .isPresent();
    }

    private static boolean hasAnyHere(Running table) {
        return table.state().leads()
                && table.state().census().orElse(Census.NONE).arrangements().stream()
                        .anyMatch(part -> part.name().startsWith(StoredTable.OTHERS) && part.records() > 0);
    }

    private void advance(Running table) {
        ViewState state = table.state();
        String id = table.relation().id();
        Goal goal = goals.get(id);
        if (goal != null && !goal.isTold()) {
            if (state.lag(goal.ends()) > 0) {
                return;
            }
            state.awaitOffsets(goal.ends(), time.after(Duration.ofMillis(ROUND_MILLIS)));
            pools.find(table.pool()).ifPresent(pool -> pool.hint(state.spec(), new Message.Forget(goal.read())));
            goals.put(id, new Goal(goal.read(), goal.ends(), true));
        }
        SortedMap<Integer, Long> read = new TreeMap<>();
        state.buckets()
                .orElse(List.of())
                .forEach(
                        bucket -> bucket.covered().forEach((partition, offset) -> read.put(partition.index(), offset)));
        if (goal == null || !goal.read().equals(read)) {
            goals.put(id, new Goal(read, table.endOffsets(), false));
        }
    }
}
