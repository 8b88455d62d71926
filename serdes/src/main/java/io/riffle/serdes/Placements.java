package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Values;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;

/**
 * Checks messages against what their table says of partitioning. A plan leaves rows in the bucket of their partition on
 * the strength of that claim, so a message that belies it must become an error and not a row.
 */
final class Placements {
    private final Table table;
    private final List<Field> keyFields;

    Placements(Table table) {
        this.table = table;
        this.keyFields =
                table.placement().key().stream().map(table.fields()::get).toList();
    }

    /** Takes a message and its decoded key. If the claim does not hold, it adds the message's error. */
    boolean holds(Messages messages, int message, Batch keys, int row, ErrorRows errors) {
        SqlException error = table.placement().partitioner() == Table.Partitioner.UNKNOWN
                ? null
                : check(messages, message, keys, row);
        if (error != null) {
            errors.addMessage(error, messages.topic(), messages.partition(), messages.offset(message));
        }
        return error == null;
    }

    private @Nullable SqlException check(Messages messages, int message, Batch keys, int row) {
        Table.Placement claim = table.placement();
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
        if (claim.layout() == Table.KeyLayout.ANY) {
            return null;
        }
        byte[] expected = claim.layout() == Table.KeyLayout.BARE ? bare(keys, row) : object(keys, row);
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

    private byte[] bare(Batch keys, int row) {
        Kind kind = keyFields.get(0).type().kind();
        Object value = Values.get(keys.column(0), kind, row);
        return (value == null ? "null" : TextForm.formatForJson(value, kind)).getBytes(UTF_8);
    }

    private byte[] object(Batch keys, int row) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = JsonFields.FACTORY.createGenerator(ObjectWriteContext.empty(), bytes)) {
            JsonOutput.writeObject(out, keyFields, keys, row);
        }
        return bytes.toByteArray();
    }

    private static String quote(byte[] data, int from, int to) {
        return TextForm.quote(new String(data, from, to - from, UTF_8));
    }

    private static String lower(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
