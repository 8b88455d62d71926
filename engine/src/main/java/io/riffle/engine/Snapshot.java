package io.riffle.engine;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.Deadline;
import io.riffle.kafka.Partition;
import io.riffle.state.RunSet;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.input.Input;
import io.riffle.topology.read.Cut;
import io.riffle.topology.read.Cuts;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * All that one query or transaction reads, fixed: the views and tables of each pool on one cut, and users' topics on that same cut.
 */
final class Snapshot implements AutoCloseable {
    /** A lease that a transaction may yet need, with how far its relation has read. */
    private record Spare(Lease lease, Map<Partition, Long> offsets) {}

    private final Pools pools;
    private final Map<String, Lease> leases = new LinkedHashMap<>();
    private final Map<String, Spare> spares = new LinkedHashMap<>();
    private final Map<Partition, Long> cut = new HashMap<>();

    /** Null if it waits for all that the topics hold. Else it waits only for these offsets, which are those of its caller's own writes. */
    private final @Nullable Map<Partition, Long> floor;

    Snapshot(Pools pools, @Nullable Map<Partition, Long> floor) {
        this.pools = pools;
        this.floor = floor;
    }

    boolean waitsForInput() {
        return floor == null;
    }

    private Map<Partition, Long> endsFor(Running relation) {
        if (floor == null) {
            return relation.endOffsets();
        }
        Map<Partition, Long> own = new HashMap<>(floor);
        Set<String> topics = own.isEmpty() ? Set.of() : relation.topics();
        own.keySet().removeIf(partition -> !topics.contains(partition.topic()));
        return own;
    }

    /**
     * Waits until the relations hold all that their topics do now.
     *
     * @param topics those that the query reads itself
     */
    void add(List<Running> relations, Set<String> topics, Deadline deadline) {
        if (relations.size() > 1) {
            byPool(relations).forEach((pool, members) -> addOfPool(pool, members, topics, deadline));
        } else if (!relations.isEmpty()) {
            addOfPool(relations.get(0).pool(), relations, topics, deadline);
        }
    }

    private void addOfPool(String pool, List<Running> members, Set<String> topics, Deadline deadline) {
        Running first = members.get(0);
        if (members.size() > 1 || (!topics.isEmpty() && !Collections.disjoint(topics, first.topics()))) {
            addTogether(pool, members, deadline);
            return;
        }
        naming(members, () -> {
            Map<Partition, Long> ends = endsFor(first);
            if (floor == null || !ends.isEmpty()) {
                first.checkBelow(ends, deadline);
                first.state().awaitOffsets(ends, deadline);
            }
            return this;
        });
        addLatest(first, deadline);
    }

    private static Map<String, List<Running>> byPool(List<Running> relations) {
        return relations.stream().collect(Collectors.groupingBy(Running::pool, TreeMap::new, Collectors.toList()));
    }

    /** Has a wait that fails say what the sources wait for. */
    private <T> T naming(List<Running> relations, Supplier<T> wait) {
        try {
            return wait.get();
        } catch (SqlException e) {
            throw relations.stream()
                    .flatMap(relation -> pools.waitsOf(relation).or(relation::openTransaction).stream())
                    .findFirst()
                    .map(cause -> e.state().error("%s; %s", e.detail(), cause))
                    .orElse(e);
        }
    }

    /** Takes a relation as it is, with no wait for its input. */
    void addLatest(Running relation, Deadline deadline) {
        leases.put(relation.relation().id(), relation.state().lease(deadline));
    }

    /** Takes a relation if it has the caller's own writes, and reading it needs no wait. Throws otherwise. */
    void addAtOnce(Running relation, Deadline now) {
        Map<Partition, Long> ends = endsFor(relation);
        if (!ends.isEmpty()) {
            relation.state().awaitOffsets(ends, now);
        }
        leases.put(relation.relation().id(), relation.state().leaseAtOnce());
    }

