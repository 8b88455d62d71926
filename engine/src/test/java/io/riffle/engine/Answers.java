package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BytesColumn;
import io.riffle.serdes.JsonOutput;
import io.riffle.state.Sizes;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.json.JsonMapper;

/** Results as JSON text, in the form that the SQL route gives their rows. */
final class Answers {
    static final Sizes TINY = new Sizes(4, 400, 8);

    private Answers() {}

    static String rows(TestEngine engine, String sql) {
        return of(engine.execute(sql));
    }

    static String of(Result result) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = JsonMapper.shared().createGenerator(text)) {
            out.writeStartArray();
            for (Batch batch : result.rows()) {
                for (int row = 0; row < batch.size(); row++) {
                    assertThat(batch.diffs().get(row)).isPositive();
                    for (long copy = 0; copy < batch.diffs().get(row); copy++) {
                        JsonOutput.writeArray(out, result.columns(), batch, row);
                    }
                }
            }
            out.writeEndArray();
        }
        return text.toString();
    }

    /** The lines of a plan, without their indent. */
    static List<String> plan(TestEngine engine, String query) {
        BytesColumn lines =
                (BytesColumn) engine.execute("EXPLAIN " + query).rows().get(0).column(0);
        return IntStream.range(0, lines.size())
                .mapToObj(line -> lines.text(line).strip())
                .toList();
    }
}
