package io.riffle.starter.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Field;
import io.riffle.engine.live.Event;
import io.riffle.engine.live.Subscription;
import io.riffle.serdes.JsonOutput;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JsonGenerator;

/** Writes one subscription to its response, from whichever thread has news, and only while that does not block. */
final class EventStream {

    private static final Logger LOG = LoggerFactory.getLogger(EventStream.class);

    /** Only a write is sure to show that a client has gone, and proxies close what stays silent. */
    private static final long HEARTBEAT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final Subscription subscription;
    private final List<Field> fields;
    private final Outlet out;
    private final Optional<Instant> expiresAt;
    private final Consumer<EventStream> onEnd;

    /** How often it has been asked to write. Whoever raises it from zero does so for all. */
    private final AtomicInteger asked = new AtomicInteger();

    private final AtomicBoolean isOver = new AtomicBoolean();
    private volatile long wroteAtNanos = System.nanoTime();
    private boolean owesFlush;
    private boolean hasFailed;

    EventStream(Subscription subscription, Outlet out, Optional<Instant> expiresAt, Consumer<EventStream> onEnd) {
        this.subscription = subscription;
        this.fields = subscription.fields();
        this.out = out;
        this.expiresAt = expiresAt;
        this.onEnd = onEnd;
    }

    void start() {
        out.start(this::write, this::end);
        subscription.listen(this::write);
    }

    void beatIfDue() {
        if (isBeatDue() || hasExpired()) {
            write();
        }
    }

    private boolean isBeatDue() {
        return System.nanoTime() - wroteAtNanos > HEARTBEAT_NANOS;
    }

    private boolean hasExpired() {
        return expiresAt.isPresent() && !Instant.now().isBefore(expiresAt.get());
    }

    private void write() {
        if (asked.getAndIncrement() > 0) {
            return;
        }
        try {
            for (int served = 1; served > 0; served = asked.addAndGet(-served)) {
                while (!isOver.get() && out.isReady() && writeNext()) {
                    wroteAtNanos = System.nanoTime();
                }
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("A subscriber has gone", e);
            end();
        }
    }

    /** Returns whether there was anything. */
    private boolean writeNext() throws IOException {
        byte[] next = hasFailed ? null : next();
        if (next != null) {
            out.write(next);
            owesFlush = true;
            return true;
        }
        if (owesFlush) {
            out.flush();
            owesFlush = false;
            return true;
        }
        if (hasFailed) {
            end();
        }
        return false;
    }

    private byte @Nullable [] next() throws IOException {
        try {
            if (hasExpired()) {
                throw SqlState.INVALID_AUTHORIZATION_SPECIFICATION.error("the token has expired");
            }
            Event event = subscription.poll();
            if (event != null) {
                return bytesOf(event);
            }
        } catch (SqlException e) {
            hasFailed = true;
            // What has taken the view's name is nothing to go on with.
            String id = e.state() == SqlState.UNDEFINED_TABLE ? "id:\n" : "";
            return event(
                    "event: error\n",
                    json -> json.writeStringProperty("code", e.state().code())
                            .writeStringProperty("detail", e.detail()),
                    id);
        }
        if (!isBeatDue() || owesFlush) {
            return null;
        }
        OptionalLong position = subscription.position();
        return (":\n" + (position.isPresent() ? "id: " + position.getAsLong() + "\n" : "") + "\n").getBytes(UTF_8);
    }

    /** A client that has only a part of an epoch cannot go on from any id. */
    private byte[] bytesOf(Event event) throws IOException {
        String notice = event.restarts()
                ? "event: snapshot\nid:\ndata: {\"detail\":\"the changes since Last-Event-ID are no longer kept; a snapshot begins\"}\n\n"
                : "";
        return event(
                notice + (event.complete() ? "id: " + event.epoch() : "id:") + "\n",
                json -> {
                    json.writeNumberProperty("epoch", event.epoch())
                            .writeBooleanProperty("snapshot", event.snapshot())
                            .writeBooleanProperty("complete", event.complete());
                    writeChanges(json, event.changes());
                    json.writeNumberProperty("error_count", event.errorCount());
                },
                "");
    }

    /** Retractions come first, so that a client can apply an event's changes to a map by key in their order. */
    private void writeChanges(JsonGenerator json, Batch changes) {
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

    /** Takes the lines before its data, and those after. */
    private static byte[] event(String before, Consumer<JsonGenerator> properties, String after) throws IOException {
        ByteArrayOutputStream event = new ByteArrayOutputStream(256);
        event.writeBytes((before + "data: ").getBytes(UTF_8));
        Json.writeObject(event, properties);
        event.writeBytes(("\n" + after + "\n").getBytes(UTF_8));
        return event.toByteArray();
    }

    void end() {
        if (!isOver.getAndSet(true)) {
            subscription.close();
            onEnd.accept(this);
            out.close();
        }
    }
}
