package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.type.Values;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLDecoder;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** HTTP to a Schema Registry: its addresses in turn, with retries up to a deadline. No message of it holds a secret. */
public final class RegistryConnection {
    private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
    private static final int ROUNDS = 3;
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final int MAX_ANSWER_BYTES = 64 << 20;

    /** {@link URI} finds no host in an address whose host has an underscore, as those of containers often do. */
    private static final Pattern AUTHORITY =
            Pattern.compile("(?:([^@]*+)@)?+((?:[\\w.-]++|\\[[0-9A-Fa-f:.]++])(?::([0-9]{1,5}))?)");

    /** An address without its user and password, which are in the login. */
    private record Server(String url, Login login) {}

    /** What the registry said, other than that it should be asked again. */
    final class Answer {
        private final int status;
        private final JsonNode body;
        private final Login login;

        private Answer(int status, JsonNode body, Login login) {
            this.login = login;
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
                throw unavailable("it answers HTTP " + status + "; check " + login.properties());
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
    private final @Nullable SSLSocketFactory tls;
    private final Duration timeout;
    private volatile int preferred;

    /**
     * Connects when it is first asked.
     *
     * @param urls of the same registry. One may hold {@code user:password@}
     * @param login for the addresses that hold none
     * @param timeout for all that one call of a {@link Registry} asks
     */
    public RegistryConnection(List<String> urls, @Nullable Login login, @Nullable SSLContext tls, Duration timeout) {
        this.servers = (urls.isEmpty() ? Stream.of("") : urls.stream())
                .map(url -> server(url.strip(), login == null ? Map::of : login))
                .toList();
        this.timeout = timeout;
        this.tls = tls == null ? null : tls.getSocketFactory();
    }

    private static Server server(String url, Login usual) {
        try {
            URI uri = new URI(url);
            Matcher authority = AUTHORITY.matcher(Objects.requireNonNullElse(uri.getRawAuthority(), ""));
            if (authority.matches()
                    && (authority.group(3) == null || Integer.parseInt(authority.group(3)) <= 0xFFFF)
                    && ("http".equals(uri.getScheme()) || "https".equals(uri.getScheme()))) {
                Login login = authority.group(1) == null
                        ? usual
                        : Login.basic(URLDecoder.decode(authority.group(1).replace("+", "%2B"), UTF_8));
                return new Server(
                        uri.getScheme() + "://" + authority.group(2)
                                + uri.getRawPath().replaceFirst("/+$", ""),
                        login);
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
                    Answer answer = exchange(servers.get(server), path, body, deadline);
                    if (answer.status < 500 && answer.status != 429 && answer.status != 408) {
                        return answer;
                    }
                    failure = "it answers HTTP " + answer.status;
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

    /** A connection's own time limits are for single reads, and do not cover the look-up of its host. */
    private Answer exchange(Server server, String path, @Nullable Map<String, String> body, long deadline)
            throws ExecutionException, InterruptedException, TimeoutException {
        FutureTask<Answer> answer = new FutureTask<>(() -> {
            Answer first = request(server, path, body);
            return first.status == 401 && server.login().startOver() ? request(server, path, body) : first;
        });
        Thread thread = new Thread(answer, "riffle-registry");
        thread.setDaemon(true);
        thread.start();
        return answer.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    /** Java's newer client refuses a host with an underscore. */
    private Answer request(Server server, String path, @Nullable Map<String, String> body) throws IOException {
        HttpURLConnection http = (HttpURLConnection) new URL(server.url() + path).openConnection();
        if (tls != null && http instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(tls);
        }
        int millis = (int) Math.min(Integer.MAX_VALUE, timeout.toMillis() + 1000);
        http.setConnectTimeout(millis);
        http.setReadTimeout(millis);
        http.setInstanceFollowRedirects(false);
        http.setRequestProperty("Accept", MEDIA_TYPE + ", application/json");
        server.login().headers().forEach(http::setRequestProperty);
        if (body != null) {
            http.setRequestProperty("Content-Type", MEDIA_TYPE);
            http.setDoOutput(true);
            try (OutputStream out = http.getOutputStream()) {
                out.write(JsonMapper.shared().writeValueAsBytes(body));
            }
        }
        int status = http.getResponseCode();
        try (InputStream in = status < 400 ? http.getInputStream() : http.getErrorStream()) {
            return new Answer(
                    status, parse(in == null ? new byte[0] : in.readNBytes(MAX_ANSWER_BYTES)), server.login());
        }
    }

    static JsonNode parse(byte[] body) {
        try {
            return JsonMapper.shared().readTree(body);
        } catch (JacksonException e) {
            return JsonMapper.shared().missingNode();
        }
    }

    private static String explain(Throwable error) {
        if (error instanceof Login.Failure) {
            return String.valueOf(error.getMessage());
        }
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SSLException) {
                return "TLS failed (" + cause.getMessage() + "); see riffle.schema-registry.ssl-bundle";
            }
        }
        return error instanceof ConnectException || error instanceof UnknownHostException
                ? "cannot connect"
                : error.toString();
    }

    SqlException unavailable(String why) {
        return SqlState.CANNOT_CONNECT_NOW.error(
                "waiting for the Schema Registry at %s: %s",
                servers.stream().map(Server::url).collect(Collectors.joining(", ")), why);
    }
}
