package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Meaning;
import io.riffle.serdes.row.RowBuffer;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Reads keys such as {@code Struct{id=43,region=north}}, which Kafka Connect's StringConverter makes of a struct. Nothing
 * is quoted there, so a comma ends a value only if the name of one of the table's columns follows it.
 */
final class StructKeys {
    private static final byte[] START = "Struct{".getBytes(UTF_8);
    private static final Pattern FIELD = Pattern.compile("(?:^|,)([^,=]++)=");

    private final Selection selection;

    StructKeys(Selection selection) {
        this.selection = selection;
    }

    static boolean isOne(byte[] data, int from, int to) {
        return to - from > START.length
                && data[to - 1] == '}'
                && Arrays.equals(data, from, from + START.length, START, 0, START.length);
    }

    void add(byte[] data, int from, int to, RowBuffer rows) {
        Map<String, String> fields = fields(Utf8.decode(data, from + START.length, to - 1));
        List<String> names = List.copyOf(fields.keySet());
        for (int place = 0; place < selection.width(); place++) {
            String text = selection
                    .names()
                    .choose(selection.column(place), names)
                    .map(fields::get)
                    .orElse(null);
            Converter column = selection.converter(place);
            try {
                if (text != null) {
                    Values.append(
                            rows.builder(place),
                            column.fromText(text, Meaning.of(column.type().kind())));
                }
            } catch (SqlException e) {
                throw column.named(e);
            }
        }
        rows.fillMissing();
        rows.endRow();
    }

    private Map<String, String> fields(String text) {
        List<MatchResult> starts = FIELD.matcher(text)
                .results()
                .filter(field -> selection.names().match(field.group(1)).isPresent())
                .toList();
        Map<String, String> fields = new HashMap<>();
        for (int field = 0; field < starts.size(); field++) {
            int end = field + 1 < starts.size() ? starts.get(field + 1).start() : text.length();
            fields.put(
                    starts.get(field).group(1), text.substring(starts.get(field).end(), end));
        }
        return fields;
    }
}
