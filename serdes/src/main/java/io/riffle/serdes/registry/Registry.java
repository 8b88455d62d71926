package io.riffle.serdes.registry;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A Schema Registry. It is safe for many threads. A call takes a few seconds at most, and throws a {@link SqlException}
 * that says why if the registry cannot answer.
 */
public interface Registry extends Registrar {
    /** Where there is none. */
    Registry NONE = new Registry() {
        @Override
        public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
            throw absent();
        }

        @Override
        public Optional<Registered> latest(String subject) {
            throw absent();
        }

        @Override
        public int register(String subject, String type, String text) {
            throw absent();
        }

        private SqlException absent() {
            return SqlState.FEATURE_NOT_SUPPORTED.error(
                    "this format needs a Schema Registry; set riffle.schema-registry.url");
        }
    };

    /**
     * A schema.
     *
     * @param type {@link #AVRO}, {@link #JSON} or {@link #PROTOBUF}
     * @param dependencies the schemas that it refers to, directly or not, each after its own. Of those that have one name
     *     only the first counts, as with Confluent's serializers
     */
    record Registered(int id, String type, String text, List<Dependency> dependencies) {
        public static final String AVRO = "AVRO";
        public static final String JSON = "JSON";
        public static final String PROTOBUF = "PROTOBUF";

        /** Throws unless it is of a type. */
        public Registered expect(String wanted) {
            if (!type.equals(wanted)) {
                throw SqlState.DATA_EXCEPTION.error(
                        "the schema is of type %s, not %s; use format = '%s'",
                        type, wanted, type.toLowerCase(Locale.ROOT));
            }
            return this;
        }
    }

    /** A schema that another uses under a name. */
    record Dependency(String name, String text) {}

    /** The schemas of some ids. An id that is left out is one that the registry has just said it does not know. */
    Map<SchemaId, Registered> find(Set<SchemaId> ids);

    Optional<Registered> latest(String subject);

    /** The failure of {@link #register} for a schema that does not fit its subject. */
    static SqlException refusal(String subject, String why) {
        return SqlState.DATATYPE_MISMATCH.error(
                "the Schema Registry refuses the schema for subject \"%s\": %s", subject, why);
    }
}
