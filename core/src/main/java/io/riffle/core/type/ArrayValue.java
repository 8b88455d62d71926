package io.riffle.core.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Storage;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An array of one dimension, counted from 1. Its elements are as {@link Values} lists them.
 *
 * <p>The stored form sorts as PostgreSQL sorts arrays. Each element is 2 for null, or 1 and its canonical value: a long
 * in eight bytes with the sign flipped, a {@link SortableNumeric}, or bytes with each 0 written as 0 255 and with 0 0
 * after them. Then comes 0, and if any element is not canonical, the text of the whole array.
 */
public record ArrayValue(Kind element, List<? extends @Nullable Object> elements) {
    private static final int END = 0;
    private static final int PRESENT = 1;
    private static final int ABSENT = 2;

    public static SqlException multidimensional() {
        return SqlState.FEATURE_NOT_SUPPORTED.error("an array of arrays is not supported");
    }

    /** The array with each element that is not null replaced. */
    public ArrayValue map(Kind newElement, Function<Object, @Nullable Object> change) {
        List<@Nullable Object> changed = new ArrayList<>(elements.size());
        elements.forEach(value -> changed.add(value == null ? null : change.apply(value)));
        return new ArrayValue(newElement, changed);
    }

    public ArrayValue canonical() {
        return Type.of(element).hasEqualForms() ? map(element, value -> Values.canonical(value, element)) : this;
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(16 * elements.size() + 1);
        ArrayValue canonical = canonical();
        for (Object value : canonical.elements) {
            out.writeByte(value == null ? ABSENT : PRESENT);
            if (value != null) {
                writeElement(value, out);
            }
        }
        out.writeByte(END);
        if (!canonical.elements.equals(elements)) {
            byte[] text = ArrayText.format(this).getBytes(UTF_8);
            out.writeRaw(text, 0, text.length);
        }
        return out.toBytes();
    }

    private void writeElement(Object value, ByteWriter out) {
        if (element == Kind.NUMERIC) {
            SortableNumeric.write((Number) value, out);
        } else if (element.storage() == Storage.LONG) {
            long sortable = Values.toLong(value) ^ Long.MIN_VALUE;
            out.writeRaw(ByteBuffer.allocate(Long.BYTES).putLong(sortable).array(), 0, Long.BYTES);
        } else {
            for (byte next : Values.toBytes(value)) {
                out.writeByte(next);
                if (next == 0) {
                    out.writeByte(0xFF);
                }
            }
            out.writeByte(0).writeByte(0);
        }
    }

    static ArrayValue fromBytes(byte[] bytes, Kind element) {
        List<@Nullable Object> elements = new ArrayList<>();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        for (int mark = in.get(); mark != END; mark = in.get()) {
            elements.add(mark == ABSENT ? null : readElement(in, bytes, element));
        }
        return in.hasRemaining()
                ? ArrayText.parse(new String(bytes, in.position(), in.remaining(), UTF_8), element)
                : new ArrayValue(element, elements);
    }

    private static Object readElement(ByteBuffer in, byte[] bytes, Kind element) {
        if (element == Kind.NUMERIC) {
            int from = in.position();
            in.position(SortableNumeric.end(bytes, from));
            return SortableNumeric.read(bytes, from);
        }
        if (element.storage() == Storage.LONG) {
            return Values.fromLong(in.getLong() ^ Long.MIN_VALUE, element);
        }
        ByteWriter value = new ByteWriter(16);
        for (byte next = in.get(); next != 0 || in.get() != 0; next = in.get()) {
            value.writeByte(next);
        }
        return Values.fromBytes(value.toBytes(), element);
    }
}
