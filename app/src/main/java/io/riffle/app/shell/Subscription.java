package io.riffle.app.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;

/** A view's server-sent events. A thread reads them, as Ctrl-C cannot interrupt a read of an HTTP body in Java 17. */
final class Subscription implements AutoCloseable {
    record Change(long diff, Map<String, Value> row) {}

    record Event(long epoch, boolean complete, List<Change> changes, long errorCount) {}

    private final List<Api.Column> columns;
    private final InputStream stream;
    /** Bounded, so that a slow reader holds the server back. The last entry throws. */
    private final BlockingQueue<Supplier<Event>> events = new ArrayBlockingQueue<>(4);

    private final Thread reader = new Thread(this::read, "subscription");

    Subscription(List<Api.Column> columns, InputStream stream) {
        this.columns = columns;
        this.stream = stream;
        reader.setDaemon(true);
        reader.start();
    }

    List<Api.Column> columns() {
        return columns;
    }

    List<Value> row(Change change) {
        return columns.stream()
                .map(column -> change.row().getOrDefault(column.name(), Value.NULL))
                .toList();
    }

    /** Throws a {@link ShellException} once the server has ended the subscription. */
    Optional<Event> poll(Duration timeout) throws InterruptedException {
        return Optional.ofNullable(events.poll(timeout.toMillis(), TimeUnit.MILLISECONDS))
                .map(Supplier::get);
    }

    private void read() {
        try {
            ShellException end = readEvents();
            events.put(() -> {
                throw end;
            });
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private ShellException readEvents() throws InterruptedException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(stream, UTF_8));
        try {
            boolean failed = false;
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                failed |= line.equals("event: error");
                if (line.startsWith("data:")) {
                    String data = line.substring("data:".length());
                    if (failed) {
                        return Api.JSON.readValue(data, Api.Problem.class).failure();
                    }
                    Event event = Api.JSON.readValue(data, Event.class);
                    events.put(() -> event);
                }
            }
            return new ShellException(ShellException.UNREACHABLE, "the server ended the subscription");
        } catch (IOException | JacksonException e) {
            return new ShellException(ShellException.UNREACHABLE, "lost the connection to the server");
        }
    }

    @Override
    public void close() {
        reader.interrupt();
        try {
            stream.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
