package io.riffle.app.importer;

import io.riffle.core.type.TextForm;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How a file's fields meet the table's columns. The header is the first of the file's first records that names the most
 * columns, under the separator with which it names the most.
 *
 * @param line where the header is, or the last line before the rows of a file that has none
 * @param columns for each field, its column or -1
 * @param quotesAll whether the file seems to put every field in quotes, and so has no other way to write NULL than {@code ""}
 */
record CsvHeader(char separator, long line, List<Integer> columns, boolean quotesAll) {
    private static final String SEPARATORS = ",;\t|";
    private static final int MAX_RECORDS_ABOVE = 50;
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=(.)\"?\\R", Pattern.CASE_INSENSITIVE);

    private record Candidate(char separator, CsvRecords.Row row, long recordsAbove, long score) {}

    /** Takes the start of the file. */
    static CsvHeader find(String head, List<Target> targets, Dialect dialect, Consumer<String> notes)
            throws IOException {
        Matcher hint = EXCEL_HINT.matcher(head);
        boolean hinted = hint.lookingAt();
        String separators =
                dialect.separator != null ? stated(dialect.separator) : hinted ? stated(hint.group(1)) : SEPARATORS;
        List<Candidate> candidates = new ArrayList<>();
        for (char separator : separators.toCharArray()) {
            List<CsvRecords.Row> rows = firstRows(head, separator).stream()
                    .filter(row -> !hinted || row.line() > 1)
                    .toList();
            for (int at = 0; at < (dialect.noHeader ? Math.min(1, rows.size()) : rows.size()); at++) {
                CsvRecords.Row row = rows.get(at);
                long score = dialect.noHeader
                        ? (row.fields().size() == targets.size() ? 2 : 1)
                        : columnsOf(row, targets).stream()
                                .filter(column -> column >= 0)
                                .distinct()
                                .count();
                candidates.add(new Candidate(separator, row, at, score));
            }
        }
        Candidate best = candidates.stream()
                .filter(candidate -> candidate.score() > 0)
                .min(Comparator.comparingLong((Candidate candidate) -> -candidate.score())
                        .thenComparingLong(candidate -> candidate.row().line()))
                .orElseThrow(() -> Refusal.at(
                        1,
                        "no header names any of the table's columns (%s); use --no-header if there is none, or --separator",
                        names(targets.stream())));
        long line = best.row().line();
        String text = head.lines().skip(line - 1).findFirst().orElse("");
        boolean quotesAll = dialect.nulls.isEmpty()
                && text.chars().filter(each -> each == '"').count()
                        >= 2L * best.row().fields().size();
        if (dialect.noHeader) {
            return new CsvHeader(
                    best.separator(),
                    line - 1,
                    IntStream.range(0, targets.size()).boxed().toList(),
                    quotesAll);
        }
        if (best.recordsAbove() > 0) {
            notes.accept("the header is on line " + line + ", and the lines above it were left out");
        }
        check(best.row(), targets, dialect, notes);
        return new CsvHeader(best.separator(), line, columnsOf(best.row(), targets), quotesAll);
    }

    private static String stated(String separator) {
        String character = separator.equalsIgnoreCase("tab") || separator.equals("\\t") ? "\t" : separator;
        if (character.length() != 1 || "\"\r\n".contains(character)) {
            throw new Refusal(
                    "the separator must be one character or the word tab, but is %s", TextForm.quote(separator));
        }
        return character;
    }

    private static List<CsvRecords.Row> firstRows(String head, char separator) throws IOException {
        List<CsvRecords.Row> rows = new ArrayList<>();
        try (CsvRecords records = new CsvRecords(new StringReader(head), separator)) {
            for (CsvRecords.Row row = records.next();
                    row != null && rows.size() <= MAX_RECORDS_ABOVE;
                    row = records.next()) {
                rows.add(row);
            }
        } catch (Refusal e) {
            // The separator is wrong, or the head ends within quotes. The rows before still count.
        }
        return rows;
    }

    private static List<Integer> columnsOf(CsvRecords.Row row, List<Target> targets) {
        return IntStream.range(0, row.filled())
                .mapToObj(field -> Target.find(targets, row.text(field)))
                .toList();
    }

    /** A column too many beside one too few is mostly a misspelt name, which would lose that column's values. */
    private static void check(CsvRecords.Row header, List<Target> targets, Dialect dialect, Consumer<String> notes) {
        List<Integer> columns = columnsOf(header, targets);
        for (int column : columns) {
            if (column >= 0 && columns.indexOf(column) != columns.lastIndexOf(column)) {
                throw Refusal.at(
                        header.line(),
                        "the header names column \"%s\" twice",
                        targets.get(column).name());
            }
        }
        String extra = IntStream.range(0, columns.size())
                .filter(field -> columns.get(field) < 0)
                .mapToObj(field -> TextForm.quote(header.text(field)))
                .collect(Collectors.joining(", "));
        String missing = names(IntStream.range(0, targets.size())
                .filter(column -> !columns.contains(column))
                .mapToObj(targets::get));
        if (!extra.isEmpty() && !missing.isEmpty() && !dialect.ignoreExtraColumns) {
            throw Refusal.at(
                    header.line(),
                    "the header has %s, which the table lacks, and lacks %s; mend the names, or use --ignore-extra-columns",
                    extra,
                    missing);
        }
        if (!extra.isEmpty()) {
            notes.accept("left out, as the table has no such column: " + extra);
        }
        if (!missing.isEmpty()) {
            notes.accept("NULL, as the file has no such column: " + missing);
        }
    }

    private static String names(Stream<Target> targets) {
        return targets.map(target -> TextForm.quote(target.name())).collect(Collectors.joining(", "));
    }
}
