package io.riffle.serdes.avro;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.ValuePath;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.Selection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/** Fills the columns that paths lead to within the values of one schema. */
final class AvroPaths {
    private static final FieldReader NOTHING = (in, column) -> {};

    private final Selection selection;
    private final List<FieldReader> readers;

    AvroPaths(Schema schema, Selection selection) {
        this.selection = selection;
        this.readers = selection.nested().stream()
                .map(nested -> reader(schema, nested.path(), selection.converter(nested.place())))
                .toList();
    }

    /** Looks at the next value, and does not pass it. */
    void read(AvroInput in, RowBuffer rows) {
        for (int path = 0; path < readers.size(); path++) {
            int place = selection.nested().get(path).place();
            try {
                readers.get(path).read(in.copy(), rows.builder(place));
            } catch (SqlException e) {
                throw selection.converter(place).named(e);
            }
        }
    }

    /** It stops anywhere within the value. */
    private static FieldReader reader(Schema schema, ValuePath path, Converter column) {
        if (path.steps().isEmpty()) {
            return FieldReader.of(schema, column);
        }
        String name = path.steps().get(0).name();
        return switch (schema.getType()) {
            case UNION -> {
                List<FieldReader> branches = schema.getTypes().stream()
                        .map(branch -> lazy(branch, path, column))
                        .toList();
                yield (in, builder) ->
                        branches.get(in.readIndex(branches.size())).read(in, builder);
            }
            case RECORD ->
                name == null ? NOTHING : field(schema, AvroTypes.names(schema).indexOf(name), path.tail(), column);
            case MAP -> name == null ? NOTHING : item(schema.getValueType(), path, column);
            case ARRAY -> name == null ? item(schema.getElementType(), path, column) : NOTHING;
            default -> NOTHING;
        };
    }

    /** Unions of records that hold each other have far more ways through them than messages take. */
    private static FieldReader lazy(Schema schema, ValuePath path, Converter column) {
        Map<Schema, FieldReader> made = new IdentityHashMap<>(1);
        return (in, builder) -> made.computeIfAbsent(schema, branch -> reader(branch, path, column))
                .read(in, builder);
    }

    private static FieldReader field(Schema record, int position, ValuePath rest, Converter column) {
        if (position < 0) {
            return NOTHING;
        }
        FieldReader inner = reader(record.getFields().get(position).schema(), rest, column);
        return (in, builder) -> {
            record.getFields().subList(0, position).forEach(before -> in.skip(before.schema()));
            inner.read(in, builder);
        };
    }

    private static FieldReader item(Schema items, ValuePath path, Converter column) {
        ValuePath.Step step = path.steps().get(0);
        FieldReader inner = reader(items, path.tail(), column);
        return (in, builder) -> {
            int[] found = {-1};
            int[] index = {0};
            in.forEachItem(() -> {
                if (step.name() == null
                        ? index[0]++ == step.index()
                        : in.readString().equals(step.name())) {
                    found[0] = in.position();
                }
                in.skip(items);
            });
            if (found[0] >= 0) {
                in.goBackTo(found[0]);
                inner.read(in, builder);
            }
        };
    }
}
