package io.riffle.kafka;

import static io.riffle.kafka.Requests.attempt;
import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;

/** A consumer group, as one who is no member of it sees it. */
record Group(Admin admin, String name) {
    boolean hasMembers() {
        return attempt(admin.describeConsumerGroups(List.of(name)).all(), GroupIdNotFoundException.class)
                .filter(found -> !requireNonNull(found.get(name)).members().isEmpty())
                .isPresent();
    }

    void delete() {
        // Static members outlive their process, and a group with members cannot be deleted.
        attempt(
                admin.removeMembersFromConsumerGroup(name, new RemoveMembersFromConsumerGroupOptions())
                        .all(),
                Exception.class);
        attempt(
                admin.deleteConsumerGroups(List.of(name)).all(),
                GroupIdNotFoundException.class,
                GroupNotEmptyException.class,
                // An empty group expires by itself, so Riffle does not need this right.
                GroupAuthorizationException.class);
    }

    /** Takes Read on the group and on the topics. */
    void commit(Map<Partition, Long> offsets) {
        Map<TopicPartition, OffsetAndMetadata> all = new HashMap<>();
        offsets.forEach((partition, offset) ->
                all.put(new TopicPartition(partition.topic(), partition.index()), new OffsetAndMetadata(offset)));
        Requests.get(admin.alterConsumerGroupOffsets(name, all).all());
    }
}
