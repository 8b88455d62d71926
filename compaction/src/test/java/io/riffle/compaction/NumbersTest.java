package io.riffle.compaction;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;

/** A table of numbered rows, sorted by the number, which another engine writes. */
public abstract class NumbersTest extends LakeTest {
    protected static final TableIdentifier NAME = TableIdentifier.of("shop", "numbers");
    protected static final Schema SCHEMA =
            new Schema(required(1, "n", Types.IntegerType.get()), optional(2, "text", Types.StringType.get()));

    protected Table table;
    protected OtherEngine other;

    @BeforeEach
    void createTable() {
        createTable(3);
    }

    protected void createTable(int formatVersion) {
        catalog.dropTable(NAME, true);
        table = catalog.createTable(NAME, SCHEMA, null, Map.of("format-version", "" + formatVersion));
        table.replaceSortOrder().asc("n").commit();
        other = new OtherEngine(catalog.loadTable(NAME));
    }

    protected static List<Record> records(IntStream numbers) {
        return numbers.mapToObj(n -> OtherEngine.row(SCHEMA, n, Long.toHexString(new Random(n).nextLong())))
                .toList();
    }

    protected DataFile appendShuffled(int from, int to) {
        List<Record> rows = new ArrayList<>(records(IntStream.range(from, to)));
        Collections.shuffle(rows, new Random(from));
        return other.append(rows).get(0);
    }

    protected DataFile appendSorted(IntStream numbers) {
        return other.append(records(numbers), table.sortOrder()).get(0);
    }

    protected static int number(Record row) {
        return row.get(0, Integer.class);
    }

    /** In the order of the files. */
    protected List<Integer> numbers() {
        return rows(table).stream().map(NumbersTest::number).toList();
    }

    protected static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }
}
