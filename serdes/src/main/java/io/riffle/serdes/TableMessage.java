package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.plan.Table;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A message of one of Riffle's own tables: a batch, then its CRC-32C in four big-endian bytes. */
public final class TableMessage {
    private TableMessage() {}

    public static byte[] encode(Batch diffs) {
        byte[] batch = BatchCodec.encode(diffs);
        return ByteBuffer.allocate(batch.length + Integer.BYTES)
                .put(batch)
                .putInt(checksum(batch, 0, batch.length))
                .array();
    }

    /** A message with no rows. */
    public static byte[] empty(Table table) {
        return encode(Batch.inserts(
                table.fields().stream()
                        .map(field -> field.type().storage().builder(1).build())
                        .toList(),
                0));
    }

    /** Null for bytes that some other producer wrote to the topic. */
    static @Nullable Batch decode(byte[] data, int from, int to) {
        int end = to - Integer.BYTES;
        boolean ours = end > from && ByteBuffer.wrap(data).getInt(end) == checksum(data, from, end);
        return ours ? new ByteReader(data, from).readBatch() : null;
    }

    private static int checksum(byte[] data, int from, int to) {
        CRC32C checksum = new CRC32C();
        checksum.update(data, from, to - from);
        return (int) checksum.getValue();
    }
}
