package io.riffle.engine.catalog;

import io.riffle.core.error.SqlException;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the catalog held at one moment. */
public final class Contents {
    static final Contents EMPTY = new Contents(Map.of(), Map.of(), Map.of(), Map.of(), null, 0);

    /** An entry that this release cannot read. It fails what names it, and nothing else. */
    record Unreadable(String name, SqlException cause) {}

    final Map<String, Entry> byId;
    final Map<String, Unreadable> unreadable;
    final Map<String, PoolEntry> pools;
    /** With each id, whether it has left its table's topic to another. */
    final Map<String, Boolean> dropped;

    final @Nullable String owner;
    final long lastBase;
    private final List<Entry> entries;
    private final Map<Entry.Role, List<Entry>> byRole = new EnumMap<>(Entry.Role.class);
    private final Map<String, Entry> standing = new HashMap<>();

    Contents(
            Map<String, Entry> byId,
            Map<String, Unreadable> unreadable,
            Map<String, PoolEntry> pools,
            Map<String, Boolean> dropped,
            @Nullable String owner,
            long lastBase) {
        this.byId = byId;
        this.unreadable = unreadable;
        this.pools = pools;
        this.dropped = dropped;
        this.owner = owner;
        this.lastBase = lastBase;
        this.entries = byId.values().stream()
                .sorted(Comparator.comparingLong(Entry::createdAtMillis).thenComparing(Entry::id))
                .toList();
        for (Entry.Role role : Entry.Role.values()) {
            byRole.put(role, entries.stream().filter(entry -> entry.is(role)).toList());
        }
        entries(Entry.Role.STANDING).forEach(entry -> standing.put(entry.name(), entry));
    }

    /** All entries, also those being dropped, oldest first. */
    public List<Entry> entries() {
        return entries;
    }

    public List<Entry> entries(Entry.Role role) {
        return byRole.getOrDefault(role, List.of());
    }

    /** Throws if the name is that of an entry which cannot be read. */
    public Optional<Entry> find(String name) {
        Entry found = standing.get(name);
        for (Unreadable entry : found == null ? unreadable.values() : List.<Unreadable>of()) {
            if (entry.name().equals(name)) {
                throw entry.cause();
            }
        }
        return Optional.ofNullable(found);
    }

    /** The same, but an entry that cannot be read is not there. */
    public Optional<Entry> standing(String name) {
        return Optional.ofNullable(standing.get(name));
    }

    public Optional<Entry> findById(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    /** Whether the catalog says that an id was dropped. An id that it merely does not have was not. */
    public boolean wasDropped(String id) {
        Entry entry = byId.get(id);
        return entry == null ? dropped.containsKey(id) : entry.is(Entry.Role.DROPPED);
    }

    /** The same for the topic that is named after an id. That of an altered table lives on with its next definition. */
    public boolean wasDroppedWithTopic(String id) {
        Entry entry = byId.get(id);
        return wasDropped(id) && !(entry == null ? dropped.getOrDefault(id, true) : entry.sharesTopic());
    }

    /** The highest epoch base that any entry has had. */
    public long lastBase() {
        return entries.stream().mapToLong(entry -> entry.life().epochBase()).reduce(lastBase, Math::max);
    }

    /** Whether any new definitions have taken over. */
    public boolean hasSwitchedSince(Contents earlier) {
        return this != earlier && lastBase() != earlier.lastBase();
    }

    /** By name. */
    public Collection<PoolEntry> pools() {
        return pools.values();
    }

    public Optional<PoolEntry> pool(String name) {
        return Optional.ofNullable(pools.get(name));
    }

    /** Whether the catalog has entries that cannot be read, whose state may lie in any pool. */
    public boolean hasUnreadable() {
        return !unreadable.isEmpty();
    }
}
