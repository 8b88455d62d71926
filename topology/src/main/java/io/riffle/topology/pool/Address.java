package io.riffle.topology.pool;

import io.riffle.state.Overlay;
import io.riffle.state.Store;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * Whose a store's entry is. Each key starts with this: the id of a view in eight bytes, and a bucket in two.
 *
 * @param view sixteen hexadecimal digits
 */
public record Address(String view, int bucket) implements Comparable<Address> {
    private static final String NO_VIEW = "0".repeat(16);
    private static final int BYTES = Long.BYTES + Short.BYTES;

    /** What a task remembers of itself. */
    public static final Address TASK = new Address(NO_VIEW, 0);

    public static final Address CLOCK = new Address(NO_VIEW, 1);

    public static Address of(byte[] key) {
        ByteBuffer bytes = ByteBuffer.wrap(key);
        return new Address(HexFormat.of().toHexDigits(bytes.getLong()), Short.toUnsignedInt(bytes.getShort()));
    }

    public byte[] prefix() {
        return ByteBuffer.allocate(BYTES)
                .putLong(HexFormat.fromHexDigitsToLong(view))
                .putShort((short) bucket)
                .array();
    }

    public byte[] key(byte[] own) {
        return Overlay.prefixed(prefix(), own);
    }

    /** The first keys that start with this address and are not before one. */
    List<byte[]> keys(Store store, byte[] from, int most) {
        return store.keys(from, most).stream().filter(key -> equals(of(key))).toList();
    }

    /** The addresses of all buckets that have entries in a store. */
    static List<Address> allIn(Store store) {
        List<Address> all = new ArrayList<>();
        Address last = CLOCK;
        while (true) {
            List<byte[]> next = store.keys(new Address(last.view, last.bucket + 1).prefix(), 1);
            if (next.isEmpty()) {
                return all;
            }
            last = of(next.get(0));
            all.add(last);
        }
    }

    @Override
    public int compareTo(Address other) {
        return view.equals(other.view) ? Integer.compare(bucket, other.bucket) : view.compareTo(other.view);
    }
}
