package io.riffle.sql;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Explain;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.sql.bind.Binding;
import io.riffle.sql.bind.ChangeBinder;
import io.riffle.sql.bind.ExcerptBinder;
import io.riffle.sql.bind.FunctionBinder;
import io.riffle.sql.bind.IndexBinder;
import io.riffle.sql.bind.Parameters;
import io.riffle.sql.bind.PoolOptions;
import io.riffle.sql.bind.QueryBinder;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.bind.TableBinder;
import io.riffle.sql.bind.TableRedefinition;
import io.riffle.sql.bind.ViewOptions;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.parse.TableText;
import io.riffle.sql.parse.Wording;
import io.riffle.sql.physical.Planner;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;

/** Turns one statement into its command. */
record StatementCompiler(Schema schema, Parameters parameters, Optional<Node.TopK.Form> topKForm) {
    Command compile(Statement statement, String text) {
        if (statement instanceof Statement.Query query) {
            return select(query.query());
        }
        if (statement instanceof Statement.Change change) {
            Binding binding = Binding.forOneRun(schema, parameters);
            ChangeBinder.Bound bound = ChangeBinder.bind(binding, change);
            return new Command.Write(
                    bound.change(),
                    Planner.forOneRun(bound.query(), binding.columns(), binding.stores()),
                    binding.functions());
        }
        if (statement instanceof Statement.Copy copy) {
            return copy(copy);
        }
        if (statement instanceof Statement.Explain explain) {
            Binding binding = Binding.forView(schema, parameters);
            Plan asView = plan(QueryBinder.bind(binding, explain.query()), binding, List.of());
            boolean isFinal = Syntax.formName(explain.query()).equals(Syntax.EMIT_FINAL);
            return new Command.Explain(Columns.concat(
                    Columns.concat(Explain.lines(asView), Explain.state(asView)),
                    isFinal ? List.of() : Explain.reads(select(explain.query()).plan())));
        }
        if (statement instanceof Statement.Describe describe) {
            Relation found = Binding.forOneRun(schema, parameters).relation(describe.name());
            return new Command.Describe(found, columnsOf(found));
        }
        if (statement instanceof Statement.ShowCreate show) {
            return new Command.ShowCreate(named(show.kind(), show.name()));
        }
        if (statement instanceof Statement.Rename rename) {
            return new RenameCompiler(this).rename(rename);
        }
        if (statement instanceof Statement.RenameColumn rename) {
            return new RenameCompiler(this).renameColumn(rename);
        }
        if (statement instanceof Statement.ExplainView explain && explain.analyzes()) {
            return new Command.Explain(schema.monitor().analyze(running(explain.name(), explain.kind())));
        }
        if (statement instanceof Statement.ExplainView explain) {
            Relation view = required(explain.name(), Statement.ObjectKind.VIEW);
            Plan plan = planOf(view);
            return new Command.Explain(Columns.concat(Explain.lines(plan), Explain.state(plan)));
        }
        return definition(statement, text);
    }

