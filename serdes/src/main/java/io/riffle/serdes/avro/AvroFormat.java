package io.riffle.serdes.avro;

import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.WriterSchemas;
import io.riffle.serdes.row.LogPosition;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads Avro messages, each with its writer's schema, which {@link WriterSchemas} must have loaded. */
public final class AvroFormat implements RowReader.Format<AvroFormat.Part> {
    /** A record within a message. */
    public record Part(Schema schema, int from, int to) {}

    private final Selection selection;
    private final WriterSchemas<Schema> schemas;
    private final List<Schema> tableSchemas;
    private final Map<Schema, RecordReader> records = new IdentityHashMap<>();
    private final Map<Schema, FieldReader> bareValues = new IdentityHashMap<>();
    private final Map<Schema, AvroPaths> paths = new IdentityHashMap<>();
    private final OptionalInt loneColumn;
    private final boolean takesAnyValue;

    public AvroFormat(Selection selection, WriterSchemas<Schema> schemas) {
        this.loneColumn = selection.loneColumn();
        this.takesAnyValue = selection.takesAnyValue();
        this.selection = selection;
        this.schemas = schemas;
        this.tableSchemas = selection.table().reading().schemas().stream()
                .filter(text -> selection.table().reading().format() == Reading.Format.AVRO)
                .map(text -> AvroSchemas.parse(text, List.of()))
                .toList();
    }

    @Override
    public RowReader<Part> open(RowBuffer rows, Payloads payloads) {
        return new Reader(rows, payloads);
    }

    /** An array of records becomes arrays of one. */
    @Override
    public Optional<List<byte[]>> split(Payloads values, int message) {
        AvroInput in = new AvroInput(values.data());
        try {
            Schema schema = start(in, values, message);
            if (takesAnyValue || !AvroTypes.holdsRecords(schema)) {
                return Optional.empty();
            }
            int from = values.start(message);
            int lead = in.position() - from;
            List<byte[]> records = new ArrayList<>();
            in.forEachItem(() -> {
                int item = in.position();
                in.skip(schema.getElementType());
                records.add(new ByteWriter(lead + in.position() - item + 16)
                        .writeRaw(in.data(), from, lead)
                        .writeLong(1)
                        .writeRaw(in.data(), item, in.position() - item)
                        .writeLong(0)
                        .toBytes());
            });
            in.expectEnd();
            return Optional.of(records);
        } catch (SqlException e) {
            // The reader gives the verdict.
            return Optional.empty();
        }
    }

    /** Goes to a message's datum, and into its branch if it is a union. */
    private Schema start(AvroInput in, Payloads payloads, int message) {
        Schema schema = schemas.of(payloads, message);
        int from = Framing.dataStart(payloads, message);
        in.over(from, payloads.end(message));
        // Confluent's serializers write bytes as they are, with no length.
        return schema.getType() == Schema.Type.BYTES
                ? AvroTypes.asFixed(schema, payloads.end(message) - from)
                : in.readBranch(schema);
    }

    private final class Reader implements RowReader<Part> {
        private final RowBuffer rows;
        private final Payloads payloads;
        private final AvroInput in;

        Reader(RowBuffer rows, Payloads payloads) {
            this.rows = rows;
            this.payloads = payloads;
            this.in = new AvroInput(payloads.data());
        }

        @Override
        public boolean addValue(int message) {
            Schema schema = start(in, payloads, message);
            if (!takesAnyValue && AvroTypes.holdsRecords(schema)) {
                int from = in.position();
                if (in.readLong() != 1 || in.data()[payloads.end(message) - 1] != 0) {
                    in.goBackTo(from);
                    in.skip(schema);
                    throw AvroInput.malformed("there is more than its schema describes");
                }
                schema = in.over(in.position(), payloads.end(message) - 1).readBranch(schema.getElementType());
            }
            if (schema.getType() == Schema.Type.NULL) {
                in.expectEnd();
                return false;
            }
            if (!AvroTypes.isRecord(schema)
                    && (loneColumn.isPresent()
                            || takesAnyValue
                            || !selection.nested().isEmpty())) {
                addBare(schema, loneColumn.isPresent() ? selection.placeOf(loneColumn.getAsInt()) : -1);
            } else {
                addRecord(schema);
            }
            return true;
        }

