package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** HTTP to a Schema Registry: its addresses in turn, with retries up to a deadline. No message of it holds a secret. */
public final class RegistryConnection {
    private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
    private static final int ROUNDS = 3;
    private static final long FIRST_PAUSE_MILLIS = 100;

    /** An address without its user and password, which are in the authorization. */
    private record Server(String url, @Nullable String authorization) {}

    /** What the registry said, other than that it should be asked again. */
    final class Answer {
        private final int status;
        private final JsonNode body;

        private Answer(int status, JsonNode body) {
            this.status = status;
            this.body = body;
        }

        int status() {
            return status;
        }

        int errorCode() {
            return status == 404 ? body.path("error_code").asInt(0) : 0;
        }

        String message() {
            return Values.truncate(body.path("message").asString(""), 1000);
        }

        /** The body of a success, which has the given property. */
        JsonNode require(String property) {
            if (status == 401 || status == 403) {
                throw unavailable("it answers HTTP " + status + "; check riffle.schema-registry.username and password");
            }
            if (status != 200) {
                throw unavailable(("it answers HTTP " + status + " " + message()).strip());
            }
            if (!body.hasNonNull(property)) {
                throw unavailable("its answer has no " + property + ", so it may not be a Schema Registry");
            }
            return body;
        }
    }

    private final List<Server> servers;
    private final HttpClient http;
    private final Duration timeout;
    private volatile int preferred;

    /**
     * Connects when it is first asked.
     *
     * @param urls of the same registry. One may hold {@code user:password@}
     * @param credentials {@code user:password} for the addresses that hold none
     * @param timeout for all that one call of a {@link Registry} asks
     */
    public RegistryConnection(
            List<String> urls, @Nullable String credentials, @Nullable SSLContext tls, Duration timeout) {
        this.servers = (urls.isEmpty() ? Stream.of("") : urls.stream())
                .map(url -> server(url.strip(), credentials))
                .toList();
        this.timeout = timeout;
        HttpClient.Builder builder =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(timeout);
        this.http = (tls == null ? builder : builder.sslContext(tls)).build();
    }

    private static Server server(String url, @Nullable String credentials) {
        try {
            URI uri = new URI(url);
            if (uri.getHost() != null
                    && uri.getPort() <= 0xFFFF
                    && ("http".equals(uri.getScheme()) || "https".equals(uri.getScheme()))) {
                String user = uri.getUserInfo() == null ? credentials : uri.getUserInfo();
                return new Server(
                        uri.getScheme() + "://" + uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort())
                                + uri.getRawPath().replaceFirst("/+$", ""),
                        user == null ? null : "Basic " + Base64.getEncoder().encodeToString(user.getBytes(UTF_8)));
            }
        } catch (URISyntaxException e) {
            // Its message would repeat the address with any password in it.
        }
        throw SqlState.INVALID_PARAMETER_VALUE.error(
                "the Schema Registry's address must look like http://HOST:PORT or https://HOST");
    }

    /** In the terms of {@link System#nanoTime}, when a call that starts now must end. */
    long deadline() {
        return System.nanoTime() + timeout.toNanos();
    }

    /** A GET, or with a body a POST. Both are safe to repeat. */
    Answer send(String path, @Nullable Map<String, String> body, long deadline) {
        String failure = "it does not answer in time";
        try {
            for (int attempt = 0; attempt < ROUNDS * servers.size() && System.nanoTime() < deadline; attempt++) {
                int server = preferred;
                try {
                    HttpResponse<byte[]> response = exchange(request(servers.get(server), path, body), deadline);
                    if (response.statusCode() < 500 && response.statusCode() != 429 && response.statusCode() != 408) {
                        return new Answer(response.statusCode(), parse(response.body()));
                    }
                    failure = "it answers HTTP " + response.statusCode();
                } catch (ExecutionException e) {
                    failure = explain(requireNonNull(e.getCause()));
                } catch (TimeoutException e) {
                    failure = "it does not answer in time";
                }
                preferred = (server + 1) % servers.size();
                long pause = TimeUnit.MILLISECONDS.toNanos(FIRST_PAUSE_MILLIS << (attempt / servers.size()));
                TimeUnit.NANOSECONDS.sleep(Math.min(pause, deadline - System.nanoTime()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw unavailable(failure);
    }

    /** The request's own time limit would not cover the reading of the body. */
    private HttpResponse<byte[]> exchange(HttpRequest request, long deadline)
            throws ExecutionException, InterruptedException, TimeoutException {
        CompletableFuture<HttpResponse<byte[]>> response =
                http.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray());
        try {
            return response.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } finally {
            response.cancel(true);
        }
    }

    private static HttpRequest request(Server server, String path, @Nullable Map<String, String> body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(server.url() + path))
                .header("Accept", MEDIA_TYPE + ", application/json");
        if (server.authorization() != null) {
            request.header("Authorization", server.authorization());
        }
        if (body != null) {
            request.header("Content-Type", MEDIA_TYPE)
                    .POST(HttpRequest.BodyPublishers.ofByteArray(
                            JsonMapper.shared().writeValueAsBytes(body)));
        }
        return request.build();
    }

    private static JsonNode parse(byte[] body) {
        try {
            return JsonMapper.shared().readTree(body);
        } catch (JacksonException e) {
            return JsonMapper.shared().missingNode();
        }
    }

    private static String explain(Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SSLException) {
                return "TLS failed (" + cause.getMessage() + "); see riffle.schema-registry.ssl-bundle";
            }
        }
        return error instanceof ConnectException ? "cannot connect" : error.toString();
    }

    SqlException unavailable(String why) {
        return SqlState.CANNOT_CONNECT_NOW.error(
                "waiting for the Schema Registry at %s: %s",
                servers.stream().map(Server::url).collect(Collectors.joining(", ")), why);
    }
}
