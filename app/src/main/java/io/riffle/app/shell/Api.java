package io.riffle.app.shell;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.UriUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** The routes that the shell uses. */
public final class Api {
    /** A numeric may have far more digits than Jackson allows by default. */
    static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNumberLength(Integer.MAX_VALUE)
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build();

    private static final String DEFINITIONS = "/v1/definitions";

    public record Column(String name, String type) {}

    record Result(
            String command,
            List<Column> columns,
            List<List<Value>> rows,
            long rowCount,
            long errorCount,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<InputError> errors) {}

    /** Why a row is missing from an answer, and the message at fault if there is one. */
    record InputError(
            String detail,
            @Nullable String topic,
            @Nullable Long partition,
            @Nullable Long offset) {
        String line() {
            return topic == null
                    ? detail
                    : "%s (topic %s, partition %s, offset %s)".formatted(detail, topic, partition, offset);
        }
    }

    record View(
            String name,
            String state,
            @Nullable String failure,
            List<Column> columns,
            long rowCount,
            @Nullable Long lagMessages) {}

    public record Loaded(List<Column> columns, long rowCount) {}

    record Problem(
            @Nullable String code,
            @Nullable String detail,
            @Nullable Integer position) {
        ShellException failure() {
            return ShellException.refused(
                    String.valueOf(code), String.valueOf(detail), Objects.requireNonNullElse(position, 0));
        }
    }

    /** What becomes of one thing when a file is applied. */
    record Step(String action, String kind, String name, String why) {
        boolean changes() {
            return !action.equals("keep") && !action.equals("leave");
        }
    }

    /** A plan that is catching up for a file. */
    record Building(
            String name,
            @Nullable Long lagMessages,
            @Nullable Long rowCount,
            @Nullable String failure) {}

    private record Steps(List<Step> steps) {}

    private record Text(String sql) {}

    private record Results(@Nullable List<Result> results) {}

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(10))
            .build();
    private final String url;

    public Api(String url) {
        this.url = url.replaceFirst("/+$", "");
        try {
            if (HttpRequest.newBuilder(URI.create(this.url)).build().uri().getPort() > 0xffff) {
                throw new IllegalArgumentException("no such port");
            }
        } catch (IllegalArgumentException e) {
            throw new ShellException(
                    ShellException.BAD_USAGE, "--url must look like http://HOST:PORT, but is \"" + url + "\"");
        }
    }

    String url() {
        return url;
    }

    List<Result> execute(String sql) throws InterruptedException {
        HttpRequest.Builder request = request("/v1/sql")
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(Map.of("sql", sql))));
        List<Result> results = read(open(request), Results.class).results();
        if (results == null) {
            throw foreign("its answer has no results");
        }
        return results;
    }

    /** Adds the rows of some JSON Lines to a table. */
    public Loaded load(String table, HttpRequest.BodyPublisher lines) throws InterruptedException {
        HttpRequest.Builder request = request("/v1/tables/" + UriUtils.encode(table, StandardCharsets.UTF_8) + "/rows")
                .header("Content-Type", "application/x-ndjson")
                .POST(lines);
        return read(open(request), Loaded.class);
    }

    String dump() throws InterruptedException {
        return read(open(request(DEFINITIONS)), Text.class).sql();
    }

    List<Step> apply(String sql, boolean prune, boolean dryRun) throws InterruptedException {
        HttpRequest.Builder request = request(DEFINITIONS)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofByteArray(
                        JSON.writeValueAsBytes(Map.of("sql", sql, "prune", prune, "dry_run", dryRun))));
        return read(open(request), Steps.class).steps();
    }

    List<Building> pending() throws InterruptedException {
        return List.of(read(open(request(DEFINITIONS + "/pending")), Building[].class));
    }

    void cancelPending() throws InterruptedException {
        read(open(request(DEFINITIONS + "/pending").DELETE()), Building[].class);
    }

    List<View> views() throws InterruptedException {
        return List.of(read(open(request("/v1/views")), View[].class));
    }

    View view(String name) throws InterruptedException {
        return read(open(request(path(name))), View.class);
    }

    Subscription subscribe(String view) throws InterruptedException {
        return new Subscription(view(view).columns(), open(request(path(view) + "/changes")));
    }

    private static String path(String view) {
        return "/v1/views/" + UriUtils.encode(view, StandardCharsets.UTF_8);
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(url + path));
        // Not an option, which the list of processes would show.
        String token =
                Objects.requireNonNullElse(System.getenv("RIFFLE_TOKEN"), "").strip();
        if (!token.matches("[!-~]*")) {
            throw new ShellException(ShellException.BAD_USAGE, "RIFFLE_TOKEN has characters that no token has");
        }
        return token.isEmpty() ? request : request.header("Authorization", "Bearer " + token);
    }

    private InputStream open(HttpRequest.Builder request) throws InterruptedException {
        HttpResponse<InputStream> response;
        try {
            response = http.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
        } catch (ConnectException | HttpConnectTimeoutException e) {
            throw new ShellException(
                    ShellException.UNREACHABLE,
                    "cannot connect to " + url + "; start a server with riffle serve, or name one with --url");
        } catch (IOException e) {
            throw lost(e);
        }
        if (response.statusCode() == 200) {
            return response.body();
        }
        if (response.statusCode() == 401) {
            throw new ShellException(
                    ShellException.UNREACHABLE, url + " needs a valid token in the variable RIFFLE_TOKEN");
        }
        boolean coded = response.headers().firstValue("Content-Type").orElse("").contains("problem+json");
        try (InputStream body = response.body()) {
            throw coded ? read(body, Problem.class).failure() : foreign("HTTP " + response.statusCode());
        } catch (IOException e) {
            throw lost(e);
        }
    }

    private <T> T read(InputStream body, Class<T> type) {
        try (body) {
            return JSON.readValue(body.readAllBytes(), type);
        } catch (IOException e) {
            throw lost(e);
        } catch (JacksonException e) {
            throw foreign("its answer is not the expected JSON");
        }
    }

    private ShellException lost(IOException cause) {
        return new ShellException(
                ShellException.UNREACHABLE,
                "lost the connection to " + url + " (" + cause.getMessage() + "); a change may have taken effect");
    }

    private ShellException foreign(String why) {
        return new ShellException(ShellException.UNREACHABLE, url + " does not answer as Riffle does: " + why);
    }
}
