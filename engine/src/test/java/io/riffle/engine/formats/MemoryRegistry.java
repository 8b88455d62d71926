package io.riffle.engine.formats;

import io.riffle.core.error.SqlState;
import io.riffle.serdes.registry.Registry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** A registry that takes any schema, and that a test can switch off. */
public final class MemoryRegistry implements Registry {
    private final List<Registered> schemas = new ArrayList<>();
    private final Map<String, Registered> latest = new HashMap<>();
    boolean down;

    @Override
    public Map<Integer, Registered> find(Set<Integer> ids) {
        if (down) {
            throw SqlState.CANNOT_CONNECT_NOW.error("the registry is down");
        }
        return schemas.stream()
                .filter(schema -> ids.contains(schema.id()))
                .collect(Collectors.toMap(Registered::id, schema -> schema));
    }

    @Override
    public Optional<Registered> latest(String subject) {
        return Optional.ofNullable(latest.get(subject));
    }

    @Override
    public int register(String subject, String avroSchema) {
        Registered schema = new Registered(schemas.size() + 1, Registered.AVRO, avroSchema, List.of());
        schemas.add(schema);
        latest.put(subject, schema);
        return schema.id();
    }
}
