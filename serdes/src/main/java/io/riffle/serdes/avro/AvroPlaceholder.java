package io.riffle.serdes.avro;

import io.riffle.serdes.row.Placeholder;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.avro.Schema;

/** Recognises Debezium's {@link Placeholder} in Avro. */
final class AvroPlaceholder {
    private AvroPlaceholder() {}

    /** Whether a value of this schema can be one. */
    static boolean fits(Schema schema) {
        return switch (schema.getType()) {
            case STRING, BYTES, ARRAY, MAP -> true;
            case UNION -> schema.getTypes().stream().anyMatch(AvroPlaceholder::fits);
            default -> false;
        };
    }

    /** Passes the next value if it is the placeholder. */
    static boolean take(AvroInput in, Schema schema) {
        int start = in.position();
        boolean found = isNext(in, in.readBranch(schema));
        in.goBackTo(start);
        if (found) {
            in.skip(schema);
        }
        return found;
    }

    private static boolean isNext(AvroInput in, Schema schema) {
        if (schema.getType() != Schema.Type.ARRAY && schema.getType() != Schema.Type.MAP) {
            return isText(in, schema);
        }
        long count = in.readLong();
        if (count < 0) {
            // A negative count is followed by the size of its block.
            in.readLong();
        }
        if (schema.getType() == Schema.Type.MAP) {
            return Math.abs(count) == 1 && Placeholder.isText(in.readString());
        }
        Schema element = schema.getElementType();
        boolean found = Math.abs(count) == 1
                ? isText(in, in.readBranch(element))
                : Math.abs(count) == Placeholder.LENGTH && spellsBytes(in, element);
        return found && in.readLong() == 0;
    }

    private static boolean isText(AvroInput in, Schema schema) {
        return (schema.getType() == Schema.Type.STRING || schema.getType() == Schema.Type.BYTES)
                && Placeholder.isText(in.data(), in.takeBytes(schema), in.position());
    }

    private static boolean spellsBytes(AvroInput in, Schema element) {
        try {
            for (int index = 0; index < Placeholder.LENGTH; index++) {
                if (!Placeholder.isByte(index, number(in, in.readBranch(element)))) {
                    return false;
                }
            }
            return true;
        } catch (NumberFormatException e) {
            return false;
        }
    }

    /** Zero for what is no number. */
    private static BigDecimal number(AvroInput in, Schema schema) {
        if (AvroTypes.isRecord(schema) && AvroTypes.isVariableDecimal(schema)) {
            in.readLong();
            return number(in, schema.getFields().get(1).schema());
        }
        return switch (schema.getType()) {
            case INT, LONG -> BigDecimal.valueOf(in.readLong());
            case FLOAT -> BigDecimal.valueOf(in.readFloat());
            case DOUBLE -> BigDecimal.valueOf(in.readDouble());
            case BYTES -> new BigDecimal(new BigInteger(in.readBytes(schema)));
            case STRING -> new BigDecimal(in.readString());
            default -> BigDecimal.ZERO;
        };
    }
}
