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

    public static ViewOptions of(Statement.CreateView create, Schema schema) {
        WrittenOptions options = new WrittenOptions(create.options(), List.of(ALLOW_TRUNCATED, POOL), "a view");
        if (!create.materialized()) {
            options.refuse(List.of(POOL), "is for a materialized view");
        }
        options.find(POOL).filter(name -> !schema.hasPool(Syntax.text(name))).ifPresent(name -> {
            throw PoolOptions.missing(name, Syntax.text(name));
        });
        return new ViewOptions(
                options.flag(ALLOW_TRUNCATED).orElse(false),
                options.find(POOL).map(Syntax::text).orElse(Schema.MAIN_POOL));
    }
}
