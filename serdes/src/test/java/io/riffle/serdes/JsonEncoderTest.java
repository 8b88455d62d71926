package io.riffle.serdes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import io.riffle.serdes.registry.Registry;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.json.JsonMapper;

class JsonEncoderTest {
    private static final List<Field> FIELDS = List.of(new Field("a\"b", Type.TEXT), new Field("n", Type.INTEGER));
    private static final Batch ROWS = Rows.batch(
            List.of(Kind.TEXT, Kind.INTEGER), List.of(List.of("x\n\\\u0001", 1L), List.of("é", -2L)), new long[] {1, 1
            });

    private static SinkEncoder encoder(List<Field> fields, String envelope) {
        return SinkEncoder.of("topic", fields, List.of(1), Map.of("envelope", envelope), Registry.NONE);
    }

    @Test
    void valuesAreSpeltAsInAnswers() {
        List<Field> fields = Rows.KINDS.stream()
                .map(kind -> new Field(kind.name(), Type.of(kind)))
                .toList();
        assertSpeltAsInAnswers(fields, Rows.random(new Random(1), Rows.KINDS, 5000, 1 << 30));
    }

    private static void assertSpeltAsInAnswers(List<Field> fields, Batch rows) {
        SinkEncoder encoder = encoder(fields, "upsert");

        for (int row = 0; row < rows.size(); row++) {
            StringWriter expected = new StringWriter();
            try (JsonGenerator out = JsonMapper.shared().createGenerator(expected)) {
                JsonOutput.writeObject(out, fields, rows, row);
            }
            assertThat(encoder.row(rows, row)).asString(UTF_8).isEqualTo(expected.toString());
        }
    }

    @Test
    void doublesOfFewDecimalsAndTheirNeighboursHaveTheirShortestForms() {
        List<Field> fields = List.of(new Field("x", Type.of(Kind.DOUBLE)), new Field("n", Type.INTEGER));
        Random random = new Random(1);
        List<List<Object>> values = new ArrayList<>();
        for (int each = 0; each < 10_000; each++) {
            double value = (random.nextLong() >> random.nextInt(15, 63)) / Math.pow(10, random.nextInt(9));
            values.add(List.of(value, 0L));
            values.add(List.of(Math.nextUp(value), 0L));
        }

        assertSpeltAsInAnswers(fields, Rows.batch(List.of(Kind.DOUBLE, Kind.INTEGER), values, new long[values.size()]));
    }

    @Test
    void eachEnvelopeHasItsShape() {
        SinkEncoder diffs = encoder(FIELDS, "diff");

        assertThat(diffs.key(ROWS, 1)).asString(UTF_8).isEqualTo("{\"n\":-2}");
        assertThat(diffs.diff(17, -1, ROWS, 0))
                .asString(UTF_8)
                .isEqualTo("{\"epoch\":17,\"diff\":-1,\"row\":{\"a\\\"b\":\"x\\n\\\\\\u0001\",\"n\":1}}");
        assertThat(diffs.progress(17, 4))
                .asString(UTF_8)
                .isEqualTo("{\"epoch\":17,\"complete\":true,\"partitions\":4}");
        assertThat(encoder(FIELDS, "debezium").change(17, ROWS, 1, SinkEncoder.NO_ROW, null))
                .asString(UTF_8)
                .startsWith("{\"before\":{\"a\\\"b\":\"é\",\"n\":-2},\"after\":null,"
                        + "\"source\":{\"connector\":\"riffle\",\"epoch\":17},\"op\":\"d\",\"ts_ms\":");
    }
}
