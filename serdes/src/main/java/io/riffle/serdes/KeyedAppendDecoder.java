package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.row.Selection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each message is a new row, some of whose columns are in its key. Where the value has them too, they must agree. */
final class KeyedAppendDecoder implements Decoder {
    private static final SqlException NO_KEY =
            SqlState.NOT_NULL_VIOLATION.error("bad key: the message has no key, but its table declares one");

    private final Table table;
    private final Placements placements;
    private final KeyReader keyReader;

    /** The key's columns come first. */
    private final ValueReader valueReader;

    private final List<Integer> shown;

    KeyedAppendDecoder(Node.Source source, Formats formats) {
        table = source.table();
        List<Integer> key = table.placement().key();
        List<Integer> read = Stream.concat(key.stream(), source.columns().stream())
                .distinct()
                .toList();
        placements = new Placements(table);
        keyReader = new KeyReader(table, formats);
        valueReader = new ValueReader(Selection.withOptionalKey(table, read), formats);
        shown = source.columns().stream().map(read::indexOf).toList();
    }

    @Override
    public Decoded decode(Messages whole) {
        Read values = valueReader.read(whole);
        Messages messages = values.messages();
        Read keys = keyReader.read(messages);
        int keyWidth = keys.rows().columns().size();
        List<Column> columns = shown.stream()
                .map(place -> (place < keyWidth ? keys : values).rows().column(place))
                .toList();
        MessageErrors errors = new MessageErrors(messages);
        return errors.beside(Batch.inserts(columns, messages.size())
                .filter(message -> errors.passes(message, keys.absent()[message] ? NO_KEY : keys.errors()[message])
                        && errors.passes(message, AppendDecoder.errorOf(values, message))
                        && errors.passes(message, disagreement(keys.rows(), values.rows(), message))
                        && errors.passes(message, placements.check(messages, message, keys.rows()))));
    }

    private @Nullable SqlException disagreement(Batch keys, Batch values, int row) {
        for (int place = 0; place < keys.columns().size(); place++) {
            Column key = keys.column(place);
            Column value = values.column(place);
            if (!value.isNull(row) && (key.isNull(row) || key.compare(row, value, row) != 0)) {
                return SqlState.DATA_EXCEPTION.error(
                        "table \"%s\" declares that the message key holds column \"%s\", but key and value differ in it",
                        table.name(),
                        table.fields().get(table.placement().key().get(place)).name());
            }
        }
        return null;
    }
}
