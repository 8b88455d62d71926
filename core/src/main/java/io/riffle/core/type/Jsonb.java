package io.riffle.core.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.ByteWriter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;

/**
 * A {@code jsonb} value, held in its stored form, in which a part is found without building the rest.
 *
 * <p>The form is a <em>body</em>, <em>scales</em>, and the body's length in four bytes. Bodies sort as PostgreSQL sorts
 * their values, and are equal when those are. A body is a {@link Shape}'s tag and then: a string in UTF-8 and a zero
 * byte; a {@link SortableNumeric}; a boolean's byte; or a count and that many elements, or pairs of a string's bytes and
 * a value, with shorter keys first. A count is a byte, or 255 and four more. A scale is the place of a number in the body
 * (four bytes) and its scale (two), for each number whose fraction ends in a zero.
 *
 * <p>A value's <em>tree</em> is null or a {@link String}, {@link BigDecimal}, {@link Boolean}, {@link List} of trees or
 * {@link Map} from strings to trees.
 */
public final class Jsonb implements Document {
    static final int MAX_DEPTH = 500;
    static final int LONG_COUNT = 0xFF;

    /** PostgreSQL sorts an empty array before everything else, unless it lies within another value. */
    private static final byte OUTERMOST_EMPTY_ARRAY = 0;

    private static final int SCALE_BYTES = Integer.BYTES + Short.BYTES;
    private static final Shape[] SHAPES = Shape.values();

    /** The sorts of values, in the order in which they sort. */
    public enum Shape {
        NULL,
        STRING,
        NUMBER,
        BOOLEAN,
        ARRAY,
        OBJECT;

        int tag() {
            return ordinal() + 1;
        }
    }

    private final byte[] bytes;

    Jsonb(byte[] stored) {
        this.bytes = stored;
    }

    /** Takes JSON text as PostgreSQL does. Of repeated keys, the last counts. */
    public static Jsonb parse(String json) {
        return of(JsonText.parse(json));
    }

    /** The value that starts at the parser's current token. The parser is left at the value's last. */
    public static Jsonb read(JsonParser parser) {
        return of(JsonText.read(parser));
    }

    /** The value of a tree, which may have {@code Jsonb} values among its leaves. */
    public static Jsonb of(@Nullable Object tree) {
        return JsonbWriter.write(tree);
    }

    /** A SQL value as {@code to_jsonb} converts it. */
    public static Jsonb from(@Nullable Object value, Kind kind) {
        return value instanceof Jsonb json ? json : of(treeOf(value, kind));
    }

    private static @Nullable Object treeOf(@Nullable Object value, Kind kind) {
        if (value == null || value instanceof Boolean || value instanceof BigDecimal || value instanceof Jsonb) {
            return value;
        }
        if (value instanceof Json json) {
            return JsonText.parse(json.text());
        }
        if (value instanceof ArrayValue array) {
            return array.elements().stream()
                    .map(element -> treeOf(element, kind.element()))
                    .toList();
        }
        String text = TextForm.formatForJson(value, kind);
        return kind.isNumber() && Double.isFinite(((Number) value).doubleValue())
                ? TextForm.parse(text, Type.NUMERIC)
                : text;
    }

    static Jsonb assemble(ByteWriter body, byte[] scales) {
        int length = body.length();
        byte[] stored = body.writeRaw(scales, 0, scales.length)
                .writeRaw(ByteBuffer.allocate(Integer.BYTES).putInt(length).array(), 0, Integer.BYTES)
                .toBytes();
        if (stored[0] == Shape.ARRAY.tag() && stored[1] == 0) {
            stored[0] = OUTERMOST_EMPTY_ARRAY;
        }
        return new Jsonb(stored);
    }

    static byte[] scale(int place, int scale) {
        return ByteBuffer.allocate(SCALE_BYTES)
                .putInt(place)
                .putShort((short) scale)
                .array();
    }

    byte[] toBytes() {
        return bytes;
    }

    @Override
    public Shape shape() {
        return shapeAt(0);
    }

    /** How many elements an array has, or pairs an object. */
    public int size() {
        return countAt(0);
    }

    @Override
    public @Nullable Jsonb field(String key) {
        if (shape() != Shape.OBJECT) {
            return null;
        }
        byte[] wanted = key.getBytes(UTF_8);
        int at = firstChild(0);
        for (int left = size(); left > 0; left--) {
            int value = endOfString(at);
            if (Arrays.equals(bytes, at, value - 1, wanted, 0, wanted.length)) {
                return part(value, end(value));
            }
            at = end(value);
        }
        return null;
    }

    @Override
    public @Nullable Jsonb element(long index) {
        if (shape() != Shape.ARRAY || index >= size() || index < -size()) {
            return null;
        }
        int at = firstChild(0);
        for (long before = Math.floorMod(index, size()); before > 0; before--) {
            at = end(at);
        }
        return part(at, end(at));
    }

    @Override
    public List<Jsonb> elements() {
        List<Jsonb> elements = new ArrayList<>(size());
        for (int at = firstChild(0); elements.size() < size(); ) {
            int end = end(at);
            elements.add(part(at, end));
            at = end;
        }
        return elements;
    }

