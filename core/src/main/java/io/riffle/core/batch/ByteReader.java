package io.riffle.core.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what a {@link ByteWriter} wrote. */
public final class ByteReader {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] bytes;
    private int position;

    public ByteReader(byte[] bytes) {
        this(bytes, 0);
    }

    public ByteReader(byte[] bytes, int position) {
        this.bytes = bytes;
        this.position = position;
    }

    /** Eight bytes, the lowest first. */
    public static long longAt(byte[] bytes, int position) {
        return (long) LONGS.get(bytes, position);
    }

    /** Reads a format's version and refuses one that a later Riffle wrote. */
    public ByteReader expectVersion(String format, int known) {
        int version = readByte();
        if (version != known) {
            throw SqlState.DATA_CORRUPTED.error(
                    "cannot read %s of format version %s: this Riffle knows version %s", format, version, known);
        }
        return this;
    }

    /** The same for a format of which all versions up to one can be read. Returns which it is. */
    public int readVersion(String format, int latest) {
        int version = readByte();
        if (version < 1 || version > latest) {
            throw SqlState.DATA_CORRUPTED.error(
                    "cannot read %s of format version %s: this Riffle knows those up to %s", format, version, latest);
        }
        return version;
    }

    public int position() {
        return position;
    }

    /** Another reader of the same bytes. */
    public ByteReader at(int other) {
        return new ByteReader(bytes, other);
    }

    /** Throws unless so many bytes are left. */
    void require(long length) {
        Objects.checkFromIndexSize(position, length, bytes.length);
    }

    /** Passes over some bytes, and returns where they start. */
    public int skip(int length) {
        if (length < 0 || length > bytes.length - position) {
            throw new IndexOutOfBoundsException("cannot pass over " + length + " bytes");
        }
        position += length;
        return position - length;
    }

    public int readByte() {
        return bytes[position++] & 0xFF;
    }

    public boolean readBoolean() {
        return readByte() != 0;
    }

    public long readLong() {
        long zigzag = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[position++];
            zigzag |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
    }

    public int readInt() {
        return Math.toIntExact(readLong());
    }

    public byte @Nullable [] readBytes() {
        int length = readInt();
        return length < 0 ? null : readRaw(length);
    }

    public String readText() {
        return new String(readRaw(readInt()), UTF_8);
    }

    public <T> List<T> readAll(Supplier<T> read) {
        List<T> elements = new ArrayList<>();
        for (int remaining = readInt(); remaining > 0; remaining--) {
            elements.add(read.get());
        }
        return elements;
    }

    public byte[] readRaw(int length) {
        int from = skip(length);
        return Arrays.copyOfRange(bytes, from, position);
    }

    public Batch readBatch() {
        return BatchCodec.read(this);
    }

    public @Nullable Batch readOptionalBatch() {
        return readBoolean() ? readBatch() : null;
    }

    long[] readPacked(int size, long base, int width) {
        require((long) size * width);
        long[] values = new long[size];
        long mask = width == Long.BYTES ? -1 : (1L << (8 * width)) - 1;
        int whole = width == 0 ? 0 : Math.max(0, Math.min(size, (bytes.length - position - Long.BYTES) / width));
        int at = position;
        for (int row = 0; row < whole; row++, at += width) {
            values[row] = base + (longAt(bytes, at) & mask);
        }
        for (int row = whole; row < size; row++) {
            values[row] = base;
            for (int shift = 0; shift < 8 * width; shift += 8) {
                values[row] += (bytes[at++] & 0xFFL) << shift;
            }
        }
        position = at;
        return values;
    }

    /** Passes over packed values, and returns their sum without the base. */
    long sumPacked(int size, int width) {
        int start = skip(Math.multiplyExact(size, width));
        long sum = 0;
        for (int place = 0; place < width; place++) {
            long digits = 0;
            for (int at = start + place; at < position; at += width) {
                digits += bytes[at] & 0xFF;
            }
            sum += digits << (8 * place);
        }
        return sum;
    }
}
