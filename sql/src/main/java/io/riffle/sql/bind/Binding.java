package io.riffle.sql.bind;

import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.plan.Table;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.TimeCondition;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.schema.Stores;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.Spelling;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import io.riffle.sql.system.SystemCatalog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlNode;
import org.jspecify.annotations.Nullable;

/** What all parts of one statement share while it is bound. */
public final class Binding {
    /** Functions that each call the next twice would otherwise take for ever to plan. */
    private static final int MAX_INLINED_CALLS = 10_000;

    private final Schema schema;
    private final Parameters parameters;
    private final boolean isView;
    private boolean readsTime;
    private @Nullable SystemCatalog system;

    private final Columns columns = new Columns();
    private final Stores stores;
    private final Set<String> uses = new TreeSet<>();
    /** The columns of select lists that are quoted literals or NULL, which a UNION or an INSERT may still give a type. */
    private final Map<Expr.Ref, Expr> untyped = new HashMap<>();

    private final List<Expr.Ref> namedColumns = new ArrayList<>();

    private final Set<Expr.Ref> sessionEnds = new HashSet<>();
    private final Map<String, Table> tables = new HashMap<>();

    private final Map<String, List<String>> seen = new TreeMap<>();

    /** What the view whose definition is being taken in saw when it was made. */
    private Map<String, List<String>> seenBefore = Map.of();

    private int depth;
    private int inlinedCalls;

    /** The queries that have not been searched for whole rows yet, and the names that those before may use as such. */
    private final List<SqlNode> unsearched = new ArrayList<>();

    private final Set<String> wholeRows = new HashSet<>();

    private Binding(Schema schema, Parameters parameters, boolean isView) {
        this.schema = schema;
        this.parameters = parameters;
        this.isView = isView;
        this.stores = new Stores(schema, !isView);
    }

    /** What is stored in the view's pool is imported, and other views are replaced by their definitions. */
    public static Binding forView(Schema schema, Parameters parameters) {
        return new Binding(schema, parameters, true);
    }

    /** All that is stored is read from its arrangement. */
    public static Binding forOneRun(Schema schema, Parameters parameters) {
        return new Binding(schema, parameters, false);
    }

    /** All that the plan may call beside what is built in. */
    public HostFunctions functions() {
        return system == null
                ? schema.hostFunctions()
                : new HostFunctions(Columns.concat(
                        schema.hostFunctions().overloads(), system.functions().overloads()));
    }

    /** Takes the name of what is wanted of it. */
    SystemCatalog system(String wanted) {
        if (isView) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("%s is not supported in a view", wanted);
        }
        if (system == null) {
            system = new SystemCatalog(schema, relation -> SystemBinder.columnsOfPlainView(relation, schema));
        }
        return system;
    }

    Parameters parameters() {
        return parameters;
    }

    public Columns columns() {
        return columns;
    }

    public Stores stores() {
        return stores;
    }

    /** The names of the tables, views and functions that were looked up. */
    public Set<String> uses() {
        return uses;
    }

    Schema schema() {
        return schema;
    }

    /** Takes a query that is about to be bound, and lies within no other. */
    void begin(SqlNode query) {
        unsearched.add(query);
    }

    /** Whether the name of an item of FROM may stand for its whole row. */
    boolean mayUseWhole(String table) {
        unsearched.stream().flatMap(WholeRows::namedIn).forEach(wholeRows::add);
        unsearched.clear();
        return wholeRows.contains(table);
    }

    /** Binds the body of a function in the place of a call. */
    <T> T inlining(Relation function, Supplier<T> binder) {
        if (++inlinedCalls > MAX_INLINED_CALLS) {
            throw SqlState.STATEMENT_TOO_COMPLEX.error(
                    "a statement may come to at most %s calls of functions in SQL", MAX_INLINED_CALLS);
        }
        uses.add(function.name());
        return asDefined(function, binder);
    }

    boolean isView() {
        return isView;
    }

    Map<Expr.Ref, Expr> untyped() {
        return untyped;
    }

    /** The column of each name in an expression, in the order in which they were bound. */
    public List<Expr.Ref> namedColumns() {
        return namedColumns;
    }

    /** The ends of sessions. Groups that decide one have it as a key even if nothing reads it, since it says when they are final. */
    Set<Expr.Ref> sessionEnds() {
        return sessionEnds;
    }

    public Relation relation(SqlIdentifier identifier) {
        String name = Syntax.objectName(identifier);
        uses.add(name);
        return schema.find(name)
                .filter(relation ->
                        relation.kind() == Statement.ObjectKind.TABLE || relation.kind() == Statement.ObjectKind.VIEW)
                .orElseThrow(() -> PlacedException.at(
                        identifier,
                        SqlState.UNDEFINED_TABLE,
                        "relation \"%s\" does not exist%s",
                        name,
                        Spelling.hint(
                                name,
                                Columns.concat(
                                        schema.names(Statement.ObjectKind.TABLE),
                                        schema.names(Statement.ObjectKind.VIEW)))));
    }

    /** The table with as many partitions as its topic has now. */
    Table current(Table table) {
        if (table.envelope() == Table.Envelope.BATCHES) {
            return table;
        }
        return tables.computeIfAbsent(
                table.name(), name -> table.withPartitions(TableBinder.partitionsOf(table.topic(), schema)));
    }

    /** For each relation that the statement itself names, the columns that it sees there. */
    public Map<String, List<String>> seen() {
        return seen;
    }

    /** Makes this the binding of a view that stands, which sees no column that has been added since. */
    public Binding again(Relation view) {
        seenBefore = view.seen();
        return this;
    }

    /** Binds the definition of a view that the statement names, likewise. */
    <T> T asDefined(Relation view, Supplier<T> binder) {
        Map<String, List<String>> outer = seenBefore;
        seenBefore = view.seen();
        depth++;
        try {
            return binder.get();
        } finally {
            depth--;
            seenBefore = outer;
        }
    }

    /** Those of a relation's columns that can be named here. */
    List<Scope.Name> visible(String relation, List<Scope.Name> columns) {
        List<String> before = seenBefore.get(relation);
        List<Scope.Name> visible = columns.stream()
                .filter(column -> before == null || before.contains(column.name()))
                .toList();
        if (depth == 0) {
            seen.put(relation, visible.stream().map(Scope.Name::name).toList());
        }
        return visible;
    }

    boolean readsTime() {
        return readsTime;
    }

    Expr now() {
        readsTime = true;
        return isView ? TimeCondition.NOW : parameters.bind(Placeholders.NOW);
    }

    Expr parameter(String name) {
        int number = name.length() > 9 ? 0 : Integer.parseInt(name.substring(1));
        if (number < 1 || number > parameters.count()) {
            throw SqlState.UNDEFINED_PARAMETER.error("there is no parameter %s", name);
        }
        return parameters.bind(number);
    }
}
