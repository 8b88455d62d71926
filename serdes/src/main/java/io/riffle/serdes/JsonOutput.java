package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.ArrayValue;
import io.riffle.core.type.Field;
import io.riffle.core.type.Json;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Writes values as PostgreSQL's {@code to_json} does. */
public final class JsonOutput {
    private JsonOutput() {}

    public static void writeObject(JsonGenerator out, List<Field> fields, Batch rows, int row) {
        out.writeStartObject();
        for (int column = 0; column < fields.size(); column++) {
            out.writeName(fields.get(column).name());
            writeValue(out, rows.column(column), fields.get(column).type().kind(), row);
        }
        out.writeEndObject();
    }

    public static void writeArray(JsonGenerator out, List<Field> fields, Batch rows, int row) {
        out.writeStartArray();
        for (int column = 0; column < fields.size(); column++) {
            writeValue(out, rows.column(column), fields.get(column).type().kind(), row);
        }
        out.writeEndArray();
    }

    public static void writeValue(JsonGenerator out, Column column, Kind kind, int row) {
        if (column.isNull(row)) {
            out.writeNull();
        } else if (kind.isInteger()) {
            out.writeNumber(((LongColumn) column).get(row));
        } else {
            writeValue(out, Values.getNonNull(column, kind, row), kind);
        }
    }

    private static void writeValue(JsonGenerator out, @Nullable Object value, Kind kind) {
        if (value == null) {
            out.writeNull();
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof Jsonb json) {
            out.writeRawValue(json.toString());
        } else if (value instanceof Json json) {
            out.writeRawValue(json.onOneLine());
        } else if (value instanceof ArrayValue array) {
            out.writeStartArray();
            array.elements().forEach(element -> writeValue(out, element, array.element()));
            out.writeEndArray();
        } else if (kind.isInteger()
                || value instanceof BigDecimal
                || (value instanceof Double real && Double.isFinite(real))) {
            out.writeNumber(TextForm.format(value, kind));
        } else {
            out.writeString(TextForm.formatForJson(value, kind));
        }
    }
}
