package io.riffle.serdes;

import static io.riffle.serdes.KeyedChanges.NO_KEY;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.serdes.row.LogPosition;
import io.riffle.serdes.row.Selection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A message's key names a row, and its value replaces that row. A bad value replaces it with an error. Where the value
 * repeats the key, the two must agree; with no key format, the value alone has it.
 */
final class UpsertDecoder implements Decoder {
    private static final int IN_MESSAGE_KEY = 0;
    private static final int IN_VALUE = 1;

    private final Node.Source source;
    private final boolean keyIsInValue;
    private final boolean obeysDeletedMark;
    private final Placements placements;
    private final KeyReader keyReader;
    private final ValueReader valueReader;

    /** Reads only what says which row a message is about and whether it is gone, which a bad value may still do. */
    private final ValueReader identityReader;

    UpsertDecoder(Node.Source source, Formats formats) {
        Table table = source.table();
        this.source = source;
        this.keyIsInValue = table.reading().keyFormat() == Reading.Format.NONE;
        this.obeysDeletedMark =
                table.fields().stream().noneMatch(field -> field.name().equalsIgnoreCase(Table.DELETED_MARK));
        this.placements = new Placements(table);
        this.keyReader = new KeyReader(table, formats);
        this.valueReader = reader(KeyedChanges.columnsToRead(source), formats);
        this.identityReader = reader(table.key(), formats);
    }

    /** The mark comes after the given columns. */
    private ValueReader reader(List<Integer> columns, Formats formats) {
        Table table = source.table();
        return new ValueReader(
                obeysDeletedMark
                        ? Selection.withDeletedMark(table, columns)
                        : Selection.withOptionalKey(table, columns),
                formats);
    }

    @Override
    public Decoded decode(Messages whole) {
        Read values = valueReader.read(whole);
        Messages messages = values.messages();
        Read keys = keyReader.read(messages);
        Read identities = values.hasErrors() ? identityReader.readRecords(messages) : values;
        KeyedChanges changes = new KeyedChanges(source, List.of(keys.rows(), identities.rows()), values);
        for (int message = 0; message < messages.size(); message++) {
            int own = changes.key(IN_MESSAGE_KEY, message);
            int inValue = changes.key(IN_VALUE, message);
            int key = keyIsInValue ? inValue : own;
            SqlException error;
            if (key == NO_KEY) {
                error = keyIsInValue ? noKeyInValue(identities, message) : keyReader.noKey(keys, message);
            } else if (changes.differ(own, inValue)) {
                error = keyReader.mismatch(changes.describe(own), changes.describe(inValue));
            } else {
                error = placements.check(messages, message, keys.rows());
            }
            if (error != null) {
                changes.reject(message, error);
            } else if (values.absent()[message] || isMarkedDeleted(identities.rows(), message)) {
                changes.remove(message, key, Effect.TOMBSTONE);
            } else {
                changes.put(message, key);
            }
        }
        return changes.decoded(message -> LogPosition.UNKNOWN);
    }

    private boolean isMarkedDeleted(Batch rows, int message) {
        if (!obeysDeletedMark) {
            return false;
        }
        BytesColumn marks = (BytesColumn) rows.column(rows.columns().size() - 1);
        return marks.length(message) == "true".length() && marks.text(message).equalsIgnoreCase("true");
    }

    private static SqlException noKeyInValue(Read identities, int message) {
        @Nullable SqlException error = identities.errors()[message];
        return Objects.requireNonNullElseGet(
                error,
                () -> SqlState.NOT_NULL_VIOLATION.error(
                        identities.absent()[message]
                                ? "a tombstone has no value to take the primary key from, so with key_format = 'none' it deletes nothing"
                                : "the value lacks the primary key"));
    }
}
