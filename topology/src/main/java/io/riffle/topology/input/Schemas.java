package io.riffle.topology.input;

import io.riffle.core.error.SqlException;
import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Asks a registry in the background, so that no task waits for it. */
final class Schemas implements Registry, AutoCloseable {
    /** For this long, an id that the registry did not know counts as unknown, and a failure as its answer. */
    private static final long FRESH_MILLIS = 2000;

    /** The registry has been asked, and has not answered yet. */
    static final class Pending extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Pending() {
            super(null, null, false, false);
        }
    }

    /** @param failure null if the registry said that it has no such id */
    private record Miss(long atMillis, @Nullable SqlException failure) {}

    private final Registry registry;
    private final Time time;
    private final Job job;
    private final Map<SchemaId, Registered> known = new HashMap<>();
    private final Map<SchemaId, Miss> misses = new HashMap<>();
    private final Set<SchemaId> wanted = new HashSet<>();

    Schemas(Registry registry, Time time) {
        this.registry = registry;
        this.time = time;
        this.job = time.job("Asking the Schema Registry", Job.Kind.CALL, this::ask);
    }

    @Override
    public synchronized Map<SchemaId, Registered> find(Set<SchemaId> ids) {
        Map<SchemaId, Registered> found = new HashMap<>();
        boolean pending = false;
        for (SchemaId id : ids) {
            Registered schema = known.get(id);
            Miss miss = misses.get(id);
            if (schema != null) {
                found.put(id, schema);
            } else if (miss == null || time.millis() - miss.atMillis() > FRESH_MILLIS) {
                wanted.add(id);
                pending = true;
            } else if (miss.failure() != null) {
                throw miss.failure();
            }
        }
        if (pending) {
            job.wake();
            throw new Pending();
        }
        return found;
    }

    private long ask() {
        Set<SchemaId> ids;
        synchronized (this) {
            ids = Set.copyOf(wanted);
        }
        Map<SchemaId, Registered> found = Map.of();
        SqlException failure = null;
        try {
            found = ids.isEmpty() ? found : registry.find(ids);
        } catch (SqlException e) {
            failure = e;
        }
        synchronized (this) {
            Miss miss = new Miss(time.millis(), failure);
            misses.values().removeIf(old -> miss.atMillis() - old.atMillis() > FRESH_MILLIS);
            ids.forEach(id -> misses.put(id, miss));
            known.putAll(found);
            wanted.removeAll(ids);
        }
        return Time.NEVER;
    }

    @Override
    public Optional<Registered> latest(String subject) {
        return registry.latest(subject);
    }

    @Override
    public int register(String subject, String type, String text) {
        return registry.register(subject, type, text);
    }

    @Override
    public void close() {
        job.close();
    }
}
