package io.riffle.sql;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.bind.Binding;
import io.riffle.sql.bind.FromBinder;
import io.riffle.sql.bind.FunctionBinder;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.parse.Script;
import io.riffle.sql.parse.TableText;
import io.riffle.sql.physical.Planner;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stores;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.calcite.sql.SqlIdentifier;
import org.jspecify.annotations.Nullable;

/** A statement that has been parsed, and can be compiled against a schema. */
public final class SqlStatement {
    private static final Pattern TAG =
            Pattern.compile("(?i)(\\w+)\\s+(?:or\\s+replace\\s+)?((?:materialized\\s+)?\\w+)");

    private final Script script;
    private final Script.Part part;

    private SqlStatement(Script script, Script.Part part) {
        this.script = script;
        this.part = part;
    }

    /**
     * The statements of a text.
     *
     * @throws SqlException at the first syntax error
     */
    public static List<SqlStatement> parse(String text) {
        Script script = new Script(text);
        return script.parse().stream()
                .map(part -> new SqlStatement(script, part))
                .toList();
    }

    /** The plan that keeps all rows of one of Riffle's own tables, arranged by its key. */
    public static Plan planOfTable(Table table, Schema schema) {
        Columns columns = new Columns();
        Rel.Scan scan = FromBinder.scan(table, columns);
        return Planner.forView(
                new Query(scan, table.fields().stream().map(Field::name).toList(), scan.columns(), List.of()),
                columns,
                new Stores(schema, false),
                Optional.empty(),
                1,
                List.of());
    }

    /** Whether a name is taken, so that no function of a user's can have it. */
    public static boolean isBuiltInFunction(String name) {
        return FunctionBinder.isBuiltIn(name);
    }

    /** Plans a view that stands, on what its names mean in a schema. */
    public static Command.CreateView replan(Relation view, Schema schema, Optional<Node.TopK.Form> topKForm) {
        SqlStatement statement = parse(view.sql()).get(0);
        return statement.script.placingFailures(() -> new StatementCompiler(schema, List.of(), topKForm)
                .createView(
                        (Statement.CreateView) statement.part.statement(),
                        view.sql(),
                        Binding.forView(schema, List.of()).again(view)));
    }

    /** Checks a function that stands, on what its names mean in a schema. */
    public static Command.CreateFunction recheck(Relation function, Schema schema) {
        SqlStatement statement = parse(function.sql()).get(0);
        return statement.script.placingFailures(() -> FunctionBinder.check(
                (Statement.CreateFunction) statement.part.statement(),
                function.sql(),
                Binding.forOneRun(schema, List.of()).again(function)));
    }

    public String text() {
        return part.text();
    }

    public boolean onlyReads() {
        Statement statement = part.statement();
        return statement instanceof Statement.Query
                || statement instanceof Statement.Explain
                || statement instanceof Statement.ExplainView
                || statement instanceof Statement.Show
                || statement instanceof Statement.OnSession
                || statement instanceof Statement.ShowPools;
    }

    /** Whether it creates, alters or drops something. */
    public boolean changesSchema() {
        return created().isPresent()
                || createsIndex()
                || part.statement() instanceof Statement.AlterTable
                || part.statement() instanceof Statement.Drop
                || part.statement() instanceof Statement.DropFunction
                || part.statement() instanceof Statement.AlterSink
                || part.statement() instanceof Statement.ReleaseTransaction
                || part.statement() instanceof Statement.Pause
                || part.statement() instanceof Statement.OnPool;
    }

    /** The name that a CREATE statement defines. */
    public Optional<String> created() {
        if (part.statement() instanceof Statement.CreateFunction function) {
            return Optional.of(
                    script.placingFailures(() -> FunctionBinder.nameOf(function.name(), function.parameters())));
        }
        SqlIdentifier name = part.statement() instanceof Statement.CreateTable table
                ? table.name()
                : part.statement() instanceof Statement.CreateView view
                        ? view.name()
                        : part.statement() instanceof Statement.CreateSink sink
                                ? sink.name()
                                : part.statement() instanceof Statement.CreateIndex index ? index.name() : null;
        return Optional.ofNullable(name).map(found -> script.placingFailures(() -> Syntax.objectName(found)));
    }

    /** What it asks of its session, if that is all it does. It cannot be compiled then. */
    public Optional<Statement.OnSession> onSession() {
        return part.statement() instanceof Statement.OnSession own ? Optional.of(own) : Optional.empty();
    }

    /** For one that {@link #changesSchema}: its first words, as PostgreSQL answers with them. */
    public String tag() {
        Matcher words = TAG.matcher(part.text());
        return words.lookingAt()
                ? (words.group(1) + " " + words.group(2).replaceAll("\\s+", " ")).toUpperCase(Locale.ROOT)
                : "ALTER";
    }

    public boolean createsIndex() {
        return part.statement() instanceof Statement.CreateIndex;
    }

    /** The name in a CREATE POOL. */
    public Optional<String> createdPool() {
        return part.statement() instanceof Statement.CreatePool pool
                ? Optional.of(pool.name().getSimple())
                : Optional.empty();
    }

    /** The name in an ALTER TABLE. */
    public Optional<String> alteredTable() {
        return part.statement() instanceof Statement.AlterTable alter
                ? Optional.of(script.placingFailures(() -> Syntax.objectName(alter.name())))
                : Optional.empty();
    }

    /**
     * Whether two CREATE or ALTER statements define the same thing in the same words, however they are laid out. The other may be
     * this one with the columns and options that were found for it.
     */
    public boolean definesSameAs(SqlStatement other) {
        return part.meaning().equals(other.part.meaning()) || TableText.isCompletedBy(part, other.part);
    }

    /**
     * Resolves names and types, and plans what there is to plan.
     *
     * @param parameters for {@code $1} and so on: strings, {@link BigDecimal}s, booleans and nulls
     * @param topKForm the form that all top-k stages of a new view must take, if one is forced
     */
    public Command compile(
            Schema schema, List<? extends @Nullable Object> parameters, Optional<Node.TopK.Form> topKForm) {
        return script.placingFailures(
                () -> new StatementCompiler(schema, parameters, topKForm).compile(part.statement(), part.text()));
    }
}
