package io.riffle.serdes.json;

import io.riffle.core.plan.ValuePath;
import io.riffle.core.type.Field;
import io.riffle.serdes.row.Names;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.sym.PropertyNameMatcher;
import tools.jackson.core.util.Named;

/** Reads JSON messages. {@link Names} says which property fills a column. */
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

    /** A property that belongs to a column, with that column's place in the selection or -1. */
    record Property(Names.Match match, int place) {}

    private static final int MAX_REMEMBERED_NAMES = 4096;

    private final Selection selection;
    private final Wrappers wrappers;
    private final JsonRecords records;
    private final List<ValuePath> paths;

    /** Finds the exact names of all the table's columns, without making a string. */
    private final PropertyNameMatcher matcher;

    private final @Nullable Property[] exact;
    private final Map<String, Optional<Property>> byName = new HashMap<>();

    public JsonFormat(Selection selection) {
        this.selection = selection;
        this.wrappers = new Wrappers(selection::uses);
        this.records = new JsonRecords(
                wrappers,
                selection.takesAnyValue(),
                selection.loneColumn().stream()
                        .mapToObj(column ->
                                selection.table().fields().get(column).type().kind())
                        .anyMatch(kind -> kind.isArray() || kind.isDocument()));
        this.paths = selection.nested().stream().map(Selection.Nested::path).toList();
        List<String> names =
                selection.table().fields().stream().map(Field::name).toList();
        matcher = FACTORY.constructNameMatcher(
                names.stream().map(Named::fromString).toList(), false);
        exact = names.stream().map(this::property).toArray(Property[]::new);
    }

    @Override
    public RowReader<Part> open(RowBuffer rows, Payloads payloads) {
        return new JsonRows(this, rows, payloads);
    }

    @Override
    public Optional<List<byte[]>> split(Payloads values, int message) {
        return records.split(values.data(), values.start(message), values.end(message));
    }

    JsonRecords records() {
        return records;
    }

    /** One for each of the selection's nested columns. */
    List<ValuePath> paths() {
        return paths;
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

    /** The property at which a parser stands, given what the matcher made of it. */
    @Nullable
    Property property(JsonParser parser, int match) {
        return match >= 0 ? exact[match] : property(parser.currentName());
    }

    /** Null for a name that belongs to no column. */
    @Nullable
    Property property(String name) {
        Optional<Property> known = byName.get(name);
        if (known == null) {
            if (byName.size() >= MAX_REMEMBERED_NAMES) {
                byName.clear();
            }
            known = selection.names().match(name).map(match -> new Property(match, selection.placeOf(match.column())));
            byName.put(name, known);
        }
        return known.orElse(null);
    }
}