        @Override
        public void addKey(int message) {
            Schema schema = start(in, payloads, message);
            if (AvroTypes.isRecord(schema) || selection.width() > 1) {
                addRecord(schema);
            } else {
                addBare(schema, 0);
            }
        }

        /** Takes a negative place for a value that fills no column itself. */
        private void addBare(Schema schema, int place) {
            // Bytes have a schema for each length, which is not worth keeping.
            boolean lasts = schema.getType() != Schema.Type.FIXED;
            (lasts ? pathsOf(schema) : new AvroPaths(schema, selection)).read(in, rows);
            if (place < 0) {
                in.skip(schema);
            } else {
                Function<Schema, FieldReader> reader = bare -> FieldReader.of(bare, selection.converter(place));
                try {
                    (lasts ? bareValues.computeIfAbsent(schema, reader) : reader.apply(schema))
                            .read(in, rows.builder(place));
                } catch (SqlException e) {
                    throw selection.converter(place).named(e);
                }
            }
            in.expectEnd();
            rows.fillMissing();
            rows.endRow();
        }

        private AvroPaths pathsOf(Schema schema) {
            return paths.computeIfAbsent(schema, value -> new AvroPaths(value, selection));
        }

        @Override
        public @Nullable String document(Part row) {
            return text(row);
        }

        @Override
        public @Nullable Event<Part> readEvent(int message) {
            Schema schema = start(in, payloads, message);
            if (schema.getType() == Schema.Type.NULL) {
                in.expectEnd();
                return null;
            }
            Map<String, Part> parts = new HashMap<>();
            for (Schema.Field field : requireRecord(schema).getFields()) {
                Schema value = in.readBranch(field.schema());
                int start = in.position();
                in.skip(value);
                if (value.getType() != Schema.Type.NULL) {
                    parts.put(field.name(), new Part(value, start, in.position()));
                }
            }
            in.expectEnd();
            return new Event<>(
                    text(parts.get("op")),
                    parts.get("before"),
                    parts.get("after"),
                    position(parts.get("source")),
                    number(parts.get("epoch")),
                    number(parts.get("diff")),
                    parts.get("row"));
        }

        private long position(@Nullable Part source) {
            LogPosition position = new LogPosition();
            if (source != null && AvroTypes.isRecord(source.schema())) {
                in.over(source.from(), source.to());
                for (Schema.Field field : source.schema().getFields()) {
                    Schema value = in.readBranch(field.schema());
                    boolean wanted = LogPosition.FIELDS.contains(field.name());
                    if (wanted && value.getType() == Schema.Type.STRING) {
                        position.add(field.name(), in.readString());
                    } else if (wanted && value.getType() == Schema.Type.LONG) {
                        position.add(field.name(), Long.toString(in.readLong()));
                    } else {
                        in.skip(value);
                    }
                }
            }
            return position.get();
        }

        private @Nullable String text(@Nullable Part part) {
            return part != null && part.schema().getType() == Schema.Type.STRING
                    ? in.over(part.from(), part.to()).readString()
                    : null;
        }

        private @Nullable Long number(@Nullable Part part) {
            return part != null
                            && (part.schema().getType() == Schema.Type.LONG
                                    || part.schema().getType() == Schema.Type.INT)
                    ? in.over(part.from(), part.to()).readLong()
                    : null;
        }

        @Override
        public void add(Part row) {
            in.over(row.from(), row.to());
            addRecord(row.schema());
        }

        private void addRecord(Schema schema) {
            RecordReader reader = records.get(schema);
            if (reader == null) {
                reader = new RecordReader(requireRecord(schema), selection, tableSchemas);
                records.put(schema, reader);
            }
            if (!selection.nested().isEmpty()) {
                pathsOf(schema).read(in, rows);
            }
            reader.read(in, rows);
        }

        @Override
        public void close() {
            // It holds nothing but memory.
        }
    }

    private static Schema requireRecord(Schema schema) {
        if (!AvroTypes.isRecord(schema)) {
            throw SqlState.DATA_EXCEPTION.error(
                    "expected an Avro record but found %s", schema.getType().getName());
        }
        return schema;
    }
}
