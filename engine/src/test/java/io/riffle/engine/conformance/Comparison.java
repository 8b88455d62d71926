package io.riffle.engine.conformance;

import io.riffle.core.error.SqlException;
import io.riffle.core.plan.Node;
import io.riffle.engine.TestEngine;
import io.riffle.state.Sizes;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares random queries with PostgreSQL, each as a view and as a one-off SELECT, after each step of a random history.
 * A round is a seed, and has new tables and a few queries.
 */
public final class Comparison {
    public static final int QUERIES_PER_ROUND = 10;
    private static final int STEPS = 4;

    /** The times that steps may have. Some are those of tame values, give or take a millisecond. */
    private static final List<Instant> TIMES = Stream.of(
                    "2023-12-31T23:59:59.999Z",
                    "2024-01-01T00:00:00Z",
                    "2024-01-01T12:00:00Z",
                    "2024-01-01T12:00:00.001Z",
                    "2024-01-02T00:00:00Z",
                    "2024-01-03T00:00:00Z",
                    "2024-03-01T23:59:59Z")
            .map(Instant::parse)
            .toList();

    /** What is counted, to show that queries have it. */
    private static final Map<String, String> FEATURES =
            """
            a window function => \\sOVER\\s
            a temporal filter => now\\(\\)|current_date
            a window in time => tumble\\(|hop\\(
            a function that gives rows => unnest|jsonb_array_elements|generate_series\\(1|_to_recordset|jsonb_path_query\\(
            an aggregate that collects => _agg\\(
            a check of the form that a group shows => AS is_real
            a window that follows a given order => OVER \\(\\) FROM .* s$
            a percentile or a mode => WITHIN GROUP
            a function of CREATE FUNCTION => (scaled|tagged|latest|above)\\(
            a whole row => (to_jsonb?|jsonb?_agg)\\([wx]\\d*[ )]|ROW\\(
            GROUPS, EXCLUDE or IGNORE NULLS => GROUPS|EXCLUDE|IGNORE NULLS
            """.lines().map(line -> line.split(" => ")).collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));

    private final Postgres postgres;
    private final Map<String, Integer> features = new TreeMap<>();
    private Instant now = Instant.EPOCH;
    private final List<String> differences = new ArrayList<>();
    private int queries;
    private int answers;
    private int answersWithRows;

    public Comparison(Postgres postgres) {
        this.postgres = postgres;
    }

    public List<String> differences() {
        return differences;
    }

    public int queries() {
        return queries;
    }

    /** How many queries have each of some features. */
    public Map<String, Integer> features() {
        return features;
    }

    @Override
    public String toString() {
        return "%s queries %s, %s answers of PostgreSQL (%s with rows), %s differences"
                .formatted(queries, features, answers, answersWithRows, differences.size());
    }

    public void round(long seed) throws SQLException {
        round(seed, false);
    }

    /** As a round, with the queries on a {@link Graph} of views that changes between the steps, as they do themselves. */
    public void graph(long seed) throws SQLException {
        round(seed, true);
    }

    private void round(long seed, boolean isGraph) throws SQLException {
        Dice dice = new Dice(seed);
        TestEngine engine = new TestEngine(
                dice.oneIn(2) ? new Sizes(4, 256, 8) : Sizes.DEFAULT,
                seed,
                dice.oneIn(3)
                        ? Optional.of(dice.pick(List.of(Node.TopK.Form.KEPT, Node.TopK.Form.DROPPED)))
                        : Optional.empty());
        // A pool's time never goes back.
        engine.setClock(TIMES.get(0));
        History history = new History(dice, postgres, engine);
        history.createTables();
        boolean startsEmpty = dice.oneIn(3);
        if (!startsEmpty) {
            history.fill();
        }
        Optional<Graph> graph = isGraph ? Optional.of(new Graph(dice, postgres, engine)) : Optional.empty();
        Map<String, Generated> views = new LinkedHashMap<>();
        for (int view = 0; view < QUERIES_PER_ROUND; view++) {
            create(seed, engine, "v" + view, validQuery(dice, graph), graph, views);
        }
        List<Instant> times =
                Stream.generate(() -> dice.pick(TIMES)).limit(STEPS).sorted().toList();
        for (int step = 0; step < STEPS; step++) {
            now = times.get(step);
            engine.setClock(now);
            if (step == 1 && startsEmpty) {
                history.fill();
            } else if (step > 0) {
                history.change();
            }
            if (graph.isPresent()) {
                changeGraph(seed, engine, dice, graph.get(), views);
            }
            // Once the engine is at rest, the rows that have come due by the clock have done so.
            engine.execute("SELECT 1");
            for (String view : List.copyOf(views.keySet())) {
                if (!agrees(seed, engine, view, views.get(view))) {
                    views.remove(view);
                }
            }
        }
    }

    private void create(
            long seed,
            TestEngine engine,
            String name,
            Generated query,
            Optional<Graph> graph,
            Map<String, Generated> views) {
        queries++;
        FEATURES.forEach((feature, pattern) -> features.merge(
                feature, Pattern.compile(pattern).matcher(query.sql()).find() ? 1 : 0, Integer::sum));
        try {
            engine.engine()
                    .execute(
                            "CREATE MATERIALIZED VIEW " + name
                                    + graph.map(Graph::pool).orElse("") + " AS " + query.asView(),
                            List.of());
            views.put(name, query);
        } catch (RuntimeException e) {
            report(seed, "CREATE", query, describe(e));
        }
    }

    private void changeGraph(long seed, TestEngine engine, Dice dice, Graph graph, Map<String, Generated> views)
            throws SQLException {
        graph.change();
        String name = "v" + dice.below(QUERIES_PER_ROUND);
        views.remove(name);
        engine.engine().execute("DROP VIEW IF EXISTS " + name, List.of());
        create(seed, engine, name, validQuery(dice, Optional.of(graph)), Optional.of(graph), views);
        for (Generated check : graph.checks()) {
            Answer expected = check.comparable(postgres.query(check.sql()));
            answers++;
            answersWithRows += expected.rows().isEmpty() ? 0 : 1;
            difference(expected, () -> check.comparable(answer(engine, check.sql())))
                    .ifPresent(difference -> report(seed, "SELECT", check, difference));
        }
    }

    /** Passes over what PostgreSQL cannot plan, such as a full join with no equality or a constant that fails. */
    private Generated validQuery(Dice dice, Optional<Graph> graph) {
        for (int attempt = 0; ; attempt++) {
            Generated drawn = Generated.any(dice);
            Generated query = graph.map(views -> views.over(drawn)).orElse(drawn);
            try {
                postgres.execute("EXPLAIN " + query.forPostgres(now));
                return query;
            } catch (SQLException e) {
                if (attempt > 100) {
                    throw new IllegalStateException("PostgreSQL refuses every query", e);
                }
            }
        }
    }

    private boolean agrees(long seed, TestEngine engine, String view, Generated query) {
        Answer expected;
        try {
            expected = query.comparable(expected(query));
        } catch (SQLException e) {
            report(seed, "PostgreSQL", query, e.getMessage());
            return false;
        }
        answers++;
        answersWithRows += expected.rows().isEmpty() ? 0 : 1;
        Optional<String> ofView = difference(expected, () -> query.comparable(answer(engine, "SELECT * FROM " + view)));
        ofView.ifPresent(difference -> report(seed, "view", query, difference));
        if (ofView.isPresent()) {
            return false;
        }
        Optional<String> once = expected.errors() > 0
                ? unlessItFails(engine, query)
                : difference(expected, () -> query.comparable(answer(engine, query.asSelect(now))));
        once.ifPresent(difference -> report(seed, "SELECT", query, difference));
        return once.isEmpty();
    }

    /** A view goes on without a row that fails, so then PostgreSQL is asked about each row alone. */
    private Answer expected(Generated query) throws SQLException {
        try {
            return postgres.query(query.forPostgres(now));
        } catch (SQLException e) {
            if (query.check() != Generated.Check.ROW_BY_ROW) {
                throw e;
            }
        }
        List<List<String>> rows = new ArrayList<>();
        long errors = 0;
        for (List<String> id : postgres.query("SELECT id FROM wild").rows()) {
            try {
                rows.addAll(postgres.query(query.forPostgres(now) + " WHERE id = " + id.get(0))
                        .rows());
            } catch (SQLException e) {
                errors++;
            }
        }
        return new Answer(
                postgres.query(query.forPostgres(now) + " WHERE false").kinds(), rows, errors);
    }

    private static Optional<String> difference(Answer expected, Supplier<Answer> actual) {
        try {
            return actual.get().differenceFrom(expected);
        } catch (RuntimeException e) {
            return Optional.of(describe(e));
        }
    }

    private static Optional<String> unlessItFails(TestEngine engine, Generated query) {
        try {
            answer(engine, query.asView());
            return Optional.of("an answer where PostgreSQL fails");
        } catch (SqlException e) {
            return Optional.empty();
        }
    }

    private static Answer answer(TestEngine engine, String query) {
        return Answer.of(engine.engine().execute(query, List.of()).get(0));
    }

    private static String describe(RuntimeException failure) {
        List<StackTraceElement> frames = List.of(failure.getStackTrace());
        return failure + " " + frames.subList(0, Math.min(6, frames.size()));
    }

    private void report(long seed, String stage, Generated query, String difference) {
        differences.add("seed " + seed + ", " + stage + ": " + query.sql() + "\n    " + difference);
    }
}
