package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.row.RowReader;
import io.riffle.serdes.row.Selection;
import java.util.function.Function;

/** Reads the columns that a plan uses from a table's messages. Not for use by several threads. */
@FunctionalInterface
public interface Decoder {
    /**
     * Rows and {@link ErrorRows}. For a keyed table the rows are {@link KeyedRows}, and for one of diffs they are as
     * {@link DiffDecoder} says.
     */
    record Decoded(Batch rows, Batch errors) {}

    Decoded decode(Messages messages);

    /** A registry that cannot answer makes {@link #decode} throw, so that no message is judged without it. */
    static Decoder of(Node.Source named, Registry registry) {
        Table table = named.table().asInMessages();
        Node.Source source = new Node.Source(table, named.columns(), named.spoils());
        Formats formats = new Formats(table, registry);
        Decoder decoder = source.spoils() == Node.Source.Spoils.VALUE
                ? new SalvagingDecoder(source, narrow -> ofEnvelope(narrow, formats))
                : ofEnvelope(source, formats);
        return all -> {
            Messages messages = all.from(table.reading().start().offset(all.partition()));
            if (messages.size() == 0) {
                return new Decoded(Batch.EMPTY, Batch.EMPTY);
            }
            formats.prepare(messages);
            return decoder.decode(messages);
        };
    }

    private static Decoder ofEnvelope(Node.Source source, Formats formats) {
        Table table = source.table();

        return switch (table.envelope()) {
            case APPEND ->
                table.placement().key().isEmpty()
                        ? new AppendDecoder(source, formats)
                        : new KeyedAppendDecoder(source, formats);
            case UPSERT -> new UpsertDecoder(source, formats);
            case DEBEZIUM, DIFF ->
                formats.ofEvents(new Formats.OfEvents() {
                    @Override
                    public <P> Decoder decoder(Function<Selection, RowReader.Format<P>> format) {
                        if (table.envelope() == Table.Envelope.DIFF) {
                            return new DiffDecoder<>(table, format);
                        }
                        return table.isKeyedByRow()
                                ? new KeylessDecoder<>(source, format)
                                : new DebeziumDecoder<>(source, formats, format);
                    }
                });
            case BATCHES -> new BatchDecoder(source);
            case STORED -> throw new IllegalArgumentException(table.name() + " has no messages");
        };
    }
}
