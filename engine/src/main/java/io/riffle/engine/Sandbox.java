package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.PlanJson;
import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.core.plan.TopicSchema;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.avro.AvroColumns;
import io.riffle.serdes.registry.Registry;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.state.Sizes;
import io.riffle.topology.local.LocalView;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.ViewState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs SQL with no broker, on the calling thread, by the same planner, buckets and operators. Topics are lists in
 * memory. A seeded random source decides in which order messages are delivered and where buckets restart.
 */
public final class Sandbox implements Schema {
    private static final int RESTART_ODDS = 20;

    private record Sent(
            String topic, int partition, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {}

    private final Sizes sizes;
    private final Random random;
    private final Registry registry;
    private final Optional<Node.TopK.Form> topKForm;
    private final Map<String, Relation> relations = new LinkedHashMap<>();
    private final Map<String, Set<String>> uses = new HashMap<>();
    private final Map<String, LocalView> views = new HashMap<>();
    private final Map<String, Integer> topics = new HashMap<>();
    private final List<Sent> log = new ArrayList<>();
    private Instant clock = Instant.now();

    public Sandbox(Sizes sizes, long seed, Optional<Node.TopK.Form> topKForm) {
        this(sizes, seed, topKForm, Registry.NONE);
    }

    public Sandbox(Sizes sizes, long seed, Optional<Node.TopK.Form> topKForm, Registry registry) {
        this.registry = registry;
        this.sizes = sizes;
        this.random = new Random(seed);
        this.topKForm = topKForm;
    }

    @Override
    public Optional<Relation> find(String name) {
        return Optional.ofNullable(relations.get(name));
    }

    @Override
    public Optional<Integer> partitionsOf(String topic) {
        return Optional.ofNullable(topics.get(topic));
    }

    @Override
    public Reading.Start endOf(String topic, int partitions) {
        List<Long> ends = IntStream.range(0, partitions)
                .mapToObj(partition -> log.stream()
                        .filter(sent -> sent.topic().equals(topic) && sent.partition() == partition)
                        .count())
                .toList();
        return new Reading.Start(ends, topic);
    }

    @Override
    public Optional<TopicSchema> registered(String topic, Table.Envelope envelope) {
        return AvroColumns.of(topic, envelope, registry);
    }

    /** Sets what {@code now()} is in views. */
    public void setClock(Instant now) {
        clock = now;
    }

    public void createTopic(String topic, int partitions) {
        topics.put(topic, partitions);
    }

    /** Appends a message. Views take it when they are next read or stepped. */
    public void produce(String topic, int partition, byte @Nullable [] key, byte @Nullable [] value) {
        produce(topic, partition, log.size(), key, value);
    }

    public void produce(
            String topic, int partition, long timestampMillis, byte @Nullable [] key, byte @Nullable [] value) {
        Sent sent = new Sent(topic, partition, timestampMillis, key, value);
        log.add(sent);
        relations.values().forEach(relation -> deliver(sent, relation));
    }

    /** Runs statements and returns the result of the last. */
    public Result execute(String sql) {
        Result last = Result.done("", 0);
        for (SqlStatement statement : SqlStatement.parse(sql)) {
            last = run(statement.compile(this, List.of(), topKForm));
        }
        return last;
    }

    /** The committed state of a view, as far as it has got. */
    public ViewState state(String name) {
        return local(requireNonNull(relations.get(name), name)).state();
    }

    /** Lets a view do one thing, and returns false if it has nothing left to do. */
    public boolean step(String name) {
        Relation relation = requireNonNull(relations.get(name), name);
        LocalView view = local(relation);
        view.setClock(clock);
        if (random.nextInt(RESTART_ODDS) == 0) {
            view.restart(random.nextInt(requireNonNull(relation.plan()).buckets()));
        }
        return view.step(random::nextInt);
    }

    private Result run(Command command) {
        if (command instanceof Command.Select select) {
            return query(select.plan());
        } else if (command instanceof Command.Explain explain) {
            return Result.explanation(explain);
        } else if (command instanceof Command.Change change) {
            Result rows = query(change.plan());
            rows.errors().refuseWrite();
            TableDiffs diffs = TableDiffs.of(
                    change,
                    Batch.concat(rows.rows()),
                    keys -> read(change.table(), lease -> lease.rows(runs -> runs.lookup(keys))));
            diffs.forEachMessage((message, partition) -> produce(diffs.table().topic(), partition, null, message));
            return Result.done(change.verb().name(), rows.rowCount());
        } else if (command instanceof Command.CreateTable create) {
            add(Definitions.table(create, new Names("sandbox"), 4), Set.of());
        } else if (command instanceof Command.AlterTable alter) {
            add(alter.altered(), Set.of());
        } else if (command instanceof Command.CreateView create) {
            add(create.relation(Names.newId()), create.uses());
        } else if (command instanceof Command.Drop drop) {
            List<String> named = drop.relations().stream().map(Relation::name).toList();
            relations
                    .keySet()
                    .removeIf(name ->
                            named.contains(name) || !Collections.disjoint(named, uses.getOrDefault(name, Set.of())));
            views.keySet()
                    .retainAll(relations.values().stream().map(Relation::id).collect(Collectors.toSet()));
        } else if (command instanceof Command.Show) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("SHOW is not supported without a server");
        }
        return Result.done("", 0);
    }

