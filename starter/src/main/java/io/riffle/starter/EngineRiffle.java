package io.riffle.starter;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.engine.JavaValues;
import io.riffle.engine.Result;
import io.riffle.engine.live.Event;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Settings;
import io.riffle.starter.api.Riffle;
import io.riffle.starter.api.RiffleException;
import io.riffle.starter.api.Subscription;
import io.riffle.starter.api.Update;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The public bean, on the engine. */
final class EngineRiffle implements Riffle {
    private static final Logger LOG = LoggerFactory.getLogger(EngineRiffle.class);
    private static final Caller READS_LATEST = Caller.OWNER.with(Settings.DEFAULT.with(Settings.READ, "latest"));

    /** A listener has one of these only while there is something to tell it. */
    private final Executor threads = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "riffle-subscription");
        thread.setDaemon(true);
        return thread;
    });

    private final Engine engine;
    private final Startup startup;

    EngineRiffle(Engine engine, Startup startup) {
        this.engine = engine;
        this.startup = startup;
    }

    @Override
    public long execute(String sql, @Nullable Object... parameters) {
        return explained(() -> last(sql, parameters, Caller.OWNER).rowCount());
    }

    @Override
    public <T> List<T> query(Class<T> rowType, String sql, @Nullable Object... parameters) {
        return explained(() -> JavaValues.rows(rowType, last(sql, parameters, Caller.OWNER)));
    }

    @Override
    public <T> List<T> queryLatest(Class<T> rowType, String sql, @Nullable Object... parameters) {
        return explained(() -> JavaValues.rows(rowType, last(sql, parameters, READS_LATEST)));
    }

    private Result last(String sql, @Nullable Object[] parameters, Caller caller) {
        startup.check();
        List<Result> results = engine.execute(sql, JavaValues.parameters(parameters), caller);
        if (results.isEmpty()) {
            throw SqlState.SYNTAX_ERROR.error("the text has no statement");
        }
        Result last = results.get(results.size() - 1);
        if (last.errorCount() > 0) {
            LOG.warn("An answer leaves out rows because of {}", last.errors().describe());
        }
        return last;
    }

    @Override
    public <T> Subscription subscribe(Class<T> rowType, String view, Consumer<Update<T>> listener) {
        io.riffle.engine.live.Subscription events = explained(() -> {
            startup.check();
            return engine.subscribe(view, Caller.OWNER, HostFunctions.NONE, Excerpt::of, OptionalLong.empty());
        });
        CompletableFuture<Void> ended = new CompletableFuture<>();
        ended.whenComplete((none, failure) -> events.close());
        AtomicInteger asked = new AtomicInteger();
        Runnable tell = () -> {
            try {
                for (int served = 1; served > 0; served = asked.addAndGet(-served)) {
                    for (Event event = explained(events::poll);
                            event != null && !ended.isDone();
                            event = explained(events::poll)) {
                        Event next = event;
                        listener.accept(explained(() -> update(rowType, events.fields(), next)));
                    }
                }
            } catch (RuntimeException e) {
                ended.completeExceptionally(e);
            }
        };
        events.listen(() -> {
            if (asked.getAndIncrement() == 0) {
                threads.execute(tell);
            }
        });
        return new Subscription() {
            @Override
            public CompletionStage<Void> ended() {
                return ended.minimalCompletionStage();
            }

            @Override
            public void close() {
                ended.complete(null);
            }
        };
    }

    private static <T> Update<T> update(Class<T> type, List<Field> fields, Event event) {
        Batch rows = event.changes();
        List<Update.Change<T>> changes = IntStream.range(0, rows.size())
                .mapToObj(row -> new Update.Change<>(rows.diffs().get(row), JavaValues.row(type, fields, rows, row)))
                .sorted(Comparator.comparingInt(change -> Long.signum(change.diff())))
                .toList();
        return new Update<>(event.epoch(), event.snapshot(), event.complete(), changes, event.errorCount());
    }

    private static <T extends @Nullable Object> T explained(Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException e) {
            throw new RiffleException(e.state().code(), e.detail(), e.getCause());
        }
    }
}
