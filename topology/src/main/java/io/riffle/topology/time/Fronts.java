package io.riffle.topology.time;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What one or more buckets know of the watermarks of an epoch, by table.
 *
 * <pre>
 * fronts = n (table:text micros heldBy:text fastest byClock horizon backlog)* watermarks
 * </pre>
 *
 * @param read of the tables whose topics they read
 * @param imported of those that their imports have read
 */
public record Fronts(SortedMap<String, Front> read, SortedMap<String, Watermark> imported) {
    public Fronts() {
        this(new TreeMap<>(), new TreeMap<>());
    }

    void add(Fronts other) {
        other.read.forEach((table, front) -> read.merge(table, front, Front::and));
        other.imported.forEach((table, watermark) -> imported.merge(table, watermark, Watermark::least));
    }

    public ByteWriter write(ByteWriter out) {
        return Watermark.write(
                imported, out.writeAll(read.entrySet(), each -> each.getValue().write(out.writeText(each.getKey()))));
    }

    public static Fronts read(ByteReader in) {
        SortedMap<String, Front> read = new TreeMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            read.put(in.readText(), Front.read(in));
        }
        return new Fronts(read, Watermark.readAll(in));
    }
}
