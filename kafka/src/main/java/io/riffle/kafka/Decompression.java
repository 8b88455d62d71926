package io.riffle.kafka;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/** Inflates the records of batches with Kafka's internal codecs. Only a {@linkplain WholeFetches tapped} consumer brings such batches. */
final class Decompression {
    /** By the number that a batch's attributes have for them. */
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

    private final BufferSupplier buffers = BufferSupplier.create();
    private byte[] inflated = new byte[1024];

    /** The result lasts until the next call. */
    ByteBuffer inflate(int codec, ByteBuffer records) throws IOException {
        int compressed = records.remaining();
        try (InputStream in =
                Compression.of(CODECS.get(codec)).build().wrapForInput(records, RecordBatch.MAGIC_VALUE_V2, buffers)) {
            int length = in.readNBytes(inflated, 0, inflated.length);
            while (length == inflated.length) {
                inflated = Arrays.copyOf(inflated, Math.max(Math.multiplyExact(length, 2), 2 * compressed));
                length += in.readNBytes(inflated, length, inflated.length - length);
            }
            return ByteBuffer.wrap(inflated, 0, length);
        } catch (KafkaException e) {
            throw new IOException(e);
        }
    }
}
