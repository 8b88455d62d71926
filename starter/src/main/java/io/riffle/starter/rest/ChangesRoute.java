package io.riffle.starter.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.serdes.JsonOutput;
import io.riffle.topology.read.Feed;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JsonGenerator;

/** Subscriptions, as server-sent events. */
@RestController
public class ChangesRoute {
    private static final Logger LOG = LoggerFactory.getLogger(ChangesRoute.class);
    /** Each subscriber has a thread of the web server, which must keep some for other requests. */
    private static final int MAX_SUBSCRIBERS = 100;

    private static final Duration WAIT = Duration.ofMillis(500);
    /** Only a write shows that a client has gone. */
    private static final int WAITS_PER_HEARTBEAT = 10;

    private final Engine engine;
    private final Semaphore places = new Semaphore(MAX_SUBSCRIBERS);
    private volatile boolean stopping;

    ChangesRoute(Engine engine) {
        this.engine = engine;
    }

    /** A graceful shutdown waits for all requests, and these never end by themselves. */
    @EventListener(ContextClosedEvent.class)
    void stop() {
        stopping = true;
    }

    @GetMapping("/v1/views/{name}/changes")
    void changes(
            @PathVariable String name,
            @RequestParam MultiValueMap<String, String> query,
            HttpServletResponse response) {
        Map<String, String> filters = RowFilter.single(query);

        if (!places.tryAcquire()) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "this instance already has its limit of %s subscribers", MAX_SUBSCRIBERS);
        }
        try (Feed feed = engine.follow(name, view -> filter(view, filters))) {
            response.setContentType(MediaType.TEXT_EVENT_STREAM_VALUE);
            response.setCharacterEncoding("UTF-8");
            response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
            stream(feed, response.getOutputStream());
        } catch (IOException | UncheckedIOException e) {
            LOG.debug("A subscriber has gone", e);
        } finally {
            places.release();
        }
    }

    private static Feed.Filter filter(Node.View view, Map<String, String> filters) {
        return filters.isEmpty()
                ? Feed.Filter.NONE
                : new Feed.Filter(RowFilter.ofStored(view, filters).key(), RowFilter.ofShown(view, filters)::apply);
    }

    private void stream(Feed feed, OutputStream out) throws IOException {
        try {
            for (int waits = 0; !stopping; ) {
                if (!feed.next(WAIT, event -> send(out, feed.fields(), event)) && ++waits % WAITS_PER_HEARTBEAT == 0) {
                    out.write(":\n\n".getBytes(UTF_8));
                    out.flush();
                }
            }
        } catch (SqlException e) {
            send(
                    out,
                    "event: error\n",
                    json -> json.writeStringProperty("code", e.state().code())
                            .writeStringProperty("detail", e.detail()));
        }
    }

    private static void send(OutputStream out, List<Field> fields, Feed.Event event) {
        try {
            send(out, "", json -> {
                json.writeNumberProperty("epoch", event.epoch())
                        .writeBooleanProperty("snapshot", event.snapshot())
                        .writeBooleanProperty("complete", event.complete());
                writeChanges(json, fields, event.changes());
                json.writeNumberProperty("error_count", event.errorCount());
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Retractions come first, so that a client can apply an event's changes to a map by key in their order. */
    private static void writeChanges(JsonGenerator json, List<Field> fields, Batch changes) {
        LongColumn diffs = changes.diffs();
        json.writeArrayPropertyStart("changes");
        for (int sign = -1; sign <= 1; sign += 2) {
            for (int row = 0; row < diffs.size(); row++) {
                if (Long.signum(diffs.get(row)) == sign) {
                    json.writeStartObject()
                            .writeNumberProperty("diff", diffs.get(row))
                            .writeName("row");
                    JsonOutput.writeObject(json, fields, changes, row);
                    json.writeEndObject();
                }
            }
        }
        json.writeEndArray();
    }

    private static void send(OutputStream out, String header, Consumer<JsonGenerator> properties) throws IOException {
        ByteArrayOutputStream event = new ByteArrayOutputStream();
        event.writeBytes((header + "data: ").getBytes(UTF_8));
        Json.writeObject(event, properties);
        event.writeBytes("\n\n".getBytes(UTF_8));
        event.writeTo(out);
        out.flush();
    }
}
