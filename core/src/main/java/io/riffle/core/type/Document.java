package io.riffle.core.type;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A {@code json} or {@code jsonb} value, as far as the two are read alike. */
public sealed interface Document permits Json, Jsonb {
    Jsonb.Shape shape();

    /** An object's value for a key, or null if there is none or this is no object. */
    @Nullable
    Document field(String key);

    /** An array's element, counted from 0 or back from -1, or null if there is none or this is no array. */
    @Nullable
    Document element(long index);

    /** The elements of an array. */
    List<? extends Document> elements();

    /** The pairs of an object, in their order. */
    List<? extends Map.Entry<String, ? extends Document>> pairs();

    /** What {@code ->>} gives: a string without its quotes, null for JSON's null, and the text of anything else. */
    @Nullable
    String unquoted();

    default boolean isScalar() {
        return shape() != Jsonb.Shape.ARRAY && shape() != Jsonb.Shape.OBJECT;
    }
}
