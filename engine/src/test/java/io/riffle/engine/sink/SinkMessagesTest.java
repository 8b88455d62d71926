package io.riffle.engine.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.engine.Result;
import io.riffle.engine.TestEngine;
import io.riffle.serdes.SinkEncoder;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.ChunkCache;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import io.riffle.topology.read.Changes;
import io.riffle.topology.read.Lease;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The messages of a keyed sink, applied to a map, against its view. Slices and the scratch space are tiny. */
class SinkMessagesTest {
    private static final Sizes TINY = new Sizes(2, 1 << 10, 3);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT id, v FROM t                    | id
            SELECT id, v FROM t                    | v
            SELECT v, id FROM t ORDER BY v DESC    | v
            SELECT id, v FROM t ORDER BY w         | id
            SELECT v, w FROM t                     | w, v
            SELECT v FROM t                        | v
            """)
    void upsertsFollowTheViewAndARepeatedKeyIsRefused(String query, String key, @TempDir Path directory) {
        Random random = new Random(query.hashCode() + key.hashCode());
        TestEngine engine = new TestEngine(TINY, 1, Optional.empty());
        engine.execute("CREATE TABLE t (id int PRIMARY KEY, v int, w int); CREATE MATERIALIZED VIEW v AS " + query);
        Map<String, String> options = Map.of("key", key, "envelope", "upsert");
        SinkSpec spec = new SinkSpec(
                "id", "s", "", options, engine.find("v").orElseThrow().plan(), "", false, List.of());
        SinkEncoder encoder = SinkEncoder.of("out", spec.view().fields(), spec.key(), options, Registry.NONE);
        Scratch.Space space = new Scratch.Space(directory, new ChunkCache(1 << 16), TINY, 200);
        Map<String, String> topic = new HashMap<>();
        Lease committed = null;
        int refusals = 0;
        try (UniqueKeys unique = new UniqueKeys(spec, space)) {
            for (int round = 0; round < 60; round++) {
                for (int change = 0; change < 3; change++) {
                    int id = random.nextInt(8);
                    engine.execute("DELETE FROM t WHERE id = " + id
                            + (random.nextInt(4) == 0
                                    ? ""
                                    : "; INSERT INTO t VALUES (%d, %d, %d)"
                                            .formatted(id, random.nextInt(25), random.nextInt(2))));
                }
                Result view = engine.execute("SELECT * FROM v");
                Batch rows = Batch.concat(view.rows());
                Map<String, String> expected = new HashMap<>();
                for (int row = 0; row < rows.size(); row++) {
                    expected.put(new String(encoder.key(rows, row), UTF_8), new String(encoder.row(rows, row), UTF_8));
                }
                Lease now = engine.lease("v");
                Changes changes = new Changes(committed, now);
                try (Changes.Sorted sorted = changes.groupedBy(spec.key(), space)) {
                    if (expected.size() < view.rowCount()) {
                        assertThatThrownBy(() -> unique.check(changes, sorted)).hasMessageContaining("is not unique");
                        refusals++;
                        now.close();
                        continue;
                    }
                    unique.check(changes, sorted);
                    Set<String> written = new HashSet<>();
                    SinkMessages.Out out = (partition, messageKey, value, labels) -> {
                        String text = new String(messageKey, UTF_8);
                        assertThat(written.add(text)).isTrue();
                        assertThat(topic.get(text)).isNotEqualTo(value == null ? null : new String(value, UTF_8));
                        topic.compute(text, (unused, old) -> value == null ? null : new String(value, UTF_8));
                    };
                    new SinkMessages(spec)
                            .write(sorted, now.epoch(), 1, (writing, row, bytes) -> writing.write(row, encoder, out));
                    unique.apply(sorted);
                }
                assertThat(topic).isEqualTo(expected);
                Optional.ofNullable(committed).ifPresent(Lease::close);
                committed = now;
            }
        }
        assertThat(refusals).isBetween(key.equals("id") ? 0 : 1, 50);
        assertThat(directory).isEmptyDirectory();
    }
}
