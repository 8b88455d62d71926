package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A message from a client, which is read from its start to its end. */
final class Message {

    /** The type of those that come before the handshake, and have none. */
    static final char FIRST = 0;

    private final char type;
    private final ByteBuffer body;

    Message(char type, byte[] body) {
        this.type = type;
        this.body = ByteBuffer.wrap(body);
    }

    static SqlException malformed(String why) {
        return SqlState.PROTOCOL_VIOLATION.error("invalid message format: %s", why);
    }

    static String decode(ByteBuffer bytes) {
        try {
            return UTF_8.newDecoder().decode(bytes).toString();
        } catch (CharacterCodingException e) {
            throw SqlState.CHARACTER_NOT_IN_REPERTOIRE.error("invalid byte sequence for encoding \"UTF8\"");
        }
    }

    char type() {
        return type;
    }

    int size() {
        return body.capacity();
    }

    /** The same from its start, to look into it beforehand. */
    Message copy() {
        return new Message(type, body.array());
    }

    boolean hasMore() {
        return body.hasRemaining();
    }

    private ByteBuffer having(int length) {
        if (length < 0 || length > body.remaining()) {
            throw malformed("it ends too early");
        }
        return body;
    }

    char letter() {
        return (char) Byte.toUnsignedInt(having(1).get());
    }

    /** Two bytes with no sign. */
    int count() {
        return Short.toUnsignedInt(having(Short.BYTES).getShort());
    }

    int integer() {
        return having(Integer.BYTES).getInt();
    }

    ByteBuffer bytes(int length) {
        ByteBuffer part = having(length).slice(body.position(), length);
        body.position(body.position() + length);
        return part;
    }

    /** Some bytes after their length, which is -1 for null. */
    @Nullable
    ByteBuffer value() {
        int length = integer();
        return length == -1 ? null : bytes(length);
    }

    ByteBuffer rest() {
        return bytes(body.remaining());
    }

    /** One that ends with a zero. */
    String text() {
        int length = 0;
        while (having(length + 1).get(body.position() + length) != 0) {
            length++;
        }
        String text = length == 0 ? "" : decode(bytes(length));
        body.get();
        return text;
    }

    /** Whether each of some values is binary: none are, or all are alike, or each has its own. */
    boolean[] formats() {
        boolean[] binary = new boolean[count()];
        for (int place = 0; place < binary.length; place++) {
            int code = count();
            if (code > 1) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("unsupported format code: %s", code);
            }
            binary[place] = code == 1;
        }
        return binary;
    }

    /** The {@link #formats} for a number of values. */
    static boolean[] each(boolean[] formats, int count) {
        if (formats.length > 1 && formats.length != count) {
            throw malformed("it has " + formats.length + " formats for " + count + " values");
        }
        boolean[] all = formats.length == count ? formats : new boolean[count];
        if (formats.length == 1) {
            Arrays.fill(all, formats[0]);
        }
        return all;
    }

    void end() {
        if (hasMore()) {
            throw malformed("it goes on after its last field");
        }
    }
}
