package io.riffle.serdes.protobuf;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Floats;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Placeholder;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Reads the messages of one writer's type into the columns of a selection. A column takes the field of its name. If the writer has
 * none, it takes the one with the number that its field had in the table's own schemas, or else that field's default.
 */
final class MessageReader {
    /** Fields of higher numbers are looked up in a map. */
    private static final int LISTED_NUMBERS = 512;

    /** Appends a field that the message has to a column, or nothing for a null. */
    @FunctionalInterface
    private interface Filler {
        void fill(byte[] data, RowBuffer rows);
    }

    /** A column, the field from which it is read, and what is left of its path there. */
    private record Use(int place, FieldDescriptor field, ValuePath rest, boolean isWritten) {}

    /** @param slot null if the writer has no such field */
    private record Step(int place, @Nullable Slot slot, Filler present, Filler absent) {}

    private final Descriptor type;
    private final Selection selection;
    private final ProtoValues values = new ProtoValues();
    private final Map<Integer, Slot> slots = new HashMap<>();
    private final @Nullable Slot[] listed = new Slot[LISTED_NUMBERS];
    private final Step[] steps;
    private final List<Integer> wholePlaces = new ArrayList<>();
    private final boolean isEvent;
    private long message;

    /** Takes the table's own {@link Reading#schemas}. */
    MessageReader(Descriptor type, Selection selection, List<Descriptor> tableTypes) {
        this.type = type;
        this.selection = selection;
        List<Use> uses = new ArrayList<>();
        boolean anyColumn = false;
        for (int column = 0; column < selection.table().fields().size(); column++) {
            int place = selection.placeOf(column);
            anyColumn |= closest(type, column).isPresent();
            if (place >= 0) {
                use(place, column, tableTypes).ifPresent(uses::add);
            }
        }
        for (Selection.Nested nested : selection.nested()) {
            if (nested.path().steps().isEmpty()) {
                wholePlaces.add(nested.place());
            }
            nested.path()
                    .head()
                    .map(type::findFieldByName)
                    .ifPresent(field -> uses.add(
                            new Use(nested.place(), field, nested.path().tail(), true)));
        }
        uses.stream().filter(Use::isWritten).forEach(use -> addSlots(use.field(), uses));
        slots.values().forEach(slot -> slot.rival(slots.values()));
        steps = uses.stream().map(this::step).toArray(Step[]::new);
        isEvent = !anyColumn
                && selection.table().reading().paths().isEmpty()
                && type.findFieldByName("op") != null
                && type.findFieldByName("after") != null;
    }

    private Optional<Use> use(int place, int column, List<Descriptor> tableTypes) {
        Optional<FieldDescriptor> own = tableTypes.stream()
                .filter(each -> ProtoFiles.localName(each).equals(ProtoFiles.localName(type)))
                .flatMap(each -> closest(each, column).stream())
                .findFirst();
        return selection
                .names()
                .choose(column, FieldNames.of(type))
                .map(name -> FieldNames.field(type, name))
                .or(() -> own.map(field -> type.findFieldByNumber(field.getNumber()))
                        .filter(renamed ->
                                selection.names().match(FieldNames.of(renamed)).isEmpty()))
                .or(() -> WellKnown.isWrapper(type) && selection.loneColumn().equals(OptionalInt.of(column))
                        ? Optional.of(type.getFields().get(0))
                        : Optional.empty())
                .map(field -> new Use(place, field, ValuePath.of(), true))
                .or(() -> own.map(field -> new Use(place, field, ValuePath.of(), false)));
    }

    private Optional<FieldDescriptor> closest(Descriptor message, int column) {
        return selection.names().candidates(column, FieldNames.of(message)).stream()
                .findFirst()
                .map(match -> FieldNames.field(message, match.name()));
    }

    private void addSlots(FieldDescriptor wanted, List<Use> uses) {
        OneofDescriptor oneof = wanted.getContainingOneof();
        for (FieldDescriptor field : oneof == null ? List.of(wanted) : oneof.getFields()) {
            Slot slot = slots.computeIfAbsent(
                    field.getNumber(),
                    number -> new Slot(
                            field,
                            uses.stream()
                                    .anyMatch(use -> use.field() == field
                                            && !use.rest().steps().isEmpty())));
            if (field.getNumber() < LISTED_NUMBERS) {
                listed[field.getNumber()] = slot;
            }
        }
    }

