package io.riffle.compaction.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.compaction.Compactor;
import io.riffle.compaction.Scope;
import io.riffle.compaction.WatchedFileIO;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random diffs with equal rows, NULLs and odd floats, beside a list that holds the view. */
class SinkPropertyTest extends SinkTest {
    private static final List<Field> COLUMNS = List.of(
            new Field("name", Type.TEXT),
            new Field("score", Type.DOUBLE),
            new Field("ratio", Type.REAL),
            new Field("n", Type.INTEGER),
            new Field("price", Type.numeric(12, 2)),
            new Field("huge", Type.numeric(38, 0)),
            new Field("day", Type.of(Kind.DATE)),
            new Field("id", Type.of(Kind.UUID)),
            new Field("ok", Type.BOOLEAN));
    /** Written so that Java prints them back alike. The long texts are cut short in Parquet's and Iceberg's bounds. */
    private static final List<List<String>> VALUES = List.of(
            List.of("", "a", "ab", "é", "\uFFFD", "😀", "y".repeat(90) + "1", "y".repeat(90) + "2"),
            List.of("NaN", "0.0", "-0.0", "1.5", "-Infinity", "Infinity", "-2.0"),
            List.of("0.0", "-0.0", "0.1", "-7.25"),
            IntStream.range(-20, 20).mapToObj(String::valueOf).toList(),
            List.of("-1.50", "0.00", "99.99"),
            List.of("-" + "9".repeat(38), "-1", "0", "18446744073709551616"),
            List.of("1969-12-31", "2026-01-31", "2026-02-01"),
            List.of("00000000-0000-0000-8000-000000000001", "ffffffff-0000-0000-0000-000000000001"),
            List.of("true", "false"));

    private static final List<String> PARTITIONS =
            List.of("", "month(day)", "", "bucket(2, id), ok", "", "truncate(1, name)", "ratio", "huge");

    private final List<String> view = new ArrayList<>();
    private Random random;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 6));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everySnapshotEqualsTheViewAtItsEpoch(int seed) {
        random = new Random(seed * 7919L);
        SinkDefinition definition = new SinkDefinition(
                "s", "any.view", COLUMNS, randomOrder(), PARTITIONS.get(seed % PARTITIONS.size()), List.of());
        SinkTable sink = SinkTable.create(catalog, definition);
        Table table = sink.load();
        table.updateProperties()
                .set("write.parquet.page-row-limit", "8")
                .set("write.parquet.page-size-bytes", "200")
                .set("write.parquet.row-group-size-bytes", "3000")
                .commit();
        Compactor compactor = new Compactor(TINY.withMinInputFiles(2), space);

        for (long epoch = 1; epoch <= 6; epoch++) {
            boolean replacing = epoch == 1 || random.nextInt(10) == 0;
            if (replacing) {
                view.clear();
            }
            try (SinkTransaction transaction =
                    replacing ? sink.replacement(space, 6000) : sink.changesAfter(epoch - 1, space, 6000)) {
                // Few deletes leave most pages unread, and so test the bounds; many test the budget.
                List<String> diffs = randomDiffs(replacing ? 400 : pick(List.of(3, 8, 200)));
                Collections.shuffle(diffs, random);
                batch(COLUMNS, diffs).split(50, Long.MAX_VALUE).forEach(transaction::add);
                switch (random.nextInt(5)) {
                    case 0 -> sink.sortBy(randomOrder());
                    case 1 -> rewritten(compactor.compact(table, Scope.NEEDED));
                    case 2 ->
                        WatchedFileIO.onceBeforeWriting(
                                ".puffin", () -> rewritten(compactor.compact(table, Scope.EVERYTHING)));
                    default -> {}
                }
                assertThat(transaction.commit(epoch)).isTrue();
            }
            assertThat(content(sink).stream().sorted())
                    .isEqualTo(view.stream().sorted().toList());
            assertThat(sink.committedEpoch()).hasValue(epoch);
        }
        assertThat(sink.load().snapshots())
                .allSatisfy(snapshot -> assertThat(snapshot.summary())
                        .containsKey("riffle.epoch")
                        .containsEntry("total-equality-deletes", "0"));
    }

    private List<String> randomDiffs(int count) {
        List<String> diffs = new ArrayList<>();
        while (diffs.size() < count) {
            if (!view.isEmpty() && random.nextInt(count > 200 ? 8 : 2) == 0) {
                diffs.add("-1 " + view.remove(random.nextInt(view.size())));
            } else {
                String row = view.isEmpty() || random.nextInt(5) > 0 ? randomRow() : pick(view);
                int copies = pick(List.of(1, 1, 1, 3));
                view.addAll(Collections.nCopies(copies, row));
                diffs.add(copies + " " + row);
            }
        }
        return diffs;
    }

    private String randomRow() {
        return VALUES.stream()
                .map(values -> random.nextInt(12) == 0 ? "null" : pick(values))
                .collect(Collectors.joining("|"));
    }

    private String randomOrder() {
        List<Field> fields = new ArrayList<>(COLUMNS);
        Collections.shuffle(fields, random);
        return fields.stream()
                .limit(random.nextInt(4))
                .map(field ->
                        field.name() + pick(List.of("", " DESC")) + pick(List.of("", " NULLS FIRST", " NULLS LAST")))
                .collect(Collectors.joining(", "));
    }

    private <T> T pick(List<T> values) {
        return values.get(random.nextInt(values.size()));
    }
}
