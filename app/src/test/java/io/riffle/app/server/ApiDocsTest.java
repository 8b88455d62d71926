package io.riffle.app.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.riffle.starter.rest.KnownParameters;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ApiDocsTest {
    private final JsonNode description = JsonMapper.shared().valueToTree(new ApiDocs().description());

    ApiDocsTest() throws IOException {}

    private static Stream<String> routes(Class<?> controller, Method method) {
        RequestMapping outer = AnnotatedElementUtils.findMergedAnnotation(controller, RequestMapping.class);
        RequestMapping own = AnnotatedElementUtils.findMergedAnnotation(method, RequestMapping.class);
        if (own == null || own.method().length == 0) {
            return Stream.empty();
        }
        Set<String> parameters = KnownParameters.takenBy(method).orElse(Set.of());
        return Stream.of(own.path().length == 0 ? new String[] {""} : own.path())
                .map(path -> own.method()[0] + " " + (outer == null ? "" : outer.path()[0])
                        + path.replaceFirst("/$", "") + " " + parameters);
    }

    /** The names of an operation's query parameters, or none if it takes those of a view's columns. */
    private Set<String> parameters(JsonNode operation) {
        Set<String> names = operation
                .path("parameters")
                .valueStream()
                .map(each -> each.has("$ref")
                        ? description.at(each.get("$ref").asString().substring(1))
                        : each)
                .filter(each -> each.get("in").asString().equals("query"))
                .map(each -> each.get("name").asString())
                .collect(Collectors.toCollection(TreeSet::new));
        return names.contains("filters") ? Set.of() : names;
    }

    @Test
    void everyRouteIsDescribedWithItsParametersAndNoOther() {
        Set<String> served = new ClassFileImporter()
                        .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                        .importPackages("io.riffle.app", "io.riffle.starter.rest")
                        .stream()
                        .filter(type -> type.isAnnotatedWith(RestController.class))
                        .map(JavaClass::reflect)
                        .flatMap(type -> Stream.of(type.getDeclaredMethods()).flatMap(method -> routes(type, method)))
                        .filter(route -> !route.contains(" /internal/"))
                        .collect(Collectors.toSet());
        List<String> described = new ArrayList<>();
        description.get("paths").properties().stream()
                .filter(path -> !path.getKey().startsWith("/actuator"))
                .forEach(path -> path.getValue().properties().stream()
                        .filter(operation -> operation.getValue().has("summary"))
                        .forEach(operation -> described.add(operation.getKey().toUpperCase(Locale.ROOT) + " "
                                + path.getKey() + " " + parameters(operation.getValue()))));

        assertThat(described).containsExactlyInAnyOrderElementsOf(served);
        assertThat(description.findValuesAsString("$ref"))
                .allSatisfy(reference -> assertThat(
                                description.at(reference.substring(1)).isObject())
                        .as(reference)
                        .isTrue());
    }
}
