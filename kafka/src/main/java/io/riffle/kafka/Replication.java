package io.riffle.kafka;

import java.util.Collection;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** How many copies a new topic gets, and how many of them must have a message before it is acknowledged. */
public record Replication(short factor) {
    private static final int USUAL_FACTOR = 3;

    /** Three copies, or one on each broker of a smaller cluster. */
    static Replication of(Admin admin) {
        // A broker that is restarting counts too, or a topic made just then would have too few copies for ever.
        Collection<Node> brokers = Requests.attempt(
                        admin.describeCluster(new DescribeClusterOptions().includeFencedBrokers(true))
                                .nodes(),
                        UnsupportedVersionException.class)
                .orElseGet(() -> Requests.get(admin.describeCluster().nodes()));
        return new Replication((short) Math.min(USUAL_FACTOR, brokers.size()));
    }

    /** With two copies of all that is acknowledged, the loss of one broker loses nothing. */
    public int minInSync() {
        return Math.min(2, factor);
    }
}
