package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import io.riffle.serdes.json.JsonMessages;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks messages against what their table says of partitioning. A plan leaves rows in the bucket of their partition on
 * the strength of that claim, so a message that belies it must become an error and not a row.
 */
final class Placements {
    private final Table table;
    private final List<Field> keyFields;
    private final JsonMessages objects;

    Placements(Table table) {
        this.table = table;
        this.keyFields =
                table.placement().key().stream().map(table.fields()::get).toList();
        this.objects = new JsonMessages(
                keyFields, IntStream.range(0, keyFields.size()).boxed().toList(), table.envelope());
    }

    boolean isClaimed() {
        return table.placement().partitioner() != Table.Partitioner.UNKNOWN;
    }

    /** Takes the decoded keys of all the messages, and gives the error of one for which the claim does not hold. */
    @Nullable
    SqlException check(Messages messages, int message, Batch keys) {
        Table.Placement claim = table.placement();
        if (!isClaimed()) {
            return null;
        }
        byte[] data = messages.data();
        int from = messages.keyStart(message);
        int to = messages.keyEnd(message);
        int partition = Partitioners.partition(claim.partitioner(), data, from, to, table.partitions());
        if (partition != messages.partition()) {
            return SqlState.DATA_EXCEPTION.error(
                    "table \"%s\" declares partitioner '%s', which puts key %s in partition %s of %s, but it is in partition %s",
                    table.name(),
                    lower(claim.partitioner()),
                    quote(data, from, to),
                    partition,
                    table.partitions(),
                    messages.partition());
        }
        if (claim.layout() == Table.KeyLayout.ANY || isUsualBareKey(data, from, to, keys.column(0), message)) {
            return null;
        }
        byte[] expected = claim.layout() == Table.KeyLayout.BARE ? bare(keys, message) : objects.row(keys, message);
        return Arrays.equals(data, from, to, expected, 0, expected.length)
                ? null
                : SqlState.DATA_EXCEPTION.error(
                        "key %s must be written %s for table \"%s\" to be matched in place with key_layout '%s'; declare"
                                + " the layout that it has, or no partitioner",
                        quote(data, from, to),
                        quote(expected, 0, expected.length),
                        table.name(),
                        lower(claim.layout()));
    }

    /** Whether a bare key is just its text, or its whole number in the one usual spelling. That needs no key to be written. */
    private boolean isUsualBareKey(byte[] data, int from, int to, Column keys, int row) {
        Kind kind = keyFields.get(0).type().kind();
        if (table.placement().layout() != Table.KeyLayout.BARE || keys.isNull(row)) {
            return false;
        }
        if (kind == Kind.TEXT && keys instanceof BytesColumn texts) {
            return Arrays.equals(data, from, to, texts.data(), texts.start(row), texts.end(row));
        }
        long rest = kind.isInteger() ? ((LongColumn) keys).get(row) : 0;
        int at = to;
        for (; rest > 0 && at > from && data[at - 1] == '0' + rest % 10; rest /= 10) {
            at--;
        }
        return rest == 0 && at == from && from < to;
    }

    private byte[] bare(Batch keys, int row) {
        Kind kind = keyFields.get(0).type().kind();
        Object value = Values.get(keys.column(0), kind, row);
        return (value == null ? "null" : TextForm.formatForJson(value, kind)).getBytes(UTF_8);
    }

    private static String quote(byte[] data, int from, int to) {
        return TextForm.quote(new String(data, from, to - from, UTF_8));
    }

    private static String lower(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
