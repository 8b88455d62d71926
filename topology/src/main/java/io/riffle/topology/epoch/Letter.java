package io.riffle.topology.epoch;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Parts;
import java.util.ArrayList;
import java.util.List;

/**
 * Some {@link Message}s for one bucket of a view, or for the clock. The letters from one task to another share envelopes.
 *
 * <pre>
 * envelope = version:byte n (view:text to from body:bytes)*
 * </pre>
 *
 * @param view empty in a hint to the clock
 */
public record Letter(String view, int to, int from, byte[] body) {
    /** As a sender, it also stands for whoever is no bucket. */
    public static final int CLOCK = -1;

    /** A message of Kafka's may have a megabyte by default. */
    static final int MAX_BYTES = Parts.BYTES;

    private static final int VERSION = 2;

    public static Letter of(String view, int to, Message message) {
        return new Letter(view, to, CLOCK, Message.encode(List.of(message)));
    }

    public static byte[] emptyEnvelope() {
        return new byte[] {VERSION, 0};
    }

    /** As few envelopes as their size allows. */
    public static List<byte[]> pack(List<Letter> letters) {
        List<byte[]> envelopes = new ArrayList<>();
        int from = 0;
        while (from < letters.size()) {
            int to = from;
            int bytes = 0;
            do {
                bytes += 32 + letters.get(to++).body.length;
            } while (to < letters.size() && bytes + letters.get(to).body.length < MAX_BYTES);
            ByteWriter out = new ByteWriter(bytes + 16).writeByte(VERSION);
            out.writeAll(
                    letters.subList(from, to),
                    letter -> out.writeText(letter.view)
                            .writeLong(letter.to)
                            .writeLong(letter.from)
                            .writeBytes(letter.body));
            envelopes.add(out.toBytes());
            from = to;
        }
        return envelopes;
    }

    public static List<Letter> unpack(byte[] bytes, int start) {
        ByteReader in = new ByteReader(bytes, start).expectVersion("an exchange message", VERSION);
        return in.readAll(() -> new Letter(in.readText(), in.readInt(), in.readInt(), in.readRaw(in.readInt())));
    }
}
