package io.riffle.starter.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.engine.Engine;
import io.riffle.engine.status.ErrorPage;
import io.riffle.engine.status.TopicMessage;
import io.riffle.serdes.Content;
import io.riffle.serdes.JsonOutput;
import io.riffle.serdes.row.Header;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.Statement;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JsonGenerator;

/**
 * The routes that show messages as they are: those that made errors, and a topic's newest. A message can hold more than any table shows of
 * it, so only a caller who could make a table over it sees its bytes.
 */
@RestController
public class MessageRoutes {
    private static final int MAX_LIMIT = 1000;

    private final Engine engine;
    private final Permissions permissions;

    MessageRoutes(Engine engine, Optional<Permissions> permissions) {
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @ModelAttribute
    void checkCaller() {
        permissions.requireWhole();
    }

    @GetMapping("/v1/views/{name}/errors")
    void errorsOfView(
            @PathVariable String name, @RequestParam MultiValueMap<String, String> query, HttpServletResponse response)
            throws IOException {
        ErrorPage.Query wanted = query(RowQuery.single(query));
        write(engine.statuses().errors(engine.view(name).relation(), wanted), response);
    }

    @GetMapping("/v1/sinks/{name}/errors")
    void errorsOfSink(
            @PathVariable String name, @RequestParam MultiValueMap<String, String> query, HttpServletResponse response)
            throws IOException {
        ErrorPage.Query wanted = query(RowQuery.single(query));
        Relation sink = engine.schema()
                .find(name)
                .filter(found -> found.kind() == Statement.ObjectKind.SINK)
                .orElseThrow(() -> SqlState.UNDEFINED_TABLE.error("sink %s does not exist", TextForm.quote(name)));
        write(engine.statuses().errors(sink, wanted), response);
    }

    private ErrorPage.Query query(Map<String, String> parameters) {
        int limit = limit(parameters.remove("_limit"), MAX_LIMIT);
        String search = Objects.requireNonNullElse(parameters.remove("_search"), "");
        String cursor = parameters.remove("_cursor");
        List<String> names = ErrorPage.FIELDS.stream().map(Field::name).toList();
        for (String name : parameters.keySet()) {
            if (!names.contains(name.replaceFirst("\\.(gte?|lte?|in|is)$", ""))) {
                throw SqlState.PROTOCOL_VIOLATION.error(
                        "unknown parameter %s; the route takes _limit, _cursor, _search and filters on %s",
                        TextForm.quote(name), String.join(", ", names));
            }
        }
        Expr condition = RowQuery.of(ErrorPage.FIELDS, parameters).excerpt().condition();
        return new ErrorPage.Query(
                condition, search, permissions.grant().access().mayChange(), cursor, limit);
    }

    private static void write(ErrorPage page, HttpServletResponse response) throws IOException {
        Json.respond(response, out -> {
            out.writeNumberProperty("error_count", page.count()).writeArrayPropertyStart("errors");
            for (ErrorPage.Listed error : page.errors()) {
                out.writeStartObject();
                for (int column = 0; column < ErrorPage.FIELDS.size(); column++) {
                    JsonOutput.writeValue(
                            out.writeName(ErrorPage.FIELDS.get(column).name()),
                            error.row().column(column),
                            ErrorPage.FIELDS.get(column).type().kind(),
                            0);
                }
                error.message().ifPresent(message -> write(out, message));
                out.writeEndObject();
            }
            out.writeEndArray().writeStringProperty("next", page.next());
        });
    }

    @GetMapping("/v1/topics/{name}/messages")
    void messages(
            @PathVariable String name,
            @RequestParam(required = false) @Nullable Integer partition,
            @RequestParam(required = false) @Nullable Long before,
            @RequestParam(name = "_limit", required = false) @Nullable String limit,
            HttpServletResponse response)
            throws IOException {
        if (!permissions.grant().access().mayChange()) {
            throw SqlState.INSUFFICIENT_PRIVILEGE.error("only the admin role may read a topic's messages");
        }
        List<TopicMessage> messages = engine.browse(
                name,
                partition == null ? OptionalInt.empty() : OptionalInt.of(partition),
                before == null ? OptionalLong.empty() : OptionalLong.of(before),
                limit(limit, 50));
        Json.respond(response, out -> {
            out.writeArrayPropertyStart("messages");
            for (TopicMessage each : messages) {
                long millis = each.message().timestampMillis();
                out.writeStartObject()
                        .writeNumberProperty("partition", each.partition())
                        .writeNumberProperty("offset", each.message().offset())
                        .writeStringProperty(
                                "timestamp",
                                millis < 0 ? null : Instant.ofEpochMilli(millis).toString());
                write(out, Content.of(each.message()));
                out.writeEndObject();
            }
            out.writeEndArray();
        });
    }

    private static int limit(@Nullable String text, int usual) {
        if (text != null && !(text.matches("[1-9][0-9]{0,3}") && Integer.parseInt(text) <= MAX_LIMIT)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("_limit must be between 1 and %s", MAX_LIMIT);
        }
        return text == null ? usual : Integer.parseInt(text);
    }

    private static void write(JsonGenerator out, Content message) {
        write(out, "key", message.key());
        write(out, "value", message.value());
        out.writeArrayPropertyStart("headers");
        for (Header header : message.headers()) {
            write(out.writeStartObject().writeStringProperty("name", header.name()), "value", header.value());
            out.writeEndObject();
        }
        out.writeEndArray();
    }

    /** Bytes are written as text if they are that. Avro and Protobuf start with a zero, and are not. */
    private static void write(JsonGenerator out, String name, byte @Nullable [] bytes) {
        String text = bytes == null ? null : new String(bytes, UTF_8);
        if (text == null || (text.indexOf(0) < 0 && Arrays.equals(text.getBytes(UTF_8), bytes))) {
            out.writeStringProperty(name, text);
        } else {
            out.writeStringProperty(name + "_base64", Base64.getEncoder().encodeToString(bytes));
        }
    }
}
