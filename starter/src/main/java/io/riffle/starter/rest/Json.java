package io.riffle.starter.rest;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.LongColumn;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.springframework.http.MediaType;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.json.JsonFactory;

/** Writes JSON responses as they are made. */
final class Json {
    static final JsonFactory FACTORY =
            JsonFactory.builder().disable(StreamWriteFeature.AUTO_CLOSE_TARGET).build();

    private Json() {}

    /** Answers with an object, whose properties the caller writes. */
    static void respond(HttpServletResponse response, Consumer<JsonGenerator> properties) throws IOException {
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        // Left unflushed, a short answer goes out in one piece, with its length.
        writeObject(
                response.getOutputStream(),
                out -> properties.accept(out.configure(StreamWriteFeature.FLUSH_PASSED_TO_STREAM, false)));
        response.getOutputStream().write('\n');
    }

    static void writeObject(OutputStream stream, Consumer<JsonGenerator> properties) throws IOException {
        try (JsonGenerator out = FACTORY.createGenerator(ObjectWriteContext.empty(), stream)) {
            out.writeStartObject();
            properties.accept(out);
            out.writeEndObject();
        } catch (JacksonIOException e) {
            throw e.getCause();
        }
    }

    /** Writes an array with each row as many times as its diff says. */
    static void writeCopies(JsonGenerator out, String name, List<Batch> batches, ObjIntConsumer<Batch> writeRow) {
        out.writeArrayPropertyStart(name);
        for (Batch batch : batches) {
            LongColumn diffs = batch.diffs();
            for (int row = 0; row < diffs.size(); row++) {
                for (long copy = 0; copy < diffs.get(row); copy++) {
                    writeRow.accept(batch, row);
                }
            }
        }
        out.writeEndArray();
    }
}
