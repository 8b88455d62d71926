package io.riffle.app.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Riffle's routes, as a user's program would call them. */
public final class Client {
    public static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    /** A status, headers and a JSON body. */
    public record Answer(int status, HttpHeaders headers, JsonNode body) {
        public JsonNode ok() {
            if (status != 200) {
                throw new IllegalStateException("HTTP " + status + ": " + body);
            }
            return body;
        }
    }

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String url;

    private final Map<String, String> headers;

    public Client(String url) {
        this(url, Map.of());
    }

    /** Takes headers for every request. */
    public Client(String url, Map<String, String> headers) {
        this.url = url;
        this.headers = headers;
    }

    /** The same with one more header. */
    public Client with(String header, String value) {
        Map<String, String> all = new HashMap<>(headers);
        all.put(header, value);
        return new Client(url, all);
    }

    public String text(String path) {
        return send(request(path), HttpResponse.BodyHandlers.ofString()).body();
    }

    /** Waits until a sink holds all that its view's inputs hold now. */
    public void awaitSink(String sink, String view) throws InterruptedException {
        long epoch = get("/v1/views/" + view + "/rows?_fresh=true&_limit=1")
                .get("epoch")
                .asLong();
        Instant deadline = Instant.now().plusSeconds(100);
        for (JsonNode state = get("/v1/sinks/" + sink);
                state.get("epoch").asLong() < epoch;
                state = get("/v1/sinks/" + sink)) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException("the sink has not reached epoch " + epoch + ": " + state);
            }
            Thread.sleep(50);
        }
    }

    /** The result of the last statement. */
    public JsonNode sql(String sql, Object... parameters) {
        JsonNode results = trySql(sql, parameters).ok().get("results");
        return results.get(results.size() - 1);
    }

    /** The rows of a query, as JSON text. */
    public String rows(String sql, Object... parameters) {
        return sql(sql, parameters).get("rows").toString();
    }

    public Answer trySql(String sql, Object... parameters) {
        return post(
                "/v1/sql", "application/json", JSON.writeValueAsString(Map.of("sql", sql, "parameters", parameters)));
    }

    public Answer post(String path, String contentType, String body) {
        return answer(
                request(path).header("Content-Type", contentType).POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    public JsonNode get(String path) {
        return tryGet(path).ok();
    }

    public Answer tryGet(String path) {
        return answer(request(path));
    }

    /** A view's events, until the stream is closed. */
    public Stream<JsonNode> subscribe(String view) {
        return subscribe(view, "");
    }

    /** The same with a query string. */
    public Stream<JsonNode> subscribe(String view, String query) {
        HttpResponse<Stream<String>> response =
                lines("/v1/views/" + view + "/changes" + (query.isEmpty() ? "" : "?" + query));
        if (response.statusCode() != 200) {
            throw new IllegalStateException(
                    "HTTP " + response.statusCode() + ": " + response.body().toList());
        }
        return response.body()
                .filter(line -> line.startsWith("data:"))
                .map(line -> JSON.readTree(line.substring("data:".length())));
    }

    public HttpResponse<Stream<String>> lines(String path) {
        return send(request(path), HttpResponse.BodyHandlers.ofLines());
    }

    boolean isReady() {
        try {
            return tryGet("/actuator/health/readiness").status() == 200;
        } catch (UncheckedIOException e) {
            return false;
        }
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(url + path)).timeout(Duration.ofMinutes(10));
        headers.forEach(request::header);
        return request;
    }

    private Answer answer(HttpRequest.Builder request) {
        HttpResponse<String> response = send(request, HttpResponse.BodyHandlers.ofString());
        return new Answer(response.statusCode(), response.headers(), JSON.readTree(response.body()));
    }

    private <T> HttpResponse<T> send(HttpRequest.Builder request, HttpResponse.BodyHandler<T> handler) {
        try {
            return http.send(request.build(), handler);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
