package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.error.SqlException;
import io.riffle.kafka.Partition;
import io.riffle.topology.pool.Address;
import io.riffle.topology.read.Census;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** What the tests of sharing do with an engine. */
abstract class EngineCases {
    final TestEngine engine = new TestEngine(TestEngine.TINY, 1, Optional.empty());

    String rows(String sql) {
        return Answers.rows(engine, sql);
    }

    /** Takes JSON in which a single quote stands for a double one. */
    void send(String topic, int partition, String key, String value) {
        engine.produce(
                topic,
                partition,
                key == null ? null : key.getBytes(UTF_8),
                value == null ? null : value.replace('\'', '"').getBytes(UTF_8));
    }

    /** Lets a partition lose all that it has, once everything has read it. */
    void expire(String topic, int partition) {
        engine.execute("");
        engine.broker().truncate(new Partition(topic, partition), Long.MAX_VALUE);
    }

    void assertRefused(String sql, String... causes) {
        assertThatThrownBy(() -> engine.execute(sql))
                .isInstanceOf(SqlException.class)
                .hasMessageContainingAll(causes);
    }

    String id(String name) {
        return engine.find(name).orElseThrow().id();
    }

    Census census(String name) {
        engine.timeline().runFor(20_000);
        Running running =
                engine.engine().rowsOf(engine.find(name).orElseThrow()).orElseThrow();
        return engine.engine().withIndexes(running, running.state().census().orElseThrow());
    }

    /** The ids that have any state in the pools' changelogs. */
    Set<String> stored() {
        engine.timeline().runFor(20_000);
        engine.broker().compact();
        return engine.broker().topics().stream()
                .filter(topic -> topic.endsWith("-changelog"))
                .flatMap(topic ->
                        Partition.of(
                                topic,
                                engine.broker().describe(topic).orElseThrow().partitions())
                                .stream())
                .flatMap(partition -> engine.broker().read(partition, 0, Integer.MAX_VALUE).stream())
                .filter(entry -> entry.value() != null)
                .map(entry -> Address.of(entry.key()).view())
                .collect(Collectors.toSet());
    }
}
