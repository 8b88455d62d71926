package io.riffle.app.registry;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.jspecify.annotations.Nullable;

/** What a subject's new schema must be able to read, or be read by. */
enum Compatibility {
    NONE,
    BACKWARD,
    BACKWARD_TRANSITIVE,
    FORWARD,
    FORWARD_TRANSITIVE,
    FULL,
    FULL_TRANSITIVE;

    static Compatibility named(@Nullable String name) {
        return Arrays.stream(values())
                .filter(level -> level.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new RegistryException(
                        RegistryException.INVALID_LEVEL,
                        "The compatibility level must be one of " + Arrays.toString(values())));
    }

    /** Whether all earlier versions count, and not only the latest. */
    boolean isTransitive() {
        return this == BACKWARD_TRANSITIVE || this == FORWARD_TRANSITIVE || this == FULL_TRANSITIVE;
    }

    /** Why a new schema does not fit an earlier one, given what says why one schema cannot read another. */
    <S> List<String> conflicts(S candidate, S earlier, int version, BiFunction<S, S, List<String>> unreadable) {
        List<String> conflicts = new ArrayList<>();
        if (this != NONE && this != FORWARD && this != FORWARD_TRANSITIVE) {
            unreadable
                    .apply(candidate, earlier)
                    .forEach(why -> conflicts.add("it cannot read version " + version + ": " + why));
        }
        if (this != NONE && this != BACKWARD && this != BACKWARD_TRANSITIVE) {
            unreadable
                    .apply(earlier, candidate)
                    .forEach(why -> conflicts.add("version " + version + " cannot read it: " + why));
        }
        return conflicts;
    }

    static List<String> ofAvro(Schema reader, Schema writer) {
        return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
                .getResult()
                .getIncompatibilities()
                .stream()
                .map(found -> found.getType() + " at " + found.getLocation() + " (" + found.getMessage() + ")")
                .toList();
    }
}
