package io.riffle.starter.rest;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Type;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.servlet.mvc.method.annotation.RequestBodyAdviceAdapter;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Checks the JSON bodies that routes read whole. It bounds their size, also where a request does not state its length, and
 * refuses properties that the route does not know, however lenient the host's own Jackson is.
 */
@RestControllerAdvice(basePackages = {KnownParameters.STARTER, KnownParameters.SERVER})
public class RequestBodies extends RequestBodyAdviceAdapter {
    static final int MAX_BYTES = 64 << 20;

    private static final JsonMapper STRICT = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    /** A request is larger than {@link #MAX_BYTES}. */
    static final class Exceeded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Exceeded() {
            super("a request may have at most " + (MAX_BYTES >> 20) + " MB; riffle import loads files of any size");
        }
    }

    private record Body(HttpHeaders headers, byte[] bytes) implements HttpInputMessage {
        @Override
        public InputStream getBody() {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public HttpHeaders getHeaders() {
            return headers;
        }
    }

    @Override
    public boolean supports(
            MethodParameter parameter, Type target, Class<? extends HttpMessageConverter<?>> converter) {
        return true;
    }

    @Override
    public HttpInputMessage beforeBodyRead(
            HttpInputMessage message,
            MethodParameter parameter,
            Type target,
            Class<? extends HttpMessageConverter<?>> converter)
            throws IOException {
        if (message.getHeaders().getContentLength() > MAX_BYTES) {
            throw new Exceeded();
        }
        byte[] bytes = message.getBody().readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new Exceeded();
        }
        try {
            STRICT.readValue(bytes, STRICT.constructType(target));
        } catch (UnrecognizedPropertyException e) {
            throw SqlState.PROTOCOL_VIOLATION.error(
                    "the request has the unknown property %s", TextForm.quote(e.getPropertyName()));
        } catch (JacksonException e) {
            throw new HttpMessageNotReadableException(e.getOriginalMessage(), e, message);
        }
        return new Body(message.getHeaders(), bytes);
    }
}
