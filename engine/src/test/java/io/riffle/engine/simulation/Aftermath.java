package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.engine.sink.SinkStatus;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.pool.Address;
import io.riffle.topology.read.ViewState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What must hold once the faults have ended: all has caught up, each sink equals its view, and nothing more is written. */
record Aftermath(World world, Witness witness, Users users) {
    private static final long PATIENCE_MILLIS = 400_000;
    private static final long QUIET_MILLIS = 12_000;

    void check() {
        world.instances.stream().filter(Instance::isDead).forEach(Instance::start);
        long deadline = world.timeline.millis() + PATIENCE_MILLIS;
        while (true) {
            world.timeline.runFor(2000);
            try {
                checkLevel();
                checkQuiet();
                return;
            } catch (AssertionError | SqlException e) {
                if (world.timeline.millis() > deadline) {
                    throw new AssertionError("it has not settled: " + e.getMessage(), e);
                }
            }
        }
    }

    private void checkLevel() {
        assertThat(world.instances).allMatch(Instance::answers);
        Instance instance = world.pick(world.instances);
        Engine engine = instance.engine();
        hasLostInput(engine.rowsOf(engine.schema().find(Feeds.ACCOUNTS).orElseThrow())
                .orElseThrow()
                .state());
        for (Running view : engine.views()) {
            String name = view.relation().name();
            if (view.phase(Optional.empty()).equals("paused")) {
                engine.execute("ALTER MATERIALIZED VIEW " + name + " RESUME", List.of());
            }
        }
        if (engine.definitions().building().stream().anyMatch(next -> hasLostInput(next.state()))) {
            engine.definitions().cancel();
        }
        for (Running view : engine.views()) {
            String name = view.relation().name();
            if (hasLostInput(view.state())
                    || engine.replacement(name)
                            .filter(next -> hasLostInput(next.state()))
                            .isPresent()) {
                Users.attempt(instance, users.replacement(name, 0));
            }
        }
        for (Running view : engine.views()) {
            String name = view.relation().name();
            assertThat(engine.replacement(name)).isEmpty();
            Bag rows = Users.rows(
                    engine.execute("SELECT * FROM " + name, List.of()).get(0));
            if (Query.of(view.relation().sql()).isPresent()) {
                assertThat(rows).as(name).isEqualTo(answer(view.state()));
                assertThat(Users.rows(engine.execute("SELECT * FROM " + name + " WHERE k = 2", List.of())
                                        .get(0))
                                .tagged(2))
                        .isEqualTo(rows.tagged(2));
            }
        }
        assertThat(Users.rows(engine.execute("SELECT * FROM lately", List.of()).get(0))
                        .counts())
                .containsOnlyKeys(List.of(List.of(0L)));
        assertThat(Users.rows(engine.execute("SELECT * FROM books", List.of()).get(0)))
                .isEqualTo(world.books.last());
        assertThat(users.readNotes(instance)).isTrue();
        assertThat(engine.definitions().building()).isEmpty();
        engine.sinks().all().forEach(sink -> checkSink(engine, sink));
    }

    private Bag answer(ViewState view) {
        return world.oracle.answer(view.spec().id(), Long.MAX_VALUE, world.feeds.ends());
    }

    /** A view or a table may fail for good only if its input has expired before it read that, or with something below it that does. */
    private boolean hasLostInput(ViewState view) {
        if (view.failure()
                .filter(cause -> cause.contains("has lost messages that the view had not read"))
                .isEmpty()) {
            return false;
        }
        if (view.failureOfItsOwn().isEmpty()) {
            return true;
        }
        Map<Partition, Long> starts = new HashMap<>(world.feeds.ends());
        starts.keySet().removeIf(partition -> !view.spec().starts().containsKey(partition.topic()));
        starts.replaceAll((partition, end) -> world.broker.start(partition));
        assertThat(view.lag(starts)).as("what %s has lost", view.spec().name()).isPositive();
        return true;
    }

    private void checkSink(Engine engine, SinkStatus sink) {
        if (sink.state().equals("paused")) {
            engine.execute("ALTER SINK " + sink.name() + " RESUME", List.of());
        }
        if (sink.name().equals(Deployer.SINK)) {
            Deployer.checkSink(world, engine);
            return;
        }
        Bag rows = replay(sink.name(), sink.view());
        ViewState view = engine.sinks().runners().stream()
                .filter(runner -> runner.spec().name().equals(sink.name()))
                .findFirst()
                .orElseThrow()
                .view();
        if (!sink.view().equals("plain") || !hasLostInput(view)) {
            assertThat(rows).as("%s", sink).isEqualTo(answer(view));
            assertThat(sink.state()).as("%s", sink).isEqualTo("running");
        } else {
            engine.execute("DROP SINK " + sink.name(), List.of());
        }
    }

    /** Each epoch in a sink's topic comes once, in order, and is one that its view had. */
    private Bag replay(String topic, String view) {
        Bag rows = new Bag();
        long last = 0;
        for (Messages.Plain message : world.broker.read(new Partition(topic, 0), 0, Integer.MAX_VALUE)) {
            JsonNode value = JsonMapper.shared().readTree(message.value());
            long epoch = value.get("epoch").asLong();
            assertThat(epoch).as("an epoch of sink %s", topic).isGreaterThan(last);
            if (value.has("complete")) {
                last = epoch;
                witness.check(rows, view, epoch, "sink " + topic);
            } else {
                rows.add(
                        Stream.of("k", "c", "s")
                                .map(column -> value.get("row").get(column).asLong())
                                .toList(),
                        value.get("diff").asLong());
            }
        }
        return rows;
    }

    private void checkQuiet() {
        world.timeline.runFor(5000);
        Map<Partition, Long> before = allEnds();
        world.timeline.runFor(QUIET_MILLIS);
        assertThat(allEnds()).as("at rest").isEqualTo(before);

        Engine engine = world.instances.get(0).engine();
        Set<String> ids = new HashSet<>(Set.of(Address.TASK.view()));

        engine.sinks().runners().forEach(sink -> ids.add(sink.spec().id()));
        for (Relation owner : Stream.concat(
                        engine.tables().stream(), engine.views().stream().map(Running::relation))
                .toList()) {
            ids.add(owner.id());
            engine.schema().indexesOf(owner).stream()
                    .filter(index -> !index.isAutomatic()
                            || engine.views().stream()
                                    .anyMatch(view -> view.relation().plan().isImporterOf(index.id())))
                    .forEach(index -> ids.add(index.id()));
        }
        world.broker.compact();
        List<Partition> changelogs = before.keySet().stream()
                .filter(each -> each.topic().endsWith("-changelog"))
                .toList();
        assertThat(changelogs.stream().map(Partition::topic).distinct())
                .as("one generation of each pool")
                .hasSize(2);
        assertThat(changelogs.stream()
                        .flatMap(changelog -> world.broker.read(changelog, 0, Integer.MAX_VALUE).stream())
                        .filter(entry -> entry.value() != null)
                        .map(entry -> Address.of(entry.key()).view())
                        .distinct())
                .as("whose state is stored")
                .isSubsetOf(ids);
    }

    private Map<Partition, Long> allEnds() {
        return world.broker.topics().stream()
                .flatMap(topic -> world.feeds.partitions(topic).stream())
                .collect(Collectors.toMap(partition -> partition, world.broker::end));
    }
}
