package io.riffle.sql.schema;

import java.util.List;
import java.util.Map;

/** Tells statements how the plans that run are doing. */
public interface Monitor {
    /** The lines of EXPLAIN ANALYZE, for a relation that has a plan. */
    List<String> analyze(Relation relation);

    /** The rows of one of the system's {@code riffle_} tables. Each has some columns by name, as objects whose text is their value. */
    List<Map<String, Object>> rows(String table, Access access);
}
