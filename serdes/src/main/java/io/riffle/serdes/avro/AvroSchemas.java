package io.riffle.serdes.avro;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.WriterSchemas;
import java.util.List;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/** Parses Avro's schemas. */
public final class AvroSchemas {
    private AvroSchemas() {}

    public static WriterSchemas<Schema> ofWriters(Registry registry) {
        return new WriterSchemas<>(
                registry,
                AvroSchemas::parse,
                () -> AvroInput.malformed("it does not start with a zero byte and a schema's id"));
    }

    /** Parses a schema as leniently as registries do. */
    public static Schema parse(String text, List<Registry.Dependency> dependencies) {
        Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
        try {
            dependencies.forEach(dependency -> parser.parse(dependency.text()));
            return parser.parse(text);
        } catch (RuntimeException e) {
            // Avro's parser has no one exception for a bad schema.
            throw SqlState.DATA_EXCEPTION.error(
                    "invalid Avro schema: %s", Values.truncate(String.valueOf(e.getMessage()), 300));
        }
    }

    static Schema parse(Registry.Registered schema) {
        return parse(schema.expect(Registry.Registered.AVRO).text(), schema.dependencies());
    }
}
