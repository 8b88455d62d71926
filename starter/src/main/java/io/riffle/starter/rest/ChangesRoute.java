package io.riffle.starter.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.type.Field;
import io.riffle.serdes.JsonOutput;
import io.riffle.starter.engine.Engine;
import io.riffle.starter.engine.Running;
import io.riffle.state.Slice;
import io.riffle.topology.read.Lease;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JsonGenerator;

/**
 * Subscriptions, as server-sent events. A subscriber reads the view's own runs, epoch by epoch, under a lease that keeps
 * them apart until it has. So a view writes nothing for its subscribers, and nothing is queued for a slow one.
 */
@RestController
public class ChangesRoute {
    private static final Logger LOG = LoggerFactory.getLogger(ChangesRoute.class);
    /** Each subscriber has a thread of the web server, which must keep some for other requests. */
    private static final int MAX_SUBSCRIBERS = 100;

    private static final int EVENT_ROWS = 4096;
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
    void changes(@PathVariable String name, HttpServletResponse response) {
        Running running = engine.view(name);
        if (!places.tryAcquire()) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "this instance already has its limit of %s subscribers", MAX_SUBSCRIBERS);
        }
        try (Lease lease = running.runner().state().follow(engine.deadline())) {
            response.setContentType(MediaType.TEXT_EVENT_STREAM_VALUE);
            response.setCharacterEncoding("UTF-8");
            response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
            stream(running, lease, response.getOutputStream());
        } catch (IOException e) {
            LOG.debug("A subscriber has gone", e);
        } finally {
            places.release();
        }
    }

    private void stream(Running running, Lease lease, OutputStream out) throws IOException {
        try {
            long errors = lease.errorCount();
            sendEpoch(running.view(), lease, Lease.Part.ROWS, errors, true, out);
            for (int waits = 0; !stopping; ) {
                if (running.runner()
                        .state()
                        .reaches(lease.epoch() + 1, Instant.now().plus(WAIT))) {
                    long before = errors;
                    errors = lease.nextErrorCount();
                    sendEpoch(running.view(), lease, Lease.Part.NEXT_CHANGES, errors, errors != before, out);
                    lease.advance();
                } else if (++waits % WAITS_PER_HEARTBEAT == 0) {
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

    private static void sendEpoch(
            Node.View view, Lease lease, Lease.Part part, long errors, boolean evenIfEmpty, OutputStream out)
            throws IOException {
        boolean snapshot = part == Lease.Part.ROWS;
        long epoch = lease.epoch() + (snapshot ? 0 : 1);
        boolean mustComplete = evenIfEmpty;
        Batch after = null;
        do {
            Slice slice = lease.slice(part, Batch.EMPTY, after, EVENT_ROWS);
            after = slice.resumeAfter();
            boolean complete = after == null;
            Batch changes = shown(view, slice.rows(), snapshot);
            if (!changes.isEmpty() || (complete && mustComplete)) {
                mustComplete = true;
                send(out, "", json -> {
                    json.writeNumberProperty("epoch", epoch)
                            .writeBooleanProperty("snapshot", snapshot)
                            .writeBooleanProperty("complete", complete);
                    writeChanges(json, view.fields(), changes);
                    json.writeNumberProperty("error_count", errors);
                });
            }
        } while (after != null);
    }

    /** A change to a hidden column alone is no change to a subscriber. */
    private static Batch shown(Node.View view, Batch rows, boolean snapshot) {
        if (rows.isEmpty()) {
            return rows;
        }
        Batch shown = rows.project(view.shown());
        return snapshot || view.shown().size() == view.stored().size() ? shown : RowOrder.ASCENDING.consolidate(shown);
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
