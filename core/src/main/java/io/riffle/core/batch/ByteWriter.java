package io.riffle.core.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the primitives that all stored formats are made of. {@link ByteReader} reads them. */
public final class ByteWriter {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private byte[] bytes;
    private int length;

    public ByteWriter(int capacity) {
        bytes = new byte[capacity];
    }

    public ByteWriter writeByte(int value) {
        reserve(1);
        bytes[length++] = (byte) value;
        return this;
    }

    /** Zigzag, then seven bits a byte with the lowest first. */
    public ByteWriter writeLong(long value) {
        reserve(10);
        long rest = (value << 1) ^ (value >> 63);
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            bytes[length++] = (byte) (rest | 0x80);
        }
        bytes[length++] = (byte) rest;
        return this;
    }

    public ByteWriter writeBoolean(boolean value) {
        return writeByte(value ? 1 : 0);
    }

    /** The length, or -1 for null, and then the bytes. */
    public ByteWriter writeBytes(byte @Nullable [] value) {
        return value == null ? writeLong(-1) : writeLong(value.length).writeRaw(value, 0, value.length);
    }

    public ByteWriter writeText(String value) {
        return writeBytes(value.getBytes(UTF_8));
    }

    /** A count, and then each element. */
    public <T> ByteWriter writeAll(Collection<T> elements, Consumer<T> write) {
        writeLong(elements.size());
        elements.forEach(write);
        return this;
    }

    public ByteWriter writeRaw(byte[] source, int from, int count) {
        reserve(count);
        System.arraycopy(source, from, bytes, length, count);
        length += count;
        return this;
    }

    public ByteWriter writeBatch(Batch batch) {
        BatchCodec.write(batch, this);
        return this;
    }

    public ByteWriter writeOptionalBatch(@Nullable Batch batch) {
        return batch == null ? writeBoolean(false) : writeBoolean(true).writeBatch(batch);
    }

    /** Each value less the base, little-endian, in {@code width} bytes. */
    void writePacked(LongColumn values, long base, int width) {
        reserve(values.size() * width + Long.BYTES);
        int at = length;
        for (int row = 0; row < values.size(); row++, at += width) {
            LONGS.set(bytes, at, values.get(row) - base);
        }
        length = at;
    }

    public int length() {
        return length;
    }

    /** Starts again, in the same memory. Nothing from {@link #toBytes} may be in use. */
    public void clear() {
        length = 0;
    }

    public void writeTo(OutputStream out) throws IOException {
        out.write(bytes, 0, length);
    }

    public byte[] toBytes() {
        return length == bytes.length ? bytes : Arrays.copyOf(bytes, length);
    }

    private void reserve(int count) {
        if (length + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Allowance.grown(bytes.length, (long) length + count));
        }
    }
}
