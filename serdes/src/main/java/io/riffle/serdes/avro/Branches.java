package io.riffle.serdes.avro;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Keeps apart the branches of a union whose values look alike as JSON, such as a {@code Credit} and a {@code Debit} that
 * each have an amount. Such a value gets its branch's full name as the property {@code @type}, which no field can be called.
 */
final class Branches {
    private static final String NAME = "@type";

    private Branches() {}

    static boolean anyNamed(Schema union) {
        return union.getTypes().stream().anyMatch(branch -> isNamed(union, branch));
    }

    /** Whether a branch is a record, an enum or a fixed that another branch of the union could be taken for. */
    static boolean isNamed(Schema union, Schema branch) {
        return union.getTypes().stream().anyMatch(other -> other != branch && looksLike(branch, other));
    }

    private static boolean looksLike(Schema branch, Schema other) {
        return switch (branch.getType()) {
            case RECORD -> isObject(branch) && isObject(other);
            case ENUM ->
                other.getType() == Schema.Type.ENUM
                        && !Collections.disjoint(branch.getEnumSymbols(), other.getEnumSymbols());
            case FIXED -> other.getType() == Schema.Type.FIXED && other.getFixedSize() == branch.getFixedSize();
            default -> false;
        };
    }

    private static boolean isObject(Schema schema) {
        return schema.getType() == Schema.Type.MAP
                || (AvroTypes.isRecord(schema) && !AvroTypes.isVariableDecimal(schema));
    }

    /** A record keeps its fields beside the name. Any other value lies under {@code value}. */
    static Object withName(Schema branch, @Nullable Object tree) {
        Map<Object, @Nullable Object> named = new HashMap<>();
        if (tree instanceof Map<?, ?> fields) {
            named.putAll(fields);
        } else {
            named.put("value", tree);
        }
        named.put(NAME, branch.getFullName());
        return named;
    }
}
