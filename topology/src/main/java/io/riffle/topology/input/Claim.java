package io.riffle.topology.input;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.kafka.Cluster;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The share of a topic that one bucket reads: the partitions whose index is the bucket's, modulo a width.
 *
 * @param topic its first partition
 * @param width how many partitions the topic had when the view was planned
 * @param fixed whether the plan is right only for so many
 */
public record Claim(Input topic, int bucket, int width, boolean fixed, List<Node.Source> sources) {
    /** Ends every failure that only a new reading of the topic mends. */
    public static final String REMEDY =
            "; to read the topic anew, use CREATE OR REPLACE, with allow_truncated = true if rows are lost";

    /** Its partitions, among so many. */
    List<Input> inputs(int partitions) {
        return IntStream.iterate(bucket, index -> index < partitions, index -> index + width)
                .mapToObj(topic::at)
                .toList();
    }

    public boolean isKeyed() {
        return sources.stream().anyMatch(source -> source.table().isUpserted());
    }

    /** Why the view's state does not fit the topic as it is now, if it does not. */
    Optional<SqlException> misfit(Optional<Cluster.Topic> found) {
        String name = topic.topic();
        if (found.isEmpty()) {
            return Optional.of(SqlState.UNDEFINED_OBJECT.error("topic \"%s\" does not exist", name));
        }
        if (!topic.topicId().isEmpty() && !topic.topicId().equals(found.get().id())) {
            return Optional.of(SqlState.DATA_EXCEPTION.error("%s%s", TopicSet.describeLoss(name), REMEDY));
        }
        if (fixed && found.get().partitions() > width) {
            return Optional.of(SqlState.FEATURE_NOT_SUPPORTED.error(
                    "topic \"%s\" has gained partitions, and the view relies on where its keys were%s%s",
                    name,
                    sources.stream()
                                    .anyMatch(source ->
                                            source.table().placement().partitioner() != Table.Partitioner.UNKNOWN)
                            ? "; if it still has older messages, drop the table, and create it again without the option partitioner"
                            : "",
                    REMEDY));
        }
        return Optional.empty();
    }
}