    private Cut addTogether(String pool, List<Running> members, Deadline deadline) {
        Map<Partition, Long> ends = new HashMap<>();
        Set<Set<String>> asked = new HashSet<>();
        members.stream().filter(member -> asked.add(member.topics())).forEach(member -> ends.putAll(endsFor(member)));
        members.forEach(member -> member.checkBelow(ends, deadline));
        List<String> ids =
                members.stream().map(member -> member.relation().id()).toList();
        Cuts.Leases together = naming(
                members,
                () -> pools.cutsOf(pool)
                        .lease(
                                members.stream().map(Running::state).toList(),
                                ends,
                                deadline,
                                () -> pools.find(pool)
                                        .ifPresent(running -> running.hintClock(new Message.Gather(ids)))));
        IntStream.range(0, ids.size())
                .forEach(place -> leases.put(ids.get(place), together.leases().get(place)));
        members.forEach(
                member -> cut.putAll(together.cut().readBy(member.state().spec())));
        return together.cut();
    }

    /**
     * For a transaction: adds relations as they were where it has read their inputs already. It cannot know what it will read next, so
     * with one own table it takes all, and it keeps whatever else is on the same cut and shares a topic.
     */
    void extend(List<Running> wanted, Supplier<List<Running>> all, Deadline deadline) {
        Map<Partition, Long> before = Map.copyOf(cut);
        List<Running> missing = new ArrayList<>();
        for (Running relation : wanted) {
            if (!leases.containsKey(relation.relation().id()) && !takeSpare(relation, before, deadline)) {
                missing.add(relation);
            }
        }
        byPool(missing).forEach((pool, named) -> {
            List<Running> others = all.get().stream()
                    .filter(each -> each.pool().equals(pool) && !named.contains(each))
                    .filter(each -> !leases.containsKey(each.relation().id())
                            && !spares.containsKey(each.relation().id()))
                    .toList();
            List<Running> members = new ArrayList<>(named);
            if (named.stream()
                    .anyMatch(each -> each.state().spec().allTopics().stream().anyMatch(Input::isOwn))) {
                others.stream()
                        .filter(each -> each.relation().isOwnTable()
                                && each.state().failure().isEmpty())
                        .forEach(members::add);
            }
            Cut found = addTogether(pool, members, deadline);
            named.forEach(each -> refuseIfMoved(each, found.readBy(each.state().spec()), before));
            for (Running other : others) {
                Map<Partition, Long> offsets = found.readBy(other.state().spec());
                long epoch = found.levels().getOrDefault(other.relation().id(), 0L);
                if (!members.contains(other)
                        && epoch > other.state().spec().freshAfter()
                        && !Collections.disjoint(offsets.keySet(), cut.keySet())) {
                    spares.put(other.relation().id(), new Spare(other.state().leaseAgain(epoch), offsets));
                }
            }
        });
    }

    private boolean takeSpare(Running relation, Map<Partition, Long> before, Deadline deadline) {
        Spare spare = spares.remove(relation.relation().id());
        if (spare == null) {
            return false;
        }
        try {
            relation.state().awaitEpoch(spare.lease().epoch(), deadline);
            spare.lease().rows(RunSet::records);
            refuseIfMoved(relation, spare.offsets(), before);
        } catch (SqlException | RetiredException e) {
            spare.lease().close();
            return false;
        }
        leases.put(relation.relation().id(), spare.lease());
        cut.putAll(spare.offsets());
        return true;
    }

    private static void refuseIfMoved(Running relation, Map<Partition, Long> offsets, Map<Partition, Long> before) {
        if (offsets.entrySet().stream()
                .anyMatch(end -> !end.getValue().equals(before.getOrDefault(end.getKey(), end.getValue())))) {
            throw SqlState.SERIALIZATION_FAILURE.error(
                    "could not serialize access: \"%s\" has no epoch at which this transaction has read its input; name it in the"
                            + " transaction's first query, or try again",
                    relation.relation().name());
        }
    }

    /** By the relation's id. */
    Map<String, Lease> leases() {
        return leases;
    }

    /** Whether it says where to stop reading a topic. */
    boolean fixes(String topic) {
        return cut.containsKey(new Partition(topic, 0));
    }

    /** Where to stop reading a partition that ends somewhere now. */
    long until(Partition partition, long end) {
        return cut.computeIfAbsent(partition, unused -> end);
    }

    @Override
    public void close() {
        leases.values().forEach(Lease::close);
        spares.values().forEach(spare -> spare.lease().close());
    }
}
