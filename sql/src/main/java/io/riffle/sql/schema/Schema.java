package io.riffle.sql.schema;

import io.riffle.core.plan.Reading;
import java.util.Optional;

/** The tables and views that statements can name. */
public interface Schema {
    Optional<Relation> find(String name);

    /**
     * How many partitions a user's topic has now, or nothing if there is no such topic.
     *
     * @throws SqlException if the topic is one that users may not read
     */
    Optional<Integer> partitionsOf(String topic);

    /** The start of a table that takes only what comes to a user's topic from now on. */
    Reading.Start endOf(String topic, int partitions);
}
