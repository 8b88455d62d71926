package io.riffle.serdes.json;

import io.riffle.core.batch.ByteWriter;
import io.riffle.serdes.row.RowReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Splits a message that holds several records: an array of them, lines of them, or objects one after another. */
final class JsonRecords {
    private final Wrappers wrappers;
    private final boolean takesAnyValue;
    private final boolean loneColumnTakesArrays;

    JsonRecords(Wrappers wrappers, boolean takesAnyValue, boolean loneColumnTakesArrays) {
        this.wrappers = wrappers;
        this.takesAnyValue = takesAnyValue;
        this.loneColumnTakesArrays = loneColumnTakesArrays;
    }

    /** Whether a value is an array whose elements are records, and not itself the value of a column. */
    boolean isArrayOfRecords(byte[] data, JsonFormat.Part value) {
        return data[value.from()] == '['
                && !takesAnyValue
                && (!loneColumnTakesArrays || data[Span.skipSpace(data, value.from() + 1, value.to())] == '{');
    }

    /** Nothing for a single record, and for what is malformed. */
    Optional<List<byte[]>> split(byte[] data, int from, int to) {
        JsonFormat.Part whole = Wrappers.unframe(data, from, to);
        List<JsonFormat.Part> values = new ArrayList<>();
        for (int at = whole.from(); at < whole.to(); ) {
            int end = JsonScanner.skipValue(data, at, whole.to());
            if (end == JsonScanner.MALFORMED) {
                return Optional.empty();
            }
            values.add(new JsonFormat.Part(at, end, ConnectSchema.NONE));
            at = Span.skipSpace(data, end, whole.to());
            if (at < whole.to()
                    && data[end - 1] != '}'
                    && IntStream.range(end, at).noneMatch(space -> data[space] == '\n')) {
                return Optional.empty();
            }
        }
        List<byte[]> records = new ArrayList<>();
        boolean several = values.size() > 1;
        for (JsonFormat.Part value : values) {
            JsonFormat.Part payload = wrappers.unwrap(data, value.from(), value.to());
            if (isArrayOfRecords(data, payload)) {
                several = true;
                addElements(data, value, payload, records);
            } else {
                records.add(Arrays.copyOfRange(data, value.from(), value.to()));
            }
        }
        return several ? Optional.of(records) : Optional.empty();
    }

    /** Each element takes the array's place within Connect's wrapper. */
    private static void addElements(byte[] data, JsonFormat.Part value, JsonFormat.Part array, List<byte[]> records) {
        int wrapper = value.to() - value.from() - (array.to() - array.from());
        for (Members element = new Members(data, array.from(), array.to()); element.next(); ) {
            RowReader.checkCopies((long) wrapper * records.size());
            records.add(new ByteWriter(wrapper + element.end() - element.start())
                    .writeRaw(data, value.from(), array.from() - value.from())
                    .writeRaw(data, element.start(), element.end() - element.start())
                    .writeRaw(data, array.to(), value.to() - array.to())
                    .toBytes());
        }
    }
}
