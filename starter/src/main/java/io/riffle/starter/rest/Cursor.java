package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Where a paged read goes on.
 *
 * @param arrangement the id of what keeps the rows: a definition of the view, or an index of that
 * @param parameters those that say which rows, and in which order
 * @param conditions what limited the caller, which decides how the rows are read
 */
record Cursor(
        String view,
        String arrangement,
        long epoch,
        Map<String, String> parameters,
        Map<String, String> conditions,
        Batch rest) {

    private static final int VERSION = 1;

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(256)
                .writeByte(VERSION)
                .writeText(view)
                .writeText(arrangement)
                .writeLong(epoch);
        for (Map<String, String> all : List.of(parameters, conditions)) {
            out.writeAll(all.entrySet(), each -> out.writeText(each.getKey()).writeText(each.getValue()));
        }
        return out.writeBatch(rest).toBytes();
    }

    static Cursor read(byte[] bytes) {
        ByteReader in = new ByteReader(bytes).expectVersion("another instance's cursor", VERSION);
        return new Cursor(in.readText(), in.readText(), in.readLong(), readMap(in), readMap(in), in.readBatch());
    }

    private static Map<String, String> readMap(ByteReader in) {
        Map<String, String> all = new TreeMap<>();
        in.readAll(() -> Optional.ofNullable(all.put(in.readText(), in.readText())));
        return all;
    }
}
