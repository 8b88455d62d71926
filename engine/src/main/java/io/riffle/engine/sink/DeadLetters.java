package io.riffle.engine.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.serdes.Content;
import io.riffle.serdes.Labels;
import io.riffle.serdes.Messages;
import io.riffle.serdes.row.Header;
import io.riffle.topology.read.Changes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/**
 * Turns a view's new errors into messages. Each has the key, the value and the headers of the message at fault, so that it can be mended
 * and sent again, and headers that give its cause. An error that goes writes nothing.
 */
final class DeadLetters {
    /** What the changes must be grouped by, so that the letters of one commit keep the order of their partition. */
    static final List<Integer> ORDER = List.of(ErrorRows.TOPIC, ErrorRows.PARTITION, ErrorRows.OFFSET);

    private static final String PREFIX = "riffle.error.";

    private final String view;

    /**
     * By {@linkplain ErrorRows#groups group}, the offset up to which errors were summed up at the epoch that the topic has. Those were all
     * written, and a new definition of the view would bring them again.
     */
    private final Map<Long, Long> writtenUpTo = new HashMap<>();

    /** By group, how many errors went into summaries without the sink having seen them, as before it was made. */
    private final Map<Long, Long> missed = new HashMap<>();

    private DeadLetters(String view) {
        this.view = view;
    }

    static void write(Changes.Sorted changes, String view, SinkMessages.Events events) {
        DeadLetters letters = new DeadLetters(view);
        changes.scan(letters::survey);
        changes.scan(errors -> letters.write(errors, events));
    }

    private void survey(Batch errors) {
        long[] groups = ErrorRows.groups(errors);
        for (int row = 0; row < groups.length; row++) {
            long diff = errors.diffs().get(row);
            boolean isSummary = ErrorRows.isSummary(errors, row);
            if (isSummary || diff < 0) {
                missed.merge(groups[row], diff, Long::sum);
            }
            if (isSummary && diff < 0) {
                writtenUpTo.merge(groups[row], ErrorRows.number(errors, ErrorRows.OFFSET, row), Math::max);
            }
        }
    }

    private void write(Batch errors, SinkMessages.Events events) {
        long[] groups = ErrorRows.groups(errors);
        long[] counts = new long[groups.length];
        for (int row = 0; row < groups.length; row++) {
            long count = errors.diffs().get(row);
            if (count > 0 && ErrorRows.isSummary(errors, row)) {
                count = Objects.requireNonNullElse(missed.remove(groups[row]), 0L);
            } else if (ErrorRows.isOfMessage(errors, row)
                    && ErrorRows.number(errors, ErrorRows.OFFSET, row) <= writtenUpTo.getOrDefault(groups[row], -1L)) {
                continue;
            }
            counts[row] = count;
        }
        events.addAll(errors, row -> counts[row] > 0 ? 1 : 0, (row, encoder, out) -> {
            Content message = Content.of(errors, row).orElse(Content.NONE);
            out.send(
                    null,
                    message.key(),
                    message.value(),
                    new Labels(headers(message, errors, row, counts[row]), Messages.NO_TIMESTAMP));
        });
    }

    private List<Header> headers(Content message, Batch errors, int row, long count) {
        List<Header> all = new ArrayList<>(message.headers());
        BiConsumer<String, Object> add = (name, value) ->
                all.add(new Header(PREFIX + name, value.toString().getBytes(UTF_8)));
        add.accept("view", view);
        add.accept("code", ErrorRows.text(errors, ErrorRows.CODE, row));
        add.accept("detail", ErrorRows.text(errors, ErrorRows.DETAIL, row));
        add.accept("count", count);
        if (ErrorRows.isOfMessage(errors, row)) {
            add.accept("topic", ErrorRows.text(errors, ErrorRows.TOPIC, row));
            add.accept("partition", ErrorRows.number(errors, ErrorRows.PARTITION, row));
            add.accept("offset", ErrorRows.number(errors, ErrorRows.OFFSET, row));
        }
        if (!errors.column(ErrorRows.TIMESTAMP).isNull(row)) {
            add.accept("timestamp", ErrorRows.number(errors, ErrorRows.TIMESTAMP, row) / 1000);
        }
        return all;
    }
}
