package io.riffle.core.batch;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a value of any size under a key, in parts that each fit a message of Kafka's default size. The first part has the key
 * itself. A part of exactly {@link #BYTES} is followed by another, which may be empty, so a small value is stored as it is.
 *
 * <pre>
 * key of a later part = key 255:byte "part" index:int      big-endian, from 1
 * </pre>
 */
public final class Parts {
    public static final int BYTES = 900_000;

    private static final byte[] MARK = {-1, 'p', 'a', 'r', 't'};
    private static final int SUFFIX_BYTES = MARK.length + Integer.BYTES;

    private Parts() {}

    public static List<byte[]> of(byte[] value) {
        return value.length < BYTES
                ? List.of(value)
                : IntStream.rangeClosed(0, value.length / BYTES)
                        .mapToObj(index ->
                                Arrays.copyOfRange(value, index * BYTES, Math.min(value.length, (index + 1) * BYTES)))
                        .toList();
    }

    public static byte[] key(byte[] key, int index) {
        return index == 0
                ? key
                : ByteBuffer.allocate(key.length + SUFFIX_BYTES)
                        .put(key)
                        .put(MARK)
                        .putInt(index)
                        .array();
    }

    public static boolean isOfLaterPart(byte[] key) {
        int from = key.length - SUFFIX_BYTES;
        return from >= 0 && Arrays.equals(key, from, from + MARK.length, MARK, 0, MARK.length);
    }

    /** Takes what gives the part with an index. The value is null if any of its parts is. */
    public static byte @Nullable [] join(IntFunction<byte @Nullable []> parts) {
        byte[] part = parts.apply(0);
        if (part == null || part.length != BYTES) {
            return part;
        }
        List<byte[]> all = new ArrayList<>(List.of(part));
        while (part.length == BYTES) {
            part = parts.apply(all.size());
            if (part == null) {
                return null;
            }
            all.add(part);
        }
        ByteBuffer value = ByteBuffer.allocate((all.size() - 1) * BYTES + part.length);
        all.forEach(value::put);
        return value.array();
    }
}
