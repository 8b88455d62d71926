package io.riffle.starter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;

/** An OAuth provider. Any client whose secret is {@link #SECRET} gets a token in its own name. */
final class TokenServer implements AutoCloseable {
    static final String SECRET = "open-sesame";

    private static final Map<String, String> CLIENTS_BY_TOKEN = new ConcurrentHashMap<>();

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    /** Has a broker take the tokens that were given out, and no others. */
    public static final class Validator implements AuthenticateCallbackHandler {
        @Override
        public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

        @Override
        public void handle(Callback[] callbacks) {
            if (callbacks[0] instanceof OAuthBearerValidatorCallback check) {
                String client = CLIENTS_BY_TOKEN.get(check.tokenValue());
                if (client == null) {
                    check.error("invalid_token", null, null);
                } else {
                    check.token(new BasicOAuthBearerToken(
                            check.tokenValue(), Set.of(), System.currentTimeMillis() + 3_600_000, client, null));
                }
            }
        }

        @Override
        public void close() {}
    }

    TokenServer() throws IOException {
        server.createContext("/token", TokenServer::answer);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/token";
    }

    private static void answer(HttpExchange exchange) throws IOException {
        String basic = exchange.getRequestHeaders().getFirst("Authorization").substring("Basic ".length());
        String[] credentials = new String(Base64.getDecoder().decode(basic), UTF_8).split(":");
        boolean isKnown = credentials[1].equals(SECRET);
        long now = Instant.now().getEpochSecond();
        String token = encode("{\"alg\": \"RS256\"}") + "."
                + encode("{\"sub\": \"%s\", \"iat\": %s, \"exp\": %s}".formatted(credentials[0], now, now + 3600))
                + "." + encode("signature");
        if (isKnown) {
            CLIENTS_BY_TOKEN.put(token, credentials[0]);
        }
        byte[] body =
                (isKnown ? "{\"access_token\": \"" + token + "\"}" : "{\"error\": \"invalid_client\"}").getBytes(UTF_8);
        exchange.sendResponseHeaders(isKnown ? 200 : 401, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    private static String encode(String text) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(text.getBytes(UTF_8));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
