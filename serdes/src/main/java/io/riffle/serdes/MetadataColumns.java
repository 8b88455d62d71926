package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Column;
import io.riffle.core.batch.ColumnBuilder;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Conventions;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.ValuePath;
import io.riffle.core.type.Field;
import io.riffle.core.type.Jsonb;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.row.Converter;
import io.riffle.serdes.row.Header;
import io.riffle.serdes.row.Payloads;
import io.riffle.serdes.row.Selection;
import io.riffle.serdes.row.Utf8;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The columns that come from what a message has beside its row. */
final class MetadataColumns {
    private final Selection selection;
    private final Map<Integer, Reading.Metadata> byPlace = new TreeMap<>();

    /** For each place that a part of a change event fills, what reads that part as the one column of a table. */
    private final Map<Integer, ValueReader> ofEvents = new HashMap<>();

    MetadataColumns(Selection selection, Formats formats) {
        this.selection = selection;
        Table table = selection.table();
        for (int place = 0; place < selection.width(); place++) {
            Reading.Metadata metadata =
                    table.reading().metadata().get(selection.field(place).name());
            if (metadata != null) {
                byPlace.put(place, metadata);
            }
            if (metadata == Reading.Metadata.SOURCE || metadata == Reading.Metadata.OP) {
                Table part =
                        partOfEvent(table, selection.field(place), metadata == Reading.Metadata.OP ? "op" : "source");
                ofEvents.put(place, new ValueReader(new Selection(part, List.of(0)), formats));
            }
        }
    }

    /** Debezium names its times after their unit, as in {@code ts_ms}. */
    private static Table partOfEvent(Table table, Field column, String part) {
        Optional<String> field = nameWithin(table, column);
        Conventions.Unit unit = field.map(name -> name.endsWith("_us")
                        ? Conventions.Unit.MICROSECONDS
                        : name.endsWith("_ns") ? Conventions.Unit.NANOSECONDS : null)
                .orElse(Conventions.Unit.MILLISECONDS);
        return new Table(table.name(), List.of(column), List.of(), List.of(), Table.Envelope.APPEND, table.topic(), 1)
                .withReading(table.reading()
                        .forColumns(
                                Map.of(
                                        column.name(),
                                        field.map(name -> ValuePath.of(part, name))
                                                .orElse(ValuePath.of(part))),
                                new Conventions(
                                        Map.of(column.name(), unit),
                                        Conventions.Encoding.UNSTATED,
                                        Conventions.Encoding.UNSTATED)));
    }

    private static Optional<String> nameWithin(Table table, Field column) {
        return Optional.ofNullable(table.reading().paths().get(column.name())).flatMap(ValuePath::head);
    }

    /** Puts in the selection's metadata columns.  */
    Read fill(Read read) {
        if (byPlace.isEmpty()) {
            return read;
        }
        Messages messages = read.messages();
        List<Column> columns = new ArrayList<>(read.rows().columns());
        @Nullable SqlException[] errors = read.errors().clone();
        byPlace.forEach((place, metadata) -> columns.set(
                place,
                switch (metadata) {
                    case TIMESTAMP -> timestamps(messages);
                    case PARTITION -> LongColumn.constant(messages.origin().partition(), messages.size());
                    case OFFSET -> offsets(messages);
                    case TOPIC -> topics(messages);
                    case KEY -> converted(place, errors, message -> bytes(messages.keys(), message));
                    case VALUE -> converted(place, errors, message -> bytes(messages.values(), message));
                    case HEADERS ->
                        nameWithin(selection.table(), selection.field(place))
                                .map(name -> name.getBytes(UTF_8))
                                .map(name -> converted(place, errors, message -> messages.header(message, name)))
                                .orElseGet(() -> headers(messages));
                    case SOURCE, OP -> {
                        Read part = requireNonNull(ofEvents.get(place)).readRecords(messages);
                        Arrays.setAll(
                                errors, message -> errors[message] == null ? part.errors()[message] : errors[message]);
                        yield part.rows().column(0);
                    }
                }));
        boolean isWhole = read.isWhole() && Arrays.stream(errors).allMatch(Objects::isNull);
        return new Read(messages, read.rows().withColumns(columns), read.absent(), errors, isWhole, read.leftOut());
    }

    private static byte @Nullable [] bytes(Payloads payloads, int message) {
        int to = payloads.end(message);
        return to < 0 ? null : Arrays.copyOfRange(payloads.data(), payloads.start(message), to);
    }

    private Column converted(int place, @Nullable SqlException[] errors, IntFunction<byte @Nullable []> raw) {
        Converter converter = selection.converter(place);
        ColumnBuilder column = converter.type().storage().builder(errors.length);
        for (int message = 0; message < errors.length; message++) {
            byte[] bytes = raw.apply(message);
            try {
                Values.append(column, bytes == null ? null : converter.fromRaw(bytes, 0, bytes.length));
            } catch (SqlException e) {
                errors[message] = Objects.requireNonNullElse(errors[message], converter.named(e));
                column.appendNull();
            }
        }
        return column.build();
    }

    /** Of a repeated name the last counts. What is not text is written as a {@code bytea} is. */
    private static Column headers(Messages messages) {
        ColumnBuilder column = Type.JSONB.storage().builder(messages.size());
        for (int message = 0; message < messages.size(); message++) {
            Map<String, @Nullable Object> pairs = new HashMap<>();
            for (Header header : messages.headers(message)) {
                byte[] value = header.value();
                pairs.put(asText(header.name().getBytes(UTF_8)), value == null ? null : asText(value));
            }
            Values.append(column, Jsonb.of(pairs));
        }
        return column.build();
    }

    private static String asText(byte[] bytes) {
        return Utf8.asText(bytes).orElseGet(() -> TextForm.format(bytes, Kind.BYTEA));
    }

    static Column topics(Messages messages) {
        return Values.column(Kind.TEXT, List.of(messages.origin().topic())).repeat(0, messages.size());
    }

    static LongColumn offsets(Messages messages) {
        return LongColumn.of(
                IntStream.range(0, messages.size()).mapToLong(messages::offset).toArray());
    }

    /** Null for a message that has none, or one that is far beyond any clock. */
    private static LongColumn timestamps(Messages messages) {
        LongColumn.Builder micros = new LongColumn.Builder(messages.size());
        for (int message = 0; message < messages.size(); message++) {
            long millis = messages.timestampMillis(message);
            if (millis < 0 || millis > Long.MAX_VALUE / 2000) {
                micros.appendNull();
            } else {
                micros.append(millis * 1000);
            }
        }
        return micros.build();
    }
}
