package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Gets bearer tokens by OAuth's grant of client credentials, and keeps each for most of its life. */
public final class OAuthLogin implements Login {
    private static final int TIMEOUT_MILLIS = 10_000;
    private static final int MAX_ANSWER_BYTES = 1 << 20;
    private static final long UNSTATED_LIFE_SECONDS = 300;

    private final String tokenUrl;
    private final String authorization;
    private final String form;
    private final Map<String, String> otherHeaders;
    private @Nullable String token;
    private long renewAtNanos;

    /** Takes headers that the registry wants beside the token. */
    public OAuthLogin(
            String tokenUrl,
            String clientId,
            String clientSecret,
            @Nullable String scope,
            Map<String, String> otherHeaders) {
        if (!tokenUrl.matches("https?://[^@\\s]+")) {
            throw SqlState.INVALID_PARAMETER_VALUE.error(
                    "riffle.schema-registry.oauth.token-url must look like https://HOST/PATH");
        }
        this.tokenUrl = tokenUrl;
        // RFC 6749 has both encoded as in a form first.
        this.authorization = "Basic "
                + Base64.getEncoder().encodeToString((encode(clientId) + ":" + encode(clientSecret)).getBytes(UTF_8));
        this.form = "grant_type=client_credentials" + (scope == null ? "" : "&scope=" + encode(scope));
        this.otherHeaders = Map.copyOf(otherHeaders);
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    @Override
    public synchronized Map<String, String> headers() throws Failure {
        if (token == null || System.nanoTime() - renewAtNanos >= 0) {
            try {
                renew();
            } catch (IOException e) {
                throw new Failure("cannot get a token from " + tokenUrl + ": " + e.getMessage());
            }
        }
        Map<String, String> headers = new HashMap<>(otherHeaders);
        headers.put("Authorization", "Bearer " + token);
        return headers;
    }

    private void renew() throws IOException {
        HttpURLConnection http = (HttpURLConnection) new URL(tokenUrl).openConnection();
        http.setConnectTimeout(TIMEOUT_MILLIS);
        http.setReadTimeout(TIMEOUT_MILLIS);
        http.setInstanceFollowRedirects(false);
        http.setRequestProperty("Authorization", authorization);
        http.setRequestProperty("Accept", "application/json");
        http.setRequestProperty("Content-Type", "application/x-www-form-urlencoded");
        http.setDoOutput(true);
        long askedAtNanos = System.nanoTime();
        try (OutputStream out = http.getOutputStream()) {
            out.write(form.getBytes(UTF_8));
        }
        int status = http.getResponseCode();
        try (InputStream in = status < 400 ? http.getInputStream() : http.getErrorStream()) {
            JsonNode answer = RegistryConnection.parse(in == null ? new byte[0] : in.readNBytes(MAX_ANSWER_BYTES));
            String given = answer.path("access_token").asString("");
            if (status != 200 || !given.matches("[!-~]+")) {
                throw new IOException("it answers HTTP %s %s"
                        .formatted(status, answer.path("error").asString("with no token")));
            }
            token = given;
            renewAtNanos = askedAtNanos
                    + TimeUnit.SECONDS.toNanos(answer.path("expires_in").asLong(UNSTATED_LIFE_SECONDS)) / 5 * 4;
        }
    }

    @Override
    public synchronized boolean startOver() {
        token = null;
        return true;
    }

    @Override
    public String properties() {
        return "riffle.schema-registry.oauth";
    }
}
