package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.Timing;
import io.riffle.core.topic.TopicSet;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Syntax;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Checks what a table says of when its rows take effect. */
record TimingBinder(WrittenOptions options, Schema schema) {
    static final String TRANSACTION_TOPIC = "transaction_topic";
    static final String NONE = "none";

    /** A new table waits for its source's transactions wherever those can be told. Takes one whose markers are to stay. */
    Table ofNew(Table table, Optional<Table> former) {
        if (former.isPresent()) {
            return table.withTiming(
                    table.timing().withMarkers(former.get().timing().markers()));
        }
        Optional<String> usual = TopicSet.isPattern(table.topic())
                ? Optional.empty()
                : switch (table.envelope()) {
                    case DEBEZIUM -> usualTopic(table.topic());
                    case DIFF -> Optional.of(table.topic());
                    case APPEND, UPSERT, BATCHES, STORED -> Optional.empty();
                };
        return alter(
                options.find(TRANSACTION_TOPIC).isPresent()
                        ? table
                        : table.withTiming(table.timing()
                                .withMarkers(usual.map(this::markers).orElse(Timing.Markers.NONE))));
    }

    private Table alter(Table table) {
        return options.find(TRANSACTION_TOPIC)
                .map(written -> table.withTiming(table.timing()
                        .withMarkers(PlacedException.placing(written, () -> named(Syntax.text(written), table)))))
                .orElse(table);
    }

    private Timing.Markers named(String topic, Table table) {
        if (topic.equalsIgnoreCase(NONE)) {
            return Timing.Markers.NONE;
        }
        if (TopicSet.isPattern(table.topic())) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a table with topic_pattern cannot wait for transactions");
        }
        boolean isOwn = TopicSet.covers(table.topic(), topic);
        if (table.envelope() != (isOwn ? Table.Envelope.DIFF : Table.Envelope.DEBEZIUM)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "%s names the topic of a Debezium connector's markers for envelope 'debezium', and the table's own topic for 'diff'",
                    TRANSACTION_TOPIC);
        }
        return markers(isOwn ? table.topic() : topic);
    }

    private Timing.Markers markers(String topic) {
        return new Timing.Markers(
                topic,
                schema.topics()
                        .end(topic, TableBinder.partitionsOf(topic, schema))
                        .topicId());
    }

    /** Debezium names a topic by its prefix, one or two names of a database or schema, and the table. */
    private Optional<String> usualTopic(String topic) {
        List<String> parts = List.of(topic.split("[.]", -1));
        return IntStream.iterate(parts.size() - (parts.size() > 2 ? 2 : 1), length -> length > 0, length -> length - 1)
                .mapToObj(length -> String.join(".", parts.subList(0, length)) + ".transaction")
                .filter(name -> !name.equals(topic) && schema.partitionsOf(name).isPresent())
                .findFirst();
    }
}