    private Step step(Use use) {
        int place = use.place();
        Converter column = selection.converter(place);
        Object whenAbsent = ProtoValues.whenAbsent(use.field());
        // A string that is not set is empty, which is no number, time or JSON.
        boolean isNull = whenAbsent == null
                || (whenAbsent.equals("")
                        && !column.type().kind().isText()
                        && column.type().kind() != Kind.BYTEA);
        Filler absent = isNull
                ? (data, rows) -> {}
                : (data, rows) -> append(rows, place, values.at(use.field(), whenAbsent, use.rest(), column));
        if (!use.isWritten()) {
            return new Step(place, null, absent, absent);
        }
        Slot slot = requireNonNull(slots.get(use.field().getNumber()));
        boolean mayLack = selection.mayLack(place);
        Filler boxed = (data, rows) -> {
            Object value = slot.boxed(data);
            if (mayLack && values.isPlaceholder(value)) {
                rows.leaveOut(place);
            } else {
                append(rows, place, values.at(use.field(), value, use.rest(), column));
            }
        };
        return new Step(place, slot, use.rest().steps().isEmpty() ? direct(slot, place, boxed) : boxed, absent);
    }

    private static void append(RowBuffer rows, int place, @Nullable Object value) {
        if (value != null) {
            Values.append(rows.builder(place), value);
        }
    }

    /** The usual pairs of types go straight in, and all others as boxed values. */
    private Filler direct(Slot slot, int place, Filler boxed) {
        Converter column = selection.converter(place);
        Type wanted = column.type();
        Kind kind = wanted.kind();
        if (slot.form == Slot.Form.TIMESTAMP) {
            return kind.isTimestamp() && wanted.precision() == Type.ANY
                    ? (data, rows) -> longs(rows, place).append(WellKnown.timestamp(slot.value, slot.rest))
                    : (data, rows) -> append(
                            rows,
                            place,
                            column.fromValue(WellKnown.timestamp(slot.value, slot.rest), Kind.TIMESTAMPTZ));
        }
        if (slot.form == Slot.Form.GATHERED) {
            return boxed;
        }
        Kind written = ProtoValues.columnType(slot.field).kind();
        if (written.isInteger() && kind.isInteger()) {
            return (data, rows) -> longs(rows, place).append(Values.checkRange(slot.integer(), kind));
        }
        if (written == Kind.DOUBLE && kind == Kind.DOUBLE) {
            return (data, rows) -> longs(rows, place).append(Floats.encode(Double.longBitsToDouble(slot.value)));
        }
        if (written == Kind.BOOLEAN && kind == Kind.BOOLEAN) {
            return (data, rows) -> longs(rows, place).append(slot.value == 0 ? 0 : 1);
        }
        if (slot.field.getType() == FieldDescriptor.Type.STRING && wanted.equals(Type.TEXT)) {
            boolean mayLack = selection.mayLack(place);
            return (data, rows) -> {
                int from = (int) slot.value;
                if (Utf8.isAscii(data, from, slot.rest) && !(mayLack && Placeholder.isText(data, from, slot.rest))) {
                    ((BytesColumn.Builder) rows.builder(place)).append(data, from, slot.rest);
                } else {
                    boxed.fill(data, rows);
                }
            };
        }
        return boxed;
    }

    private static LongColumn.Builder longs(RowBuffer rows, int place) {
        return (LongColumn.Builder) rows.builder(place);
    }

    /** Reads the rest of the input as one row. */
    void read(ProtoInput in, RowBuffer rows) {
        if (isEvent) {
            throw selection.unexpectedEvent();
        }
        int from = in.position();
        message++;
        while (in.hasMore()) {
            int tagStart = in.position();
            int tag = in.readTag();
            Slot slot = tag >>> 3 < LISTED_NUMBERS ? listed[tag >>> 3] : slots.get(tag >>> 3);
            if (slot == null) {
                in.readValue(tag);
            } else {
                slot.take(in, tagStart, tag, message);
            }
        }
        int place = 0;
        try {
            for (Step step : steps) {
                place = step.place();
                (step.slot() != null && step.slot().isIn(message) ? step.present() : step.absent())
                        .fill(in.data(), rows);
            }
            for (int whole = 0; whole < wholePlaces.size(); whole++) {
                place = wholePlaces.get(whole);
                append(
                        rows,
                        place,
                        values.at(
                                ProtoValues.parse(type, in.data(), from, in.position()),
                                ValuePath.of(),
                                selection.converter(place)));
            }
        } catch (SqlException e) {
            throw selection.converter(place).named(e);
        }
        rows.fillMissing();
        rows.endRow();
    }
}
