package io.riffle.sql.bind;

import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.List;

/**
 * The options of CREATE VIEW.
 *
 * @param allowsTruncated whether the statement accepts that what it builds lacks input that has expired. It speaks of the
 *     one statement, and is no part of what that defines
 */
public record ViewOptions(boolean allowsTruncated, String pool) {
    private static final String ALLOW_TRUNCATED = "allow_truncated";
    private static final String POOL = "pool";
    private static final String FORGET_AFTER = "forget_after";

    public static ViewOptions of(Statement.CreateView create, Schema schema) {
        WrittenOptions options = written(create);
        if (!create.materialized()) {
            options.refuse(List.of(POOL), "is for a materialized view");
        }
        options.find(POOL).filter(name -> !schema.hasPool(Syntax.text(name))).ifPresent(name -> {
            throw PoolOptions.missing(name, Syntax.text(name));
        });
        return new ViewOptions(
                allowsTruncated(create), options.find(POOL).map(Syntax::text).orElse(Schema.MAIN_POOL));
    }

    public static boolean allowsTruncated(Statement.CreateView create) {
        return written(create).flag(ALLOW_TRUNCATED).orElse(false);
    }

    private static WrittenOptions written(Statement.CreateView create) {
        return new WrittenOptions(create.options(), List.of(ALLOW_TRUNCATED, POOL, FORGET_AFTER), "a view");
    }

    /** After how long an id that has come once may come again, or 0 if never. */
    static long lapseMicros(Statement.CreateView create) {
        if (!Syntax.formName(create.query()).equals(Syntax.EMIT_FINAL)) {
            written(create).refuse(List.of(FORGET_AFTER), "is for a view with DISTINCT ON and EMIT FINAL");
        }
        return written(create).micros(FORGET_AFTER).orElse(0L);
    }
}
