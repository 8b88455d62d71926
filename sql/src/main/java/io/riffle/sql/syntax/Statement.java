package io.riffle.sql.syntax;

import io.riffle.core.batch.Direction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public sealed interface Statement {
    /** What a name can stand for. */
    enum ObjectKind {
        TABLE,
        VIEW,
        INDEX,
        SINK,
        FUNCTION,
        SCHEMA
    }

    /** What CREATE does when the name is taken. */
    enum IfExists {
        FAIL,
        SKIP,
        REPLACE
    }

    /**
     * A column.
     *
     * @param metadata the part of the message itself that it comes from
     * @param path where it lies deep in the value
     * @param field what messages call it, if that is not its name
     */
    record ColumnDefinition(
            SqlIdentifier name,
            SqlNode type,
            String typeText,
            boolean required,
            @Nullable SqlNode metadata,
            @Nullable SqlNode path,
            @Nullable SqlNode field,
            @Nullable Default fallback) {}

    record Default(SqlNode value, String text) {}

    record Watermark(SqlIdentifier column, SqlNode value) {}

    record Option(SqlIdentifier name, SqlNode value) {}

    record Query(SqlNode query) implements Statement {}

    /** An INSERT, UPDATE or DELETE. */
    sealed interface Change extends Statement {
        Target target();

        /** Empty if it has no RETURNING. */
        List<SqlNode> returning();
    }

    record Target(SqlIdentifier name, @Nullable SqlIdentifier alias) {}

    record Assignments(List<SqlNode> columns, List<SqlNode> values) {}

    /** @param update null for DO NOTHING */
    record OnConflict(
            SqlParserPos pos,
            @Nullable SqlNodeList key,
            @Nullable SqlIdentifier constraint,
            @Nullable Assignments update,
            @Nullable SqlNode where) {}

    /** @param source null for DEFAULT VALUES */
    record Insert(
            Target target,
            @Nullable SqlNodeList columns,
            @Nullable SqlNode source,
            @Nullable OnConflict onConflict,
            List<SqlNode> returning)
            implements Change {}

    record Update(
            Target target,
            Assignments set,
            @Nullable SqlNode from,
            @Nullable SqlNode where,
            List<SqlNode> returning) implements Change {}

    record Delete(
            Target target,
            @Nullable SqlNode using,
            @Nullable SqlNode where,
            List<SqlNode> returning) implements Change {}

    /** A COPY, whose rows go through the connection. */
    sealed interface Copy extends Statement {
        Map<String, String> options();
    }

    record CopyIn(SqlIdentifier table, @Nullable SqlNodeList columns, Map<String, String> options) implements Copy {}

    record CopyOut(SqlNode query, boolean subscribes, Map<String, String> options) implements Copy {}

    record CreateSchema(SqlIdentifier name, IfExists ifExists) implements Statement {}

    /**
     * @param kind null for one on a column
     * @param text empty to remove it
     */
    record Comment(
            @Nullable ObjectKind kind,
            SqlIdentifier name,
            @Nullable SqlIdentifier column,
            String text) implements Statement {}

    record Explain(SqlNode query) implements Statement {}

    /** @param analyzes whether it asks what each operator has done, which it may of a sink too */
    record ExplainView(ObjectKind kind, SqlIdentifier name, boolean analyzes) implements Statement {}

    record CreateTable(
            SqlIdentifier name,
            IfExists ifExists,
            List<ColumnDefinition> columns,
            List<SqlNodeList> primaryKeys,
            List<Watermark> watermarks,
            List<Option> options)
            implements Statement {
        /** By the names of their columns. */
        public Map<String, Default> defaults() {
            Map<String, Default> all = new HashMap<>();
            columns.forEach(column -> all.compute(column.name().getSimple(), (unused, none) -> column.fallback()));
            return all;
        }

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

    record ResetTableOptions(SqlIdentifier name, SqlNodeList options) implements AlterTable {}

    /** An ALTER TABLE on a column that is there. */
    sealed interface AlterColumn extends AlterTable {
        SqlIdentifier column();
    }

    record DropColumn(SqlIdentifier name, SqlIdentifier column, boolean ifExists) implements AlterColumn {}

    record SetColumnType(
            SqlIdentifier name,
            SqlIdentifier column,
            String typeText,
            @Nullable SqlNode using) implements AlterColumn {}

    record SetColumnDefault(
            SqlIdentifier name,
            SqlIdentifier column,
            @Nullable Default fallback) implements AlterColumn {}

    record SetColumnRequired(SqlIdentifier name, SqlIdentifier column, boolean required) implements AlterColumn {}

    /** @param parameters those of a function, unless no other has its name */
    record Rename(
            ObjectKind kind, SqlIdentifier name, @Nullable List<Parameter> parameters, SqlIdentifier to)
            implements Statement {}

    record RenameColumn(ObjectKind kind, SqlIdentifier name, SqlIdentifier column, SqlIdentifier to)
            implements Statement {}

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
            implements Statement {

        /** Its name in the schema of its relation. */
        public @Nullable SqlIdentifier placedName() {
            return name == null
                    ? null
                    : new SqlIdentifier(
                            relation.setName(relation.names.size() - 1, name.names.get(name.names.size() - 1)).names,
                            name.getParserPosition());
        }
    }

    record CreateSink(SqlIdentifier name, IfExists ifExists, SqlIdentifier view, boolean ofErrors, List<Option> options)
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

    record Show(ObjectKind kind, boolean onlyMaterialized) implements Statement {}

    record ShowCreate(ObjectKind kind, SqlIdentifier name) implements Statement {}

    record Describe(SqlIdentifier name) implements Statement {}

    record Acknowledge(ObjectKind kind, SqlIdentifier name) implements Statement {}

    /** A PAUSE or a RESUME. */
    record Pause(ObjectKind kind, SqlIdentifier name, boolean pauses) implements Statement {}

    /** A statement that changes a pool. */
    sealed interface OnPool extends Statement {
        SqlIdentifier name();
    }

    record CreatePool(SqlIdentifier name, boolean ifNotExists, List<Option> options) implements OnPool {}

    record AlterPool(SqlIdentifier name, List<Option> options) implements OnPool {}

    record StartPoolOver(SqlIdentifier name) implements OnPool {}

    record RenamePool(SqlIdentifier name, SqlIdentifier to) implements OnPool {}

    record DropPool(SqlIdentifier name, boolean ifExists) implements OnPool {}

    record ShowPools() implements Statement {}

    record ShowTopics() implements Statement {}

    /** Lets a source's transaction through that is not whole. */
    record ReleaseTransaction(SqlIdentifier table, String id) implements Statement {}

    /** A statement that concerns its session, and no relation. */
    sealed interface OnSession extends Statement {}

    record Begin(@Nullable Boolean onlyReads) implements OnSession {}

    record Commit() implements OnSession {}

    record Rollback() implements OnSession {}

    record Savepoint(String name) implements OnSession {}

    record ReleaseSavepoint(String name) implements OnSession {}

    record RollbackTo(String name) implements OnSession {}

    /** @param value null for the one that the session began with */
    record Set(String tag, String name, @Nullable String value, boolean isLocal) implements OnSession {}

    record ResetAll() implements OnSession {}

    /** @param name null for all */
    record ShowSetting(@Nullable String name) implements OnSession {}

    /** @param name null for all */
    record Deallocate(@Nullable String name) implements OnSession {}

    record DiscardAll() implements OnSession {}

    record CloseAll() implements OnSession {}

    /** Pools of connections send it before they lend one again. */
    record Unlisten() implements OnSession {}
}
