package io.riffle.serdes.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Optional;

/** Bytes that claim to be text. */
public final class Utf8 {
    private Utf8() {}

    public static boolean isAscii(byte[] data, int from, int to) {
        int all = 0;
        for (int at = from; at < to; at++) {
            all |= data[at];
        }
        return all >= 0;
    }

    /** The length of the well-formed character beyond ASCII that starts here, or 0. Some ASCII must follow in the data. */
    public static int wideLength(byte[] data, int at) {
        int lead = data[at] & 0xFF;
        int length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        int point = lead & (0xFF >> (length + 1));
        for (int next = at + 1; next < at + length; next++) {
            if ((data[next] & 0xC0) != 0x80) {
                return 0;
            }
            point = point << 6 | (data[next] & 0x3F);
        }
        boolean valid = length < 3
                || (length == 3
                        ? point >= 0x800 && !Character.isSurrogate((char) point)
                        : Character.isSupplementaryCodePoint(point));
        return valid ? length : 0;
    }

    /** Where some text starts, after its byte-order mark if it has one. */
    public static int skipMark(byte[] data, int from, int to) {
        boolean marked = to - from >= 3
                && data[from] == (byte) 0xEF
                && data[from + 1] == (byte) 0xBB
                && data[from + 2] == (byte) 0xBF;
        return marked ? from + 3 : from;
    }

    /** The text of some bytes, unless they are not UTF-8 or have a zero among them. */
    public static Optional<String> asText(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.indexOf(0) < 0 && Arrays.equals(text.getBytes(UTF_8), bytes) ? Optional.of(text) : Optional.empty();
    }

    public static String decode(byte[] data, int from, int to) {
        try {
            return isAscii(data, from, to)
                    ? new String(data, from, to - from, UTF_8)
                    : UTF_8.newDecoder()
                            .decode(ByteBuffer.wrap(data, from, to - from))
                            .toString();
        } catch (CharacterCodingException e) {
            throw SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("the bytes are not UTF-8 text");
        }
    }
}
