package io.riffle.compaction.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.compaction.LakeTest;
import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Column;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.type.Field;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;

/** Diffs are written as text, with values in PostgreSQL's form: {@code +1 north|12}. */
abstract class SinkTest extends LakeTest {
    static final List<Field> FIELDS = List.of(new Field("region", Type.TEXT), new Field("total", Type.BIGINT));
    static final SinkDefinition REVENUE = new SinkDefinition("s1", "shop.revenue", FIELDS, "", "", List.of());
    static final long MEMORY_BYTES = 1 << 20;

    static Batch batch(List<Field> fields, List<String> diffs) {
        List<String[]> rows = diffs.stream()
                .map(diff -> diff.split(" ", 2)[1].split("\\|", -1))
                .toList();
        List<Column> columns = new ArrayList<>();
        for (Field field : fields) {
            int index = columns.size();
            columns.add(Values.column(
                    field.type().kind(),
                    rows.stream()
                            .map(row -> row[index].equals("null") ? null : TextForm.parse(row[index], field.type()))
                            .toList()));
        }
        return Batch.of(
                columns,
                LongColumn.of(diffs.stream()
                        .mapToLong(diff -> Long.parseLong(diff.split(" ")[0]))
                        .toArray()));
    }

    static SinkTransaction with(SinkTransaction transaction, String... diffs) {
        transaction.add(batch(FIELDS, Arrays.asList(diffs)));
        return transaction;
    }

    SinkTable createWith(String... diffs) {
        SinkTable sink = SinkTable.create(catalog, REVENUE);
        assertThat(with(sink.replacement(space, MEMORY_BYTES), diffs).commit(1)).isTrue();
        return sink;
    }

    SinkTransaction changes(SinkTable sink, long after, String... diffs) {
        return with(sink.changesAfter(after, space, MEMORY_BYTES), diffs);
    }

    static List<String> content(SinkTable sink) {
        return rows(sink.load()).stream().map(SinkTest::text).toList();
    }

    static String text(Record row) {
        return IntStream.range(0, row.struct().fields().size())
                .filter(column -> !row.struct().fields().get(column).name().equals("_pos"))
                .mapToObj(column -> String.valueOf(row.get(column)))
                .collect(Collectors.joining("|"));
    }
}
