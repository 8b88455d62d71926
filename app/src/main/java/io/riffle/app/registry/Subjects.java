package io.riffle.app.registry;

import io.riffle.serdes.registry.Registry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What the registry holds, as far as this instance has read its topic. */
final class Subjects {
    /** Stands for all subjects that have no level of their own. */
    static final String GLOBAL = "";

    private final NavigableMap<String, NavigableMap<Integer, Version>> versions = new TreeMap<>();
    private final NavigableMap<Integer, SchemaText> byId = new TreeMap<>();
    private final Map<UUID, Integer> byGuid = new HashMap<>();
    private final Map<String, Compatibility> levels = new HashMap<>();

    synchronized void put(Version version) {
        versions.computeIfAbsent(version.subject(), subject -> new TreeMap<>()).put(version.number(), version);
        byId.putIfAbsent(version.id(), version.text());
        byGuid.putIfAbsent(version.text().guid(), version.id());
    }

    synchronized void setLevel(String subject, @Nullable Compatibility level) {
        levels.compute(subject, (name, before) -> level);
    }

    synchronized Optional<Compatibility> ownLevel(String subject) {
        return Optional.ofNullable(levels.get(subject));
    }

    synchronized Compatibility level(String subject) {
        return ownLevel(subject).or(() -> ownLevel(GLOBAL)).orElse(Compatibility.BACKWARD);
    }

    /** All subjects, also those whose versions are all deleted. */
    synchronized List<String> names() {
        return List.copyOf(versions.keySet());
    }

    /** A subject's versions, the oldest first, with those that are deleted. */
    synchronized List<Version> all(String subject) {
        return List.copyOf(
                versions.getOrDefault(subject, Collections.emptyNavigableMap()).values());
    }

    List<Version> live(String subject) {
        return all(subject).stream().filter(version -> !version.deleted()).toList();
    }

    synchronized Optional<SchemaText> schema(int id) {
        return Optional.ofNullable(byId.get(id));
    }

    synchronized Optional<Integer> idOf(UUID guid) {
        return Optional.ofNullable(byGuid.get(guid));
    }

    synchronized Map<Integer, SchemaText> schemas() {
        return new TreeMap<>(byId);
    }

    synchronized int nextId() {
        return byId.isEmpty() ? 1 : byId.lastKey() + 1;
    }

    /** See {@link Registry.Registered#dependencies}. */
    List<Registry.Dependency> dependencies(SchemaText text) {
        List<Registry.Dependency> found = new ArrayList<>();
        addDependencies(text, new HashSet<>(), found);
        return List.copyOf(found);
    }

    private void addDependencies(SchemaText text, Set<String> names, List<Registry.Dependency> found) {
        for (SchemaText.Reference reference : text.references()) {
            Version used = all(reference.subject()).stream()
                    .filter(version -> version.number() == reference.version())
                    .findFirst()
                    .orElseThrow(() -> new RegistryException(
                            RegistryException.INVALID_SCHEMA,
                            "The schema refers to version " + reference.version() + " of subject '"
                                    + reference.subject() + "', which does not exist"));
            if (names.add(reference.name())) {
                addDependencies(used.text(), names, found);
                found.add(new Registry.Dependency(reference.name(), used.text().schema()));
            }
        }
    }
}
