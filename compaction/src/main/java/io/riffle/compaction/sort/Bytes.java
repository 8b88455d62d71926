package io.riffle.compaction.sort;

import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A buffer that grows, is reused from row to row, and shows its array. Numbers are big-endian, as keys need. */
public final class Bytes extends OutputStream {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private byte[] array = new byte[64];
    private int size;

    public static int intAt(byte[] bytes, int at) {
        return (int) INT.get(bytes, at);
    }

    public static long longAt(byte[] bytes, int at) {
        return (long) LONG.get(bytes, at);
    }

    public static void putInt(byte[] bytes, int at, int value) {
        INT.set(bytes, at, value);
    }

    public static void putLong(byte[] bytes, int at, long value) {
        LONG.set(bytes, at, value);
    }

    /** Valid until the next write. */
    public byte[] array() {
        return array;
    }

    public int size() {
        return size;
    }

    public void clear() {
        size = 0;
    }

    public byte[] toArray() {
        return Arrays.copyOf(array, size);
    }

    @Override
    public void write(int value) {
        int at = extend(1);
        array[at] = (byte) value;
    }

    @Override
    public void write(byte[] source) {
        write(source, 0, source.length);
    }

    @Override
    public void write(byte[] source, int from, int length) {
        int at = extend(length);
        System.arraycopy(source, from, array, at, length);
    }

    public void writeInt(int value) {
        int at = extend(Integer.BYTES);
        INT.set(array, at, value);
    }

    public void writeLong(long value) {
        int at = extend(Long.BYTES);
        LONG.set(array, at, value);
    }

    /** Adds bytes for the caller to fill, and says where they start. */
    public int extend(int length) {
        int at = size;
        if (length > array.length - at) {
            array = Arrays.copyOf(array, Math.max(Math.addExact(at, length), array.length + array.length / 2));
        }
        size = at + length;
        return at;
    }
}
