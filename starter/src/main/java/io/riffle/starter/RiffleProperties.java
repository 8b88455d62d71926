package io.riffle.starter;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code riffle.*} properties. Kafka is reached as {@code spring.kafka.*} says.
 *
 * @param dataDir where local state is kept; it can be rebuilt from Kafka
 * @param prefix starts the name of each of Riffle's topics, groups and transactions
 * @param replicationFactor of Riffle's topics; the broker's default if not set
 * @param tablePartitions the partitions of a table of Riffle's own that names none
 * @param threads the most stream threads that a view gets; the number of cores if not set
 * @param readTimeout how long a read waits for a view to catch up or start
 * @param cursorLease how long a cursor can go on at its epoch after its last use
 * @param cacheSize heap for decoded chunks, for all views; a quarter of the heap if not set
 * @param rocksdbSize native memory for RocksDB, for all views
 * @param topkForm the form that all top-k stages of new views take, in place of the planner's choice
 */
@ConfigurationProperties("riffle")
public record RiffleProperties(
        @DefaultValue("riffle-data") String dataDir,
        @DefaultValue("_riffle") String prefix,
        @Nullable Short replicationFactor,
        @DefaultValue("4") int tablePartitions,
        @Nullable Integer threads,
        @DefaultValue("60s") Duration readTimeout,
        @DefaultValue("60s") Duration cursorLease,
        @Nullable DataSize cacheSize,
        @DefaultValue("256MB") DataSize rocksdbSize,
        @DefaultValue("auto") TopKForm topkForm) {

    /** The choices for {@code riffle.topk-form}. */
    public enum TopKForm {
        AUTO,
        KEPT,
        DROPPED
    }
}
