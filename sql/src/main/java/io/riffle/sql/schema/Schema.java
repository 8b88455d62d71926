package io.riffle.sql.schema;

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
}
