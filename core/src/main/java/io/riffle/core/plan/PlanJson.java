package io.riffle.core.plan;

import io.riffle.core.error.SqlState;
import java.util.Locale;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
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
            .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
            .build();

    private PlanJson() {}

    public static byte[] write(Record value) {
        return MAPPER.writeValueAsBytes(value);
    }

    /** Reads a record that has a {@code version}, unless a later Riffle wrote it. */
    public static <T extends Record> T read(byte[] json, Class<T> type, int knownVersion) {
        JsonNode tree = MAPPER.readTree(json);
        checkVersion(type, tree.path("version").asInt(0), knownVersion);
        return MAPPER.treeToValue(tree, type);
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
