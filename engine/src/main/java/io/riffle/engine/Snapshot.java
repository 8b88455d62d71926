package io.riffle.engine;

import io.riffle.core.time.Deadline;
import io.riffle.kafka.Partition;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.read.Cuts;
import io.riffle.topology.read.Lease;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** All that one query reads, fixed: the views and tables of each pool on one cut, and users' topics on that same cut. */
final class Snapshot implements AutoCloseable {
    private final Map<String, Lease> leases = new LinkedHashMap<>();
    private final Map<Partition, Long> cut = new HashMap<>();

    /**
     * Waits until the relations hold all that their topics do now.
     *
     * @param topics those that the query reads itself
     */
    void add(List<Running> relations, Set<String> topics, Pools pools, Deadline deadline) {
        Map<String, List<Running>> byPool =
                relations.stream().collect(Collectors.groupingBy(Running::pool, TreeMap::new, Collectors.toList()));
        byPool.forEach((pool, members) -> {
            Running first = members.get(0);
            if (members.size() == 1 && Collections.disjoint(topics, first.topics())) {
                first.awaitFresh(deadline);
                addLatest(first, deadline);
            } else {
                addTogether(pool, members, pools, deadline);
            }
        });
    }

    /** Takes a relation as it is, with no wait for its input. */
    void addLatest(Running relation, Deadline deadline) {
        leases.put(relation.relation().id(), relation.state().lease(deadline));
    }

    private void addTogether(String pool, List<Running> members, Pools pools, Deadline deadline) {
        Map<Partition, Long> ends = new HashMap<>();
        Set<Set<String>> asked = new HashSet<>();
        members.stream()
                .filter(member -> asked.add(member.topics()))
                .forEach(member -> ends.putAll(member.endOffsets()));
        members.forEach(member -> member.checkBelow(ends, deadline));
        List<String> ids =
                members.stream().map(member -> member.relation().id()).toList();
        Cuts.Leases together = pools.cutsOf(pool)
                .lease(
                        members.stream().map(Running::state).toList(),
                        ends,
                        deadline,
                        () -> pools.find(pool).ifPresent(running -> running.hintClock(new Message.Gather(ids))));
        IntStream.range(0, ids.size())
                .forEach(place -> leases.put(ids.get(place), together.leases().get(place)));
        members.forEach(
                member -> cut.putAll(together.cut().offsetsOf(member.state().spec())));
    }

    /** By the relation's id. */
    Map<String, Lease> leases() {
        return leases;
    }

    /** Where to stop reading a partition that ends somewhere now. */
    long until(Partition partition, long end) {
        return cut.getOrDefault(partition, end);
    }

    @Override
    public void close() {
        leases.values().forEach(Lease::close);
    }
}
