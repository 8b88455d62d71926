package io.riffle.engine.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.JavaValues;
import io.riffle.engine.Result;
import io.riffle.engine.TestEngine;
import io.riffle.serdes.registry.Framing;
import io.riffle.state.Sizes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Runs the files under {@code messages}. Each has {@code topics} of messages, statements that end by making the view
 * {@code result}, and that view's {@code rows} and number of {@code errors}. A message is its key, value, partition and
 * perhaps timestamp. A key or value is text, null, or bytes in hex, which may name one of the file's {@code schemas}.
 */
class MessageCasesTest {
    private static final JsonMapper JSON = JsonMapper.shared();

    static List<Path> cases() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/messages"))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aViewHasTheRowsThatItsMessagesMean(Path file) {
        JsonNode test = JSON.readTree(file);
        MemoryRegistry registry = new MemoryRegistry();
        TestEngine engine = new TestEngine(new Sizes(4, 400, 8), 1, Optional.empty(), registry);
        Map<String, Integer> ids = new HashMap<>();
        test.path("schemas")
                .forEachEntry((name, schema) -> ids.put(
                        name,
                        registry.register(
                                schema.path("subject").asString(),
                                schema.path("schema").toString())));
        test.path("topics").forEachEntry((name, topic) -> {
            engine.createTopic(name, topic.path("partitions").asInt());
            for (JsonNode message : topic.path("messages")) {
                engine.produce(
                        name,
                        message.path(2).asInt(0),
                        message.path(3).asLong(0),
                        bytes(message.get(0), ids),
                        bytes(message.get(1), ids));
            }
        });
        test.path("sql").forEach(statement -> engine.execute(statement.asString()));

        Result result = engine.execute("SELECT * FROM result");

        assertThat(JavaValues.rows(JsonNode.class, result))
                .map(row -> JSON.writeValueAsString(row.values()))
                .containsExactlyInAnyOrderElementsOf(
                        test.path("rows").valueStream().map(JsonNode::toString).toList());
        assertThat(result.errorCount()).isEqualTo(test.path("errors").asLong());
    }

    private static byte[] bytes(JsonNode written, Map<String, Integer> ids) {
        if (!written.isObject()) {
            return written.isNull() ? null : written.asString().getBytes(UTF_8);
        }
        byte[] framing = written.has("schema")
                ? Framing.of(ids.get(written.path("schema").asString()))
                : new byte[0];
        byte[] body = HexFormat.of().parseHex(written.path("hex").asString());
        return ByteBuffer.allocate(framing.length + body.length)
                .put(framing)
                .put(body)
                .array();
    }
}
