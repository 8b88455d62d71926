package io.riffle.core.type;

import io.riffle.core.batch.ByteWriter;
import java.math.BigDecimal;

/**
 * Numerics as bytes that sort by value and that tell where they end. The scale is not kept.
 *
 * <p>The first byte is the class of the value. A finite one that is not zero goes on with the place of its first digit in
 * three bytes, its digits in ASCII without zeros at the end, and a zero byte; all of these inverted if it is negative.
 */
final class SortableNumeric {
    private static final int NEGATIVE_INFINITY = 1;
    private static final int NEGATIVE = 2;
    private static final int ZERO = 3;
    private static final int POSITIVE = 4;
    private static final int INFINITY = 5;
    private static final int NAN = 6;
    private static final int PLACE_BYTES = 3;
    private static final int PLACE_BIAS = 1 << 23;

    private SortableNumeric() {}

    static void write(Number value, ByteWriter out) {
        if (!(value instanceof BigDecimal finite)) {
            double special = value.doubleValue();
            out.writeByte(Double.isNaN(special) ? NAN : special > 0 ? INFINITY : NEGATIVE_INFINITY);
            return;
        }
        out.writeByte(ZERO + finite.signum());
        if (finite.signum() == 0) {
            return;
        }
        int flip = finite.signum() < 0 ? 0xFF : 0;
        int place = finite.precision() - finite.scale() + PLACE_BIAS;
        for (int shift = 8 * (PLACE_BYTES - 1); shift >= 0; shift -= 8) {
            out.writeByte((place >> shift) ^ flip);
        }
        String digits = finite.unscaledValue().abs().toString();
        int length = digits.length();
        while (digits.charAt(length - 1) == '0') {
            length--;
        }
        for (int at = 0; at < length; at++) {
            out.writeByte(digits.charAt(at) ^ flip);
        }
        out.writeByte(flip);
    }

    /** The value in its canonical form. */
    static Number read(byte[] bytes, int from) {
        return switch (bytes[from]) {
            case NEGATIVE_INFINITY -> Double.NEGATIVE_INFINITY;
            case INFINITY -> Double.POSITIVE_INFINITY;
            case NAN -> Double.NaN;
            case ZERO -> BigDecimal.ZERO;
            default -> readFinite(bytes, from);
        };
    }

    private static BigDecimal readFinite(byte[] bytes, int from) {
        int flip = bytes[from] == NEGATIVE ? 0xFF : 0;
        int place = 0;
        for (int at = from + 1; at <= from + PLACE_BYTES; at++) {
            place = place << 8 | ((bytes[at] & 0xFF) ^ flip);
        }
        int first = from + 1 + PLACE_BYTES;
        char[] digits = new char[end(bytes, from) - 1 - first];
        for (int at = 0; at < digits.length; at++) {
            digits[at] = (char) ((bytes[first + at] & 0xFF) ^ flip);
        }
        BigDecimal size = new BigDecimal(digits).movePointRight(place - PLACE_BIAS - digits.length);
        return flip == 0 ? size : size.negate();
    }

    static int end(byte[] bytes, int from) {
        if (bytes[from] != NEGATIVE && bytes[from] != POSITIVE) {
            return from + 1;
        }
        int last = bytes[from] == NEGATIVE ? -1 : 0;
        int at = from + 1 + PLACE_BYTES;
        while (bytes[at] != last) {
            at++;
        }
        return at + 1;
    }
}