    private Command definition(Statement statement, String text) {
        if (statement instanceof Statement.CreateSchema create) {
            return new SchemaCompiler(schema).create(create, text);
        }
        if (statement instanceof Statement.Comment comment) {
            return comment(comment);
        }
        if (statement instanceof Statement.CreateTable create) {
            return isSkipped(create.name(), create.ifExists())
                    ? new Command.Nothing("CREATE TABLE")
                    : createTable(create, text);
        }
        if (statement instanceof Statement.AlterTable alter) {
            Relation before = required(alter.name(), Statement.ObjectKind.TABLE);
            return new Command.AlterTable(
                    new TableRedefinition(before, schema, parameters).alter(alter), TableRedefinition.reshapes(alter));
        }
        if (statement instanceof Statement.CreateView create) {
            return isSkipped(create.name(), create.ifExists())
                    ? new Command.Nothing(create.materialized() ? "CREATE MATERIALIZED VIEW" : "CREATE VIEW")
                    // The stored text must mean the same whenever it is read, so it can have no parameters.
                    : createView(create, text, Binding.forView(schema, Parameters.NONE));
        }
        if (statement instanceof Statement.CreateIndex create) {
            SqlIdentifier name = create.placedName();
            return name != null && isSkipped(name, create.ifExists())
                    ? new Command.Nothing("CREATE INDEX")
                    : new Command.CreateIndex(IndexBinder.bind(create, text, schema));
        }
        if (statement instanceof Statement.CreateFunction create) {
            FunctionBinder.Bound bound = FunctionBinder.create(create, text, schema);
            return new Command.CreateFunction(bound.function(), bound.uses());
        }
        if (statement instanceof Statement.DropFunction drop) {
            return new Command.Drop("DROP FUNCTION", FunctionBinder.dropped(drop, schema), drop.cascade());
        }
        if (statement instanceof Statement.CreateSink create) {
            return isSkipped(create.name(), create.ifExists())
                    ? new Command.Nothing("CREATE SINK")
                    : createSink(create, text);
        }
        if (statement instanceof Statement.AlterSink alter) {
            return alterSink(alter);
        }
        if (statement instanceof Statement.ReleaseTransaction release) {
            return new Command.ReleaseTransaction(required(release.table(), Statement.ObjectKind.TABLE), release.id());
        }
        if (statement instanceof Statement.Acknowledge seen) {
            return new Command.Acknowledge(
                    seen.kind() == Statement.ObjectKind.SINK ? "ALTER SINK" : "ALTER MATERIALIZED VIEW",
                    running(seen.name(), seen.kind()));
        }
        if (statement instanceof Statement.Pause pause) {
            return pause(pause);
        }
        if (statement instanceof Statement.OnPool change) {
            return changePool(change, text);
        }
        if (statement instanceof Statement.ShowPools) {
            return new Command.ShowPools();
        }
        if (statement instanceof Statement.ShowTopics) {
            return new Command.ShowTopics();
        }
        if (statement instanceof Statement.Drop drop) {
            return drop.kind() == Statement.ObjectKind.SCHEMA ? new SchemaCompiler(schema).drop(drop) : drop(drop);
        }
        Statement.Show show = (Statement.Show) statement;
        return new Command.Show(show.kind(), show.onlyMaterialized());
    }

    /** What was found out about the topic is stored as if it had been written. */
    private Command createTable(Statement.CreateTable create, String text) {
        Optional<Relation> before = existing(create.name(), Statement.ObjectKind.TABLE);
        if (before.isPresent()) {
            return new Command.AlterTable(
                    new TableRedefinition(before.get(), schema, parameters).replace(create, text), true);
        }
        TableBinder.Bound bound = TableBinder.bind(create, schema);
        return new Command.CreateTable(
                TableText.complete(text, bound.columns(), bound.key(), bound.options()), bound.table());
    }

    private Command drop(Statement.Drop drop) {
        List<Relation> relations = new ArrayList<>();
        for (SqlIdentifier name : drop.names()) {
            Optional<Relation> found = existing(name, drop.kind());
            if (found.isEmpty() && !drop.ifExists()) {
                throw missing(name, drop.kind());
            }
            found.ifPresent(relations::add);
        }
        return new Command.Drop(
                (relations.stream().anyMatch(Relation::isMaterializedView) ? "DROP MATERIALIZED " : "DROP ")
                        + drop.kind(),
                relations,
                drop.cascade());
    }

    private Command pause(Statement.Pause pause) {
        Relation relation = required(pause.name(), pause.kind());
        boolean isSink = pause.kind() == Statement.ObjectKind.SINK;
        if (!isSink && !relation.isMaterializedView()) {
            throw PlacedException.at(
                    pause.name(), SqlState.WRONG_OBJECT_TYPE, "\"%s\" is not a materialized view", relation.name());
        }
        return new Command.Pause(isSink ? "ALTER SINK" : "ALTER MATERIALIZED VIEW", relation, pause.pauses());
    }

    private Command changePool(Statement.OnPool change, String text) {
        String name = change.name().getSimple();
        if (change instanceof Statement.CreatePool create) {
            PoolOptions options = PoolOptions.of(create.options());
            if (schema.hasPool(name) && !create.ifNotExists()) {
                throw PlacedException.at(change.name(), SqlState.DUPLICATE_OBJECT, "pool \"%s\" already exists", name);
            }
            return schema.hasPool(name)
                    ? new Command.Nothing("CREATE POOL")
                    : new Command.SetPool("CREATE POOL", name, text, options.tasks(), options.threads());
        }
        if (!schema.hasPool(name)) {
            if (change instanceof Statement.DropPool drop && drop.ifExists()) {
                return new Command.Nothing("DROP POOL");
            }
            throw PoolOptions.missing(change.name(), name);
        }
        if (change instanceof Statement.RenamePool rename) {
            return new RenameCompiler(this).renamePool(rename);
        }
        if (change instanceof Statement.AlterPool alter) {
            PoolOptions options = PoolOptions.of(alter.options());
            return new Command.SetPool("ALTER POOL", name, text, options.tasks(), options.threads());
        }
        return change instanceof Statement.StartPoolOver ? new Command.StartPoolOver(name) : new Command.DropPool(name);
    }