    @Override
    public List<Map.Entry<String, Jsonb>> pairs() {
        return List.copyOf(fields().entrySet());
    }

    /** The pairs of an object, in their order, in a map that may be changed. */
    public Map<String, Jsonb> fields() {
        Map<String, Jsonb> fields = new LinkedHashMap<>();
        for (int at = firstChild(0); fields.size() < size(); ) {
            int value = endOfString(at);
            int end = end(value);
            fields.put(stringAt(at), part(value, end));
            at = end;
        }
        return fields;
    }

    public @Nullable Object tree() {
        return readTree(new int[] {0});
    }

    @Override
    public @Nullable String unquoted() {
        return shape() == Shape.STRING ? stringAt(1) : shape() == Shape.NULL ? null : toString();
    }

    /** The one form of all equal values: no zeros at the end of a fraction. */
    public Jsonb canonical() {
        return scaleCount() == 0
                ? this
                : assemble(new ByteWriter(bytes.length).writeRaw(bytes, 0, bodyLength()), new byte[0]);
    }

    /** Builds the tree at {@code position[0]}, and moves that past it. */
    private @Nullable Object readTree(int[] position) {
        int at = position[0];
        Shape shape = shapeAt(at);
        position[0] = shape == Shape.ARRAY || shape == Shape.OBJECT ? firstChild(at) : end(at);
        return switch (shape) {
            case NULL -> null;
            case STRING -> stringAt(at + 1);
            case NUMBER -> numberAt(at);
            case BOOLEAN -> bytes[at + 1] != 0;
            case ARRAY -> {
                List<@Nullable Object> elements = new ArrayList<>(countAt(at));
                while (elements.size() < countAt(at)) {
                    elements.add(readTree(position));
                }
                yield elements;
            }
            case OBJECT -> {
                Map<String, @Nullable Object> fields = new LinkedHashMap<>();
                while (fields.size() < countAt(at)) {
                    String key = stringAt(position[0]);
                    position[0] = endOfString(position[0]);
                    fields.put(key, readTree(position));
                }
                yield fields;
            }
        };
    }

    private Jsonb part(int from, int to) {
        ByteWriter scales = new ByteWriter(0);
        for (int index = firstScaleFrom(from); index < scaleCount() && placeOfScale(index) < to; index++) {
            scales.writeRaw(scale(placeOfScale(index) - from, scaleAt(index)), 0, SCALE_BYTES);
        }
        ByteWriter body = new ByteWriter(to - from + scales.length() + Integer.BYTES);
        return assemble(body.writeRaw(bytes, from, to - from), scales.toBytes());
    }

    private int end(int at) {
        Shape shape = shapeAt(at);
        return switch (shape) {
            case NULL -> at + 1;
            case STRING -> endOfString(at + 1);
            case NUMBER -> SortableNumeric.end(bytes, at + 1);
            case BOOLEAN -> at + 2;
            case ARRAY, OBJECT -> {
                int next = firstChild(at);
                for (int left = countAt(at); left > 0; left--) {
                    next = end(shape == Shape.OBJECT ? endOfString(next) : next);
                }
                yield next;
            }
        };
    }

    private Shape shapeAt(int at) {
        return bytes[at] == OUTERMOST_EMPTY_ARRAY ? Shape.ARRAY : SHAPES[bytes[at] - 1];
    }

    private int countAt(int at) {
        return (bytes[at + 1] & 0xFF) == LONG_COUNT ? intAt(at + 2) : bytes[at + 1] & 0xFF;
    }

    private int firstChild(int at) {
        return at + 2 + ((bytes[at + 1] & 0xFF) == LONG_COUNT ? Integer.BYTES : 0);
    }

    private int endOfString(int from) {
        int at = from;
        while (bytes[at] != 0) {
            at++;
        }
        return at + 1;
    }

    private String stringAt(int from) {
        return new String(bytes, from, endOfString(from) - 1 - from, UTF_8);
    }

    private BigDecimal numberAt(int at) {
        BigDecimal value = (BigDecimal) SortableNumeric.read(bytes, at + 1);
        int index = firstScaleFrom(at);
        return index < scaleCount() && placeOfScale(index) == at ? value.setScale(scaleAt(index)) : value;
    }

    private int firstScaleFrom(int place) {
        int low = 0;
        for (int high = scaleCount(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (placeOfScale(middle) < place) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private int bodyLength() {
        return intAt(bytes.length - Integer.BYTES);
    }

    private int scaleCount() {
        return (bytes.length - Integer.BYTES - bodyLength()) / SCALE_BYTES;
    }

    private int placeOfScale(int index) {
        return intAt(bodyLength() + index * SCALE_BYTES);
    }

    private int scaleAt(int index) {
        return ByteBuffer.wrap(bytes).getShort(bodyLength() + index * SCALE_BYTES + Integer.BYTES);
    }

    private int intAt(int at) {
        return ByteBuffer.wrap(bytes).getInt(at);
    }

    /** Whether the two are stored alike. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Jsonb json && Arrays.equals(bytes, json.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    /** The text as PostgreSQL writes it. */
    @Override
    public String toString() {
        return JsonText.format(tree());
    }
}
