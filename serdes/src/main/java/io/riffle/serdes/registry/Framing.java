package io.riffle.serdes.registry;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Confluent's wire format: a zero byte and a schema's id in four big-endian bytes, before the data. */
public final class Framing {
    public static final int BYTES = 5;
    public static final int NO_ID = 0;

    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private Framing() {}

    /** The id with which some bytes start, or {@link #NO_ID}. Registries count from 1. */
    public static int schemaId(byte[] data, int from, int to) {
        return to - from >= BYTES && data[from] == 0 ? Math.max(NO_ID, (int) INTS.get(data, from + 1)) : NO_ID;
    }

    public static byte[] of(int schemaId) {
        return ByteBuffer.allocate(BYTES).put((byte) 0).putInt(schemaId).array();
    }
}
