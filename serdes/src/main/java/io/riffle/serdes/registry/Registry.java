package io.riffle.serdes.registry;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A Schema Registry. It is safe for many threads. A call takes a few seconds at most, and throws a {@link SqlException}
 * that says why if the registry cannot answer.
 */
public interface Registry {
    /** Where there is none. */
    Registry NONE = new Registry() {
        @Override
        public Map<Integer, Registered> find(Set<Integer> ids) {
            throw absent();
        }

        @Override
        public Optional<Registered> latest(String subject) {
            throw absent();
        }

        @Override
        public int register(String subject, String avroSchema) {
            throw absent();
        }

        private SqlException absent() {
            return SqlState.FEATURE_NOT_SUPPORTED.error("Avro needs a Schema Registry; set riffle.schema-registry.url");
        }
    };

    /**
     * A schema.
     *
     * @param type {@link #AVRO}, {@code JSON} or {@code PROTOBUF}
     * @param dependencies the texts of the schemas that it refers to, directly or not, each after its own
     */
    record Registered(int id, String type, String text, List<String> dependencies) {
        public static final String AVRO = "AVRO";
    }

    /** The schemas of some ids. An id that is left out is one that the registry has just said it does not know. */
    Map<Integer, Registered> find(Set<Integer> ids);

    Optional<Registered> latest(String subject);

    /** Adds a schema to a subject unless it is there, and returns its id. */
    int register(String subject, String avroSchema);

    /** The failure of {@link #register} for a schema that does not fit its subject. */
    static SqlException refusal(String subject, String why) {
        return SqlState.DATATYPE_MISMATCH.error(
                "the Schema Registry refuses the schema for subject \"%s\": %s", subject, why);
    }
}
