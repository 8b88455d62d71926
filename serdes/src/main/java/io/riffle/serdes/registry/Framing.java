package io.riffle.serdes.registry;

import io.riffle.serdes.row.Payloads;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Confluent's wire format: a zero byte and a schema's id in four big-endian bytes, before the data. A serializer may put those, or a one and a GUID,
 * in a header instead.
 */
public final class Framing {
    public static final int BYTES = 5;
    public static final int NO_ID = 0;
    private static final int GUID_BYTES = 17;

    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private Framing() {}

    /** The id with which some bytes start, or {@link #NO_ID}. Registries count from 1. */
    public static int schemaId(byte[] data, int from, int to) {
        return to - from >= BYTES && data[from] == 0 ? Math.max(NO_ID, (int) INTS.get(data, from + 1)) : NO_ID;
    }

    /** The schema that a message names, if it names one. */
    public static @Nullable SchemaId idOf(Payloads payloads, int message) {
        byte[] header = payloads.schemaHeader(message);
        if (header != null && header.length >= GUID_BYTES && header[0] == 1) {
            ByteBuffer halves = ByteBuffer.wrap(header, 1, GUID_BYTES - 1);
            return SchemaId.of(new UUID(halves.getLong(), halves.getLong()));
        }
        int number = header == null
                ? schemaId(payloads.data(), payloads.start(message), payloads.end(message))
                : schemaId(header, 0, header.length);
        return number == NO_ID ? null : SchemaId.of(payloads.subject(), number);
    }

    /** Whether a message starts with the number of an id. Most have that of the one before, which this finds with no object. */
    static boolean hasNumber(Payloads payloads, int message, SchemaId id) {
        return id.guid() == null
                && schemaId(payloads.data(), payloads.start(message), payloads.end(message)) == id.number()
                && payloads.schemaHeader(message) == null
                && payloads.subject().equals(id.subject());
    }

    /** Where the data of a message that names its schema starts. */
    public static int dataStart(Payloads payloads, int message) {
        return payloads.start(message) + (payloads.schemaHeader(message) == null ? BYTES : 0);
    }

    /** How many bytes of a header are the id. */
    public static int idLength(byte[] header) {
        return header[0] == 0 ? BYTES : GUID_BYTES;
    }

    public static byte[] of(int schemaId) {
        return ByteBuffer.allocate(BYTES).put((byte) 0).putInt(schemaId).array();
    }
}
