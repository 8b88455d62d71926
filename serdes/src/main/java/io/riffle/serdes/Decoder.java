package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.serdes.registry.Registry;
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

    /** A registry that cannot answer makes {@link #decode} throw, so that no message is judged without it. */
    static Decoder of(Node.Source source, Registry registry) {
        Decoder decoder = ofEnvelope(source);
        Reading.Start start = source.table().reading().start();
        return messages -> decoder.decode(messages.from(start.offset(messages.partition())));
    }

    private static Decoder ofEnvelope(Node.Source source) {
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
