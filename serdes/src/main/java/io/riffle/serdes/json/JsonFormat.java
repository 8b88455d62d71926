package io.riffle.serdes.json;

import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.sym.PropertyNameMatcher;
import tools.jackson.core.util.Named;

/** Reads JSON messages. A property matches its column's name exactly, or else in any case. */
public final class JsonFormat implements RowReader.Format<JsonFormat.Part> {
    /** A numeric may have this many digits, which is far more than Jackson allows by default. */
    private static final int MAX_NUMBER_LENGTH = 150_000;

    static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
            .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNumberLength(MAX_NUMBER_LENGTH)
                    .build())
            .build();

    /** A JSON value within a message, and what Connect's schema says of it. */
    public record Part(int from, int to, ConnectSchema schema) {}

    private final Selection selection;
    private final Wrappers wrappers;

    /** Knows all the table's columns, so that an unused {@code "A"} is not taken for a used {@code a}. */
    private final PropertyNameMatcher matcher;

    private final int[] placeOfColumn;

    public JsonFormat(Selection selection) {
        this.selection = selection;
        this.wrappers = new Wrappers(!(selection.hasColumn("schema") && selection.hasColumn("payload")));
        List<Named> names = selection.table().fields().stream()
                .map(field -> Named.fromString(field.name()))
                .toList();
        matcher = FACTORY.constructCINameMatcher(names, false, Locale.ROOT);
        placeOfColumn = IntStream.range(0, names.size()).map(selection::placeOf).toArray();
    }

    /** Each message in the data must be followed by a line feed. */
    @Override
    public RowReader<Part> open(RowBuffer rows, byte[] data) {
        return new JsonRows(this, rows, data);
    }

    Selection selection() {
        return selection;
    }

    Wrappers wrappers() {
        return wrappers;
    }

    PropertyNameMatcher matcher() {
        return matcher;
    }

    /** The place in the selection of what the matcher found, or a negative number. */
    int place(int match) {
        return match < 0 ? match : placeOfColumn[match];
    }
}
