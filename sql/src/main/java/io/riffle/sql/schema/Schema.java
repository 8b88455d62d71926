package io.riffle.sql.schema;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Plan;
import io.riffle.sql.parse.Wording;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The tables and views that statements can name. */
public interface Schema {
    /** The pool that needs no statement. */
    String MAIN_POOL = "main";

    String PUBLIC = "public";

    /** Who asks. The other methods show only what it may see. */
    Caller caller();

    Optional<Relation> find(String name);

    /** The names of all relations of a kind. That of a function is followed by the types of its parameters, in parentheses. */
    List<String> names(Statement.ObjectKind kind);

    /** The rows of a one-off plan that reads no relation. */
    List<Batch> rowsOf(Plan plan, HostFunctions functions);

    /** The comment on a relation under the empty name, and those on its columns under theirs. */
    Map<String, String> commentsOn(Relation relation);

    default boolean hasSchema(String name) {
        return name.equals(PUBLIC)
                || find(name + ".")
                        .filter(found -> found.kind() == Statement.ObjectKind.SCHEMA)
                        .isPresent();
    }

    /** The schema in which the relation with a name lies. */
    default String schemaOf(String name) {
        int dot = name.indexOf('.');
        return dot > 0 && !name.startsWith(PUBLIC + ".") && hasSchema(name.substring(0, dot))
                ? name.substring(0, dot)
                : PUBLIC;
    }

    /** A name of the catalog as a statement writes it. */
    default String written(String name) {
        String schema = schemaOf(name);
        return schema.equals(PUBLIC)
                ? Wording.identifier(name)
                : Wording.identifier(schema) + "." + Wording.identifier(name.substring(schema.length() + 1));
    }

    /** Those schemas of the caller's search path that exist. */
    default List<String> searchPath() {
        return caller().settings().searchPath().stream().filter(this::hasSchema).toList();
    }

    /** The functions that the program around the engine has. */
    HostFunctions hostFunctions();

    default boolean hasPool(String name) {
        return name.equals(MAIN_POOL);
    }

    /** The pool in which a relation's plan runs. */
    String poolOf(Relation relation);

    /** The indexes of a table or a materialized view. */
    List<Relation> indexesOf(Relation relation);

    /** Whether an index has caught up, so that a one-off query would not wait for it to be built. */
    boolean isReady(Relation index);

    /** About how many rows a table or a materialized view stores, or 0. */
    long sizeOf(Relation relation);

    /** The slots that a new definition of a name should have too, so that its importers can follow. */
    List<Integer> slotsToKeep(String name);

    /** Whether anything has a name, or is about to. */
    boolean isTaken(String name);

    String newId();

    /** The fewest buckets that a new view gets. */
    default int minBuckets() {
        return 1;
    }

    /**
     * How many partitions a user's topic has now, or nothing if there is no such topic.
     *
     * @throws SqlException if the topic is one that users may not read
     */
    Optional<Integer> partitionsOf(String topic);

    TopicFacts topics();

    Monitor monitor();
}
