package io.riffle.app.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.util.PatternMatchUtils;
import tools.jackson.databind.json.JsonMapper;

/** The JVM passes over a directive that names nothing, so a renamed method would only cost speed. */
class CompilersTest {
    @Test
    void eachDirectiveForRiffleNamesAMethod() throws IOException {
        List<String> methods = new ArrayList<>();
        MetadataReaderFactory readers = new SimpleMetadataReaderFactory();
        for (Resource file :
                new PathMatchingResourcePatternResolver().getResources("classpath*:io/riffle/**/*.class")) {
            readers.getMetadataReader(file)
                    .getAnnotationMetadata()
                    .getDeclaredMethods()
                    .forEach(method -> methods.add(
                            method.getDeclaringClassName().replace('.', '/') + "." + method.getMethodName()));
        }

        try (InputStream directives = Compilers.class.getResourceAsStream("compiler-directives.json")) {
            assertThat(JsonMapper.shared().readTree(directives).at("/1/c2/inline"))
                    .map(pattern -> pattern.asString().substring(1))
                    .filteredOn(pattern -> pattern.startsWith("io/riffle/"))
                    .isNotEmpty()
                    .allMatch(pattern ->
                            methods.stream().anyMatch(method -> PatternMatchUtils.simpleMatch(pattern, method)));
        }
    }
}
