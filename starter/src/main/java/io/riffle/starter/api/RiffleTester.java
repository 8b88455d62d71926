package io.riffle.starter.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.engine.JavaValues;
import io.riffle.engine.Sandbox;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;

/**
 * Tests SQL with no broker: the same planner and operators, over topics that are lists in memory. Sinks are checked, and
 * write nothing. Rows, parameters and failures are as for {@link Riffle}. Not for use by several threads.
 */
public final class RiffleTester {
    private static final int PARTITIONS = 4;

    private final Sandbox sandbox = new Sandbox(Sizes.DEFAULT, 0, Optional.empty());
    private int sent;

    /** Takes the topics that tables will name. */
    public RiffleTester(String... topics) {
        for (String topic : topics) {
            sandbox.createTopic(topic, PARTITIONS);
        }
    }

    public RiffleTester execute(String sql) {
        explained(() -> sandbox.execute(sql));
        return this;
    }

    /** Runs the statements of a UTF-8 file on the class path, such as {@code riffle.sql}. */
    public RiffleTester executeResource(String name) {
        try {
            return execute(new ClassPathResource(name).getContentAsString(UTF_8).replaceFirst("^\uFEFF", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Adds a message where Kafka's Java producer would. With no value it is a tombstone. */
    public RiffleTester send(String topic, @Nullable String key, @Nullable String value) {
        if (sandbox.partitionsOf(topic).isEmpty()) {
            throw new IllegalArgumentException("topic " + topic + " was not given to the constructor");
        }
        byte[] keyBytes = key == null ? null : key.getBytes(UTF_8);
        int partition = (keyBytes == null ? sent++ : Utils.toPositive(Utils.murmur2(keyBytes))) % PARTITIONS;
        sandbox.produce(topic, partition, keyBytes, value == null ? null : value.getBytes(UTF_8));
        return this;
    }

    public <T> List<T> query(Class<T> rowType, String sql) {
        return explained(() -> JavaValues.rows(rowType, sandbox.execute(sql)));
    }

    /** How many errors stand in the views and topics that a query reads. */
    public long errorCount(String sql) {
        return explained(() -> sandbox.execute(sql).errorCount());
    }

    private static <T> T explained(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw new RiffleException(e.state().code(), e.detail(), e.getCause());
        }
    }
}
