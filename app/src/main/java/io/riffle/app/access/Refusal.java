package io.riffle.app.access;

import io.riffle.core.error.SqlState;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import tools.jackson.databind.json.JsonMapper;

/** Answers with a problem from outside the routes, in the form that they use. */
final class Refusal {
    private Refusal() {}

    static void send(HttpServletResponse response, HttpStatus status, SqlState state, String detail)
            throws IOException {
        response.setStatus(status.value());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        JsonMapper.shared()
                .writeValue(
                        response.getOutputStream(),
                        new TreeMap<>(Map.of(
                                "status",
                                status.value(),
                                "title",
                                status.getReasonPhrase(),
                                "detail",
                                detail,
                                "code",
                                state.code())));
    }
}
