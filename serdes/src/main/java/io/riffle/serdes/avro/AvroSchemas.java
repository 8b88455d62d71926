package io.riffle.serdes.avro;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/** The writers' schemas that one decoder has met. Not for use by several threads. */
public final class AvroSchemas {
    private final Registry registry;
    private final Map<Integer, Schema> parsed = new HashMap<>();
    private final Map<Integer, SqlException> unusable = new HashMap<>();

    public AvroSchemas(Registry registry) {
        this.registry = registry;
    }

    /** Parses a schema as leniently as registries do. */
    public static Schema parse(String text, List<String> dependencies) {
        Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        try {
            dependencies.forEach(parser::parse);
            return parser.parse(text);
        } catch (RuntimeException e) {
            // Avro's parser has no one exception for a bad schema.
            throw SqlState.DATA_EXCEPTION.error(
                    "invalid Avro schema: %s", Values.truncate(String.valueOf(e.getMessage()), 300));
        }
    }

    static Schema parse(Registry.Registered schema) {
        if (!schema.type().equals(Registry.Registered.AVRO)) {
            throw SqlState.DATA_EXCEPTION.error("schema %s is of type %s, not Avro", schema.id(), schema.type());
        }
        return parse(schema.text(), schema.dependencies());
    }

    /** Asks the registry for those of some ids that are new. That an id is unknown is never remembered. */
    public void load(Set<Integer> ids) {
        Set<Integer> wanted = ids.stream()
                .filter(id -> id != Framing.NO_ID && !parsed.containsKey(id) && !unusable.containsKey(id))
                .collect(Collectors.toSet());
        if (!wanted.isEmpty()) {
            registry.find(wanted).forEach((id, schema) -> {
                try {
                    parsed.put(id, parse(schema));
                } catch (SqlException e) {
                    unusable.put(id, e);
                }
            });
        }
    }

    /** The schema of an id that has been loaded, or the error of its message. */
    Schema get(int id) {
        Schema schema = parsed.get(id);
        if (schema != null) {
            return schema;
        }
        if (id == Framing.NO_ID) {
            throw AvroInput.malformed("it does not start with a zero byte and a schema's id");
        }
        throw Objects.requireNonNullElseGet(
                unusable.get(id),
                () -> SqlState.UNDEFINED_OBJECT.error("the Schema Registry has no schema with id %s", id));
    }
}
