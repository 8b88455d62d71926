package io.riffle.serdes.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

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
