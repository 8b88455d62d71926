package io.riffle.app.registry;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the registry holds, as far as this instance has read its topic. */
final class Subjects {
    /** Stands for all subjects that have no level of their own. */
    static final String GLOBAL = "";

    private final NavigableMap<String, NavigableMap<Integer, Version>> versions = new TreeMap<>();
    private final NavigableMap<Integer, SchemaText> byId = new TreeMap<>();
    private final Map<String, Compatibility> levels = new HashMap<>();

    synchronized void put(Version version) {
        versions.computeIfAbsent(version.subject(), subject -> new TreeMap<>()).put(version.number(), version);
        byId.putIfAbsent(version.id(), version.text());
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

    synchronized Map<Integer, SchemaText> schemas() {
        return new TreeMap<>(byId);
    }

    synchronized int nextId() {
        return byId.isEmpty() ? 1 : byId.lastKey() + 1;
    }

    /** The texts of all that a schema refers to, each after its own. */
    List<String> dependencies(SchemaText text) {
        Map<Integer, String> texts = new LinkedHashMap<>();
        addDependencies(text, texts);
        return List.copyOf(texts.values());
    }

    private void addDependencies(SchemaText text, Map<Integer, String> texts) {
        for (SchemaText.Reference reference : text.references()) {
            Version used = all(reference.subject()).stream()
                    .filter(version -> version.number() == reference.version())
                    .findFirst()
                    .orElseThrow(() -> new RegistryException(
                            RegistryException.INVALID_SCHEMA,
                            "The schema refers to version " + reference.version() + " of subject '"
                                    + reference.subject() + "', which does not exist"));
            if (!texts.containsKey(used.id())) {
                addDependencies(used.text(), texts);
                texts.put(used.id(), used.text().schema());
            }
        }
    }
}
