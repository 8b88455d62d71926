package io.riffle.sql;

import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Renaming;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.bind.Change;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;

/** What a statement asks for, checked against the schema. */
public sealed interface Command {
    /** It with each of its expressions replaced. */
    default Command map(UnaryOperator<Expr> change) {
        return this;
    }

    /** @param functions those that it may call beside the ones that are built in */
    record Select(Plan plan, HostFunctions functions) implements Command {
        @Override
        public Select map(UnaryOperator<Expr> change) {
            return new Select(plan.map(change), functions);
        }
    }

    /** An INSERT, UPDATE or DELETE. */
    record Write(Change change, Plan plan, HostFunctions functions) implements Command {
        @Override
        public Write map(UnaryOperator<Expr> replacement) {
            return new Write(change.map(replacement), plan.map(replacement), functions);
        }

        public Select query() {
            return new Select(plan, functions);
        }

        public Relation table() {
            return change.table();
        }
    }

    /** A COPY FROM. The change takes the given columns, with no number before them. */
    record Load(Change change, List<Field> columns, HostFunctions functions) implements Command {
        @Override
        public Load map(UnaryOperator<Expr> replacement) {
            return new Load(change.map(replacement), columns, functions);
        }
    }

    /** @param excerpt of those columns, which are the ones that the view shows */
    record Subscribe(String view, List<Field> columns, Excerpt excerpt, HostFunctions functions) implements Command {
        @Override
        public Subscribe map(UnaryOperator<Expr> change) {
            return new Subscribe(view, columns, excerpt.map(change), functions);
        }
    }

    record CreateSchema(Relation schema) implements Command {}

    /** @param column empty for the relation itself, as the text is to remove a comment */
    record Comment(Relation relation, String column, String text) implements Command {}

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

    /**
     * A table as it is to be, with no plan.
     *
     * @param reshapes whether views that read its topic themselves must come to read it so too
     */
    record AlterTable(Relation altered, boolean reshapes) implements Command {}

    record Rename(String tag, Renaming renaming) implements Command {}

    record RenamePool(String name, String newName) implements Command {}

    record ReleaseTransaction(Relation table, String id) implements Command {}

    /** @param uses the names of the relations and functions that its body needs */
    record CreateFunction(Relation function, Set<String> uses) implements Command {}

    record CreateIndex(Relation index) implements Command {}

    record Drop(String tag, List<Relation> relations, boolean cascade) implements Command {}

    /** A new sink, with the plan that computes its view's rows, and any indexes that are to be made for that. */
    record CreateSink(
            String name, String sql, Relation view, Plan plan, List<Relation> indexes, Map<String, String> options)
            implements Command {}

    /** Sets some options of a sink and leaves the others. The relation has them in its text. */
    record AlterSink(Relation sink, Map<String, String> options) implements Command {}

    record Show(Statement.ObjectKind kind, boolean onlyMaterialized) implements Command {}

    record ShowCreate(List<Relation> relations) implements Command {}

    record Describe(Relation relation, List<Field> columns) implements Command {}

    /** Stops a materialized view or a sink where it is, or lets it go on. */
    record Pause(String tag, Relation relation, boolean pauses) implements Command {}

    /** Marks as seen the errors that a materialized view or a sink has now. */
    record Acknowledge(String tag, Relation relation) implements Command {}

    /** Makes a pool, or changes those of its sizes that are given. */
    record SetPool(String tag, String name, String sql, OptionalInt tasks, OptionalInt threads) implements Command {}

    record StartPoolOver(String name) implements Command {}

    record DropPool(String name) implements Command {}

    record ShowPools() implements Command {}

    record ShowTopics() implements Command {}

    /** A statement that finds its work done. */
    record Nothing(String tag) implements Command {}
}
