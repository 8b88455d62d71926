package io.riffle.sql;

import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** What a statement asks for, checked against the schema. */
public sealed interface Command {
    record Select(Plan plan) implements Command {}

    /** The kinds of {@link Change}. */
    enum Verb {
        INSERT,
        UPDATE,
        DELETE
    }

    /** A change to one of Riffle's own tables. The plan gives the new rows, the old rows, or each old row and then its new one. */
    record Change(Verb verb, Relation table, Plan plan) implements Command {}

    record Explain(List<String> lines) implements Command {}

    /** For a table of Riffle's own, the topic is still to be named. */
    record CreateTable(String sql, Table table) implements Command {}

    /**
     * A new view.
     *
     * @param uses the names of the tables and views that it names, itself or in a definition that it takes in
     * @param indexes those that its joins need and that are not there yet
     * @param allowsTruncated whether it accepts that it, and the views built anew with it, lack input that has expired
     */
    record CreateView(
            String name,
            String sql,
            boolean materialized,
            Plan plan,
            List<Relation> indexes,
            Set<String> uses,
            Map<String, List<String>> seen,
            boolean allowsTruncated,
            String pool)
            implements Command {
        public Relation relation(String id) {
            return new Relation(id, Statement.ObjectKind.VIEW, name, sql, null, materialized ? plan : null, seen);
        }
    }

    /** A table over a user's topic as it is to be, with no plan. */
    record AlterTable(Relation altered) implements Command {}

    record ReleaseTransaction(Relation table, String id) implements Command {}

    /** @param uses the names of the relations and functions that its body needs */
    record CreateFunction(Relation function, Set<String> uses) implements Command {}

    record CreateIndex(Relation index) implements Command {}

    record Drop(String tag, List<Relation> relations, boolean cascade) implements Command {}

    /** A new sink, with the plan that computes its view's rows, and any indexes that are to be made for that. */
    record CreateSink(
            String name, String sql, Relation view, Plan plan, List<Relation> indexes, Map<String, String> options)
            implements Command {}

    /** Sets some options of a sink and leaves the others. */
    record AlterSink(Relation sink, Map<String, String> options) implements Command {}

    record Show(Statement.ObjectKind kind) implements Command {}

    /** Stops a materialized view or a sink where it is, or lets it go on. */
    record Pause(String tag, Relation relation, boolean pauses) implements Command {}

    /** Makes a pool, or changes those of its sizes that are given. */
    record SetPool(String tag, String name, String sql, OptionalInt tasks, OptionalInt threads) implements Command {}

    record StartPoolOver(String name) implements Command {}

    record DropPool(String name) implements Command {}

    record ShowPools() implements Command {}

    record ShowTopics() implements Command {}

    /** A statement that finds its work done. */
    record Nothing(String tag) implements Command {}
}
