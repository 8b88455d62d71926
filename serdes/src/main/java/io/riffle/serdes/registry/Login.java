package io.riffle.serdes.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Base64;
import java.util.Map;

/** How a request says who sends it. */
@FunctionalInterface
public interface Login {
    /** Its message is for the user, and holds no secret. */
    final class Failure extends IOException {
        private static final long serialVersionUID = 1L;

        Failure(String message) {
            super(message);
        }
    }

    Map<String, String> headers() throws Failure;

    /** The registry has refused the headers. Returns whether the next may differ. */
    default boolean startOver() {
        return false;
    }

    /** What to check if the registry refuses it. */
    default String properties() {
        return "riffle.schema-registry.username and password";
    }

    /** Takes {@code user:password}. */
    static Login basic(String credentials) {
        String header = "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8));
        return () -> Map.of("Authorization", header);
    }
}