    private Command alterSink(Statement.AlterSink alter) {
        Relation sink = required(alter.name(), Statement.ObjectKind.SINK);
        Map<String, String> options = SinkOptions.ofAlter(alter);
        String text = sink.sql();
        for (Map.Entry<String, String> option : options.entrySet()) {
            Wording wording = new Wording(text);
            text = wording.withOption(
                    ((Statement.CreateSink) wording.statement()).options(), option.getKey(), option.getValue());
        }
        return new Command.AlterSink(sink.withSql(text), options);
    }

    /** Several functions may have one name. */
    List<Relation> named(Statement.ObjectKind kind, SqlIdentifier name) {
        List<Relation> found = switch (kind) {
            case FUNCTION -> FunctionBinder.named(Syntax.objectName(name), schema);
            case SCHEMA -> List.of(new SchemaCompiler(schema).required(name));
            case TABLE, VIEW, INDEX, SINK -> List.of(required(name, kind));
        };
        if (found.isEmpty()) {
            throw PlacedException.at(name, SqlState.UNDEFINED_FUNCTION, "function %s does not exist", name);
        }
        return found;
    }

    /** For a table or a view. */
    List<Field> columnsOf(Relation relation) {
        Table table = relation.table();
        return table != null ? table.fields() : planOf(relation).view().fields();
    }

    /** A view or a sink that has a plan of its own running, and so has operators and errors. */
    private Relation running(SqlIdentifier name, Statement.ObjectKind kind) {
        Relation relation = required(name, kind);
        if (relation.plan() == null) {
            throw PlacedException.at(
                    name,
                    SqlState.WRONG_OBJECT_TYPE,
                    kind == Statement.ObjectKind.SINK
                            ? "sink \"%s\" only writes what its materialized view has computed; name that view"
                            : "\"%s\" is not a materialized view",
                    relation.name());
        }
        return relation;
    }

    private Command createSink(Statement.CreateSink create, String text) {
        Relation view = create.ofErrors()
                ? running(create.view(), Statement.ObjectKind.VIEW)
                : required(create.view(), Statement.ObjectKind.VIEW);
        Optional<Command.CreateView> own =
                view.isMaterializedView() ? Optional.empty() : Optional.of(SqlStatement.replan(view, schema, topKForm));
        Plan plan = own.map(Command.CreateView::plan).orElseGet(() -> planOf(view));
        List<Relation> indexes = own.map(Command.CreateView::indexes).orElse(List.of());
        Rel.Emit.Mode mode = SinkOptions.emitMode(create).orElse(null);
        if (mode == Rel.Emit.Mode.FIRST || (mode != null && own.isPresent() && !plan.onlyInserts())) {
            Binding binding = Binding.forView(schema, Parameters.NONE);
            binding.stores().runIn(view.isMaterializedView() ? schema.poolOf(view) : Schema.MAIN_POOL);
            plan = plan(SinkOptions.emitted(create, mode, binding), binding, List.of());
            indexes = binding.stores().madeFor(plan);
        }
        Set<String> topics = namesUnder(List.of(view.name())).stream()
                .flatMap(name -> schema.find(name).map(Relation::table).stream())
                .map(Table::topic)
                .collect(Collectors.toSet());
        return new Command.CreateSink(
                Syntax.objectName(create.name()),
                text,
                view,
                plan,
                indexes,
                SinkOptions.ofCreate(create, plan, topics));
    }

    /** Some names, and those of all that they read, directly or not. */
    private Set<String> namesUnder(Collection<String> names) {
        Set<String> found = new HashSet<>(names);
        for (Deque<String> open = new ArrayDeque<>(names); !open.isEmpty(); ) {
            schema.find(open.remove())
                    .ifPresent(relation ->
                            relation.seen().keySet().stream().filter(found::add).forEach(open::add));
        }
        return found;
    }

    /** The plan that a materialized view runs, or that a plain one would. */
    private Plan planOf(Relation view) {
        Plan running = view.plan();
        return running != null
                ? running
                : SqlStatement.replan(view, schema, topKForm).plan();
    }

    private Plan plan(Query query, Binding binding, List<Integer> slots) {
        return Planner.forView(query, binding.columns(), binding.stores(), topKForm, schema.minBuckets(), slots);
    }

