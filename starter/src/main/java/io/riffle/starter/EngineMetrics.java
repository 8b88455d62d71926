package io.riffle.starter;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.engine.Statuses;
import io.riffle.engine.sink.SinkRunner;
import io.riffle.engine.status.Status;
import io.riffle.kafka.KafkaCluster;
import io.riffle.topology.read.Census;
import io.riffle.topology.read.ViewState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Meters for each view and sink, which come and go with them. Their values are worked out only when they are read. */
final class EngineMetrics implements MeterBinder, AutoCloseable {
    /** The meters that are read within this time share one look at Kafka. */
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Engine engine;
    private final KafkaCluster cluster;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(work -> {
        Thread thread = new Thread(work, "riffle-metrics");
        thread.setDaemon(true);
        return thread;
    });

    private final Map<Running, Status.Run> runs = new HashMap<>();
    private @Nullable Function<Running, Status.Run> look;
    private long lookedAtNanos;

    EngineMetrics(Engine engine, KafkaCluster cluster) {
        this.cluster = cluster;
        this.engine = engine;
    }

    /** The time counts from the last answer, so that a slow one does not make each meter ask again. */
    private synchronized Status.Run run(Running plan) {
        if (look == null || System.nanoTime() - lookedAtNanos > LOOK_NANOS) {
            look = engine.statuses().look();
            runs.clear();
        }
        Status.Run run = runs.get(plan);
        if (run == null) {
            run = look.apply(plan);
            runs.put(plan, run);
            lookedAtNanos = System.nanoTime();
        }
        return run;
    }

    private double figure(Running plan, Function<Status.Run, @Nullable Long> figure) {
        Long value = figure.apply(run(plan));
        return value == null ? Double.NaN : value;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder(
                        "riffle.instances",
                        engine,
                        each -> each.peers().addresses().size() + 1)
                .register(registry);
        Gauge.builder("riffle.kafka.reachable", cluster, each -> each.absence().isEmpty() ? 1 : 0)
                .register(registry);
        Gauge.builder("riffle.subscribers", engine, Engine::subscribers).register(registry);
        // A view that is renamed needs new meters.
        Map<Map.Entry<Running, String>, List<Meter>> views = new HashMap<>();
        Map<SinkRunner, List<Meter>> sinks = new HashMap<>();
        timer.scheduleWithFixedDelay(
                () -> {
                    follow(
                            registry,
                            views,
                            engine.views().stream()
                                    .map(view -> Map.entry(view, view.relation().name()))
                                    .toList(),
                            named -> ofView(named.getKey(), registry));
                    follow(registry, sinks, engine.sinks().runners(), sink -> ofSink(sink, registry));
                },
                0,
                500,
                TimeUnit.MILLISECONDS);
    }

    private static <T> void follow(
            MeterRegistry registry, Map<T, List<Meter>> meters, List<T> now, Function<T, List<Meter>> make) {
        Set<T> present = Set.copyOf(now);
        meters.keySet().stream()
                .filter(each -> !present.contains(each))
                .toList()
                .forEach(gone -> requireNonNull(meters.remove(gone)).forEach(registry::remove));
        now.forEach(each -> meters.computeIfAbsent(each, make));
    }

    private List<Meter> ofView(Running view, MeterRegistry registry) {

        Meters<Running> meters =
                new Meters<>(registry, view, Tags.of("view", view.relation().name()), new ArrayList<>());
        meters.gauge("riffle.view.lag.messages", each -> figure(each, Status.Run::lagMessages));
        meters.gauge("riffle.view.freshness.seconds", each -> figure(each, Status.Run::freshnessMillis) / 1000);
        meters.gauge("riffle.view.epoch", each -> each.state().epoch());
        meters.gauge("riffle.view.rows", each -> count(each.state(), Census::rows));
        meters.gauge("riffle.view.errors", each -> count(each.state(), Census::errors));
        meters.gauge("riffle.view.unacknowledged.errors", each -> figure(each, Status.Run::unacknowledgedErrorCount));
        meters.gauge("riffle.view.state.bytes", each -> run(each).stateBytes());
        meters.gauge(
                "riffle.view.local.buckets", each -> each.state().localBuckets().size());
        meters.counter(
                "riffle.view.messages.in", each -> each.state().throughput().messagesIn());
        meters.counter("riffle.view.rows.out", each -> each.state().throughput().rowsOut());
        for (String phase : Statuses.STATES) {
            new Meters<>(registry, view, meters.tags().and("state", phase), meters.made())
                    .gauge("riffle.view.state", each -> run(each).state().equals(phase) ? 1 : 0);
        }
        return meters.made();
    }

    private List<Meter> ofSink(SinkRunner sink, MeterRegistry registry) {
        Meters<SinkRunner> meters =
                new Meters<>(registry, sink, Tags.of("sink", sink.spec().name()), new ArrayList<>());
        meters.gauge("riffle.sink.active", each -> !each.view().leads() ? 0 : 1);
        meters.gauge(
                "riffle.sink.failing",
                each -> each.isFailing()
                                || (each.spec().computes()
                                        && each.view().failure().isPresent())
                        ? 1
                        : 0);
        meters.gauge("riffle.sink.epoch", each -> !each.view().leads() ? Double.NaN : each.epoch());
        meters.gauge(
                "riffle.sink.lag.seconds",
                each -> !each.view().leads() ? Double.NaN : each.behindFor().toMillis() / 1000.0);
        if (sink.spec().computes()) {
            meters.gauge("riffle.sink.lag.messages", each -> ofPlan(each, Status.Run::lagMessages));
            meters.gauge("riffle.sink.errors", each -> ofPlan(each, Status.Run::errorCount));
            meters.gauge(
                    "riffle.sink.unacknowledged.errors", each -> ofPlan(each, Status.Run::unacknowledgedErrorCount));
        }
        meters.counter("riffle.sink.commits", SinkRunner::commits);
        meters.counter("riffle.sink.rows.out", SinkRunner::rowsOut);
        return meters.made();
    }

    private double ofPlan(SinkRunner sink, Function<Status.Run, @Nullable Long> figure) {
        return engine.running(sink.spec().id())
                .map(plan -> figure(plan, figure))
                .orElse(Double.NaN);
    }

    private static double count(ViewState view, ToDoubleFunction<Census> figure) {
        return view.census().map(figure::applyAsDouble).orElse(Double.NaN);
    }

    private record Meters<T>(MeterRegistry registry, T subject, Tags tags, List<Meter> made) {
        void gauge(String name, ToDoubleFunction<T> value) {
            made.add(Gauge.builder(name, subject, value).tags(tags).register(registry));
        }

        void counter(String name, ToDoubleFunction<T> value) {
            made.add(FunctionCounter.builder(name, subject, value).tags(tags).register(registry));
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
