package io.riffle.engine;

import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Plan;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What rests on what.
 *
 * @param drafts entries that are not in the catalog yet, by name. They take the place of those that stand
 */
record Lineage(Contents contents, Map<String, Entry> drafts) {
    Lineage(Contents contents) {
        this(contents, Map.of());
    }

    Optional<Entry> find(String name) {
        return Optional.ofNullable(drafts.get(name))
                .or(() -> contents.find(name).filter(entry -> !isRenamed(entry)));
    }

    private boolean isRenamed(Entry entry) {
        return !drafts.isEmpty()
                && drafts.values().stream().anyMatch(draft -> draft.id().equals(entry.id()));
    }

    /** All that would stand with the drafts. */
    List<Entry> standing() {
        if (drafts.isEmpty()) {
            return contents.entries(Entry.Role.STANDING);
        }
        Set<String> ids = drafts.values().stream().map(Entry::id).collect(Collectors.toSet());
        return Stream.concat(
                        contents.entries(Entry.Role.STANDING).stream()
                                .filter(entry -> !drafts.containsKey(entry.name()) && !ids.contains(entry.id())),
                        drafts.values().stream())
                .toList();
    }

    /** A name's draft, unless that is the entry which stands, with changes that need no new state. */
    Optional<Entry> successorOf(String name) {
        return Optional.ofNullable(drafts.get(name))
                .filter(draft -> contents.findById(draft.id()).isEmpty());
    }

    Optional<Entry> findById(String id) {
        return contents.findById(id)
                .or(() -> drafts.values().stream()
                        .filter(draft -> draft.id().equals(id))
                        .findFirst());
    }

    /** All whose arrangements a plan imports, directly or not, each after its own imports. */
    List<Entry> below(Plan plan) {
        Map<String, Entry> found = new LinkedHashMap<>();
        addBelow(plan, found);
        return List.copyOf(found.values());
    }

    private void addBelow(Plan plan, Map<String, Entry> found) {
        for (Imported imported : plan.imports()) {
            findById(imported.id())
                    .filter(entry -> !found.containsKey(entry.id()))
                    .ifPresent(entry -> {
                        addBelow(entry.plan(), found);
                        found.put(entry.id(), entry);
                    });
        }
    }

    /** An entry that has a plan, after all that are below that. */
    List<Entry> family(Entry entry) {
        return Stream.concat(below(entry.plan()).stream(), Stream.of(entry)).toList();
    }

    /** An entry as if its plan read by itself all the topics that it rests on, each from the latest of the starts below it. */
    Entry flattened(Entry entry) {
        Map<String, List<Long>> starts = new HashMap<>();
        Map<String, String> ids = new HashMap<>();
        for (Entry each : family(entry)) {
            each.starts().forEach((topic, offsets) -> starts.merge(topic, offsets, Lineage::later));
            ids.putAll(each.topicIds());
        }
        return entry.reading(starts, ids);
    }

    static List<Long> later(List<Long> some, List<Long> others) {
        return IntStream.range(0, Math.max(some.size(), others.size()))
                .mapToObj(index -> Math.max(
                        index < some.size() ? some.get(index) : 0, index < others.size() ? others.get(index) : 0))
                .toList();
    }

    /** The names of all that an entry reads, directly or not. */
    Set<String> namesUnder(Entry entry) {
        return withNamesUnder(entry.uses());
    }

    /** Some names, and those of all that they read. */
    Set<String> withNamesUnder(Collection<String> some) {
        Set<String> names = new HashSet<>(some);
        for (Deque<String> open = new ArrayDeque<>(names); !open.isEmpty(); ) {
            String name = open.remove();
            Optional.ofNullable(drafts.get(name))
                    .or(() -> contents.standing(name))
                    .ifPresent(used -> used.uses().stream().filter(names::add).forEach(open::add));
        }
        return names;
    }

    /** All that stands and reads one of some names, directly or not, each after those that it reads. */
    List<Entry> above(Set<String> names) {
        Map<String, Boolean> reads = new HashMap<>();
        List<Entry> found = new ArrayList<>();
        contents.entries(Entry.Role.STANDING).forEach(entry -> visit(entry, names, reads, found));
        return found;
    }

    private boolean visit(Entry entry, Set<String> names, Map<String, Boolean> reads, List<Entry> found) {
        Boolean known = reads.get(entry.name());
        if (known != null) {
            return known;
        }
        boolean isAbove = false;
        for (String name : entry.uses()) {
            isAbove |= contents.standing(name)
                            .filter(used -> visit(used, names, reads, found))
                            .isPresent()
                    || names.contains(name);
        }
        reads.put(entry.name(), isAbove);
        if (isAbove) {
            found.add(entry);
        }
        return isAbove;
    }

    /** The entries that run or are being built, and import an id. */
    List<Entry> importersOf(String id) {
        return contents.entries().stream()
                .filter(entry -> entry.isLive()
                        && entry.relation().plan() != null
                        && entry.plan().isImporterOf(id))
                .toList();
    }

    /** The indexes of a relation that stand, or are drafts. */
    List<Entry> indexesOf(String id) {
        return standing().stream()
                .filter(entry -> entry.relation().isIndex() && entry.plan().isImporterOf(id))
                .toList();
    }

    List<Entry> sinksOf(String view) {
        return contents.entries(Entry.Role.STANDING).stream()
                .filter(entry -> entry.isSink() && SinkSpec.viewOf(entry).equals(view))
                .toList();
    }
}
