package io.riffle.serdes;

import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.sym.PropertyNameMatcher;
import tools.jackson.core.util.Named;

/** The columns to read from JSON objects. A property matches its column's name exactly, or else in any case. */
final class JsonFields {
    static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
            .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    private final List<Field> fields;
    private final boolean[] required;
    /** Knows all the table's columns, so that an unused {@code "A"} is not taken for a used {@code a}. */
    private final PropertyNameMatcher matcher;

    private final int[] placeOfColumn;

    JsonFields(Table table, List<Integer> columns) {
        this(table, columns, table.required());
    }

    JsonFields(Table table, List<Integer> columns, List<Integer> requiredColumns) {
        fields = columns.stream().map(table.fields()::get).toList();
        required = new boolean[columns.size()];
        for (int place = 0; place < required.length; place++) {
            required[place] = requiredColumns.contains(columns.get(place));
        }
        List<Named> names = table.fields().stream()
                .map(field -> Named.fromString(field.name()))
                .toList();
        matcher = FACTORY.constructCINameMatcher(names, false, Locale.ROOT);
        placeOfColumn = IntStream.range(0, names.size()).map(columns::indexOf).toArray();
    }

    List<Field> fields() {
        return fields;
    }

    boolean isRequired(int place) {
        return required[place];
    }

    PropertyNameMatcher matcher() {
        return matcher;
    }

    /** The place among the fields of what the matcher found, or a negative number. */
    int place(int match) {
        return match < 0 ? match : placeOfColumn[match];
    }
}
