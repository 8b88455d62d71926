package io.riffle.sql.schema;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicLook;
import io.riffle.core.plan.TopicSchema;
import java.util.Optional;

/** What a table's definition leaves to be found out about a user's topic. */
public interface TopicFacts {
    /** The start of a table that takes only what comes from now on. */
    Reading.Start end(String topic, int partitions);

    /** The start of a table that takes each partition from its first message of a time that has passed, or a later one. */
    Reading.Start startAt(String topic, int partitions, long timestampMillis);

    /** Nothing if it has neither messages nor a schema. */
    Optional<TopicLook> look(String topic);

    /** What its schemas say of the rows, which lie in the given envelope. JSON that has no schema is sampled. */
    Optional<TopicSchema> schema(String topic, Reading reading, Table.Envelope envelope);

    /** The content of a file on the server, as {@link Reading.Unframed#descriptors}. */
    String descriptors(String file);
}
