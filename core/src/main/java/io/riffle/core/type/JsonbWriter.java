package io.riffle.core.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes a tree in the stored form that {@link Jsonb} describes. */
final class JsonbWriter {
    private static final Comparator<byte[]> KEY_ORDER =
            Comparator.<byte[]>comparingInt(key -> key.length).thenComparing(Arrays::compareUnsigned);

    private final ByteWriter body = new ByteWriter(64);
    private final ByteWriter scales = new ByteWriter(0);

    private JsonbWriter() {}

    static Jsonb write(@Nullable Object tree) {
        JsonbWriter writer = new JsonbWriter();
        writer.writeValue(tree, 0);
        return Jsonb.assemble(writer.body, writer.scales.toBytes());
    }

    private void writeValue(@Nullable Object tree, int depth) {
        if (depth > Jsonb.MAX_DEPTH) {
            throw SqlState.STATEMENT_TOO_COMPLEX.error("JSON may be nested at most %s deep", Jsonb.MAX_DEPTH);
        }
        if (tree == null) {
            body.writeByte(Jsonb.Shape.NULL.tag());
        } else if (tree instanceof Jsonb json) {
            writeValue(json.tree(), depth);
        } else if (tree instanceof String text) {
            body.writeByte(Jsonb.Shape.STRING.tag());
            writeString(utf8(text));
        } else if (tree instanceof BigDecimal number) {
            writeNumber(Numerics.checkRange(number));
        } else if (tree instanceof Boolean flag) {
            body.writeByte(Jsonb.Shape.BOOLEAN.tag()).writeBoolean(flag);
        } else if (tree instanceof List<?> elements) {
            writeCount(Jsonb.Shape.ARRAY, elements.size());
            elements.forEach(element -> writeValue(element, depth + 1));
        } else {
            Map<byte[], @Nullable Object> fields = new TreeMap<>(KEY_ORDER);
            ((Map<?, ?>) tree).forEach((key, value) -> fields.put(utf8((String) key), value));
            writeCount(Jsonb.Shape.OBJECT, fields.size());
            fields.forEach((key, value) -> {
                writeString(key);
                writeValue(value, depth + 1);
            });
        }
    }

    private void writeNumber(BigDecimal number) {
        if (number.scale() > 0 && number.unscaledValue().mod(BigInteger.TEN).signum() == 0) {
            byte[] scale = Jsonb.scale(body.length(), number.scale());
            scales.writeRaw(scale, 0, scale.length);
        }
        SortableNumeric.write(number, body.writeByte(Jsonb.Shape.NUMBER.tag()));
    }

    private void writeCount(Jsonb.Shape shape, int count) {
        body.writeByte(shape.tag()).writeByte(Math.min(count, Jsonb.LONG_COUNT));
        if (count >= Jsonb.LONG_COUNT) {
            body.writeRaw(ByteBuffer.allocate(Integer.BYTES).putInt(count).array(), 0, Integer.BYTES);
        }
    }

    private void writeString(byte[] text) {
        body.writeRaw(text, 0, text.length).writeByte(0);
    }

    private static byte[] utf8(String text) {
        if (text.indexOf(0) >= 0) {
            throw SqlState.UNTRANSLATABLE_CHARACTER.error("jsonb cannot hold the character \\u0000");
        }
        return TextForm.checkText(text).getBytes(UTF_8);
    }
}
