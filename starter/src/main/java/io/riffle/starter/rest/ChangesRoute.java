package io.riffle.starter.rest;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.time.Job;
import io.riffle.core.time.SystemTime;
import io.riffle.core.time.Time;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.engine.Grant;
import io.riffle.engine.live.Subscription;
import io.riffle.sql.schema.Access;
import io.riffle.sql.schema.Caller;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Subscriptions, as server-sent events. */
@RestController
public class ChangesRoute {

    /** Where a page's {@code EventSource}, which can send no header, has its token. */
    public static final String TOKEN = "_token";

    private static final long SWEEP_MILLIS = 250;

    private final Engine engine;
    private final Permissions permissions;
    private final Set<EventStream> streams = ConcurrentHashMap.newKeySet();
    private final Optional<Outlet.Source> outlets;
    private final Semaphore asyncPlaces =
            new Semaphore((int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / AsyncOutlet.BYTES_EACH));
    private final Job sweeper;
    private final AtomicBoolean isSweeping = new AtomicBoolean();

    ChangesRoute(Engine engine, Optional<Permissions> permissions, Optional<Outlet.Source> outlets, SystemTime time) {
        this.outlets = outlets;
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
        this.sweeper = time.job("Heartbeats of subscribers", Job.Kind.CALL, () -> {
            streams.forEach(EventStream::beatIfDue);
            isSweeping.set(false);
            return streams.isEmpty() || isSweeping.getAndSet(true) ? Time.NEVER : SWEEP_MILLIS;
        });
    }

    /** A graceful shutdown waits for all requests, and these never end by themselves. */
    @EventListener(ContextClosedEvent.class)
    void stop() {
        sweeper.close();
        streams.forEach(EventStream::end);
    }

    @GetMapping("/v1/views/{name}/changes")
    void changes(
            @PathVariable String name,
            @RequestParam MultiValueMap<String, String> query,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException, ServletException {
        Grant grant = permissions.grant();
        Subscription subscription =
                subscribe(name, RowQuery.single(query), request.getHeader("Last-Event-ID"), grant.access());
        Optional<Outlet.Source> lean = outlets.filter(source -> source.serves(request));
        if (lean.isEmpty() && !asyncPlaces.tryAcquire()) {
            subscription.close();
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "this instance already has all the subscribers that its heap is enough for");
        }
        Runnable giveBack = () -> asyncPlaces.release(lean.isEmpty() ? 1 : 0);
        EventStream stream = null;
        try {
            response.setContentType(MediaType.TEXT_EVENT_STREAM_VALUE);
            response.setCharacterEncoding("UTF-8");
            response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
            response.setHeader("X-Accel-Buffering", "no");
            if (HttpMethod.HEAD.matches(request.getMethod())) {
                return;
            }
            Outlet out = lean.isPresent() ? lean.get().open(request, response) : new AsyncOutlet(request, response);
            stream = new EventStream(subscription, out, grant.expiresAt(), ended -> {
                streams.remove(ended);
                giveBack.run();
            });
        } finally {
            if (stream == null) {
                subscription.close();
                giveBack.run();
            }
        }
        streams.add(stream);
        try {
            stream.start();
        } catch (RuntimeException e) {
            stream.end();
            throw e;
        }
        if (!isSweeping.getAndSet(true)) {
            sweeper.wake();
        }
    }

    /** An id that is no epoch is one that is too old. */
    private Subscription subscribe(
            String view, Map<String, String> parameters, @Nullable String lastId, Access access) {
        Function<List<Field>, Excerpt> wanted = fields -> {
            if (fields.stream().noneMatch(field -> field.name().equals(TOKEN))) {
                parameters.remove(TOKEN);
            }
            RowQuery query = RowQuery.of(fields, parameters);
            if (!query.order().isEmpty()) {
                throw SqlState.INVALID_PARAMETER_VALUE.error("changes have no _order");
            }
            return query.excerpt();
        };
        OptionalLong after = lastId == null || lastId.isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(lastId.matches("[0-9]{1,18}") ? Long.parseLong(lastId) : -1);
        try {
            return engine.subscribe(view, Caller.of(access), HostFunctions.NONE, wanted, after);
        } catch (SqlException e) {
            throw access.told(e);
        }
    }
}
