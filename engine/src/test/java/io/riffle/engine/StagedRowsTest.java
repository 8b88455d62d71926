package io.riffle.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.sql.schema.Relation;
import io.riffle.state.ChunkCache;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loads of rows into a table whose key has equal values of several forms. */
class StagedRowsTest {
    private final TestEngine engine = new TestEngine(Sizes.DEFAULT, 0, Optional.empty());
    private Relation table;

    @TempDir
    Path directory;

    @BeforeEach
    void create() {
        engine.execute("CREATE TABLE prices (price numeric PRIMARY KEY, note text)");
        table = engine.find("prices").orElseThrow();
    }

    private void load(Relation into, String lines) throws IOException {
        Scratch.Space space = new Scratch.Space(directory, new ChunkCache(1 << 16), Sizes.DEFAULT, 1 << 20);
        try (StagedRows rows = new StagedRows(into, space)) {
            rows.addLines(new ByteArrayInputStream(lines.getBytes(UTF_8)));
            rows.checkUnique(keys -> Batch.EMPTY);
            rows.records().forEach(sent -> engine.broker().append(sent, 0));
        }
    }

    @Test
    void aKeyKeepsItsForm() throws IOException {
        load(table, "{\"price\": 1.50, \"note\": \"a\"}");

        assertThat(Answers.rows(engine, "SELECT price::text, note FROM prices")).isEqualTo("[[\"1.50\",\"a\"]]");
    }

    @Test
    void equalKeysAreRefusedByTheirLine() {
        assertThatThrownBy(() -> load(table, "{\"price\": 1.50}\n{\"price\": 2}\n{\"price\": 1.5}"))
                .hasMessageContainingAll("duplicate key", "line 3");
    }

    /** A plan of version 1 arranges the rows by the key as its topic has it, so the topic must go on having one form. */
    @Test
    void aTableThatStoresItsKeyOnceIsSentItCanonical() throws IOException {
        Node.View view = new Node.View(0, table.table().fields(), 1, List.of(), List.of(0, 1), true);
        Plan plan = new Plan(
                Plan.VERSION,
                table.plan().buckets(),
                List.of(table.plan().nodes().get(0), view));

        load(Relation.ofTable(table.id(), table.sql(), table.table(), plan), "{\"price\": 1.50, \"note\": \"a\"}");

        assertThat(Answers.rows(engine, "SELECT price::text, note FROM prices")).isEqualTo("[[\"1.5\",\"a\"]]");
    }
}
