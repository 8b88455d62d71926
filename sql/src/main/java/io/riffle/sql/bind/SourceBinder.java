package io.riffle.sql.bind;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicLook;
import io.riffle.core.topic.TopicSet;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.calcite.sql.SqlNode;

/** Checks which topics a new table reads, from where on, and in what format. */
final class SourceBinder {
    static final List<String> OPTIONS =
            List.of("topic", "topic_pattern", "wait_for_topic", "format", "envelope", "start");
    private static final List<Reading.Format> FORMATS = List.of(
            Reading.Format.JSON, Reading.Format.AVRO, Reading.Format.PROTOBUF, Reading.Format.CSV, Reading.Format.RAW);
    private static final List<Table.Envelope> ENVELOPES =
            List.of(Table.Envelope.APPEND, Table.Envelope.UPSERT, Table.Envelope.DEBEZIUM, Table.Envelope.DIFF);

    final String topic;
    final int partitions;
    final Reading.Format format;
    final Table.Envelope envelope;

    /** The options that were not written, and that the topic's messages gave. */
    final Map<String, String> found = new LinkedHashMap<>();

    private final WrittenOptions options;
    private final Schema schema;

    /** Takes the value of the option that names the topics. */
    SourceBinder(
            Statement.CreateTable create,
            SqlNode written,
            WrittenOptions options,
            Schema schema,
            Optional<FormerTable> former) {
        this.options = options;
        this.schema = schema;
        topic = former.map(before -> before.table().topic())
                .orElseGet(() -> PlacedException.placing(written, () -> topic(Syntax.text(written))));
        partitions = PlacedException.placing(
                written,
                () -> schema.partitionsOf(topic)
                        .orElseThrow(() -> SqlState.UNDEFINED_OBJECT.error(
                                "topic %s does not exist; if it is yet to be made, add wait_for_topic = true",
                                TextForm.quote(topic))));
        Optional<Reading.Format> stated = options.constant("format", FORMATS)
                .or(() -> options.find("descriptor_file").map(file -> Reading.Format.PROTOBUF));
        Optional<TopicLook> look = create.listsColumns()
                        || stated.filter(each -> each != Reading.Format.JSON).isPresent()
                ? Optional.empty()
                : schema.topics().look(topic);
        // A table of nothing but METADATA has no use for fields.
        format = stated.or(() -> look.map(TopicLook::format)
                        .map(seen ->
                                seen == Reading.Format.CSV && !create.columns().isEmpty() ? Reading.Format.RAW : seen))
                .orElse(Reading.Format.JSON);
        if (stated.isEmpty() && format != Reading.Format.JSON) {
            found.put("format", WrittenOptions.word(format));
        }
        Optional<Table.Envelope> shown = look.map(TopicLook::envelope)
                .filter(each -> each != Table.Envelope.APPEND
                        && options.find("envelope").isEmpty());
        shown.ifPresent(each -> found.put("envelope", WrittenOptions.word(each)));
        envelope = options.constant("envelope", ENVELOPES)
                .or(() -> shown)
                .orElse(create.primaryKeys().isEmpty() ? Table.Envelope.APPEND : Table.Envelope.UPSERT);
        if ((format == Reading.Format.CSV || format == Reading.Format.RAW)
                && (envelope == Table.Envelope.DEBEZIUM || envelope == Table.Envelope.DIFF)) {
            options.refuse(
                    List.of("envelope"),
                    "must be 'append' or 'upsert' for format '" + WrittenOptions.word(format) + "'");
        }
    }

    private String topic(String written) {
        if (options.find("topic_pattern").isPresent()) {
            options.refuse(List.of("topic", "wait_for_topic", "partitioner"), "does not go with topic_pattern");
            return TopicSet.matching(written).name();
        }
        if (options.flag("wait_for_topic").orElse(false)
                && schema.partitionsOf(TopicSet.checkName(written)).isEmpty()) {
            options.refuse(List.of("partitioner"), "needs a topic that exists");
            return TopicSet.awaiting(written).name();
        }
        if (TopicSet.named(written).isPresent() || written.contains("*")) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "%s is no name that Kafka takes for a topic; for several, use topic_pattern",
                    TextForm.quote(written));
        }
        return written;
    }

    Reading.Start start() {
        Optional<SqlNode> written = options.find("start");
        String text = written.map(Syntax::text).orElse("earliest");
        if (written.isEmpty() || text.equalsIgnoreCase("earliest")) {
            return Reading.Start.EARLIEST;
        }
        return text.equalsIgnoreCase("latest")
                ? schema.topics().end(topic, partitions)
                : PlacedException.placing(
                        written.get(), () -> schema.topics().startAt(topic, partitions, millis(text)));
    }

    /** Kafka counts whole milliseconds, so a time between two starts at the later. */
    private static long millis(String timestamp) {
        try {
            long micros = (Long) TextForm.parse(timestamp, Type.of(Kind.TIMESTAMPTZ));
            return Math.floorDiv(micros, 1000) + (Math.floorMod(micros, 1000) == 0 ? 0 : 1);
        } catch (SqlException e) {
            throw e.within("start must be 'earliest', 'latest' or a timestamp");
        }
    }
}