    private Command.Select select(SqlNode query) {
        Binding binding = Binding.forOneRun(schema, parameters);
        Query bound = QueryBinder.bindAnswer(binding, query);
        return new Command.Select(Planner.forOneRun(bound, binding.columns(), binding.stores()), binding.functions());
    }

    private Command copy(Statement.Copy copy) {
        Binding binding = Binding.forOneRun(schema, parameters);
        if (copy instanceof Statement.CopyIn in) {
            ChangeBinder.Bound bound = ChangeBinder.bind(binding, in);
            return new Command.Load(bound.change(), bound.query().fields(), binding.functions());
        }
        Statement.CopyOut out = (Statement.CopyOut) copy;
        if (!out.subscribes()) {
            return select(out.query());
        }
        Map.Entry<Relation, Excerpt> wanted = ExcerptBinder.ofSubscription(binding, out.query());
        return new Command.Subscribe(
                wanted.getKey().name(),
                planOf(wanted.getKey()).view().fields(),
                wanted.getValue(),
                binding.functions());
    }

    private Command comment(Statement.Comment comment) {
        Statement.ObjectKind kind = comment.kind();
        SqlIdentifier column = comment.column();
        if (kind == Statement.ObjectKind.SCHEMA) {
            return new Command.Comment(new SchemaCompiler(schema).required(comment.name()), "", comment.text());
        }
        boolean isView = schema.find(Syntax.objectName(comment.name()))
                .filter(found -> found.kind() == Statement.ObjectKind.VIEW)
                .isPresent();
        Relation relation = required(
                comment.name(), kind != null ? kind : isView ? Statement.ObjectKind.VIEW : Statement.ObjectKind.TABLE);
        if (column != null) {
            TableBinder.places(List.of(column), columnsOf(relation));
        }
        return new Command.Comment(relation, column == null ? "" : column.getSimple(), comment.text());
    }

    Command.CreateView createView(Statement.CreateView create, String text, Binding binding) {
        String name = Syntax.objectName(create.name());
        existing(create.name(), Statement.ObjectKind.VIEW);
        ViewOptions options = ViewOptions.of(create, schema);
        binding.stores().runIn(options.pool());
        Query query = QueryBinder.bindView(binding, create);
        if (namesUnder(binding.uses()).contains(name)) {
            throw PlacedException.at(
                    create.name(), SqlState.INVALID_TABLE_DEFINITION, "view \"%s\" cannot read itself", name);
        }
        Set<String> names = new HashSet<>();
        for (String column : query.names()) {
            if (!names.add(column)) {
                throw PlacedException.at(
                        create.query(), SqlState.DUPLICATE_COLUMN, "column \"%s\" specified more than once", column);
            }
        }
        Plan plan = plan(query, binding, schema.slotsToKeep(name));
        return new Command.CreateView(
                name,
                text,
                create.materialized(),
                plan,
                binding.stores().madeFor(plan),
                binding.uses(),
                binding.seen(),
                options.allowsTruncated(),
                options.pool());
    }

    private boolean isSkipped(SqlIdentifier name, Statement.IfExists ifExists) {
        new SchemaCompiler(schema).checkPlaceOf(name);
        boolean taken = schema.find(Syntax.objectName(name)).isPresent();
        if (taken && ifExists == Statement.IfExists.FAIL) {
            throw PlacedException.at(
                    name, SqlState.DUPLICATE_TABLE, "relation \"%s\" already exists", Syntax.objectName(name));
        }
        return taken && ifExists == Statement.IfExists.SKIP;
    }

    private Optional<Relation> existing(SqlIdentifier name, Statement.ObjectKind kind) {
        Optional<Relation> found = schema.find(Syntax.objectName(name));
        if (found.isPresent() && found.get().kind() != kind) {
            throw PlacedException.at(
                    name,
                    SqlState.WRONG_OBJECT_TYPE,
                    "\"%s\" is not %s %s",
                    found.get().name(),
                    kind == Statement.ObjectKind.INDEX ? "an" : "a",
                    word(kind));
        }
        return found;
    }

    Relation required(SqlIdentifier name, Statement.ObjectKind kind) {
        return existing(name, kind).orElseThrow(() -> missing(name, kind));
    }

    private PlacedException missing(SqlIdentifier name, Statement.ObjectKind kind) {
        String written = Syntax.objectName(name);
        return PlacedException.at(
                name,
                SqlState.UNDEFINED_TABLE,
                "%s \"%s\" does not exist%s",
                word(kind),
                written,
                Spelling.hint(written, schema.names(kind)));
    }

    private static String word(Statement.ObjectKind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }
}
