package io.riffle.engine;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.serdes.JsonOutput;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.json.JsonMapper;

/** Between a program's objects and the engine's values. */
public final class JavaValues {
    private JavaValues() {}

    /** Parameters as statements take them. */
    public static List<@Nullable Object> parameters(@Nullable Object[] values) {
        List<@Nullable Object> all = new ArrayList<>();
        for (Object value : values) {
            all.add(value == null || value instanceof Boolean ? value : parameter(value));
        }
        return all;
    }

    private static Object parameter(Object value) {
        if (value instanceof byte[] bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes);
        }
        if (value.getClass().isArray() || value instanceof Collection<?>) {
            List<?> given = value instanceof Collection<?> all
                    ? new ArrayList<>(all)
                    : IntStream.range(0, Array.getLength(value))
                            .mapToObj(place -> Array.get(value, place))
                            .toList();
            return JsonMapper.shared().writeValueAsString(parameters(given.toArray()));
        }
        boolean finite = value instanceof BigDecimal
                || (value instanceof Number number && Double.isFinite(number.doubleValue()));
        return finite ? new BigDecimal(value.toString()) : value.toString();
    }

    /** A result's rows, each as many times as it stands. */
    public static <T> List<T> rows(Class<T> type, Result result) {
        List<T> rows = new ArrayList<>();
        for (Batch batch : result.held()) {
            for (int row = 0; row < batch.size(); row++) {
                for (long copy = 0; copy < batch.diffs().get(row); copy++) {
                    rows.add(row(type, result.columns(), batch, row));
                }
            }
        }
        return rows;
    }

    public static <T> T row(Class<T> type, List<Field> fields, Batch batch, int row) {
        boolean isValue = isValue(type);
        if (isValue && fields.size() != 1) {
            throw SqlState.DATATYPE_MISMATCH.error(
                    "a row does not fit %s: that takes one column, and it has %s", type.getTypeName(), fields.size());
        }
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        try (JsonGenerator out = JsonMapper.shared().createGenerator(json)) {
            if (isValue) {
                JsonOutput.writeValue(out, batch.column(0), fields.get(0).type().kind(), row);
            } else {
                JsonOutput.writeObject(out, fields, batch, row);
            }
        }
        try {
            return RowMapper.read(json.toByteArray(), type);
        } catch (JacksonException e) {
            String place = e.getPath().stream()
                    .map(step ->
                            step.getPropertyName() == null ? "[" + step.getIndex() + "]" : "." + step.getPropertyName())
                    .collect(Collectors.joining());
            throw SqlState.DATATYPE_MISMATCH
                    .error("a row does not fit %s%s: %s", type.getTypeName(), place, e.getOriginalMessage())
                    .causedBy(e);
        }
    }

    /** Whether a type stands for a single value, and has no components that columns could fill. */
    private static boolean isValue(Class<?> type) {
        return type.isArray()
                || type.isEnum()
                || (type.getPackageName().startsWith("java.")
                        && type != Object.class
                        && !Map.class.isAssignableFrom(type));
    }
}
