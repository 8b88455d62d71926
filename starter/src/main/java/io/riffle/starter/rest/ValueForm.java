package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.serdes.JsonOutput;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** How the values of rows are written in an answer. */
enum ValueForm {
    /** As PostgreSQL's {@code to_json} has them. */
    JSON,
    /** Each but a boolean as a string, with the text that PostgreSQL shows. Only this tells a NULL from JSON's null. */
    TEXT;

    /** Takes the value of the option with a name, or null. */
    static ValueForm of(@Nullable String word, String option) {
        return switch (word == null ? "json" : word) {
            case "json" -> JSON;
            case "text" -> TEXT;
            default -> throw SqlState.INVALID_PARAMETER_VALUE.error("%s must be json or text", option);
        };
    }

    void writeObject(JsonGenerator out, List<Field> fields, Batch rows, int row) {
        out.writeStartObject();
        for (int column = 0; column < fields.size(); column++) {
            write(
                    out.writeName(fields.get(column).name()),
                    rows.column(column),
                    fields.get(column).type().kind(),
                    row);
        }
        out.writeEndObject();
    }

    void writeArray(JsonGenerator out, List<Field> fields, Batch rows, int row) {
        out.writeStartArray();
        for (int column = 0; column < fields.size(); column++) {
            write(out, rows.column(column), fields.get(column).type().kind(), row);
        }
        out.writeEndArray();
    }

    void write(JsonGenerator out, Column column, Kind kind, int row) {
        if (this == JSON || column.isNull(row) || kind == Kind.BOOLEAN) {
            JsonOutput.writeValue(out, column, kind, row);
        } else {
            out.writeString(TextForm.format(Values.getNonNull(column, kind, row), kind));
        }
    }
}
