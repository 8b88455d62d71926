package io.riffle.kafka;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Finds at start what would else fail later: brokers that are too old, or a right that is missing. It changes nothing. */
record Requirements(Admin admin) {
    private static final List<Map.Entry<AclOperation, Right>> ON_TOPICS = List.of(
            Map.entry(AclOperation.READ, Right.READ_TOPIC),
            Map.entry(AclOperation.WRITE, Right.WRITE_TOPIC),
            Map.entry(AclOperation.CREATE, Right.CREATE_TOPIC),
            Map.entry(AclOperation.DELETE, Right.DELETE_TOPIC));

    /** See {@link Cluster#checkUsable}. */
    void check(String topic, String group) {
        // Kafka says what is allowed only of groups that exist. Removing a member takes the same right as joining.
        KafkaFuture<Void> removal = admin.removeMembersFromConsumerGroup(
                        group, new RemoveMembersFromConsumerGroupOptions(List.of(new MemberToRemove("nobody"))))
                .all();
        checkVersion(topic);
        checkTopic(topic);
        try {
            Requests.get(removal);
        } catch (SqlException e) {
            if (e.getCause() instanceof GroupAuthorizationException refusal) {
                throw Right.READ_GROUP.isMissing(group, refusal);
            }
        }
    }

    /** Of all requests that Riffle makes, those about open transactions came last. */
    private void checkVersion(String id) {
        Right.WRITE_TRANSACTIONS.using(
                id,
                () -> Requests.attempt(
                        admin.describeTransactions(List.of(id)).all(), TransactionalIdNotFoundException.class));
    }

    /** A broker may not say, or may not have heard of the topic yet. A missing right is then named when it is used. */
    private void checkTopic(String topic) {
        Set<AclOperation> allowed = Requests.attempt(
                        admin.describeTopics(
                                        List.of(topic), new DescribeTopicsOptions().includeAuthorizedOperations(true))
                                .allTopicNames(),
                        UnknownTopicOrPartitionException.class)
                .map(found -> requireNonNull(found.get(topic)).authorizedOperations())
                .orElse(Set.of());
        for (Map.Entry<AclOperation, Right> needed : ON_TOPICS) {
            if (!allowed.isEmpty() && !allowed.contains(needed.getKey())) {
                throw needed.getValue().isMissing(topic, new TopicAuthorizationException(Set.of(topic)));
            }
        }
    }
}
