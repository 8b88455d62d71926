package io.riffle.topology.pool;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Parts;
import io.riffle.state.Entries;
import io.riffle.topology.epoch.Letter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Carries a letter that is too large for one message, as that of a single large row is. Its pieces come in order, but with other
 * senders' letters between them and perhaps in several polls. So they wait among the receiver's entries until the last has come.
 *
 * <pre>
 * body of a piece = 1:byte offset length byte*      no other body starts with 1, which is a count of -1
 * key of a piece  = 254:byte view:text from offset
 * </pre>
 */
public final class Pieces {
    private static final int MARK = 1;
    private static final int KEY_MARK = 254;
    private static final int BYTES = Parts.BYTES - 32;

    private Pieces() {}

    /** The letter itself, unless it is too large. */
    public static List<Letter> cut(Letter letter) {
        byte[] body = letter.body();
        if (body.length <= Parts.BYTES) {
            return List.of(letter);
        }
        return IntStream.iterate(0, offset -> offset < body.length, offset -> offset + BYTES)
                .mapToObj(offset -> withBody(
                        letter,
                        new ByteWriter(Parts.BYTES)
                                .writeByte(MARK)
                                .writeLong(offset)
                                .writeLong(body.length)
                                .writeRaw(body, offset, Math.min(BYTES, body.length - offset))
                                .toBytes()))
                .toList();
    }

    /** A letter that is whole, or that this piece completes. */
    static Optional<Letter> join(Letter letter, Entries.Writable store) {
        byte[] body = letter.body();
        if (body[0] != MARK) {
            return Optional.of(letter);
        }
        ByteReader in = new ByteReader(body, 1);
        int offset = in.readInt();
        int length = in.readInt();
        byte[] piece = in.readRaw(body.length - in.position());
        if (offset + piece.length < length) {
            store.put(key(letter, offset), piece);
            return Optional.empty();
        }
        ByteBuffer whole = ByteBuffer.allocate(length);
        while (whole.position() < offset) {
            byte[] key = key(letter, whole.position());
            whole.put(requireNonNull(store.get(key), "an earlier piece of a letter"));
            store.delete(key);
        }
        return Optional.of(withBody(letter, whole.put(piece).array()));
    }

    private static Letter withBody(Letter letter, byte[] body) {
        return new Letter(letter.view(), letter.to(), letter.from(), body);
    }

    private static byte[] key(Letter letter, int offset) {
        Address receiver = letter.to() == Letter.CLOCK ? Address.CLOCK : new Address(letter.view(), letter.to());
        return receiver.key(new ByteWriter(32)
                .writeByte(KEY_MARK)
                .writeText(letter.view())
                .writeLong(letter.from())
                .writeLong(offset)
                .toBytes());
    }
}
