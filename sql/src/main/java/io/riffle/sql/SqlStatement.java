package io.riffle.sql;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.QuotingFunctions;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.bind.Binding;
import io.riffle.sql.bind.FromBinder;
import io.riffle.sql.bind.FunctionBinder;
import io.riffle.sql.bind.Parameters;
import io.riffle.sql.bind.PoolOptions;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.bind.ViewOptions;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.parse.Script;
import io.riffle.sql.parse.TableText;
import io.riffle.sql.physical.Planner;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stores;
import io.riffle.sql.syntax.RelationNames;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import io.riffle.sql.system.SystemRelations;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.parser.SqlParserPos;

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
        return statement.script.placingFailures(() -> new StatementCompiler(schema, Parameters.NONE, topKForm)
                .createView(
                        (Statement.CreateView) statement.part.statement(),
                        view.sql(),
                        Binding.forView(schema, Parameters.NONE).again(view)));
    }

    /** Those of a table or a view. Anything else has none. */
    public static List<Field> columnsOf(Relation relation, Schema schema) {
        return relation.table() == null && relation.kind() != Statement.ObjectKind.VIEW
                ? List.of()
                : new StatementCompiler(schema, Parameters.NONE, Optional.empty()).columnsOf(relation);
    }

    /** Checks a function that stands, on what its names mean in a schema. */
    public static Command.CreateFunction recheck(Relation function, Schema schema) {
        SqlStatement statement = parse(function.sql()).get(0);
        FunctionBinder.Bound bound = statement.script.placingFailures(() -> FunctionBinder.check(
                (Statement.CreateFunction) statement.part.statement(),
                function.sql(),
                Binding.forOneRun(schema, Parameters.NONE).again(function)));
        return new Command.CreateFunction(bound.function(), bound.uses());
    }

    public String text() {
        return part.text();
    }

    /** Where it begins in the text that it was parsed from, as an index of a string. */
    public int start() {
        return part.start();
    }

    public boolean onlyReads() {
        Statement statement = part.statement();
        return statement instanceof Statement.Query
                || statement instanceof Statement.CopyOut
                || statement instanceof Statement.ShowTopics
                || statement instanceof Statement.Explain
                || statement instanceof Statement.ExplainView
                || statement instanceof Statement.Show
                || statement instanceof Statement.ShowCreate
                || statement instanceof Statement.Describe
                || statement instanceof Statement.OnSession
                || statement instanceof Statement.ShowPools;
    }

    /** Whether it creates, alters or drops something. */
    public boolean changesSchema() {
        return created().isPresent()
                || createsIndex()
                || part.statement() instanceof Statement.Comment
                || part.statement() instanceof Statement.AlterTable
                || part.statement() instanceof Statement.Drop
                || part.statement() instanceof Statement.DropFunction
                || part.statement() instanceof Statement.AlterSink
                || part.statement() instanceof Statement.Rename
                || part.statement() instanceof Statement.RenameColumn
                || part.statement() instanceof Statement.ReleaseTransaction
                || part.statement() instanceof Statement.Pause
                || part.statement() instanceof Statement.Acknowledge
                || part.statement() instanceof Statement.OnPool;
    }

    /** The name that a CREATE statement defines. */
    public Optional<String> created() {
        if (part.statement() instanceof Statement.CreateSchema schema) {
            return Optional.of(script.placingFailures(() -> Syntax.schemaName(schema.name())));
        }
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
                                : part.statement() instanceof Statement.CreateIndex index ? index.placedName() : null;
        return Optional.ofNullable(name).map(found -> script.placingFailures(() -> Syntax.objectName(found)));
    }

    /** What it asks of its session, if that is all it does. It cannot be compiled then. */
    public Optional<Statement.OnSession> onSession() {
        return part.statement() instanceof Statement.OnSession own ? Optional.of(own) : Optional.empty();
    }

    /** For one that {@link #changesSchema}: its first words, as PostgreSQL answers with them. */
    public String tag() {
        if (part.statement() instanceof Statement.Comment) {
            return "COMMENT";
        }
        Matcher words = TAG.matcher(part.meaning().isEmpty() ? part.text() : part.meaning());
        return words.lookingAt()
                ? (words.group(1) + " " + words.group(2).replaceAll("\\s+", " ")).toUpperCase(Locale.ROOT)
                : "ALTER";
    }

    /** Whether it is a SELECT, or a COPY of one. */
    public boolean isQuery() {
        return part.statement() instanceof Statement.Query || part.statement() instanceof Statement.CopyOut;
    }

    /** Whether it changes the rows of a table. */
    public boolean writes() {
        return part.statement() instanceof Statement.Change || part.statement() instanceof Statement.CopyIn;
    }

    /** Those that tell how Riffle is doing do not count, so that they can be read while Kafka is away. */
    public boolean namesRelations() {
        return new RelationNames(part.statement())
                .used().stream()
                        .map(name -> name.names.get(name.names.size() - 1))
                        .anyMatch(name -> !name.startsWith("riffle_")
                                || SystemRelations.find("pg_catalog." + name).isEmpty());
    }

    /** Whether it is a COPY of a SUBSCRIBE. */
    public boolean subscribes() {
        return part.statement() instanceof Statement.CopyOut copy && copy.subscribes();
    }

    /** Whether it is a change with RETURNING. */
    public boolean returnsChanges() {
        return part.statement() instanceof Statement.Change change
                && !change.returning().isEmpty();
    }

    /** The options of a COPY. */
    public Optional<Map<String, String>> copyOptions() {
        return part.statement() instanceof Statement.Copy copy ? Optional.of(copy.options()) : Optional.empty();
    }

    /** The highest number that a parameter has. */
    public int parameterCount() {
        return part.parameters();
    }

    /** The statement with the schema written before each name that the caller's search path finds outside public. */
    public SqlStatement qualified(Schema schema) {
        if (schema.caller().settings().searchPath().equals(List.of(Schema.PUBLIC))) {
            return this;
        }
        List<String> path = schema.searchPath();
        RelationNames names = new RelationNames(part.statement());
        Map<SqlParserPos, String> schemas = new HashMap<>();
        for (SqlIdentifier name : Columns.concat(names.made(), names.used())) {
            boolean isNew = names.made().contains(name);
            if (name.isSimple()
                    && (isNew
                            || SystemRelations.find("pg_catalog." + name.getSimple())
                                    .isEmpty())) {
                String found = path.stream()
                        .filter(each -> isNew
                                || schema.find(Syntax.inSchema(each, name.getSimple()))
                                        .isPresent())
                        .findFirst()
                        .or(() -> path.stream().findFirst())
                        .orElseGet(() -> isNew ? "" : "pg_catalog");
                if (found.isEmpty()) {
                    throw SqlState.INVALID_SCHEMA_NAME.error("no schema has been selected to create in");
                }
                if (!found.equals(Schema.PUBLIC)) {
                    schemas.put(name.getParserPosition(), QuotingFunctions.name(found) + ".");
                }
            }
        }
        if (schemas.isEmpty()) {
            return this;
        }
        Script written = script.inserting(part, schemas);
        return new SqlStatement(written, written.parse().get(0));
    }

    public boolean createsIndex() {
        return part.statement() instanceof Statement.CreateIndex;
    }

    /** Whether it is a CREATE OR REPLACE. */
    public boolean replaces() {
        Statement statement = part.statement();
        return Statement.IfExists.REPLACE
                == (statement instanceof Statement.CreateTable table
                        ? table.ifExists()
                        : statement instanceof Statement.CreateView view
                                ? view.ifExists()
                                : statement instanceof Statement.CreateFunction function
                                        ? function.ifExists()
                                        : Statement.IfExists.FAIL);
    }

    /** This CREATE statement as one that takes the place of whatever has its name. Its text stays. */
    public SqlStatement replacing() {
        Statement.IfExists replace = Statement.IfExists.REPLACE;
        Statement changed = part.statement();
        if (changed instanceof Statement.CreateTable table) {
            changed = new Statement.CreateTable(
                    table.name(), replace, table.columns(), table.primaryKeys(), table.watermarks(), table.options());
        } else if (changed instanceof Statement.CreateView view) {
            changed = new Statement.CreateView(
                    view.name(), replace, view.materialized(), view.columns(), view.options(), view.query());
        } else if (changed instanceof Statement.CreateSink sink) {
            changed = new Statement.CreateSink(sink.name(), replace, sink.view(), sink.ofErrors(), sink.options());
        } else if (changed instanceof Statement.CreateFunction old) {
            changed = new Statement.CreateFunction(
                    old.name(), replace, old.parameters(), old.results(), old.givesRows(), old.strict(), old.body());
        }
        return new SqlStatement(
                script, new Script.Part(changed, part.text(), part.meaning(), part.start(), part.parameters()));
    }

    /** What kind of relation it creates. */
    public Optional<Statement.ObjectKind> createdKind() {
        Statement statement = part.statement();
        return Optional.ofNullable(
                statement instanceof Statement.CreateTable
                        ? Statement.ObjectKind.TABLE
                        : statement instanceof Statement.CreateView
                                ? Statement.ObjectKind.VIEW
                                : statement instanceof Statement.CreateSink
                                        ? Statement.ObjectKind.SINK
                                        : statement instanceof Statement.CreateIndex
                                                ? Statement.ObjectKind.INDEX
                                                : statement instanceof Statement.CreateFunction
                                                        ? Statement.ObjectKind.FUNCTION
                                                        : statement instanceof Statement.CreateSchema
                                                                ? Statement.ObjectKind.SCHEMA
                                                                : null);
    }

    /** The names of the relations that a definition reads, and of the functions that it may call, without their types. */
    public List<String> mentions() {
        Statement statement = part.statement();
        return script.placingFailures(() -> {
            if (statement instanceof Statement.CreateView || statement instanceof Statement.CreateFunction) {
                try {
                    List<String> names = new ArrayList<>();
                    QueryText.variants(text(), query -> {
                        names.addAll(query.mentions());
                        return List.of();
                    });
                    return names;
                } catch (SqlException e) {
                    // Compiling it says what is wrong with the function's body.
                    return List.of();
                }
            }
            return statement instanceof Statement.CreateTable table
                    ? table.defaults().values().stream()
                            .flatMap(value -> Syntax.walk(value.value()))
                            .map(Syntax::functionName)
                            .toList()
                    : new RelationNames(statement)
                            .used().stream().map(Syntax::objectName).toList();
        });
    }

    /** Whether it is a view that accepts the loss of input which has expired. */
    public boolean allowsTruncated() {
        return part.statement() instanceof Statement.CreateView view
                && script.placingFailures(() -> ViewOptions.allowsTruncated(view));
    }

    /** The topic and the Iceberg table that a CREATE SINK names, as options. */
    public Map<String, String> sinkTarget() {
        Map<String, String> target = new HashMap<>();
        if (part.statement() instanceof Statement.CreateSink sink) {
            sink.options().forEach(option -> target.put(option.name().getSimple(), Syntax.text(option.value())));
        }
        target.keySet().retainAll(List.of(SinkOptions.TOPIC, SinkOptions.TABLE));
        return target;
    }

    public boolean comments() {
        return part.statement() instanceof Statement.Comment;
    }

    /** The sizes that a CREATE POOL or an ALTER POOL gives, whether or not the pool is there. */
    public Optional<Command.SetPool> poolSizes() {
        List<Statement.Option> written = part.statement() instanceof Statement.CreatePool create
                ? create.options()
                : part.statement() instanceof Statement.AlterPool alter ? alter.options() : null;
        return Optional.ofNullable(written)
                .map(options -> script.placingFailures(() -> PoolOptions.of(options)))
                .map(sizes -> new Command.SetPool(
                        tag(),
                        ((Statement.OnPool) part.statement()).name().getSimple(),
                        text(),
                        sizes.tasks(),
                        sizes.threads()));
    }

    /** A failure of the statement as a whole, placed at its start unless it has a place. */
    public SqlException placed(SqlException failure) {
        return script.placeAt(failure, part.start());
    }

    /** Its words, in a form that does not depend on their layout. */
    public String meaning() {
        return part.meaning();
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
     * @param parameters for {@code $1} and so on
     * @param topKForm the form that all top-k stages of a new view must take, if one is forced
     */
    public Command compile(Schema schema, Parameters parameters, Optional<Node.TopK.Form> topKForm) {
        return script.placingFailures(
                () -> new StatementCompiler(schema, parameters, topKForm).compile(part.statement(), part.text()));
    }
}
