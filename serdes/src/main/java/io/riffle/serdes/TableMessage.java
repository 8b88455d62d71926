package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.plan.Table;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A message of one of Riffle's own tables: a batch, then the number of its layout unless that is 0, then the CRC-32C of those in four
 * big-endian bytes.
 *
 * @param layout how many {@linkplain io.riffle.core.plan.Conversion conversions} the table had when the rows were written
 */
public record TableMessage(Batch diffs, int layout) {

    /** Takes rows in the table's columns. */
    public static byte[] encode(Table table, Batch diffs) {
        return new TableMessage(diffs, table.past().conversions().size()).toBytes();
    }

    public byte[] toBytes() {
        byte[] batch = BatchCodec.encode(diffs);
        byte[] number =
                layout == 0 ? new byte[0] : new ByteWriter(8).writeLong(layout).toBytes();
        int end = batch.length + number.length;
        ByteBuffer message = ByteBuffer.allocate(end + Integer.BYTES).put(batch).put(number);
        return message.putInt(checksum(message.array(), 0, end)).array();
    }

    /** A message with no rows. */
    public static byte[] empty(Table table) {
        return encode(
                table,
                Batch.inserts(
                        table.fields().stream()
                                .map(field -> field.type().storage().builder(1).build())
                                .toList(),
                        0));
    }

    /** Null for bytes that some other producer wrote to the topic. */
    static @Nullable TableMessage decode(byte[] data, int from, int to) {
        int end = to - Integer.BYTES;
        if (end <= from || ByteBuffer.wrap(data).getInt(end) != checksum(data, from, end)) {
            return null;
        }
        ByteReader in = new ByteReader(data, from);
        return new TableMessage(in.readBatch(), in.position() < end ? in.readInt() : 0);
    }

    private static int checksum(byte[] data, int from, int to) {
        CRC32C checksum = new CRC32C();
        checksum.update(data, from, to - from);
        return (int) checksum.getValue();
    }
}
