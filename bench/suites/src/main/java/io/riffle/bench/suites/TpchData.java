package io.riffle.bench.suites;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;

/** TPC-H's tables, rows and queries as statements. */
final class TpchData {
    private static final int ROWS_PER_INSERT = 2000;

    private TpchData() {}

    static List<String> tables() {
        return TpchTable.getTables().stream().map(TpchData::create).toList();
    }

    private static String create(TpchTable<?> table) {
        String name = table.getTableName();
        String key = switch (name) {
            case "lineitem" -> "l_orderkey, l_linenumber";
            case "partsupp" -> "ps_partkey, ps_suppkey";
            default -> table.getColumns().get(0).getColumnName();
        };
        return table.getColumns().stream()
                .map(column -> column.getColumnName() + " " + type(column))
                .collect(Collectors.joining(", ", "CREATE TABLE " + name + " (", ", PRIMARY KEY (" + key + "))"));
    }

    private static String type(TpchColumn<?> column) {
        return switch (column.getType().getBase()) {
            case IDENTIFIER -> "bigint";
            case INTEGER -> "integer";
            case DATE -> "date";
            case DOUBLE -> "numeric(15,2)";
            case VARCHAR -> "text";
        };
    }

    /** Inserts the rows of all tables whose first column is chosen. */
    static List<String> inserts(double scale, LongPredicate chosen) {
        List<String> inserts = new ArrayList<>();
        for (TpchTable<?> table : TpchTable.getTables()) {
            List<String> rows = new ArrayList<>();
            for (TpchEntity entity : table.createGenerator(scale, 1, 1)) {
                String[] values = entity.toLine().split("\\|");
                if (chosen.test(Long.parseLong(values[0]))) {
                    rows.add("('" + String.join("', '", values) + "')");
                }
            }
            for (int from = 0; from < rows.size(); from += ROWS_PER_INSERT) {
                inserts.add("INSERT INTO " + table.getTableName() + " VALUES "
                        + String.join(", ", rows.subList(from, Math.min(rows.size(), from + ROWS_PER_INSERT))));
            }
        }
        return inserts;
    }

    /** The plain views that a query needs, and last the query. */
    static List<String> query(int number) throws IOException {
        try (InputStream text = requireNonNull(TpchTable.class.getResourceAsStream("queries/q" + number + ".sql"))) {
            return List.of(new String(text.readAllBytes(), UTF_8)
                    .replaceAll("--.*", "")
                    .strip()
                    .split(";"));
        }
    }
}
