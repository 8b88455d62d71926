package io.riffle.topology.epoch;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.List;

/** A view at one of its epochs. At 0 it has no rows. */
public record Point(String view, long epoch) {
    /** Writes {@code n (view:text epoch)*}. */
    public static ByteWriter write(List<Point> points, ByteWriter out) {
        return out.writeAll(points, point -> out.writeText(point.view).writeLong(point.epoch));
    }

    public static List<Point> read(ByteReader in) {
        return in.readAll(() -> new Point(in.readText(), in.readLong()));
    }
}
