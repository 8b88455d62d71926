package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The client against a server that answers as each test says. */
class RegistryClientTest {
    private record Reply(int status, String json) {}

    private static final SchemaId ONE = SchemaId.of("t-value", 1);
    private static final Reply SILENCE = new Reply(0, "");

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private volatile Function<String, Reply> replies = path -> new Reply(200, "{'schema':'s'}");

    RegistryClientTest() throws IOException {
        server.createContext("/", this::answer);
        server.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        requests.add(
                exchange.getRequestURI() + " " + exchange.getRequestHeaders().getFirst("Authorization"));
        Reply reply = replies.apply(exchange.getRequestURI().toString());
        if (reply == SILENCE) {
            exchange.sendResponseHeaders(200, 10);
            return;
        }
        byte[] body = reply.json().replace('\'', '"').getBytes(UTF_8);
        exchange.sendResponseHeaders(reply.status(), body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private String address() {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    private Registry client(Duration timeout) {
        return new RegistryClient(
                new RegistryConnection(List.of("http://me:s%40cret@" + address() + "/"), null, null, timeout));
    }

    private Registry client() {
        return client(Duration.ofSeconds(20));
    }

    private Registry oauthClient() {
        Login login = new OAuthLogin("http://" + address() + "/token", "me", "s@cret", "read", Map.of());
        return new RegistryClient(
                new RegistryConnection(List.of("http://" + address()), login, null, Duration.ofSeconds(20)));
    }

    @Test
    void aTokenIsKeptUntilItExpiresOrTheRegistryRefusesIt() {
        Iterator<String> tokens =
                List.of("'a','expires_in':0", "'b','expires_in':3600", "'c'").iterator();
        replies = path -> path.equals("/token")
                ? new Reply(200, "{'access_token':" + tokens.next() + "}")
                : new Reply(requests.get(requests.size() - 1).matches(".*ids/4.* b") ? 401 : 200, "{'schema':'s'}");
        Registry client = oauthClient();
        for (int id = 1; id <= 4; id++) {
            assertThat(client.find(Set.of(SchemaId.of("t-value", id)))).hasSize(1);
        }

        String login = "Basic bWU6cyU0MGNyZXQ=";
        assertThat(requests)
                .extracting(request -> request.substring(request.indexOf(' ') + 1))
                .containsExactly(login, "Bearer a", login, "Bearer b", "Bearer b", "Bearer b", login, "Bearer c");
    }

    @Test
    void aRefusedClientSecretIsNamedAndNotShown() {
        replies = path -> new Reply(401, "{'error':'invalid_client'}");

        assertThatThrownBy(() -> oauthClient().find(Set.of(ONE)))
                .hasMessageContaining("cannot get a token from http://" + address() + "/token: it answers HTTP 401")
                .hasMessageNotContaining("cret");
    }

    @Test
    void aSchemaIsFetchedOnceWithItsReferencesInTheOrderThatParses() {
        replies = path -> new Reply(
                200,
                switch (path) {
                    case "/schemas/ids/1?subject=t-value" ->
                        "{'schema':'top','references':[{'subject':'a b/c','version':2},{'subject':'leaf','version':1}]}";
                    case "/subjects/a%20b%2Fc/versions/2?deleted=true" ->
                        "{'schema':'middle','references':[{'subject':'leaf','version':1}]}";
                    default -> "{'schema':'leaf'}";
                });
        Registry client = client();
        client.find(Set.of(ONE));

        assertThat(client.find(Set.of(ONE)))
                .isEqualTo(Map.of(
                        ONE,
                        new Registry.Registered(
                                1,
                                "AVRO",
                                "top",
                                List.of(
                                        new Registry.Dependency("leaf", "leaf"),
                                        new Registry.Dependency("a b/c", "middle")))));
        assertThat(requests).hasSize(3).allMatch(request -> request.endsWith(" Basic bWU6c0BjcmV0"));
    }

    @Test
    void anIdIsLookedUpForItsSubjectAndItsReferencesInItsContext() {
        replies = path -> new Reply(
                200,
                path.endsWith("=t-value")
                        ? "{'schema':'default'}"
                        : path.startsWith("/schemas")
                                ? "{'subject':':.eu:u-value','schema':'eu','references':[{'name':'L','subject':'leaf','version':1}]}"
                                : "{'schema':'" + path + "'}");
        SchemaId other = SchemaId.of("u-value", 1);
        Map<SchemaId, Registry.Registered> found = client().find(Set.of(ONE, other));

        assertThat(found.get(ONE).text()).isEqualTo("default");
        assertThat(found.get(other).dependencies())
                .containsExactly(new Registry.Dependency("L", "/subjects/%3A.eu%3Aleaf/versions/1?deleted=true"));
    }

    /** The server stands in as a proxy, so that the name is never looked up. */
    @Test
    void aHostMayHaveAnUnderscore() {
        ProxySelector before = ProxySelector.getDefault();
        ProxySelector.setDefault(ProxySelector.of(server.getAddress()));
        try {
            new RegistryClient(new RegistryConnection(
                            List.of("http://me:pw@schema_registry:8081"), null, null, Duration.ofSeconds(20)))
                    .find(Set.of(ONE));
        } finally {
            ProxySelector.setDefault(before);
        }

        assertThat(requests)
                .containsExactly("http://schema_registry:8081/schemas/ids/1?subject=t-value Basic bWU6cHc=");
    }

    @Test
    void anUnknownIdIsAskedForAgain() {
        Registry client = client();
        replies = path -> new Reply(404, "{'error_code':40403}");
        assertThat(client.find(Set.of(ONE))).isEmpty();

        replies = path -> new Reply(200, "{'schema':'s'}");
        assertThat(client.find(Set.of(ONE))).containsOnlyKeys(ONE);
    }

    @Test
    void aPassingFailureIsTriedAgain() {
        replies = path -> requests.size() < 3 ? new Reply(503, "busy") : new Reply(200, "{'id':5}");

        assertThat(client().register("t-value", "AVRO", "s")).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            404 | <html>             | it answers HTTP 404
            404 | {'error_code':404} | it answers HTTP 404
            401 | {}                 | check riffle.schema-registry.username and password
            500 | {}                 | it answers HTTP 500
            200 | <html>             | it may not be a Schema Registry
            """)
    void noOtherAnswerMakesAnIdUnknown(int status, String body, String cause) {
        replies = path -> new Reply(status, body);

        assertThatThrownBy(() -> client().find(Set.of(ONE)))
                .hasMessageStartingWith("waiting for the Schema Registry at http://" + address() + ": ")
                .hasMessageEndingWith(cause);
    }

    @Test
    void aRegistryThatStopsInTheMiddleOfAnAnswerIsGivenUpOn() {
        replies = path -> SILENCE;

        assertThatThrownBy(() -> client(Duration.ofMillis(300)).find(Set.of(ONE)))
                .hasMessageEndingWith("it does not answer in time");
    }

    @Test
    void theNextAddressIsTriedWhenOneFails() {
        replies = path -> path.startsWith("/down") ? new Reply(502, "{}") : new Reply(200, "{'schema':'s'}");
        List<String> urls = List.of("http://" + address() + "/down", "http://" + address() + "/up");

        assertThat(new RegistryClient(new RegistryConnection(urls, null, null, Duration.ofSeconds(20)))
                        .find(Set.of(ONE, SchemaId.of("t-value", 2))))
                .hasSize(2);
        assertThat(requests).hasSize(3);
    }

    @Test
    void aBadAddressIsRefusedWithoutItsPassword() {
        assertThatThrownBy(() ->
                        new RegistryConnection(List.of("http://me:se cret@host"), null, null, Duration.ofSeconds(1)))
                .hasMessageContaining("must look like")
                .hasMessageNotContaining("cret")
                .hasNoCause();
    }
}
