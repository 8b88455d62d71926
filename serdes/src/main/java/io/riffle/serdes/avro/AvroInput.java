package io.riffle.serdes.avro;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.row.Utf8;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.avro.Schema;

/** A cursor over one datum in Avro's binary encoding. */
final class AvroInput {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int MAX_DEPTH = 200;

    /** Some values take no bytes, so the length of a datum does not bound their number by itself. */
    private static final int FREE_VALUES = 10_000;

    private static final int VALUES_PER_BYTE = 16;

    private final byte[] data;
    private int position;
    private int end;
    private int depth;
    private long valuesLeft;

    AvroInput(byte[] data) {
        this.data = data;
    }

    AvroInput over(int from, int to) {
        position = from;
        end = to;
        depth = 0;
        valuesLeft = FREE_VALUES + (long) VALUES_PER_BYTE * (to - from);
        return this;
    }

    /** Another cursor over what is left. */
    AvroInput copy() {
        return new AvroInput(data).over(position, end);
    }

    byte[] data() {
        return data;
    }

    int position() {
        return position;
    }

    void goBackTo(int earlier) {
        position = earlier;
    }

    static SqlException malformed(String why) {
        return SqlState.INVALID_BINARY_REPRESENTATION.error("malformed Avro: %s", why);
    }

    void expectEnd() {
        if (position != end) {
            throw malformed("there is more than its schema describes");
        }
    }

    /** Passes some bytes and returns where they start. */
    int take(long count) {
        if (count < 0 || count > end - position) {
            throw malformed("it ends before its schema does");
        }
        position += (int) count;
        return position - (int) count;
    }

    long readLong() {
        long zigzag = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = data[take(1)];
            zigzag |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw malformed("a number has more than ten bytes");
    }

    boolean readBoolean() {
        byte value = data[take(1)];
        if (value != 0 && value != 1) {
            throw malformed("a boolean is neither 0 nor 1");
        }
        return value == 1;
    }

    int readLittleInt() {
        return (int) INTS.get(data, take(Integer.BYTES));
    }

    float readFloat() {
        return Float.intBitsToFloat(readLittleInt());
    }

    double readDouble() {
        return Double.longBitsToDouble((long) LONGS.get(data, take(Long.BYTES)));
    }

    /** Passes a string, bytes or a fixed, and returns where its bytes start. */
    int takeBytes(Schema schema) {
        return take(schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : readLong());
    }

    byte[] readBytes(Schema schema) {
        int from = takeBytes(schema);
        return Arrays.copyOfRange(data, from, position);
    }

    String readString() {
        int from = take(readLong());
        return Utf8.decode(data, from, position);
    }

    /** The number of a union's branch or of an enum's symbol. */
    int readIndex(int choices) {
        long index = readLong();
        if (index < 0 || index >= choices) {
            throw malformed("choice " + index + " is not among the " + choices + " that its schema has");
        }
        return (int) index;
    }

    /** The branch of a union that comes next, or any other schema itself. */
    Schema readBranch(Schema schema) {
        return schema.isUnion()
                ? schema.getTypes().get(readIndex(schema.getTypes().size()))
                : schema;
    }

    /** Calls a reader for each item of an array or a map. */
    void forEachItem(Runnable reader) {
        enter();
        for (long count = readLong(); count != 0; count = readLong()) {
            if (count < 0) {
                // A negative count is followed by the size of its block.
                readLong();
            }
            spend(Math.abs(count));
            for (long item = Math.abs(count); item > 0; item--) {
                reader.run();
            }
        }
        leave();
    }

    /** Goes into a nested value, until {@link #leave}. */
    void enter() {
        spend(1);
        if (++depth > MAX_DEPTH) {
            throw malformed("it is nested more than " + MAX_DEPTH + " deep");
        }
    }

    void leave() {
        depth--;
    }

    private void spend(long values) {
        if (values < 0 || values > valuesLeft) {
            throw malformed("it claims more values than it can hold");
        }
        valuesLeft -= values;
    }

    void skip(Schema schema) {
        switch (schema.getType()) {
            case NULL -> {}
            case BOOLEAN -> take(1);
            case INT, LONG, ENUM -> readLong();
            case FLOAT -> take(Float.BYTES);
            case DOUBLE -> take(Double.BYTES);
            case STRING, BYTES, FIXED -> takeBytes(schema);
            case UNION -> skip(readBranch(schema));
            case ARRAY -> forEachItem(() -> skip(schema.getElementType()));
            case MAP ->
                forEachItem(() -> {
                    take(readLong());
                    skip(schema.getValueType());
                });
            case RECORD -> {
                enter();
                for (Schema.Field field : schema.getFields()) {
                    skip(field.schema());
                }
                leave();
            }
        }
    }
}