    private void add(Relation relation, Set<String> used) {
        relations.put(relation.name(), relation);
        uses.put(relation.name(), used);
        Plan plan = relation.plan();
        if (plan != null) {
            // The plan goes through its stored form, as it does on its way through the catalog.
            views.put(
                    relation.id(),
                    new LocalView(
                            PlanJson.read(PlanJson.write(plan), Plan.class, Plan.VERSION),
                            sizes,
                            Long.MAX_VALUE,
                            registry));
            log.forEach(sent -> deliver(sent, relation));
        }
    }

    private void deliver(Sent sent, Relation relation) {
        Plan plan = relation.plan();
        if (plan != null
                && plan.sources().stream()
                        .anyMatch(source -> source.table().topic().equals(sent.topic()))) {
            local(relation).produce(sent.topic(), sent.partition(), sent.timestampMillis(), sent.key(), sent.value());
        }
    }

    private Result query(Plan plan) {
        Map<String, InputErrors> errors = new HashMap<>();
        Result result = OneRun.answer(plan, Duration.ofDays(1), (source, sink) -> {
            if (source.table().envelope() != Table.Envelope.STORED) {
                readTopic(source, sink);
                return;
            }
            errors.put(
                    source.table().name(),
                    read(requireNonNull(relations.get(source.table().name())), lease -> {
                        OneRun.readStored(source, lease, null, sink);
                        return InputErrors.of(lease);
                    }));
        });
        return result.withMoreErrors(errors.values().stream().reduce(InputErrors.NONE, InputErrors::plus));
    }

    private void readTopic(Node.Source source, Consumer<Decoder.Decoded> sink) {
        String topic = source.table().topic();
        Decoder decoder = Decoder.of(source, registry);
        log.stream()
                .filter(sent -> sent.topic().equals(topic))
                .collect(Collectors.groupingBy(Sent::partition))
                .forEach((partition, sent) ->
                        sink.accept(decoder.decode(Messages.of(topic, partition, numbered(sent), sent.size()))));
    }

    /** Takes all messages of a partition, so that a message's place is its offset. */
    private static List<Messages.Plain> numbered(List<Sent> sent) {
        return IntStream.range(0, sent.size())
                .mapToObj(place -> new Messages.Plain(
                        place,
                        sent.get(place).timestampMillis(),
                        sent.get(place).key(),
                        sent.get(place).value()))
                .toList();
    }

    private <T> T read(Relation relation, Function<Lease, T> reader) {
        while (step(relation.name())) {
            // A read sees all that was produced before it.
        }
        try (Lease lease = local(relation).state().lease(Instant.now())) {
            return reader.apply(lease);
        }
    }

    private LocalView local(Relation relation) {
        return requireNonNull(views.get(relation.id()), relation.name());
    }
}
