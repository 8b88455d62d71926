package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.type.TextForm;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.OptionalInt;
import org.apache.calcite.sql.SqlNode;

/** The options of CREATE POOL and ALTER POOL. */
public record PoolOptions(OptionalInt tasks, OptionalInt threads) {
    public static final int MAX_TASKS = 1024;

    public static PoolOptions of(List<Statement.Option> written) {
        WrittenOptions options = new WrittenOptions(written, List.of("tasks", "threads"), "a pool");
        return new PoolOptions(options.count("tasks", MAX_TASKS), options.count("threads", MAX_TASKS));
    }

    public static PlacedException missing(SqlNode place, String name) {
        return PlacedException.at(place, SqlState.UNDEFINED_OBJECT, "pool %s does not exist", TextForm.quote(name));
    }
}
