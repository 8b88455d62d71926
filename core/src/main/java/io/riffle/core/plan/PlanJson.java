package io.riffle.core.plan;

import io.riffle.core.error.SqlState;
import java.lang.reflect.RecordComponent;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AccessorNamingStrategy;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.AnnotatedMethod;
import tools.jackson.databind.introspect.DefaultAccessorNamingStrategy;
import tools.jackson.databind.json.JsonMapper;

/** The stored form of plans and of what holds them: JSON, with a property for each component of each record. */
public final class PlanJson {
    private static final int MAX_DEPTH = 100_000;
    private static final JsonMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
                    .streamWriteConstraints(StreamWriteConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
                    .build())
            .accessorNaming(new ComponentsOnly())
            .build();

    /** A record's method such as {@code isEmpty} is no property. Jackson has a feature for this, but not in 3.0. */
    private static final class ComponentsOnly extends DefaultAccessorNamingStrategy.Provider {
        private static final long serialVersionUID = 1L;

        @Override
        public AccessorNamingStrategy forRecord(MapperConfig<?> config, AnnotatedClass type) {
            Set<String> components = Stream.of(type.getRawType().getRecordComponents())
                    .map(RecordComponent::getName)
                    .collect(Collectors.toSet());
            return new AccessorNamingStrategy.Base() {
                @Override
                public @Nullable String findNameForRegularGetter(AnnotatedMethod method, String name) {
                    return components.contains(name) ? name : null;
                }
            };
        }
    }

    private PlanJson() {}

    public static byte[] write(Record value) {
        return MAPPER.writeValueAsBytes(value);
    }

    /** Reads a record that has a {@code version}, unless a later Riffle wrote it. */
    public static <T extends Record> T read(byte[] json, Class<T> type, int knownVersion) {
        JsonNode tree = MAPPER.readTree(json);
        checkVersion(type, tree.path("version").asInt(0), knownVersion);
        return MAPPER.readerFor(type).readValue(tree);
    }

    /** The text at a JSON pointer, if the bytes are JSON and have one there. */
    public static Optional<String> peek(byte[] json, String pointer) {
        try {
            return MAPPER.readTree(json).at(pointer).stringValueOpt();
        } catch (JacksonException e) {
            return Optional.empty();
        }
    }

    static void checkVersion(Class<?> type, int version, int knownVersion) {
        if (version < 1 || version > knownVersion) {
            throw SqlState.DATA_CORRUPTED.error(
                    "cannot read a stored %s of format version %s: this Riffle knows those up to %s",
                    type.getSimpleName().toLowerCase(Locale.ROOT), version, knownVersion);
        }
    }
}
