package io.riffle.engine.conformance;

import io.riffle.core.batch.Batch;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.engine.Result;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/** A query's column types, its rows in PostgreSQL's text form with null for NULL, and how many rows failed. */
public record Answer(List<Kind> kinds, List<List<String>> rows, long errors) {
    private static final int SHOWN_ROWS = 6;

    public static Answer of(Result result) {
        List<Kind> kinds =
                result.columns().stream().map(field -> field.type().kind()).toList();
        List<List<String>> rows = new ArrayList<>();
        for (Batch batch : result.rows()) {
            for (int row = 0; row < batch.size(); row++) {
                List<String> values = new ArrayList<>();
                for (int column = 0; column < kinds.size(); column++) {
                    values.add(text(Values.get(batch.column(column), kinds.get(column), row), kinds.get(column)));
                }
                rows.addAll(Collections.nCopies(Math.toIntExact(batch.diffs().get(row)), values));
            }
        }
        return new Answer(kinds, rows, result.errorCount());
    }

    private static String text(Object value, Kind kind) {
        return value == null ? null : TextForm.output(value, kind);
    }

    static Kind kindOf(String postgresType) {
        if (postgresType.startsWith("_")) {
            return kindOf(postgresType.substring(1)).array();
        }
        return switch (postgresType) {
            case "bool" -> Kind.BOOLEAN;
            case "int2" -> Kind.SMALLINT;
            case "int4" -> Kind.INTEGER;
            case "int8" -> Kind.BIGINT;
            case "float4" -> Kind.REAL;
            case "float8" -> Kind.DOUBLE;
            case "varchar", "name", "regtype", "regclass", "int2vector" -> Kind.TEXT;
            case "bpchar" -> Kind.CHAR;
            default -> Kind.valueOf(postgresType.toUpperCase(Locale.ROOT));
        };
    }

    /** For a query that promises no order. */
    public Answer sorted() {
        return new Answer(
                kinds,
                rows.stream()
                        .sorted(Comparator.<List<String>, String>comparing(List::toString)
                                .thenComparing(row -> row.stream()
                                        .map(Objects::isNull)
                                        .toList()
                                        .toString()))
                        .toList(),
                errors);
    }

    /** With one spelling for equal values, such as 1.5 and 1.50: SQL leaves open which of them stands for a group. */
    public Answer byValue() {
        return new Answer(
                kinds,
                rows.stream()
                        .map(row -> IntStream.range(0, row.size())
                                .mapToObj(column -> spelling(row.get(column), kinds.get(column)))
                                .toList())
                        .toList(),
                errors);
    }

    private static String spelling(String text, Kind kind) {
        if (text == null) {
            return null;
        }
        return switch (kind) {
            case NUMERIC -> text.contains(".") ? text.replaceFirst("\\.?0*$", "") : text;
            case REAL, DOUBLE -> text.equals("-0") ? "0" : text;

            default ->
                Type.of(kind).hasEqualForms()
                        ? TextForm.format(Values.canonical(TextForm.parse(text, Type.of(kind)), kind), kind)
                        : text;
        };
    }

    /** What is wrong with this answer, if the other is right. */
    public Optional<String> differenceFrom(Answer expected) {
        if (equals(expected)) {
            return Optional.empty();
        }
        if (!kinds.equals(expected.kinds)) {
            return Optional.of("types " + kinds + ", not " + expected.kinds);
        }
        return Optional.of("%s rows and %s errors for %s and %s; missing %s; extra %s"
                .formatted(
                        rows.size(),
                        errors,
                        expected.rows.size(),
                        expected.errors,
                        expected.without(this),
                        without(expected)));
    }

    private List<List<String>> without(Answer other) {
        List<List<String>> rest = new ArrayList<>(rows);
        other.rows.forEach(rest::remove);
        return rest.subList(0, Math.min(SHOWN_ROWS, rest.size()));
    }
}
