package io.riffle.serdes.avro;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Reading;
import io.riffle.core.type.Field;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.Selection;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of one writer's schema into the columns of a selection. A column takes the field of its name or
 * with its name as an alias. If the writer has none, the table's own schemas may give an alias or a default.
 */
final class RecordReader {
    private static final int SKIPPED = -1;

    /** Reads a field into the column at a place. */
    private record Step(Schema schema, int place, @Nullable FieldReader reader, boolean mayLack) {}

    private record Default(int place, FieldReader reader, byte[] datum) {}

    private final Selection selection;
    private final Step[] steps;
    private final List<Default> defaults = new ArrayList<>();
    private final boolean isEvent;

    /** Takes the table's own {@link Reading#schemas}. */
    RecordReader(Schema writer, Selection selection, List<Schema> tableSchemas) {
        this.selection = selection;
        steps = writer.getFields().stream()
                .map(field -> new Step(field.schema(), SKIPPED, null, false))
                .toArray(Step[]::new);
        boolean anyColumn = false;
        List<Field> columns = selection.table().fields();
        for (int column = 0; column < columns.size(); column++) {
            String name = columns.get(column).name();
            int place = selection.placeOf(column);
            int wanted = column;
            Optional<Schema.Field> own = tableSchemas.stream()
                    .flatMap(schema -> closest(schema, wanted).stream())
                    .findFirst();
            // A choice between two fields fails only the views that use the column.
            Optional<Schema.Field> written = (place < 0 ? closest(writer, column) : chosen(writer, column))
                    .or(() -> aliased(writer, name))
                    .or(() -> own.stream()
                            .flatMap(field -> field.aliases().stream())
                            .flatMap(alias -> former(writer, alias).stream())
                            .findFirst());
            anyColumn |= written.isPresent();
            if (place >= 0 && written.isPresent() && steps[written.get().pos()].place() == SKIPPED) {
                Schema schema = written.get().schema();
                steps[written.get().pos()] = new Step(
                        schema,
                        place,
                        FieldReader.of(schema, selection.converter(place)),
                        selection.mayLack(place) && AvroPlaceholder.fits(schema));
            } else if (place >= 0 && written.isEmpty()) {
                own.filter(Schema.Field::hasDefaultValue).ifPresent(field -> addDefault(place, field));
            }
        }
        isEvent = !anyColumn
                && selection.table().reading().paths().isEmpty()
                && writer.getField("op") != null
                && writer.getField("after") != null;
    }

    private Optional<Schema.Field> chosen(Schema record, int column) {
        return selection.names().choose(column, AvroTypes.names(record)).map(name -> field(record, name));
    }

    private Optional<Schema.Field> closest(Schema record, int column) {
        return selection.names().candidates(column, AvroTypes.names(record)).stream()
                .findFirst()
                .map(match -> field(record, match.name()));
    }

    private static Schema.Field field(Schema record, String name) {
        return record.getFields().get(AvroTypes.names(record).indexOf(name));
    }

    private Optional<Schema.Field> aliased(Schema record, String column) {
        return record.getFields().stream()
                .filter(field -> isFree(field) && field.aliases().stream().anyMatch(column::equalsIgnoreCase))
                .findFirst();
    }

    private Optional<Schema.Field> former(Schema record, String alias) {
        return Optional.ofNullable(record.getField(alias)).filter(this::isFree);
    }

    private boolean isFree(Schema.Field field) {
        return selection.table().fields().stream()
                .noneMatch(column -> column.name().equalsIgnoreCase(field.name()));
    }

    /** A default is encoded once, and then read like any other value. */
    private void addDefault(int place, Schema.Field field) {
        ByteArrayOutputStream datum = new ByteArrayOutputStream();
        try {
            Encoder encoder = EncoderFactory.get().directBinaryEncoder(datum, null);
            new GenericDatumWriter<>(field.schema()).write(new GenericData().getDefaultValue(field), encoder);
            defaults.add(new Default(
                    place, FieldReader.of(field.schema(), selection.converter(place)), datum.toByteArray()));
        } catch (IOException | AvroRuntimeException | ClassCastException e) {
            // Registries accept a default that is not of its field's type, mostly null. It gives no value.
        }
    }

    /** Reads the rest of the input as one row. */
    void read(AvroInput in, RowBuffer rows) {
        if (isEvent) {
            throw selection.unexpectedEvent();
        }
        for (Step step : steps) {
            if (step.reader() == null) {
                in.skip(step.schema());
            } else if (step.mayLack() && AvroPlaceholder.take(in, step.schema())) {
                rows.leaveOut(step.place());
            } else {
                read(step.reader(), in, rows, step.place());
            }
        }
        in.expectEnd();
        for (Default each : defaults) {
            read(each.reader(), new AvroInput(each.datum()).over(0, each.datum().length), rows, each.place());
        }
        rows.fillMissing();
        rows.endRow();
    }

    private void read(FieldReader reader, AvroInput in, RowBuffer rows, int place) {
        try {
            reader.read(in, rows.builder(place));
        } catch (SqlException e) {
            throw selection.converter(place).named(e);
        }
    }
}
