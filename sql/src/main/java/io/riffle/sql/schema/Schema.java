package io.riffle.sql.schema;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import java.util.Optional;

/** The tables and views that statements can name. */
public interface Schema {
    /** The pool that needs no statement. */
    String MAIN_POOL = "main";

    Optional<Relation> find(String name);

    default boolean hasPool(String name) {
        return name.equals(MAIN_POOL);
    }

    /** The fewest buckets that a new view gets. */
    default int minBuckets() {
        return 1;
    }

    /**
     * How many partitions a user's topic has now, or nothing if there is no such topic.
     *
     * @throws SqlException if the topic is one that users may not read
     */
    Optional<Integer> partitionsOf(String topic);

    /** The start of a table that takes only what comes to a user's topic from now on. */
    Reading.Start endOf(String topic, int partitions);

    /** What the Schema Registry has for the rows of a user's Avro topic, which lie in the given envelope. */
    Optional<TopicSchema> registered(String topic, Table.Envelope envelope);
}
