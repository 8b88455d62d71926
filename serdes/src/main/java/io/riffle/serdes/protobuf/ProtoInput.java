package io.riffle.serdes.protobuf;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A cursor over one message in Protobuf's encoding. */
final class ProtoInput {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int MAX_DEPTH = 100;

    private final byte[] data;
    private int position;
    private int end;

    ProtoInput(byte[] data) {
        this.data = data;
    }

    ProtoInput over(int from, int to) {
        position = from;
        end = to;
        return this;
    }

    static SqlException malformed(String why) {
        return SqlState.INVALID_BINARY_REPRESENTATION.error("malformed Protobuf: %s", why);
    }

    static SqlException mistyped(FieldDescriptor field) {
        return malformed("field \"" + field.getName() + "\" is not written as its schema says");
    }

    byte[] data() {
        return data;
    }

    int position() {
        return position;
    }

    boolean hasMore() {
        return position < end;
    }

    /** A field's number, and in the lowest three bits how it is written. */
    int readTag() {
        long tag = readVarint();
        if (tag >>> 3 == 0 || tag >>> Integer.SIZE != 0) {
            throw malformed("no field can have the number " + (tag >>> 3));
        }
        return (int) tag;
    }

    long readVarint() {
        int at = position;
        if (at < end && data[at] >= 0) {
            position = at + 1;
            return data[at];
        }
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            if (at >= end) {
                throw malformed("it ends within a field");
            }
            byte next = data[at++];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                position = at;
                return value;
            }
        }
        throw malformed("a number has more than ten bytes");
    }

    /** Passes some bytes and returns where they start. */
    int take(long count) {
        if (count < 0 || count > end - position) {
            throw malformed("it ends within a field");
        }
        position += (int) count;
        return position - (int) count;
    }

    /** Passes a field's value. Returns the bits of a number, or where any other value starts. */
    long readValue(int tag) {
        return switch (tag & 7) {
            case WireFormat.WIRETYPE_VARINT -> readVarint();
            case WireFormat.WIRETYPE_LENGTH_DELIMITED -> take(readVarint());
            case WireFormat.WIRETYPE_FIXED64 -> ByteReader.longAt(data, take(Long.BYTES));
            case WireFormat.WIRETYPE_FIXED32 -> (int) INTS.get(data, take(Integer.BYTES));
            case WireFormat.WIRETYPE_START_GROUP -> skipGroup(tag, 1);
            default -> throw malformed("no field is written in the way " + (tag & 7));
        };
    }

    private int skipGroup(int opening, int depth) {
        if (depth > MAX_DEPTH) {
            throw malformed("it is nested more than " + MAX_DEPTH + " deep");
        }
        int from = position;
        for (int tag = readTag(); tag != opening + 1; tag = readTag()) {
            if ((tag & 7) == WireFormat.WIRETYPE_START_GROUP) {
                skipGroup(tag, depth + 1);
            } else {
                readValue(tag);
            }
        }
        return from;
    }
}
