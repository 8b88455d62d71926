package io.riffle.serdes.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.plan.Conventions;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.StringNode;

/** Reads the {@link Mark}s of a topic's messages. Those of other formats than JSON are read as a table would read them, into JSON. */
public final class MarkReader {
    private static final List<String> PROPERTIES =
            List.of("transaction", "source", "status", "id", "ts_ms", "data_collections", "epoch", "partitions");

    /** The others are read as text. */
    private static final Set<String> NESTED = Set.of("transaction", "source", "data_collections");

    /** A table that has none of a change event's properties is told to use the envelope. */
    private static final String OPERATION = "op";

    private static final String OFFSET = "?offset?";

    private final @Nullable Decoder decoder;
    private final Set<String> tables = new HashSet<>();
    private final String topic;
    private boolean isNamedAfterTable;

    /** Takes a table whose messages are in the topic's format. */
    public MarkReader(String topic, Table like, Registry registry) {
        this.topic = TopicSet.plainName(topic);
        Reading.Format format = like.reading().format();
        List<Field> fields = Stream.concat(
                        Stream.concat(PROPERTIES.stream(), Stream.of(OPERATION))
                                .map(name -> new Field(name, NESTED.contains(name) ? Type.of(Kind.JSONB) : Type.TEXT)),
                        Stream.of(new Field(OFFSET, Type.BIGINT)))
                .toList();
        Table table = new Table(topic, fields, List.of(), List.of(), Table.Envelope.APPEND, topic, 1)
                .withReading(new Reading(
                        format,
                        format,
                        List.of(),
                        Conventions.NONE,
                        Map.of(OFFSET, Reading.Metadata.OFFSET),
                        Reading.LatestBy.OFFSET,
                        Reading.Start.EARLIEST,
                        false,
                        Map.of(),
                        Reading.Csv.NONE,
                        topic.equals(like.topic()) ? like.reading().unframed() : Reading.Unframed.NONE));
        this.decoder = format == Reading.Format.JSON
                ? null
                : Decoder.of(
                        new Node.Source(
                                table, IntStream.range(0, fields.size()).boxed().toList()),
                        registry);
    }

    /** One for each message. It throws if the registry cannot answer. */
    public List<Mark> read(Messages messages) {
        Messages json = decoder == null
                ? messages
                : asJson(messages, decoder.decode(messages).rows());
        List<Mark> marks = new ArrayList<>(json.size());
        for (int message = 0; message < json.size(); message++) {
            int to = json.valueEnd(message);
            marks.add(
                    to < 0
                            ? Mark.NONE
                            : read(json.data(), afterFraming(json.data(), json.valueStart(message), to), to));
        }
        return marks;
    }

    private static int afterFraming(byte[] data, int from, int to) {
        return Framing.schemaId(data, from, to) == Framing.NO_ID ? from : from + Framing.BYTES;
    }

    private Mark read(byte[] data, int from, int to) {
        Mark quick = isNamedAfterTable ? JsonMarks.atEnd(data, from, to) : null;
        quick = quick == null ? UsualMarker.read(data, from, to) : quick;
        if (quick != null) {
            return quick;
        }
        JsonMarks properties = new JsonMarks(data, from, to);
        if (properties.table().filter(tables::add).isPresent()) {
            isNamedAfterTable = tables.stream().allMatch(this::isNamedAfter);
        }
        return properties.mark();
    }

    private static Messages asJson(Messages messages, Batch rows) {
        List<Messages.Plain> all = new ArrayList<>();
        int row = 0;
        for (int message = 0; message < messages.size(); message++) {
            long offset = messages.offset(message);
            boolean isRead = row < rows.size() && ((LongColumn) rows.column(PROPERTIES.size() + 1)).get(row) == offset;
            all.add(new Messages.Plain(offset, null, isRead ? asJson(rows, row++) : null));
        }
        return Messages.of(messages.topic(), messages.partition(), all, messages.nextOffset());
    }

    private static byte[] asJson(Batch rows, int row) {
        StringJoiner json = new StringJoiner(",", "{", "}");
        for (int place = 0; place < PROPERTIES.size(); place++) {
            if (!rows.column(place).isNull(row)) {
                String name = PROPERTIES.get(place);
                Kind kind = NESTED.contains(name) ? Kind.JSONB : Kind.TEXT;
                String text = TextForm.format(Values.getNonNull(rows.column(place), kind, row), kind);
                json.add('"' + name + "\":" + (kind == Kind.TEXT ? StringNode.valueOf(text) : text));
            }
        }
        return json.toString().getBytes(UTF_8);
    }

    /** Whether the events of a table, named as in an {@link Mark.End}, are known to go to this topic. */
    public boolean carries(String table) {
        return isNamedAfter(table) || tables.stream().anyMatch(own -> ("." + table).endsWith("." + own));
    }

    /** Until an event has been read, a topic that is not named after its table could be that of any. */
    public boolean knowsItsTables() {
        return !tables.isEmpty();
    }

    /** Debezium puts an underscore for what Kafka does not take in a name. */
    private boolean isNamedAfter(String table) {
        return ("." + topic).endsWith("." + table.replaceAll("[^\\w.-]", "_"));
    }
}
