package io.riffle.starter.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlException;
import io.riffle.engine.JavaValues;
import io.riffle.engine.Result;
import io.riffle.engine.memory.MemoryEngine;
import io.riffle.kafka.memory.Hazards;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.SchemaId;
import io.riffle.starter.function.BeanFunctions;
import io.riffle.state.Sizes;
import io.riffle.topology.epoch.Pace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;

/** Tests SQL with no broker: the server's engine, over topics in memory. Sinks are checked, and write nothing outside it.
 * Rows, parameters and failures are as for {@link Riffle}. Not for use by several threads.
 */
public final class RiffleTester {
    private static final int PARTITIONS = 4;

    private final MemoryEngine engine;
    private int sent;

    /** Takes the topics that tables will name. */
    public RiffleTester(String... topics) {
        this(List.of(), topics);
    }

    /** Also takes objects whose methods with {@link RiffleFunction} are functions, as those of beans are in a service. */
    public RiffleTester(List<?> functions, String... topics) {
        this.engine = new MemoryEngine(
                new MemoryBroker(),
                new MemoryEngine.Options(
                        Sizes.DEFAULT, Pace.DEFAULT, 0, Optional.empty(), new Forgetful(), random -> Hazards.NONE),
                new BeanFunctions<>(RiffleFunction.class, RiffleFunction::value).of(functions));
        for (String topic : topics) {
            engine.createTopic(topic, PARTITIONS);
        }
    }

    /** Sets what {@code now()} is, and the timestamp of the messages that follow. Until it is set, it is the machine's clock. */
    public RiffleTester setClock(Instant now) {
        engine.setClock(now);
        return this;
    }

    /** Moves the clock on, where it then stands still. */
    public RiffleTester advanceClock(Duration time) {
        return setClock(engine.clock().plus(time));
    }

    public RiffleTester execute(String sql, @Nullable Object... parameters) {
        explained(() -> run(sql, parameters));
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
        if (engine.broker().describe(topic).isEmpty()) {
            throw new IllegalArgumentException("topic " + topic + " was not given to the constructor");
        }
        byte[] keyBytes = key == null ? null : key.getBytes(UTF_8);
        int partition = keyBytes == null ? sent++ % PARTITIONS : MemoryCluster.partitionOf(keyBytes, PARTITIONS);
        engine.produce(
                topic,
                partition,
                engine.clock().toEpochMilli(),
                keyBytes,
                value == null ? null : value.getBytes(UTF_8));
        return this;
    }

    public <T> List<T> query(Class<T> rowType, String sql, @Nullable Object... parameters) {
        return explained(() -> JavaValues.rows(rowType, run(sql, parameters)));
    }

    /** How many errors stand in the views and topics that a query reads. */
    public long errorCount(String sql, @Nullable Object... parameters) {
        return explained(() -> run(sql, parameters).errorCount());
    }

    private Result run(String sql, @Nullable Object[] parameters) {
        return engine.execute(sql, JavaValues.parameters(parameters));
    }

    private static <T> T explained(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw new RiffleException(e.state().code(), e.detail(), e.getCause());
        }
    }

    /** Takes the schemas of sinks, and knows none. */
    private static final class Forgetful implements Registry {
        @Override
        public Map<SchemaId, Registered> find(Set<SchemaId> ids) {
            return NONE.find(ids);
        }

        @Override
        public Optional<Registered> latest(String subject) {
            return NONE.latest(subject);
        }

        @Override
        public int register(String subject, String type, String text) {
            return 1;
        }
    }
}
