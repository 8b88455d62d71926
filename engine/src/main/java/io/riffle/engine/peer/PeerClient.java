package io.riffle.engine.peer;

import io.riffle.core.error.SqlState;
import io.riffle.engine.sink.SinkStatus;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Calls the {@code /internal} routes of other instances, which are served as this one's are. */
public final class PeerClient implements PeerLink {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Duration LOAD_TIMEOUT = Duration.ofDays(1);
    private static final String BYTES = "application/octet-stream";

    public static final String PATH = "/internal/v1";

    private static final JsonMapper JSON = JsonMapper.builder().build();

    /**
     * How instances are reached.
     *
     * @param address this one's host and port, or null if it serves no routes and so must be the only one
     */
    public record Settings(@Nullable String address, String scheme, String contextPath, PeerSecret secret) {
        @Override
        public String toString() {
            return scheme + "://" + address + contextPath;
        }
    }

    private final Settings settings;
    private @Nullable HttpClient http;

    public PeerClient(Settings settings) {
        this.settings = settings;
    }

    @Override
    public @Nullable String self() {
        return settings.address();
    }

    @Override
    public Sync.Answer sync(String peer, Sync sync) throws IOException {
        return post(peer, "/sync", sync, Sync.Answer.class, TIMEOUT);
    }

    @Override
    public byte[] entry(String peer, String view, int bucket, byte[] key) throws IOException {
        String path = "/views/" + view + "/buckets/" + bucket + "/entries/"
                + HexFormat.of().formatHex(key);
        return send(peer, request(peer, path, TIMEOUT));
    }

    @Override
    public byte[] change(String peer, byte[] statement, Duration timeout) throws IOException {
        return send(
                peer,
                request(peer, "/change", timeout)
                        .header("Content-Type", BYTES)
                        .POST(HttpRequest.BodyPublishers.ofByteArray(statement)));
    }

    @Override
    public byte[] cursor(String peer, String name) throws IOException {
        return send(peer, request(peer, "/cursors/" + name, TIMEOUT));
    }

    @Override
    public void commit(String peer, byte[] diffs, Duration timeout) throws IOException {
        send(
                peer,
                request(peer, "/commit", timeout)
                        .header("Content-Type", BYTES)
                        .POST(HttpRequest.BodyPublishers.ofByteArray(diffs)));
    }

    @Override
    public long load(String peer, String table, InputStream rows) throws IOException {
        return JSON.readValue(
                send(
                        peer,
                        request(peer, "/tables/" + table + "/rows", LOAD_TIMEOUT)
                                .header("Content-Type", BYTES)
                                .POST(HttpRequest.BodyPublishers.ofInputStream(() -> rows))),
                Long.class);
    }

    @Override
    public SinkStatus sink(String peer, String id, String action, Duration timeout) throws IOException {
        return post(peer, "/sinks/" + id + "/" + action, Map.of(), SinkStatus.class, timeout);
    }

    private <T> T post(String peer, String path, Object body, Class<T> answer, Duration timeout) throws IOException {
        byte[] bytes = send(
                peer,
                request(peer, path, timeout)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body))));
        try {
            return JSON.readValue(bytes, answer);
        } catch (JacksonException e) {
            throw new IOException(peer + " does not answer as Riffle does", e);
        }
    }

    /** It has a thread, which an instance that is alone has no use for. */
    private synchronized HttpClient http() {
        if (http == null) {
            http = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .connectTimeout(Duration.ofSeconds(2))
                    .build();
        }
        return http;
    }

    private HttpRequest.Builder request(String peer, String path, Duration timeout) {
        return HttpRequest.newBuilder(
                        URI.create(settings.scheme() + "://" + peer + settings.contextPath() + PATH + path))
                .timeout(timeout)
                .header("Authorization", settings.secret().header());
    }

    private byte[] send(String peer, HttpRequest.Builder builder) throws IOException {
        HttpRequest request = builder.build();
        // The request's own timeout ends with the headers, and a peer can be paused in the middle of a body.
        CompletableFuture<HttpResponse<byte[]>> pending =
                http().sendAsync(request, HttpResponse.BodyHandlers.ofByteArray());
        try {
            return body(peer, pending.get(request.timeout().orElseThrow().toMillis(), TimeUnit.MILLISECONDS));
        } catch (ExecutionException e) {
            boolean unseen =
                    e.getCause() instanceof ConnectException || e.getCause() instanceof HttpConnectTimeoutException;
            throw unseen
                    ? new ConnectException("cannot connect to " + peer)
                    : new IOException(String.valueOf(e.getCause()), e);
        } catch (TimeoutException e) {
            throw new IOException(peer + " did not answer in time", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the server is stopping");
        } finally {
            pending.cancel(true);
        }
    }

    private static byte[] body(String peer, HttpResponse<byte[]> response) throws IOException {
        int status = response.statusCode();
        if (status == 200) {
            return response.body();
        }
        if (status == 401 || status == 403) {
            throw new ConnectException(peer + " refuses this instance; check riffle.peer-token");
        }
        if (!response.headers().firstValue("Content-Type").orElse("").contains("problem+json")) {
            throw new IOException(peer + " answered with HTTP " + status);
        }
        JsonNode problem = JSON.readTree(response.body());
        throw SqlState.ofCode(problem.path("code").asString(""))
                .error("%s", problem.path("detail").asString(""));
    }
}
