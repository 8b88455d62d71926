package io.riffle.sql.bind;

import io.riffle.core.plan.Reading;
import io.riffle.core.plan.Table;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import java.util.List;

/** Checks what a table says of how its messages are read. */
record ReadingBinder(TableOptions options, Table table) {
    /** The options that ALTER TABLE can set. */
    static final List<String> ALTERABLE = List.of("allow_truncated");

    /** The table's reading, changed as the options say and with more columns from the message itself. */
    Reading apply(Reading before, List<Statement.ColumnDefinition> columns) {
        for (Statement.ColumnDefinition column : columns) {
            if (column.metadata() != null) {
                throw PlacedException.unsupported(column.name(), "METADATA");
            }
        }
        return new Reading(
                before.format(),
                before.keyFormat(),
                before.conventions(),
                before.metadata(),
                before.latestBy(),
                before.start(),
                options.flag("allow_truncated").orElse(before.allowsTruncated()));
    }
}
