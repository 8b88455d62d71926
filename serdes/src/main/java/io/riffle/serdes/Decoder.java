package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Node;
import java.util.List;
import java.util.stream.Stream;

/** Reads the columns that a plan uses from a table's messages. Not for use by several threads. */
@FunctionalInterface
public interface Decoder {
    /**
     * Rows and {@link ErrorRows}.
     *
     * <p>For an upsert table the rows are the messages in their order: the key, the other columns, and a packed error
     * that is empty for a good value. A tombstone has a diff of zero.
     */
    record Decoded(Batch rows, Batch errors) {}

    Decoded decode(Messages messages);

    static Decoder of(Node.Source source) {
        return switch (source.table().envelope()) {
            case APPEND ->
                source.table().placement().key().isEmpty() ? new AppendDecoder(source) : new KeyedAppendDecoder(source);
            case UPSERT -> new UpsertDecoder(source);
            case BATCHES -> new BatchDecoder(source);
            case STORED -> throw new IllegalArgumentException(source.table().name() + " has no messages");
        };
    }

    /** The table's columns in the order in which the rows of an upsert table hold them. */
    static List<Integer> upsertColumns(Node.Source source) {
        return Stream.concat(source.table().key().stream(), source.columns().stream())
                .distinct()
                .toList();
    }
}
