package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.topology.epoch.Pace;
import io.riffle.topology.epoch.Point;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A view that the catalog and the clock both know. */
final class Entrant {
    final ViewSpec spec;
    final Listing listing;
    final List<Input> topics;
    final Set<Input> gated;
    final List<Entrant> imports = new ArrayList<>();
    /** All that it imports, directly or not, each after its own imports; and last the view itself. */
    final Set<Entrant> family = new LinkedHashSet<>();

    private final boolean followsTime;
    private final boolean enriches;

    /** Whether it joins events to a table whose topic it reads itself. */
    private final boolean readsItsTables;

    /** For a view that enriches and has had no epoch: where the topics of its tables ended when that was first asked. */
    private final Map<Input, Long> firstEnds = new HashMap<>();

    private Entrant(ViewSpec spec, Listing listing) {
        this.spec = spec;
        this.listing = listing;
        this.topics = spec.topics();
        this.gated = spec.gated();
        this.followsTime = spec.plan().followsTime();
        this.enriches = !spec.plan().enrichments().isEmpty();
        this.readsItsTables =
                spec.plan().upstream(spec.plan().enrichments().stream().mapToInt(Node.Enrich::right)).stream()
                        .anyMatch(Node.Source.class::isInstance);
    }

    /** By id, each after those that it imports. */
    static Map<String, Entrant> all(Roster roster, Map<String, Listing> listings) {
        Map<String, Entrant> all = new LinkedHashMap<>();
        listings.keySet().forEach(id -> add(id, roster, listings, all));
        return all;
    }

    private static void add(String id, Roster roster, Map<String, Listing> listings, Map<String, Entrant> all) {
        Roster.Member member = roster.members().get(id);
        Listing listing = listings.get(id);
        if (member != null && listing != null && !all.containsKey(id)) {
            Entrant view = new Entrant(member.spec(), listing);
            for (Imported imported : view.spec.plan().imports()) {
                add(imported.id(), roster, listings, all);
                Optional.ofNullable(all.get(imported.id())).ifPresent(view.imports::add);
            }
            view.imports.forEach(imported -> view.family.addAll(imported.family));
            view.family.add(view);
            all.put(id, view);
        }
    }

    /**
     * Those of some views, each after its imports, that are on a cut, or will be once they have completed their epoch.
     *
     * @param ends for each topic, the sum of the cut's offsets
     * @param firstEpoch the first that has the cut's time
     */
    static Set<Entrant> level(Collection<Entrant> views, Extent ends, long timeMillis, long firstEpoch) {
        Set<Entrant> level = new HashSet<>();
        for (Entrant view : views) {
            Listing listing = view.listing;
            boolean hasRead = view.isIdle()
                    ? listing.read() >= view.sum(ends) && listing.alarmMillis() > timeMillis
                    : !listing.alone
                            && listing.target == view.sum(ends)
                            && (listing.last >= firstEpoch || !view.followsTime);
            if (hasRead
                    && listing.stamp == view.stamp(ends)
                    && !listing.retired
                    && listing.last > view.spec.epochBase()
                    && view.hasTaken(level)) {
                level.add(view);
            }
        }
        return level;
    }

    private boolean hasTaken(Set<Entrant> level) {
        return spec.plan().imports().isEmpty()
                ? listing.imports.isEmpty()
                : isWhole()
                        && level.containsAll(imports)
                        && listing.imports.equals(latestImports())
                        && !listing.isSpoiled();
    }

    List<Point> latestImports() {
        return imports.stream()
                .map(each -> new Point(each.spec.id(), each.listing.last))
                .toList();
    }

    /** Whether the clock knows all its imports. */
    private boolean isWhole() {
        return imports.size() == spec.plan().imports().size();
    }

    boolean isIdle() {
        return listing.isIdle(spec.plan().buckets());
    }

    boolean runs() {
        return !listing.retired && spec.mode() == ViewSpec.Mode.RUNNING;
    }

    /** For an idle view: whether its next epoch is to be its own. One that reads a topic in two ways must stop in both at the cut,
     * and so must one whose events would otherwise meet a table that it has only partly read. */
    boolean isFarBehind(Extent ends, Pace pace) {
        // One that has just caught up is not far behind for long, however much has come meanwhile.
        boolean caughtUp = listing.alone && listing.read() >= listing.target;
        return !caughtUp
                && !readsItsTables
                && sum(ends) - listing.read() > pace.farOffsets()
                && Collections.disjoint(topics, spec.below().topics());
    }

    /** For a view that is in an epoch: how long that takes at the least. */
    long stepMillis(long nowMillis) {
        return Math.max(listing.tookMillis, nowMillis - listing.listedAtMillis);
    }

    /** The sum of the offsets that it is to read up to. */
    long sum(Extent sums) {
        long sum = 0;
        for (Input topic : topics) {
            sum += (gated.contains(topic) ? sums.admitted() : sums.ends()).getOrDefault(topic, 0L);
        }
        return sum;
    }

    /** Grows whenever more is known of its transactions. */
    long stamp(Extent sums) {
        long stamp = 0;
        for (Input topic : gated) {
            stamp += sums.judged().getOrDefault(topic, 0L) + sums.admitted().getOrDefault(topic, 0L);
        }
        return stamp;
    }

    /** Whether the clock knows all its imports, and where whole transactions end in its topics. An own table starts with its content. */
    boolean canStep(Extent sums) {
        for (Input topic : gated) {
            long least = topic.isOwn()
                    ? requireNonNull(spec.starts().get(topic.topic())).stream()
                            .mapToLong(Long::longValue)
                            .sum()
                    : 0;
            if (sums.admitted().getOrDefault(topic, -1L) < least) {
                return false;
            }
        }
        return isWhole() && (!enriches || listing.last > 0 || hasTables(sums));
    }

    /** Whether the transactions that were there at its start have been judged, and the first snapshot of each table is over. */
    private boolean hasTables(Extent sums) {
        for (Entrant member : family) {
            for (Input topic : member.topics) {
                if (member.gated.contains(topic)
                        && !topic.isOwn()
                        && sums.ends().containsKey(topic)) {
                    long end = firstEnds.computeIfAbsent(topic, sums.ends()::get);
                    long start = requireNonNull(member.spec.starts().get(topic.topic())).stream()
                            .mapToLong(Long::longValue)
                            .sum();
                    if (end > start
                            && (sums.judged().getOrDefault(topic, 0L) < end
                                    || sums.admitted().getOrDefault(topic, 0L) <= start)) {
                        return false;
                    }
                }
            }
        }
        return true;
    }
}
