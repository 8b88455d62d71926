package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Node.TopK.Form;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Runs the files under {@code cases}. A file has a statement a line, and a line {@code -- NAME => [[...]]} gives the
 * whole content of a view at that point, in any order, as PostgreSQL 15 computes it.
 */
class CasesTest {
    private static final Pattern EXPECTATION = Pattern.compile("-- (\\w+) => (.*)");
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    static Stream<Arguments> cases() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("src/test/resources/cases"))) {
            return files.filter(Files::isRegularFile).sorted().toList().stream()
                    .flatMap(file -> Stream.of(Optional.empty(), Optional.of(Form.KEPT), Optional.of(Form.DROPPED))
                            .map(form -> Arguments.of(file, form)));
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void viewsHoldWhatPostgresComputes(Path file, Optional<Form> form) throws IOException {
        TestEngine engine = new TestEngine(Answers.TINY, 1, form);
        int expectations = 0;
        for (String line : Files.readAllLines(file)) {
            Matcher expectation = EXPECTATION.matcher(line);
            if (expectation.matches()) {
                String select = "SELECT * FROM " + expectation.group(1);
                assertThat(sorted(Answers.rows(engine, select))).as(line).isEqualTo(sorted(expectation.group(2)));
                assertThat(engine.execute(select).errorCount()).isZero();
                expectations++;
            } else {
                engine.execute(line);
            }
        }
        assertThat(expectations).isPositive();
    }

    /** Numbers must agree in all their digits, and in their scale. */
    private static List<String> sorted(String rows) {
        return JSON.readTree(rows)
                .valueStream()
                .map(JsonNode::toString)
                .sorted()
                .toList();
    }
}
