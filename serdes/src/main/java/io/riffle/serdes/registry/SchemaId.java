package io.riffle.serdes.registry;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How a message names its schema: by a number, or else by a GUID.
 *
 * @param subject that of the message. Each context of a registry counts for itself, and this says whose number it is
 */
public record SchemaId(String subject, int number, @Nullable UUID guid) {
    public static SchemaId of(String subject, int number) {
        return new SchemaId(subject, number, null);
    }

    public static SchemaId of(UUID guid) {
        return new SchemaId("", Framing.NO_ID, guid);
    }

    @Override
    public String toString() {
        return guid == null ? Integer.toString(number) : guid.toString();
    }
}
