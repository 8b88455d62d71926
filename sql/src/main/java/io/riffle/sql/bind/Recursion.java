package io.riffle.sql.bind;

import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlState;
import io.riffle.core.expr.Evaluator;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.Forms;
import io.riffle.core.expr.Placeholders;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import io.riffle.sql.logical.Columns;
import io.riffle.sql.logical.Query;
import io.riffle.sql.logical.Rel;
import io.riffle.sql.logical.Sequence;
import io.riffle.sql.physical.Planner;
import io.riffle.sql.syntax.PlacedException;
import io.riffle.sql.syntax.RelationNames;
import io.riffle.sql.syntax.Statement;
import io.riffle.sql.syntax.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlSetOperator;
import org.apache.calcite.sql.SqlWithItem;
import org.jspecify.annotations.Nullable;

/**
 * Works out a query of WITH RECURSIVE while its statement is bound, round by round. So it may read only constants and the system's
 * relations, which is what drivers need it for.
 */
record Recursion(Binding binding, Scope scope, SqlWithItem item) {

    private static final int MAX_ROUNDS = 1000;
    private static final int MAX_ROWS = 100_000;

    /** Constant rows, in their order. */
    private record Rows(Columns columns, List<Field> fields, List<List<Expr.Literal>> rows) implements Supplier<Query> {
        @Override
        public Query get() {
            List<Expr.Ref> shown =
                    fields.stream().map(field -> columns.fresh(field.type())).toList();
            Expr.Ref number = columns.fresh(Type.INTEGER);
            List<List<Expr.Literal>> numbered = IntStream.range(0, rows.size())
                    .mapToObj(place ->
                            Columns.concat(rows.get(place), List.of(Expr.Literal.of((long) place, Type.INTEGER))))
                    .toList();
            return new Query(
                    new Rel.Rows(Columns.concat(shown, List.of(number)), numbered),
                    fields.stream().map(Field::name).toList(),
                    shown,
                    List.of(),
                    Sequence.numberedBy(number));
        }
    }

    /** Null unless the query reads itself. */
    @Nullable
    Supplier<Query> rows() {
        List<String> name = item.name.names;
        if (!item.recursive.booleanValue()
                || new RelationNames(new Statement.Query(item.query))
                        .used().stream().noneMatch(used -> used.names.equals(name))) {
            return null;
        }
        if (binding.isView() || item.query.getKind() != SqlKind.UNION) {
            throw unsupported();
        }
        boolean keepsCopies = ((SqlSetOperator) ((SqlCall) item.query).getOperator()).isAll();
        Query first = start();
        if (keepsCopies && !Columns.free(first.rel()).isEmpty() && !scansIn(first.rel())) {
            return this::unlessItRecurs;
        }
        List<Field> fields = first.fields();
        Set<List<Expr.Literal>> seen = new HashSet<>();
        List<List<Expr.Literal>> all = new ArrayList<>();
        Query next = first;
        for (int round = 0; round < MAX_ROUNDS && all.size() <= MAX_ROWS; round++) {
            List<List<Expr.Literal>> found = run(next, fields).stream()
                    .filter(row -> keepsCopies
                            || seen.add(row.stream()
                                    .map(value -> Evaluator.constant(value.canonical()))
                                    .toList()))
                    .toList();
            all.addAll(found);
            if (found.isEmpty() && round > 0) {
                return new Rows(binding.columns(), fields, all);
            }
            next = step(new Rows(binding.columns(), fields, found));
        }
        throw PlacedException.at(
                item,
                SqlState.PROGRAM_LIMIT_EXCEEDED,
                "WITH RECURSIVE may take at most %s rounds, and give %s rows",
                MAX_ROUNDS,
                MAX_ROWS);
    }

    private Query start() {
        return QueryBinder.bind(binding, Syntax.operands(item.query).get(0), scope);
    }

    private Query step(Supplier<Query> before) {
        return QueryBinder.bind(binding, Syntax.operands(item.query).get(1), scope.defining(item, before));
    }

    /** One that reads an outer query cannot be worked out beforehand. Its start is all of it, or else the statement fails. */
    private Query unlessItRecurs() {
        Query first = start();
        Expr.Ref count = binding.columns().fresh(Type.BIGINT);
        Rel more = new Rel.Group(
                step(this::start).rel(), List.of(), List.of(new Rel.Call(count, "count", null, false)), true, 0);
        Expr failure = Expr.test(
                Forms.FAIL,
                new Expr.Literal(SqlState.FEATURE_NOT_SUPPORTED.name(), Type.TEXT),
                new Expr.Literal("WITH RECURSIVE that reads an outer query is not supported", Type.TEXT));
        Expr isNone = Expr.test(
                Forms.CASE, Expr.test(Forms.EQUALS, count, Expr.Literal.of(0L, Type.BIGINT)), Expr.TRUE, failure);
        return first.on(new Rel.Join(Rel.JoinKind.INNER, first.rel(), more.where(List.of(isNone)), Expr.TRUE)
                .keep(first.rel().columns()));
    }

    private PlacedException unsupported() {
        return PlacedException.at(
                item,
                SqlState.FEATURE_NOT_SUPPORTED,
                "WITH RECURSIVE is not supported, but for a UNION in a SELECT that reads none of your relations");
    }

    /** None if it has parameters whose values are not known yet. */
    private List<List<Expr.Literal>> run(Query query, List<Field> fields) {
        if (query.shown().size() != fields.size()) {
            throw PlacedException.at(
                    item, SqlState.SYNTAX_ERROR, "all parts of UNION must have the same number of columns");
        }
        if (!Columns.free(query.rel()).isEmpty() || scansIn(query.rel())) {
            throw unsupported();
        }
        List<Expr> given = QueryBinder.outputs(binding, query);
        List<Expr> values = IntStream.range(0, fields.size())
                .mapToObj(place ->
                        PlacedException.placing(item, () -> Coercions.assign(given.get(place), fields.get(place))))
                .toList();
        List<Expr.Ref> shown = binding.columns().fresh(values);
        Plan plan = Planner.forOneRun(
                new Query(query.rel().extend(shown, values), query.names(), shown, query.order(), query.sequence()),
                binding.columns(),
                binding.stores());
        List<Expr> open = new ArrayList<>();
        plan.map(expr -> {
            Placeholders.in(expr).forEach(open::add);
            return expr;
        });
        return binding.parameters().pinned().addAll(open)
                ? List.of()
                : literals(binding.schema().rowsOf(plan, binding.functions()), fields);
    }

    private static boolean scansIn(Rel rel) {
        return rel instanceof Rel.Scan || rel.inputs().stream().anyMatch(Recursion::scansIn);
    }

    private static List<List<Expr.Literal>> literals(List<Batch> batches, List<Field> fields) {
        List<List<Expr.Literal>> rows = new ArrayList<>();
        for (Batch batch : batches) {
            for (int row = 0; row < batch.size() && rows.size() <= MAX_ROWS; row++) {
                List<Expr.Literal> values = new ArrayList<>();
                for (Field field : fields) {
                    values.add(Expr.Literal.of(
                            Values.get(batch.column(values.size()), field.type().kind(), row), field.type()));
                }
                rows.addAll(Collections.nCopies((int) Math.min(batch.diffs().get(row), MAX_ROWS + 1), values));
            }
        }
        return rows;
    }
}
