package io.riffle.app.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads messages as a view of a table would, with a registry that has some Avro schemas under the ids from 1. */
record Decoding(Table table, List<String> schemas) implements Registry {
    /** Each row's values as text, and each error's code. */
    record Outcome(List<List<String>> rows, List<String> errors) {}

    static Decoding of(Reading.Format format, Table.Envelope envelope, List<Field> fields, List<String> schemas) {
        List<Integer> key = envelope == Table.Envelope.APPEND ? List.of() : List.of(0);
        return new Decoding(
                new Table("t", fields, key, key, envelope, "topic", 1)
                        .withReading(Reading.of(format, Reading.Start.EARLIEST)),
                schemas);
    }

    Decoding withPath(String column, ValuePath path) {
        Reading reading = table.reading();
        return new Decoding(
                table.withReading(reading.forColumns(Map.of(column, path), reading.conventions())), schemas);
    }

    /** Only an {@code append} table's rows are told. */
    Outcome decode(List<Integer> columns, List<byte[]> values) {
        List<Messages.Plain> messages = IntStream.range(0, values.size())
                .mapToObj(offset -> new Messages.Plain(offset, null, values.get(offset)))
                .toList();
        Decoder.Decoded decoded = Decoder.of(new Node.Source(table, columns), this)
                .decode(Messages.of("topic", 0, messages, values.size()));
        List<Kind> kinds = table.envelope() == Table.Envelope.APPEND
                ? columns.stream()
                        .map(column -> table.fields().get(column).type().kind())
                        .toList()
                : List.of();
        List<String> errors = texts(decoded.errors(), List.of(Kind.TEXT)).stream()
                .map(error -> error.get(0))
                .sorted()
                .toList();
        assertThat(errors).doesNotContain(SqlState.INTERNAL_ERROR.code());
        return new Outcome(texts(decoded.rows(), kinds), errors);
    }

    private static List<List<String>> texts(Batch batch, List<Kind> kinds) {
        return IntStream.range(0, batch.size())
                .mapToObj(row -> Rows.text(batch, kinds, row))
                .toList();
    }

    @Override
    public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
        return ids.stream()
                .filter(id -> id.guid() == null && id.number() <= schemas.size())
                .collect(Collectors.toMap(
                        id -> id,
                        id -> new Registered(id.number(), Registered.AVRO, schemas.get(id.number() - 1), List.of())));
    }

    @Override
    public Optional<Registered> latest(String subject) {
        return Optional.empty();
    }

    @Override
    public int register(String subject, String type, String text) {
        throw new UnsupportedOperationException("a reader registers nothing");
    }
}
