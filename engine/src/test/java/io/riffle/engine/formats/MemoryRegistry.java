package io.riffle.engine.formats;

import io.riffle.core.error.SqlState;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A registry that takes any schema, and that a test can switch off. A schema's GUID is its id. */
public final class MemoryRegistry implements Registry {
    private final List<Registered> schemas = new ArrayList<>();
    private final Map<String, Registered> latest = new HashMap<>();
    boolean down;

    @Override
    public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
        if (down) {
            throw SqlState.CANNOT_CONNECT_NOW.error("the registry is down");
        }
        Map<SchemaId, Registered> found = new HashMap<>();
        for (SchemaId id : ids) {
            schemas.stream()
                    .filter(schema -> schema.id()
                            == (id.guid() == null ? id.number() : id.guid().getLeastSignificantBits()))
                    .forEach(schema -> found.put(id, schema));
        }
        return found;
    }

    @Override
    public Optional<Registered> latest(String subject) {
        return Optional.ofNullable(latest.get(subject));
    }

    @Override
    public int register(String subject, String type, String text) {
        return register(subject, type, text, List.of());
    }

    public int register(String subject, String avroSchema) {
        return register(subject, Registered.AVRO, avroSchema);
    }

    int register(String subject, String type, String text, List<Dependency> dependencies) {
        Registered schema = new Registered(schemas.size() + 1, type, text, dependencies);
        schemas.add(schema);
        latest.put(subject, schema);
        return schema.id();
    }
}
