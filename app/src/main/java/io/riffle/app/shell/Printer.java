package io.riffle.app.shell;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes results, changes and failures. With CSV and JSON, {@code out} gets rows and nothing else.
 *
 * @param csvField what is done to each CSV field, which has no escapes of its own: nothing, unless a terminal gets it
 */
record Printer(Format format, PrintWriter out, PrintWriter err, UnaryOperator<String> csvField) {
    enum Format {
        TABLE,
        CSV,
        JSON
    }

    Printer with(Format other) {
        return new Printer(other, out, err, csvField);
    }

    void result(Api.Result result) {
        if (result.columns().isEmpty()) {
            boolean counted = List.of("INSERT", "UPDATE", "DELETE").contains(result.command());
            (format == Format.TABLE ? out : err)
                    .println(Printable.of(result.command()) + (counted ? " " + result.rowCount() : ""));
        } else if (format == Format.TABLE) {
            AlignedTable.lines(result.columns(), result.rows()).forEach(out::println);
            out.println("(" + AlignedTable.count(result.rows().size(), "row") + ")");
        } else if (format == Format.CSV) {
            csvHeader(result.columns());
            result.rows().forEach(this::csv);
        } else {
            result.rows().forEach(row -> out.println(json(result.columns(), row)));
        }
        warn(result.errorCount());
        result.errors().forEach(error -> err.println("  " + Printable.of(error.line())));
        err.flush();
    }

    void beginChanges(Subscription subscription) {
        if (format == Format.CSV) {
            csvHeader(changeColumns(subscription));
        }
    }

    void changes(Subscription subscription, Subscription.Event event) {
        List<List<Value>> rows = new ArrayList<>();
        for (Subscription.Change change : event.changes()) {
            List<Value> row = subscription.row(change);
            if (format == Format.JSON) {
                out.println("{\"epoch\":" + event.epoch() + ",\"diff\":" + change.diff() + ",\"row\":"
                        + json(subscription.columns(), row) + "}");
            } else {
                rows.add(Stream.concat(Stream.of(Value.of(event.epoch()), Value.of(change.diff())), row.stream())
                        .toList());
            }
        }
        if (format == Format.CSV) {
            rows.forEach(this::csv);
        } else if (format == Format.TABLE) {
            AlignedTable.lines(changeColumns(subscription), rows).forEach(out::println);
            out.println();
        }
        out.flush();
    }

    /** Rows that are missing from an answer must not go unnoticed. */
    void warn(long errorCount) {
        out.flush();
        if (errorCount > 0) {
            err.println("WARNING: " + AlignedTable.count(errorCount, "error")
                    + " in the input; the rows at fault are left out. A view lists them at /v1/views/NAME/errors");
        }
        err.flush();
    }

    void failure(ShellException failure) {
        out.flush();
        err.println(failure.line());
        err.flush();
    }

    void failure(ShellException failure, Statement statement) {
        failure(failure);
        if (failure.position() > 0) {
            err.println(statement.pointAt(failure.position()));
            err.flush();
        }
    }

    private static List<Api.Column> changeColumns(Subscription subscription) {
        return Stream.concat(
                        Stream.of(new Api.Column("epoch", "bigint"), new Api.Column("diff", "bigint")),
                        subscription.columns().stream())
                .toList();
    }

    private static String json(List<Api.Column> columns, List<Value> row) {
        StringJoiner object = new StringJoiner(",", "{", "}");
        for (int column = 0; column < row.size(); column++) {
            object.add(Value.of(columns.get(column).name()).json() + ":"
                    + row.get(column).json());
        }
        return object.toString();
    }

    private void csvHeader(List<Api.Column> columns) {
        csv(columns.stream().map(column -> Value.of(column.name())).toList());
    }

    private void csv(List<Value> row) {
        out.println(row.stream().map(Printer::csv).map(csvField).collect(Collectors.joining(",")));
    }

    /** As in PostgreSQL's COPY, NULL is an empty field and empty text is quoted. */
    private static String csv(Value value) {
        String text = value.text();
        if (value.kind() == Value.Kind.NULL) {
            return "";
        }
        boolean plain = !text.isEmpty() && text.chars().noneMatch(c -> c == ',' || c == '"' || c < ' ');
        return plain ? text : '"' + text.replace("\"", "\"\"") + '"';
    }
}
