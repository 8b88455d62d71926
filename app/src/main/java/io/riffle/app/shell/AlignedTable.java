package io.riffle.app.shell;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Rows laid out for a person. A value with line breaks takes several lines, each but the last ending in a plus. */
final class AlignedTable {
    private static final Pattern NUMBER_TYPE = Pattern.compile("smallint|integer|bigint|numeric.*|real|double.*");
    /** A longer value runs over its column, so that it does not pad every other row to its size. */
    private static final int MAX_WIDTH = 200;

    private final boolean[] numeric;
    private final int[] widths;

    private AlignedTable(List<Api.Column> columns) {
        numeric = new boolean[columns.size()];
        widths = new int[columns.size()];
        for (int column = 0; column < numeric.length; column++) {
            numeric[column] = NUMBER_TYPE.matcher(columns.get(column).type()).matches();
        }
    }

    static List<String> lines(List<Api.Column> columns, List<List<Value>> rows) {
        AlignedTable table = new AlignedTable(columns);
        List<List<String>> cells = new ArrayList<>();
        cells.add(columns.stream().map(column -> Printable.of(column.name())).toList());
        rows.forEach(row -> addLines(row, cells));
        cells.forEach(table::measure);
        List<String> lines = cells.stream().map(table::pad).collect(Collectors.toCollection(ArrayList::new));
        lines.add(
                1,
                Arrays.stream(table.widths)
                        .mapToObj(width -> "-".repeat(width + 2))
                        .collect(Collectors.joining("+")));
        return lines;
    }

    static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    private static void addLines(List<Value> row, List<List<String>> cells) {
        List<String[]> parts = row.stream()
                .map(value -> (value.kind() == Value.Kind.NULL ? "NULL" : value.text()).split("\n", -1))
                .toList();
        int height = parts.stream().mapToInt(part -> part.length).max().orElse(1);
        for (int line = 0; line < height; line++) {
            List<String> texts = new ArrayList<>();
            for (String[] part : parts) {
                texts.add(line >= part.length ? "" : Printable.of(part[line]) + (line + 1 < part.length ? "+" : ""));
            }
            cells.add(texts);
        }
    }

    private void measure(List<String> cells) {
        for (int column = 0; column < widths.length; column++) {
            widths[column] = Math.max(widths[column], Math.min(MAX_WIDTH, Printable.width(cells.get(column))));
        }
    }

    private String pad(List<String> cells) {
        StringJoiner line = new StringJoiner(" | ", " ", "");
        for (int column = 0; column < widths.length; column++) {
            String cell = cells.get(column);
            String padding = " ".repeat(Math.max(0, widths[column] - Printable.width(cell)));
            line.add(numeric[column] ? padding + cell : cell + padding);
        }
        return line.toString().stripTrailing();
    }
}
