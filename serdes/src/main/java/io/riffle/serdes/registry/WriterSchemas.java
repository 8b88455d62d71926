package io.riffle.serdes.registry;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.row.Payloads;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The writers' schemas of one format that one decoder has met. Not for use by several threads. */
public final class WriterSchemas<S> {
    private final Registry registry;
    private final Function<Registry.Registered, S> parser;
    private final Supplier<SqlException> unframed;
    private final Map<SchemaId, S> parsed = new HashMap<>();
    private final Map<SchemaId, SqlException> unusable = new HashMap<>();
    private @Nullable SchemaId lastId;
    private @Nullable S last;

    /** Takes what makes the failure for a message that names no schema. */
    public WriterSchemas(Registry registry, Function<Registry.Registered, S> parser, Supplier<SqlException> unframed) {
        this.registry = registry;
        this.parser = parser;
        this.unframed = unframed;
    }

    /** Asks the registry for the schemas that are new, or throws if it cannot say. That an id is unknown is never remembered. */
    public void load(Payloads payloads) {
        Set<SchemaId> wanted = new HashSet<>();
        SchemaId before = null;
        for (int message = 0; message < payloads.size(); message++) {
            if (payloads.end(message) >= 0 && (before == null || !Framing.hasNumber(payloads, message, before))) {
                SchemaId id = Framing.idOf(payloads, message);
                before = id;
                if (id != null && !parsed.containsKey(id) && !unusable.containsKey(id)) {
                    wanted.add(id);
                }
            }
        }
        if (!wanted.isEmpty()) {
            registry.find(wanted).forEach((id, schema) -> {
                try {
                    parsed.put(id, parser.apply(schema));
                } catch (SqlException e) {
                    unusable.put(id, e);
                }
            });
        }
    }

    /** The schema of a message that has been loaded. It throws that message's error. */
    public S of(Payloads payloads, int message) {
        if (last != null && lastId != null && Framing.hasNumber(payloads, message, lastId)) {
            return last;
        }
        SchemaId id = Framing.idOf(payloads, message);
        if (id == null) {
            throw unframed.get();
        }
        S schema = parsed.get(id);
        if (schema == null) {
            throw Objects.requireNonNullElseGet(
                    unusable.get(id),
                    () -> SqlState.UNDEFINED_OBJECT.error("the Schema Registry has no schema with id %s", id));
        }
        last = schema;
        lastId = id;
        return schema;
    }
}
