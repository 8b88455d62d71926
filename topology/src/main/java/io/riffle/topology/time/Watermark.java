package io.riffle.topology.time;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.time.Instant;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A time before which a table brings no more rows.
 *
 * @param micros {@link #UNKNOWN} until it has one
 * @param heldBy why it is no later
 */
public record Watermark(long micros, String heldBy) {
    public static final long UNKNOWN = Long.MIN_VALUE;

    /** The least of no watermarks. */
    static final Watermark UNHELD = new Watermark(Long.MAX_VALUE, "");

    /** The same in whichever order they are compared. */
    public Watermark least(Watermark other) {
        return micros < other.micros || (micros == other.micros && heldBy.compareTo(other.heldBy) <= 0) ? this : other;
    }

    /** In ISO 8601, if it is known. */
    public Optional<String> text() {
        return micros == UNKNOWN
                ? Optional.empty()
                : Optional.of(Instant.EPOCH
                        .plusSeconds(Math.floorDiv(micros, 1_000_000))
                        .plusNanos(1000L * Math.floorMod(micros, 1_000_000))
                        .toString());
    }

    /** Writes one for each of some tables: {@code n (table:text micros heldBy:text)*}. */
    public static ByteWriter write(SortedMap<String, Watermark> byTable, ByteWriter out) {
        return out.writeAll(byTable.entrySet(), each -> each.getValue().write(out.writeText(each.getKey())));
    }

    public static SortedMap<String, Watermark> readAll(ByteReader in) {
        SortedMap<String, Watermark> byTable = new TreeMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            byTable.put(in.readText(), read(in));
        }
        return byTable;
    }

    ByteWriter write(ByteWriter out) {
        return out.writeLong(micros).writeText(heldBy);
    }

    static Watermark read(ByteReader in) {
        return new Watermark(in.readLong(), in.readText());
    }
}
