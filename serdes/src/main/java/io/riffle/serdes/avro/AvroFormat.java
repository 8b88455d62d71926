package io.riffle.serdes.avro;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.row.LogPosition;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads Avro messages, each with its writer's schema, which {@link AvroSchemas} must have loaded. */
public final class AvroFormat implements RowReader.Format<AvroFormat.Part> {
    /** A record within a message. */
    public record Part(Schema schema, int from, int to) {}

    private final Selection selection;
    private final AvroSchemas schemas;
    private final List<Schema> tableSchemas;
    private final Map<Schema, RecordReader> records = new IdentityHashMap<>();
    private final Map<Schema, FieldReader> bareKeys = new IdentityHashMap<>();

    public AvroFormat(Selection selection, AvroSchemas schemas) {
        this.selection = selection;
        this.schemas = schemas;
        this.tableSchemas = selection.table().reading().schemas().stream()
                .map(text -> AvroSchemas.parse(text, List.of()))
                .toList();
    }

    @Override
    public RowReader<Part> open(RowBuffer rows, byte[] data) {
        return new Reader(rows, new AvroInput(data));
    }

    private final class Reader implements RowReader<Part> {
        private final RowBuffer rows;
        private final AvroInput in;

        Reader(RowBuffer rows, AvroInput in) {
            this.rows = rows;
            this.in = in;
        }

        /** Goes to a message's datum, and into its branch if it is a union. */
        private Schema start(int from, int to) {
            Schema schema = schemas.get(Framing.schemaId(in.data(), from, to));
            return in.over(from + Framing.BYTES, to).readBranch(schema);
        }

        @Override
        public boolean addValue(int from, int to) {
            Schema schema = start(from, to);
            if (schema.getType() == Schema.Type.NULL) {
                in.expectEnd();
                return false;
            }
            addRecord(schema);
            return true;
        }

        @Override
        public void addKey(int from, int to) {
            Schema schema = start(from, to);
            if (AvroTypes.isRecord(schema) || selection.width() > 1) {
                addRecord(schema);
                return;
            }
            try {
                bareKeys.computeIfAbsent(schema, bare -> FieldReader.of(bare, selection.converter(0)))
                        .read(in, rows.builder(0));
            } catch (SqlException e) {
                throw selection.converter(0).named(e);
            }
            in.expectEnd();
            rows.fillMissing();
            rows.endRow();
        }

        @Override
        public @Nullable Event<Part> readEvent(int from, int to) {
            Schema schema = start(from, to);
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
