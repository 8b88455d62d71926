package io.riffle.sql.syntax;

import io.riffle.core.batch.Direction;
import java.util.List;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public sealed interface Statement {
    /** What a name can stand for. */
    enum ObjectKind {
        TABLE,
        VIEW,
        INDEX,
        SINK,
        FUNCTION
    }

    /** What CREATE does when the name is taken. */
    enum IfExists {
        FAIL,
        SKIP,
        REPLACE
    }

    /** A column. One that comes from the message itself has the name of that part as its {@code metadata}, and one from deep in the value has a {@code path}. */
    record ColumnDefinition(
            SqlIdentifier name,
            SqlNode type,
            boolean required,
            @Nullable SqlNode metadata,
            @Nullable SqlNode path) {}

    record Option(SqlIdentifier name, SqlNode value) {}

    record Query(SqlNode query) implements Statement {}

    /** An INSERT, UPDATE or DELETE. */
    record Change(SqlNode change) implements Statement {}

    record Explain(SqlNode query) implements Statement {}

    record ExplainView(SqlIdentifier name) implements Statement {}

    record CreateTable(
            SqlIdentifier name,
            IfExists ifExists,
            List<ColumnDefinition> columns,
            List<SqlNodeList> primaryKeys,
            List<Option> options)
            implements Statement {
        /** Whether it has any of the value's own columns. Else those are found from its topic. */
        public boolean listsColumns() {
            return columns.stream().anyMatch(column -> column.metadata() == null);
        }
    }

    /** An ALTER TABLE. */
    sealed interface AlterTable extends Statement {
        SqlIdentifier name();
    }

    record AddColumn(SqlIdentifier name, IfExists ifExists, ColumnDefinition column) implements AlterTable {}

    record SetTableOptions(SqlIdentifier name, List<Option> options) implements AlterTable {}

    record CreateView(
            SqlIdentifier name,
            IfExists ifExists,
            boolean materialized,
            SqlNodeList columns,
            List<Option> options,
            SqlNode query)
            implements Statement {}

    record IndexColumn(SqlIdentifier name, Direction direction) {}

    record CreateIndex(
            @Nullable SqlIdentifier name, IfExists ifExists, SqlIdentifier relation, List<IndexColumn> columns)
            implements Statement {}

    record CreateSink(SqlIdentifier name, IfExists ifExists, SqlIdentifier view, List<Option> options)
            implements Statement {}

    /** A parameter of a function, or a column of its result. */
    record Parameter(
            @Nullable SqlIdentifier name,
            SqlNode type,
            @Nullable SqlNode fallback) {}

    /**
     * A function in SQL.
     *
     * @param results the one type that it returns, or the columns of its rows
     * @param body a query, or a string that holds one
     */
    record CreateFunction(
            SqlIdentifier name,
            IfExists ifExists,
            List<Parameter> parameters,
            List<Parameter> results,
            boolean givesRows,
            boolean strict,
            SqlNode body)
            implements Statement {}

    /** A function as DROP names it. It needs no parameters if no other has its name. */
    record FunctionName(SqlIdentifier name, @Nullable List<Parameter> parameters) {}

    record DropFunction(List<FunctionName> names, boolean ifExists, boolean cascade) implements Statement {}

    record AlterSink(SqlIdentifier name, List<Option> options) implements Statement {}

    record Drop(ObjectKind kind, List<SqlIdentifier> names, boolean ifExists, boolean cascade) implements Statement {}

    record Show(ObjectKind kind) implements Statement {}

    /** A PAUSE or a RESUME. */
    record Pause(ObjectKind kind, SqlIdentifier name, boolean pauses) implements Statement {}

    /** A statement that changes a pool. */
    sealed interface OnPool extends Statement {
        SqlIdentifier name();
    }

    record CreatePool(SqlIdentifier name, boolean ifNotExists, List<Option> options) implements OnPool {}

    record AlterPool(SqlIdentifier name, List<Option> options) implements OnPool {}

    record StartPoolOver(SqlIdentifier name) implements OnPool {}

    record DropPool(SqlIdentifier name, boolean ifExists) implements OnPool {}

    record ShowPools() implements Statement {}

    record ShowTopics() implements Statement {}

    /** Lets a source's transaction through that is not whole. */
    record ReleaseTransaction(SqlIdentifier table, String id) implements Statement {}

    /** A statement that concerns its session, and no relation. */
    sealed interface OnSession extends Statement {}

    record Begin(boolean onlyReads) implements OnSession {}

    record Commit() implements OnSession {}

    record Rollback() implements OnSession {}
}
