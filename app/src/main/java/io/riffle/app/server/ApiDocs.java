package io.riffle.app.server;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.yaml.snakeyaml.Yaml;

/** Serves the OpenAPI description of the routes, which {@code /swagger-ui.html} shows. */
@RestController
final class ApiDocs {
    @GetMapping("/v3/api-docs")
    Map<String, Object> description() throws IOException {
        try (InputStream yaml = requireNonNull(ApiDocs.class.getResourceAsStream("openapi.yaml"))) {
            return new Yaml().load(yaml);
        }
    }
}
