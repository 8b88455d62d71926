package io.riffle.starter;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.io.Resource;
import org.springframework.util.unit.DataSize;

/**
 * The {@code riffle.*} properties. Kafka is reached as {@code spring.kafka.*} says.
 *
 * @param enabled whether Riffle runs at all; with false there is none of its beans, as tests of other things may want
 * @param dataDir where local state is kept; it can be rebuilt from Kafka
 * @param prefix starts the name of each of Riffle's topics, groups and transactions; applications that set the same one share a deployment
 * @param replicationFactor of the topics that Riffle makes; three, or as many as there are brokers, if not set
 * @param standbyReplicas how many other instances keep a warm copy of each task
 * @param buckets the fewest buckets that a new view gets; it has at least one for each partition of its widest input
 * @param advertisedAddress the host and port at which other instances reach this one; those of the web server if not set
 * @param peerToken the bearer token that instances send each other; one that they share through Kafka if not set
 * @param routes whether a web application serves Riffle's routes under {@code /v1}
 * @param init statements to run at start, which is safe to repeat; {@code classpath:riffle.sql} if there is one
 * @param queryTimeout how long a one-off query may take
 * @param tablePartitions the partitions of a table of Riffle's own that names none
 * @param threads the most stream threads that a pool gets, unless it says; the number of cores if not set
 * @param readTimeout how long a read waits for a view to catch up or start
 * @param cursorLease how long a cursor can go on at its epoch after its last use
 * @param cacheSize heap for decoded chunks, for all views; a quarter of the heap if not set
 * @param rocksdbSize native memory for RocksDB, for all views
 * @param topkForm the form that all top-k stages of new views take, in place of the planner's choice
 */
@ConfigurationProperties("riffle")
public record RiffleProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("riffle-data") String dataDir,
        @DefaultValue(RiffleProperties.DEFAULT_PREFIX) String prefix,
        @Nullable Short replicationFactor,
        @DefaultValue("0") int standbyReplicas,
        @DefaultValue("1") int buckets,
        @Nullable String advertisedAddress,
        @Nullable String peerToken,
        @DefaultValue("false") boolean routes,
        @Nullable Resource init,
        @DefaultValue("5m") Duration queryTimeout,
        @DefaultValue("4") int tablePartitions,
        @Nullable Integer threads,
        @DefaultValue("60s") Duration readTimeout,
        @DefaultValue("60s") Duration cursorLease,
        @Nullable DataSize cacheSize,
        @DefaultValue("256MB") DataSize rocksdbSize,
        @DefaultValue("auto") TopKForm topkForm) {

    public static final String DEFAULT_PREFIX = "_riffle";

    public RiffleProperties {
        if (!prefix.matches("[\\w.-]{1,200}")) {
            throw new IllegalArgumentException(
                    "riffle.prefix may have only letters, digits, dots, dashes and underscores");
        }
        if (advertisedAddress != null && !advertisedAddress.matches("([\\w.-]+|\\[[0-9a-fA-F:.]+]):[0-9]{1,5}")) {
            throw new IllegalArgumentException("riffle.advertised-address must look like HOST:PORT");
        }
    }

    @Override
    public String toString() {
        return "RiffleProperties[prefix=" + prefix + "]";
    }

    /** The choices for {@code riffle.topk-form}. */
    public enum TopKForm {
        AUTO,
        KEPT,
        DROPPED
    }
}
