package io.riffle.compaction.sort;

import java.util.Arrays;

/** A walk over entries. The current key and value are ranges of arrays that hold until the next step. */
public abstract class Cursor implements AutoCloseable {
    private byte[] key = {};
    private int keyStart;
    private int keyEnd;
    private byte[] value = {};
    private int valueStart;
    private int valueEnd;

    /** Moves to the next entry, if there is one. */
    public abstract boolean next();

    @Override
    public void close() {}

    public final byte[] key() {
        return key;
    }

    public final int keyStart() {
        return keyStart;
    }

    public final int keyEnd() {
        return keyEnd;
    }

    public final byte[] value() {
        return value;
    }

    public final int valueStart() {
        return valueStart;
    }

    public final int valueEnd() {
        return valueEnd;
    }

    public final int compareKey(Bytes other) {
        return Arrays.compareUnsigned(key, keyStart, keyEnd, other.array(), 0, other.size());
    }

    public final void copyKey(Bytes target) {
        target.clear();
        target.write(key, keyStart, keyEnd - keyStart);
    }

    protected final void showKey(byte[] bytes, int start, int end) {
        key = bytes;
        keyStart = start;
        keyEnd = end;
    }

    protected final void showValue(byte[] bytes, int start, int end) {
        value = bytes;
        valueStart = start;
        valueEnd = end;
    }
}
