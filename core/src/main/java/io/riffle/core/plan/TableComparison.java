package io.riffle.core.plan;

import io.riffle.core.type.Field;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares two definitions of a table by what they make of its messages. */
public record TableComparison(Table before, Table after) {

    /** Where a column's values come from, whatever their type. */
    private record Origin(
            String field,
            Reading.@Nullable Metadata metadata,
            @Nullable ValuePath path,
            int position) {}

    /** Whether a message that has been read once means the same row of the same key, but for its other columns. */
    public boolean keepsMessages() {
        return before.topic().equals(after.topic())
                && before.envelope() == after.envelope()
                && before.reading().format() == after.reading().format()
                && before.reading().start().equals(after.reading().start())
                && before.placement().partitioner() == after.placement().partitioner()
                && before.placement().layout() == after.placement().layout()
                && before.placement()
                        .key()
                        .equals(after.placement().key().stream()
                                .map(origins()::get)
                                .toList())
                && after.placement().key().stream()
                        .allMatch(column -> before.fields()
                                .get(origins().get(column))
                                .type()
                                .fitsIn(after.fields().get(column).type()));
    }

    /** Whether the options that say how values are read are the same. */
    public boolean keepsOptions() {
        Reading one = before.reading();
        Reading other = after.reading();
        List<Integer> origins = origins();
        return one.keyFormat() == other.keyFormat()
                && one.conventions().decimals() == other.conventions().decimals()
                && one.conventions().bytes() == other.conventions().bytes()
                && before.isLatestByTimestamp() == after.isLatestByTimestamp()
                && one.csv().delimiter().equals(other.csv().delimiter())
                && one.unframed().equals(other.unframed())
                && IntStream.range(0, origins.size())
                        .filter(column -> origins.get(column) >= 0)
                        .allMatch(column -> unit(before, origins.get(column)).equals(unit(after, column)));
    }

    private static Optional<Conventions.Unit> unit(Table table, int column) {
        return table.reading().conventions().unitOf(table.fields().get(column));
    }

    /** For each column after, the one before that has the same values, or -1. One of the same name comes first. */
    public List<Integer> origins() {
        List<Origin> known = IntStream.range(0, before.fields().size())
                .mapToObj(column -> originOf(before, column))
                .toList();
        return IntStream.range(0, after.fields().size())
                .mapToObj(column -> {
                    int named = placeOf(before, after.fields().get(column).name());
                    Origin origin = originOf(after, column);
                    return named >= 0 && known.get(named).equals(origin) ? named : known.indexOf(origin);
                })
                .toList();
    }

    private static Origin originOf(Table table, int column) {
        String name = table.fields().get(column).name();
        return new Origin(
                table.isFoundByName(column) || table.envelope() == Table.Envelope.BATCHES
                        ? table.fieldName(column)
                        : "",
                table.reading().metadata().get(name),
                table.reading().paths().get(name),
                table.reading().format() == Reading.Format.CSV
                        ? table.plainColumns().indexOf(column)
                        : -1);
    }

    private static int placeOf(Table table, String name) {
        return table.fields().stream().map(Field::name).toList().indexOf(name);
    }

    /** The columns before whose values no column after has. */
    public List<String> lostColumns() {
        List<Integer> origins = origins();
        return IntStream.range(0, before.fields().size())
                .filter(column -> !origins.contains(column))
                .mapToObj(column -> before.fields().get(column).name())
                .toList();
    }

    /** Whether a reader of all columns before could not tell the two apart. */
    public boolean readsAlike() {
        return readsAlike(IntStream.range(0, before.fields().size()).boxed().toList());
    }

    /** The same for a reader of some. The first table may be one as a plan has it, with columns of Riffle's added. */
    public boolean readsAlike(List<Integer> used) {
        if (before.envelope() == Table.Envelope.BATCHES) {
            return before.past().conversions().equals(after.past().conversions());
        }
        boolean usesAll = before.envelope() == Table.Envelope.DIFF || before.isKeyedByRow();
        List<Integer> origins = origins();
        return keepsMessages()
                && keepsOptions()
                && watermark(before).equals(watermark(after))
                && IntStream.range(0, before.fields().size())
                        .filter(column -> usesAll
                                || used.contains(column)
                                || before.placement().key().contains(column))
                        .filter(column -> !Table.isAdded(before.fields().get(column)))
                        .allMatch(column -> {
                            int place = after.fields().indexOf(before.fields().get(column));
                            return place >= 0
                                    && origins.get(place) == column
                                    && before.required().contains(column)
                                            == after.required().contains(place);
                        });
    }

    private static Optional<Map.Entry<Field, Long>> watermark(Table table) {
        return Optional.ofNullable(table.timing().eventTime())
                .map(time -> Map.entry(table.fields().get(time.column()), time.delayMicros()));
    }
}
