package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.peer.Peers;
import io.riffle.topology.streams.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The plans of the catalog as they run in this process, by id. */
final class Plans {
    static final String INSTANCE_ID_FILE = "instance-id";

    private final Catalog catalog;
    private final Peers peers;
    private final Function<Entry, Running> factory;
    private final Map<String, Running> running = new ConcurrentHashMap<>();

    Plans(Catalog catalog, Peers peers, Names names, Resources resources, Duration readTimeout) {
        this.catalog = catalog;
        this.peers = peers;
        String instanceId = instanceId(resources.stateDir());
        this.factory = entry -> new Running(entry, names, resources, instanceId, readTimeout);
        catalog.onChange(() -> catalog.entries(Entry.Role.RETIRED).forEach(entry -> find(entry.id())));
    }

    /** Lasts as long as the local state does, so that a restart is the same member of each group. */
    private static String instanceId(Path stateDir) {
        Path file = stateDir.resolve(INSTANCE_ID_FILE);
        try {
            if (!Files.exists(file) || Files.size(file) == 0) {
                Files.createDirectories(stateDir);
                Files.writeString(file, Names.newId());
            }
            return Files.readString(file).strip();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot use the data directory " + stateDir.getParent(), e);
        }
    }

    /** What runs for an entry that has a plan and is not dropped. */
    synchronized Optional<Running> find(String id) {
        return catalog.findById(id)
                .filter(entry ->
                        !entry.is(Entry.Role.DROPPED) && entry.relation().plan() != null)
                .map(this::open);
    }

    Running of(String id) {
        return find(id).orElseThrow(
                        () -> SqlState.UNDEFINED_TABLE.error("a table or view was dropped while the statement ran"));
    }

    private Running open(Entry entry) {
        Running found = running.get(entry.id());
        if (found == null) {
            found = factory.apply(entry);
            running.put(entry.id(), found);
            peers.add(entry.id(), found.runner());
        }
        if (entry.is(Entry.Role.RETIRED)) {
            found.runner().state().retire();
        }
        return found;
    }

    Collection<Running> all() {
        return running.values();
    }

    /** Those that the catalog says were dropped, whether or not they ever ran here. */
    synchronized List<Running> dropped() {
        catalog.entries(Entry.Role.DROPPED).stream()
                .filter(entry -> entry.relation().plan() != null)
                .forEach(this::open);
        return running.values().stream()
                .filter(each -> catalog.wasDropped(each.relation().id()))
                .toList();
    }

    synchronized void forget(Running destroyed) {
        running.remove(destroyed.relation().id());
        peers.remove(destroyed.relation().id());
    }
}
