package io.riffle.bench.suites;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.engine.conformance.Answer;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement or a query of a sqllogictest file.
 *
 * @param header {@code statement ok}, {@code statement error}, or {@code query} with a letter for each column and a way to sort
 * @param expected a value on each line, or one line with their count and hash
 */
record LogicRecord(List<String> header, String sql, List<String> expected) {
    /** The records that are meant for PostgreSQL. */
    static List<LogicRecord> parse(String file) {
        List<LogicRecord> records = new ArrayList<>();
        for (String block : file.replace("\r", "").split("\n\n+")) {
            List<String> lines = block.lines()
                    .filter(line -> !line.startsWith("#") && !line.isEmpty())
                    .toList();
            List<String> conditions = lines.stream()
                    .takeWhile(line -> line.matches("(skipif|onlyif) .*"))
                    .toList();
            if (lines.size() == conditions.size()
                    || conditions.stream()
                            .anyMatch(line -> line.startsWith("skipif") == line.contains("if postgresql"))) {
                continue;
            }
            List<String> header = List.of(lines.get(conditions.size()).split(" "));
            if (header.get(0).equals("halt")) {
                break;
            }
            int end = lines.contains("----") ? lines.indexOf("----") : lines.size();
            if (!header.get(0).equals("hash-threshold")) {
                records.add(new LogicRecord(
                        header,
                        String.join("\n", lines.subList(conditions.size() + 1, end)),
                        lines.subList(Math.min(end + 1, lines.size()), lines.size())));
            }
        }
        return records;
    }

    boolean isQuery() {
        return header.get(0).equals("query");
    }

    int width() {
        return header.get(1).length();
    }

    boolean accepts(Answer answer) {
        if (answer.errors() > 0 || answer.kinds().size() != width()) {
            return false;
        }
        List<String[]> rows = new ArrayList<>();
        for (List<String> row : answer.rows()) {
            String[] printed = new String[width()];
            Arrays.setAll(
                    printed, column -> print(row.get(column), header.get(1).charAt(column)));
            rows.add(printed);
        }
        if (header.contains("rowsort")) {
            rows.sort(Arrays::compare);
        }
        List<String> values =
                new ArrayList<>(rows.stream().flatMap(Arrays::stream).toList());
        if (header.contains("valuesort")) {
            Collections.sort(values);
        }
        return expected.equals(values)
                || expected.equals(List.of(values.size() + " values hashing to " + hash(values)));
    }

    private static String print(@Nullable String value, char type) {
        if (value == null) {
            return "NULL";
        }
        if (type == 'T') {
            return value.isEmpty() ? "(empty)" : value;
        }
        String number = value.equals("t") ? "1" : value.matches("-?[0-9.]+(e[+-][0-9]+)?") ? value : "0";
        return new BigDecimal(number)
                .setScale(type == 'I' ? 0 : 3, type == 'I' ? RoundingMode.DOWN : RoundingMode.HALF_UP)
                .toPlainString();
    }

    private static String hash(List<String> values) {
        try {
            MessageDigest digest = MessageDigest.getInstance("MD5");
            values.forEach(value -> digest.update((value + "\n").getBytes(UTF_8)));
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
