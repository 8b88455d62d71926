package io.riffle.serdes.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import io.riffle.core.batch.ByteWriter;

/** Writes the fields of one message. */
final class ProtoOutput {
    private final ByteWriter out = new ByteWriter(32);

    ProtoOutput raw(byte[] bytes) {
        out.writeRaw(bytes, 0, bytes.length);
        return this;
    }

    ProtoOutput varint(int number, long value) {
        return tag(number, WireFormat.WIRETYPE_VARINT).unsigned(value);
    }

    ProtoOutput fixed(int number, long bits, int bytes) {
        tag(number, bytes == Long.BYTES ? WireFormat.WIRETYPE_FIXED64 : WireFormat.WIRETYPE_FIXED32);
        for (int shift = 0; shift < bytes * Byte.SIZE; shift += Byte.SIZE) {
            out.writeByte((int) (bits >>> shift));
        }
        return this;
    }

    ProtoOutput bytes(int number, byte[] value) {
        return tag(number, WireFormat.WIRETYPE_LENGTH_DELIMITED)
                .unsigned(value.length)
                .raw(value);
    }

    ProtoOutput text(int number, String value) {
        return bytes(number, value.getBytes(UTF_8));
    }

    ProtoOutput message(int number, ProtoOutput fields) {
        return bytes(number, fields.toBytes());
    }

    byte[] toBytes() {
        return out.toBytes();
    }

    private ProtoOutput tag(int number, int wireType) {
        return unsigned((long) number << 3 | wireType);
    }

    /** {@link ByteWriter} writes a long in zigzag, which this undoes beforehand. */
    private ProtoOutput unsigned(long value) {
        out.writeLong(CodedInputStream.decodeZigZag64(value));
        return this;
    }
}
