package io.riffle.serdes.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * What Debezium writes in place of a large value that an update did not change. It is recognised as it is written, before
 * any conversion, so the column's type does not matter. The forms are:
 *
 * <ul>
 *   <li>a {@linkplain #isText text}, or its bytes;
 *   <li>an array of one such text, or a map whose key is one;
 *   <li>an array of {@link #LENGTH} numbers, one for {@linkplain #isByte each byte}.
 * </ul>
 */
public final class Placeholder {
    private static final String TEXT = "__debezium_unavailable_value";
    private static final byte[] BYTES = TEXT.getBytes(UTF_8);

    public static final int LENGTH = BYTES.length;

    /** Itself, as binary columns are written in each mode, as a uuid, and as an hstore in JSON. */
    private static final byte[][] TEXTS = Stream.of(
                    TEXT,
                    Base64.getEncoder().encodeToString(BYTES),
                    HexFormat.of().formatHex(BYTES),
                    UUID.nameUUIDFromBytes(BYTES).toString(),
                    "{\"" + TEXT + "\":\"" + TEXT + "\"}")
            .map(text -> text.getBytes(UTF_8))
            .toArray(byte[][]::new);

    private static final int LONGEST =
            Arrays.stream(TEXTS).mapToInt(text -> text.length).max().orElseThrow();

    private Placeholder() {}

    public static boolean mayBeText(int length) {
        return length >= LENGTH && length <= LONGEST;
    }

    public static boolean isText(byte[] data, int from, int to) {
        if (mayBeText(to - from)) {
            for (byte[] text : TEXTS) {
                if (Arrays.equals(data, from, to, text, 0, text.length)) {
                    return true;
                }
            }
        }
        return false;
    }

    public static boolean isText(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return isText(bytes, 0, bytes.length);
    }

    /** Whether a number stands for the byte at an index. Only its digits count, since a decimal's scale may be unknown. */
    public static boolean isByte(int index, BigDecimal number) {
        return number.precision() < 2 * LONGEST
                && number.stripTrailingZeros()
                        .unscaledValue()
                        .equals(BigDecimal.valueOf(BYTES[index])
                                .stripTrailingZeros()
                                .unscaledValue());
    }
}
