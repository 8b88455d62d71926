package io.riffle.starter.rest;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;
import tools.jackson.core.JsonGenerator;

/** Failures of Riffle's routes as RFC 9457 problems, each with its SQLSTATE as {@code code}. */
@RestControllerAdvice(basePackageClasses = Problems.class)
public class Problems extends ResponseEntityExceptionHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Problems.class);

    @ExceptionHandler
    ResponseEntity<ProblemDetail> sql(SqlException error, HttpServletRequest request) {
        return problem(statusOf(error, request), error);
    }

    /** Writes a problem with more properties, which may be too large to hold. */
    static void respond(
            SqlException error, HttpServletRequest request, HttpServletResponse response, Consumer<JsonGenerator> more)
            throws IOException {
        HttpStatus status = statusOf(error, request);
        response.setStatus(status.value());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        if (status == HttpStatus.SERVICE_UNAVAILABLE) {
            response.setHeader(HttpHeaders.RETRY_AFTER, "1");
        }
        Json.writeObject(response.getOutputStream(), out -> {
            out.writeStringProperty("detail", error.detail())
                    .writeStringProperty("instance", request.getRequestURI())
                    .writeNumberProperty("status", status.value())
                    .writeStringProperty("title", status.getReasonPhrase())
                    .writeStringProperty("code", error.state().code());
            if (error.position() > 0) {
                out.writeNumberProperty("position", error.position());
            }
            more.accept(out);
        });
    }

    private static HttpStatus statusOf(SqlException error, HttpServletRequest request) {
        return switch (error.state()) {
            case UNDEFINED_TABLE ->
                request.getRequestURI().endsWith("/v1/sql") ? HttpStatus.BAD_REQUEST : HttpStatus.NOT_FOUND;
            case DUPLICATE_TABLE, UNIQUE_VIOLATION, DEPENDENT_OBJECTS_STILL_EXIST -> HttpStatus.CONFLICT;
            case INSUFFICIENT_PRIVILEGE -> HttpStatus.FORBIDDEN;
            case SNAPSHOT_TOO_OLD -> HttpStatus.GONE;
            case CANNOT_CONNECT_NOW, CONNECTION_FAILURE, SERIALIZATION_FAILURE, OBJECT_IN_USE ->
                HttpStatus.SERVICE_UNAVAILABLE;
            case DISK_FULL -> HttpStatus.INSUFFICIENT_STORAGE;
            case INTERNAL_ERROR, DATA_CORRUPTED, IO_ERROR, STATEMENT_COMPLETION_UNKNOWN ->
                HttpStatus.INTERNAL_SERVER_ERROR;
            default -> HttpStatus.BAD_REQUEST;
        };
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> tooLarge(RequestBodies.Exceeded error) {
        return problem(
                HttpStatus.CONTENT_TOO_LARGE,
                SqlState.PROGRAM_LIMIT_EXCEEDED.error("%s", String.valueOf(error.getMessage())));
    }

    private static ResponseEntity<ProblemDetail> problem(HttpStatus status, SqlException error) {
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(status, error.detail());
        problem.setProperty("code", error.state().code());
        if (error.position() > 0) {
            problem.setProperty("position", error.position());
        }
        ResponseEntity.BodyBuilder response =
                ResponseEntity.status(status).contentType(MediaType.APPLICATION_PROBLEM_JSON);
        return (status == HttpStatus.SERVICE_UNAVAILABLE ? response.header(HttpHeaders.RETRY_AFTER, "1") : response)
                .body(problem);
    }

    @ExceptionHandler
    ResponseEntity<ProblemDetail> unexpected(RuntimeException error, HttpServletRequest request) {
        LOG.error("Cannot answer {} {}", request.getMethod(), request.getRequestURI(), error);
        return sql(SqlState.INTERNAL_ERROR.error("internal error: %s", error), request);
    }

    @Override
    protected ResponseEntity<Object> createResponseEntity(
            @Nullable Object body, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        if (body instanceof ProblemDetail problem) {
            problem.setProperty(
                    "code", (status.is4xxClientError() ? SqlState.PROTOCOL_VIOLATION : SqlState.INTERNAL_ERROR).code());
        }
        return super.createResponseEntity(body, headers, status, request);
    }
}
