package io.riffle.sql.bind;

import io.riffle.sql.syntax.Statement;
import java.util.List;

/** The options of CREATE VIEW. They speak of the one statement, and are no part of what it defines. */
public final class ViewOptions {
    private static final String ALLOW_TRUNCATED = "allow_truncated";

    private ViewOptions() {}

    /** Whether the statement accepts that what it builds lacks input that has expired. */
    public static boolean allowsTruncated(Statement.CreateView create) {
        return new WrittenOptions(create.options(), List.of(ALLOW_TRUNCATED), "a view")
                .flag(ALLOW_TRUNCATED)
                .orElse(false);
    }
}
