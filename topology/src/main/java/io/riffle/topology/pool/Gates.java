package io.riffle.topology.pool;

import io.riffle.core.plan.Timing;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import io.riffle.topology.transaction.Gatekeeper;
import io.riffle.topology.transaction.Source;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The {@link Gatekeeper}s of a pool's clock, one for each source whose transactions its views wait for. */
final class Gates implements AutoCloseable {
    private final Pool pool;
    private final Map<Timing.Markers, Gatekeeper> keepers = new LinkedHashMap<>();
    private final AtomicBoolean hasNews = new AtomicBoolean();

    Gates(Pool pool) {
        this.pool = pool;
    }

    /** What was admitted of a topic that nobody has read meanwhile no longer fits the other topics of its source, so it goes. */
    void follow(Roster roster, Extent seen) {
        List<Source> sources = Source.of(roster.members().values().stream()
                .map(Roster.Member::spec)
                .filter(spec -> spec.mode() != ViewSpec.Mode.RETIRED));
        Set<Input> topics =
                sources.stream().flatMap(source -> source.topics().stream()).collect(Collectors.toSet());
        // The topic of an own table is named after its first definition, and outlives that.
        Set<String> read = roster.members().values().stream()
                .flatMap(member -> member.spec().starts().keySet().stream())
                .collect(Collectors.toSet());
        Predicate<Input> isGone = input -> input.isOwn()
                ? !read.contains(input.topic())
                        && roster.wasDropped()
                                .test(input.topic().substring(input.topic().lastIndexOf('-') + 1))
                : !topics.contains(input.at(0));
        seen.judged().keySet().removeIf(isGone);
        seen.admitted().keySet().removeIf(isGone);
        Map<Timing.Markers, Gatekeeper> before = new LinkedHashMap<>(keepers);
        keepers.clear();
        for (Source source : sources) {
            Gatekeeper keeper = before.get(source.markers());
            if (keeper != null && keeper.source().topics().equals(source.topics())) {
                before.remove(source.markers());
            } else {
                keeper = new Gatekeeper(
                        source,
                        seen,
                        Gatekeeper.LOOKBACK,
                        pool.resources().cluster(),
                        pool.resources().registry(),
                        () -> {
                            hasNews.set(true);
                            pool.wake();
                        });
            }
            keeper.release(roster.released().getOrDefault(source.markers().topic(), Set.of()));
            keepers.put(source.markers(), keeper);
        }
        before.values().forEach(Gatekeeper::close);
    }

    boolean hasNews() {
        return hasNews.get();
    }

    /** Moves an extent on to what has been admitted, and returns whether that has changed it. */
    boolean admit(Extent seen) {
        hasNews.set(false);
        boolean any = false;
        for (Gatekeeper keeper : keepers.values()) {
            Gatekeeper.Verdict verdict = keeper.verdict();
            any |= seen.advanceTo(new Extent(new TreeMap<>(), verdict.judged(), verdict.admitted()));
            for (Input topic : keeper.source().tables().keySet()) {
                if (verdict.judged().containsKey(topic)
                        && Extent.ofTopic(seen.ends(), topic).size()
                                > Extent.ofTopic(verdict.judged(), topic).size()) {
                    keeper.recheck();
                }
            }
        }
        return any;
    }

    /** By the topic of its markers, what each source that is held waits for. */
    Map<String, String> waits() {
        Map<String, String> waits = new TreeMap<>();
        keepers.forEach(
                (markers, keeper) -> waits.put(markers.topic(), keeper.verdict().waitsFor()));
        waits.values().removeIf(String::isEmpty);
        return waits;
    }

    @Override
    public void close() {
        keepers.values().forEach(Gatekeeper::close);
    }
}
