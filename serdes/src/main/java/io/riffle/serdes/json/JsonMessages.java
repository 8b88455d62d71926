package io.riffle.serdes.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.serdes.row.Marker;
import io.riffle.serdes.row.MessageWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the keys, or the values in any envelope, of a sink's topic. */
public final class JsonMessages implements MessageWriter {
    private static final byte[] EPOCH = ascii("{\"epoch\":");
    private static final byte[] DIFF = ascii(",\"diff\":");
    private static final byte[] ROW = ascii(",\"row\":");
    private static final byte[] COMPLETE = ascii(",\"complete\":true,\"partitions\":");
    private static final byte[] BEFORE = ascii("{\"before\":");
    private static final byte[] AFTER = ascii(",\"after\":");
    private static final byte[] SOURCE = ascii(",\"source\":{\"connector\":\"riffle\",\"epoch\":");
    private static final byte[] OPERATION = ascii("},\"op\":\"");
    private static final byte[] TABLE = ascii(",\"table\":");
    private static final byte[] TRANSACTION = ascii(",\"transaction\":{\"id\":");
    private static final byte[] ORDER = ascii(",\"total_order\":");
    private static final byte[] ORDER_IN_TABLE = ascii(",\"data_collection_order\":");
    private static final byte[] TIME = ascii("\",\"ts_ms\":");

    /** A column, with all that precedes its value in an object. */
    private record Property(byte[] lead, int column, Field field) {}

    /** Writes a row's value in a column. */
    @FunctionalInterface
    interface Spelling {
        void write(JsonBuffer out, Column column, Field field, int row);
    }

    private final JsonBuffer out;
    private final Property[] properties;
    private final Spelling spelling;

    public JsonMessages(List<Field> fields, List<Integer> columns, Table.Envelope envelope) {
        this(
                fields,
                columns,
                envelope == Table.Envelope.DEBEZIUM ? JsonBuffer.quotingJsonb() : JsonBuffer.plain(),
                (out, column, field, row) -> out.value(column, field.type().kind(), row));
    }

    JsonMessages(List<Field> fields, List<Integer> columns, Spelling spelling) {
        this(fields, columns, JsonBuffer.plain(), spelling);
    }

    private JsonMessages(List<Field> fields, List<Integer> columns, JsonBuffer out, Spelling spelling) {
        this.out = out;
        this.spelling = spelling;
        properties = new Property[columns.size()];
        for (int place = 0; place < properties.length; place++) {
            Field field = fields.get(columns.get(place));
            if (place > 0) {
                out.raw(',');
            }
            properties[place] = new Property(out.string(field.name()).raw(':').take(), columns.get(place), field);
        }
    }

    private static byte[] ascii(String text) {
        return text.getBytes(UTF_8);
    }

    @Override
    public byte[] row(Batch rows, int row) {
        return object(rows, row).take();
    }

    @Override
    public byte[] diff(long epoch, long diff, Batch rows, int row) {
        out.raw(EPOCH).number(epoch).raw(DIFF).number(diff).raw(ROW);
        return object(rows, row).raw('}').take();
    }

    @Override
    public byte[] progress(long epoch, int partitions) {
        return out.raw(EPOCH)
                .number(epoch)
                .raw(COMPLETE)
                .number(partitions)
                .raw('}')
                .take();
    }

    @Override
    public byte[] change(
            long epoch, char operation, Batch rows, int beforeRow, int afterRow, Marker.@Nullable Place place) {
        out.raw(BEFORE);
        object(rows, beforeRow).raw(AFTER);
        object(rows, afterRow).raw(SOURCE).number(epoch);
        if (place != null) {
            out.raw(TABLE).string(place.table());
        }
        out.raw(OPERATION).raw(operation).raw(TIME).number(System.currentTimeMillis());
        if (place != null) {
            out.raw(TRANSACTION).string(place.id()).raw(ORDER).number(place.order());
            out.raw(ORDER_IN_TABLE).number(place.order()).raw('}');
        }
        return out.raw('}').take();
    }

    private JsonBuffer object(Batch rows, int row) {
        if (row == NO_ROW) {
            return out.nothing();
        }
        out.raw('{');
        for (Property property : properties) {
            spelling.write(out.raw(property.lead()), rows.column(property.column()), property.field(), row);
        }
        return out.raw('}');
    }
}
