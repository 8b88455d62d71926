package io.riffle.starter.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.time.SystemTime;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.engine.Outcome;
import io.riffle.engine.Result;
import io.riffle.serdes.JsonOutput;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.schema.Caller;
import io.riffle.sql.schema.Settings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/** {@code POST /v1/sql}. */
@RestController
public class SqlRoute {
    /** Statements, and values for their {@code $1}, {@code $2} and so on.
     *
     * @param read what {@code riffle.read} starts as
     * @param values names a {@link ValueForm}
     */
    record Request(
            @Nullable String sql,
            @Nullable String read,
            @Nullable String values,

            @JsonDeserialize(contentUsing = Parameter.class) @Nullable
            List<@Nullable Object> parameters) {}

    /** Keeps all the digits of a number. An object or array is taken as its text. */
    static final class Parameter extends ValueDeserializer<Object> {
        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            JsonToken token = parser.currentToken();
            if (token.isStructStart()) {
                return context.readTree(parser).toString();
            }
            return token.isNumeric()
                    ? parser.getDecimalValue()
                    : token.isBoolean() ? (Object) parser.getBooleanValue() : parser.getString();
        }
    }

    private static final Settings LATEST = Settings.DEFAULT.with(Settings.READ, "latest");

    private final Engine engine;

    private final Permissions permissions;
    private final Departures departures;

    /** The hashes of the keys that requests have lately had. */
    private final Cache<UUID, Boolean> keys = Caffeine.newBuilder()
            .maximumSize(100_000)
            .expireAfterWrite(Duration.ofMinutes(15))
            .build();

    SqlRoute(Engine engine, Optional<Permissions> permissions, SystemTime time) {
        this.departures = new Departures(time);
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @PostMapping(path = "/v1/sql", consumes = MediaType.APPLICATION_JSON_VALUE)
    void execute(@RequestBody Request request, HttpServletRequest http, HttpServletResponse response)
            throws IOException {
        if (request.sql() == null) {
            throw SqlState.PROTOCOL_VIOLATION.error("the request needs the property \"sql\"");
        }
        Caller caller = Caller.of(permissions.grant().access());
        ValueForm form = ValueForm.of(request.values(), "values");
        refuseRepeat(http.getHeader("Idempotency-Key"));
        Outcome outcome = engine.attempt(
                request.sql(),
                Objects.requireNonNullElse(request.parameters(), List.of()),
                request.read() == null
                        ? caller
                        : caller.with(
                                request.read().equals("latest")
                                        ? LATEST
                                        : caller.settings().with(Settings.READ, request.read())),
                query -> departures.watching(http, query));
        SqlException failure = outcome.failure();
        SqlStatement failed = outcome.failed();
        List<Result> results = failed == null ? outcome.orThrow() : outcome.results();
        Consumer<JsonGenerator> writeResults = out -> {
            out.writeArrayPropertyStart("results");
            results.forEach(result -> write(out, result, form));
            out.writeEndArray();
        };
        try {
            if (failure == null || failed == null) {
                Json.respond(response, writeResults);
            } else {
                String sql = request.sql();
                Problems.respond(
                        failure,
                        http,
                        response,
                        writeResults.andThen(out -> out.writeObjectPropertyStart("statement")
                                .writeNumberProperty("position", sql.codePointCount(0, failed.start()) + 1)
                                .writeNumberProperty(
                                        "length", failed.text().codePoints().count())
                                .writeEndObject()));
            }
        } finally {
            results.forEach(Result::release);
        }
    }

    /** A browser sends a request again, unasked, when its connection breaks before the answer. */
    private void refuseRepeat(@Nullable String key) {
        if (key != null && keys.asMap().putIfAbsent(UUID.nameUUIDFromBytes(key.getBytes(UTF_8)), true) != null) {
            throw SqlState.STATEMENT_COMPLETION_UNKNOWN.error(
                    "a request with this Idempotency-Key has come before, and its answer was lost or is still to come");
        }
    }

    private static void write(JsonGenerator out, Result result, ValueForm form) {
        out.writeStartObject().writeStringProperty("command", result.command()).writeArrayPropertyStart("columns");
        for (Field column : result.columns()) {
            out.writeStartObject()
                    .writeStringProperty("name", column.name())
                    .writeStringProperty("type", column.type().toString())
                    .writeEndObject();
        }
        out.writeEndArray();
        Json.writeCopies(
                out, "rows", result.rows(), (batch, row) -> form.writeArray(out, result.columns(), batch, row));
        out.writeNumberProperty("row_count", result.rowCount()).writeNumberProperty("error_count", result.errorCount());
        Batch errors = result.errors().sample();
        out.writeArrayPropertyStart("errors");
        for (int row = 0; row < errors.size(); row++) {
            JsonOutput.writeObject(out, ErrorRows.FIELDS, errors, row);
        }
        out.writeEndArray().writeEndObject();
    }
}
