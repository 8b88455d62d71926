package io.riffle.app.importer;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.Engine;
import io.riffle.engine.Result;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/** {@code POST /v1/tables/{table}/rows}. */
@RestController
public class ImportRoute {
    record Shown(String name, String type) {}

    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    record Loaded(List<Shown> columns, long rowCount) {}

    private final Engine engine;

    ImportRoute(Engine engine) {
        this.engine = engine;
    }

    @PostMapping(path = "/v1/tables/{table}/rows", consumes = MediaType.APPLICATION_NDJSON_VALUE)
    Loaded load(@PathVariable String table, HttpServletRequest request) throws IOException {
        InputStream lines = request.getInputStream();
        try {
            Result result = engine.load(table, lines);
            return new Loaded(
                    result.columns().stream()
                            .map(field -> new Shown(field.name(), field.type().toString()))
                            .toList(),
                    result.rowCount());
        } catch (IOException e) {
            throw SqlState.PROTOCOL_VIOLATION.error("the request broke off, and nothing was loaded");
        } catch (SqlException e) {
            // A client that is still sending would see a broken connection, and not why.
            lines.transferTo(OutputStream.nullOutputStream());
            throw e;
        }
    }
}
