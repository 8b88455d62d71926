package io.riffle.serdes;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.serdes.json.JsonFormat;
import io.riffle.serdes.registry.Registry;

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
    static Decoder of(Node.Source source, Registry registry) {
        Table table = source.table();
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
        boolean avro = table.reading().format() == Reading.Format.AVRO;
        return switch (table.envelope()) {
            case APPEND ->
                table.placement().key().isEmpty()
                        ? new AppendDecoder(source, formats)
                        : new KeyedAppendDecoder(source, formats);
            case UPSERT -> new UpsertDecoder(source, formats);
            case DEBEZIUM ->
                avro
                        ? new DebeziumDecoder<>(source, formats, formats::avro)
                        : new DebeziumDecoder<>(source, formats, JsonFormat::new);
            case DIFF -> avro ? new DiffDecoder<>(table, formats::avro) : new DiffDecoder<>(table, JsonFormat::new);
            case BATCHES -> new BatchDecoder(source);
            case STORED -> throw new IllegalArgumentException(table.name() + " has no messages");
        };
    }
}
