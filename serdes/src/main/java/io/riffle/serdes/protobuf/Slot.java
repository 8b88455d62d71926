package io.riffle.serdes.protobuf;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.WireFormat;
import io.riffle.core.batch.ByteWriter;
import io.riffle.serdes.row.Utf8;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the message that is being read has of one field. Fields come in any order and any number of times, so none is converted before
 * all are seen. Of a scalar the last counts. Anything else is gathered, for the library to parse and merge.
 */
final class Slot {
    /** How a field is kept. */
    enum Form {
        SCALAR,
        /** The one type of message that most rows have, and that so is worth reading here. */
        TIMESTAMP,
        GATHERED
    }

    final FieldDescriptor field;
    final Form form;
    private final int wireType;
    private final FieldDescriptor.Type type;
    private final ByteWriter gathered = new ByteWriter(0);

    /** The other fields of its oneof, which it unsets. */
    private Slot[] rivals = new Slot[0];

    /** The number of the last message that had it. Counting messages spares clearing the slots. */
    private long seenIn = -1;

    /** A number's bits, a timestamp's seconds, or where a string's bytes start. */
    long value;

    /** A timestamp's nanoseconds, or where a string's bytes end. */
    int rest;

    Slot(FieldDescriptor field, boolean isEntered) {
        this.field = field;
        this.type = field.getType();
        this.wireType = field.getLiteType().getWireType();
        if (field.isRepeated() || field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
            boolean isTimestamp = !field.isRepeated()
                    && field.getType() == FieldDescriptor.Type.MESSAGE
                    && WellKnown.of(field.getMessageType()).equals(Optional.of(WellKnown.TIMESTAMP));
            this.form = isTimestamp && !isEntered ? Form.TIMESTAMP : Form.GATHERED;
        } else {
            this.form = Form.SCALAR;
        }
    }

    void rival(Collection<Slot> all) {
        OneofDescriptor oneof = field.getContainingOneof();
        rivals = all.stream()
                .filter(other -> other != this && oneof != null && other.field.getContainingOneof() == oneof)
                .toArray(Slot[]::new);
    }

    boolean isIn(long message) {
        return seenIn == message;
    }

    /** Reads the value that follows a tag, given where that tag starts. */
    void take(ProtoInput in, int tagStart, int tag, long message) {
        if ((tag & 7) != wireType && !(field.isPackable() && (tag & 7) == WireFormat.WIRETYPE_LENGTH_DELIMITED)) {
            throw ProtoInput.mistyped(field);
        }
        long read = in.readValue(tag);
        if (form == Form.SCALAR) {
            value = read;
            rest = in.position();
        } else {
            if (seenIn != message) {
                value = 0;
                rest = 0;
                gathered.clear();
            }
            if (form == Form.TIMESTAMP) {
                takeTimestamp(new ProtoInput(in.data()).over((int) read, in.position()));
            } else {
                gathered.writeRaw(in.data(), tagStart, in.position() - tagStart);
            }
        }
        seenIn = message;
        for (Slot other : rivals) {
            other.seenIn = -1;
        }
    }

    private void takeTimestamp(ProtoInput in) {
        while (in.hasMore()) {
            int tag = in.readTag();
            long read = in.readValue(tag);
            if (tag == 1 << 3) {
                value = read;
            } else if (tag == 2 << 3) {
                rest = (int) read;
            }
        }
    }

    /** The value of a scalar or of a gathered field, as the library boxes it. An enum's is its number. */
    @Nullable
    Object boxed(byte[] data) {
        if (form == Form.GATHERED) {
            byte[] bytes = gathered.toBytes();
            return ProtoValues.get(ProtoValues.parse(field.getContainingType(), bytes, 0, bytes.length), field);
        }
        return switch (field.getJavaType()) {
            case BOOLEAN -> value != 0;
            case INT, ENUM -> (int) integer();
            case LONG -> integer();
            case FLOAT -> Float.intBitsToFloat((int) value);
            case DOUBLE -> Double.longBitsToDouble(value);
            case STRING -> Utf8.decode(data, (int) value, rest);
            case BYTE_STRING -> ByteString.copyFrom(data, (int) value, rest - (int) value);
            case MESSAGE -> throw new IllegalStateException(field + " is no scalar");
        };
    }

    /** The value of a whole number. One of 64 bits without a sign wraps around. */
    long integer() {
        return switch (type) {
            case SINT32 -> CodedInputStream.decodeZigZag32((int) value);
            case SINT64 -> CodedInputStream.decodeZigZag64(value);
            case UINT32, FIXED32 -> Integer.toUnsignedLong((int) value);
            case INT32, SFIXED32, ENUM -> (int) value;
            default -> value;
        };
    }
}
