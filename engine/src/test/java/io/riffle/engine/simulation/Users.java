package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.engine.Result;
import io.riffle.engine.Running;
import io.riffle.kafka.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Statements at random, and the checks that their answers allow. */
final class Users {
    /** Views that say how far each partition has been read, of the own table, and of the last seconds. */
    static final String FIXED = Feeds.TABLES + """
            CREATE TABLE IF NOT EXISTS notes (id int PRIMARY KEY);
            CREATE POOL IF NOT EXISTS other WITH (tasks = 2);
            CREATE MATERIALIZED VIEW IF NOT EXISTS marks AS
              SELECT 0::bigint AS k, p::bigint AS c, max(o) + 1 AS s FROM sale_log GROUP BY p
              UNION ALL SELECT 1, p, max(o) + 1 FROM account_log GROUP BY p;
            CREATE MATERIALIZED VIEW IF NOT EXISTS noted AS SELECT count(*) AS n FROM notes;
            CREATE MATERIALIZED VIEW IF NOT EXISTS lately AS SELECT count(*) AS n FROM sales WHERE at > now() - interval '2 seconds';
            CREATE VIEW IF NOT EXISTS plain AS\s""" + new Query(Query.Shape.ROWS, 1, 0, 0).sql();

    static final List<String> VIEWS = List.of("v0", "v1", "v2", "v3");

    private final World world;
    private final Random random;
    private final Set<Long> written = new TreeSet<>();
    private final Set<Long> perhapsWritten = new TreeSet<>();
    private final Deployer deployer;
    private int sinks;
    private long notes;
    private int readsTogether;

    Users(World world) {
        this.world = world;
        this.random = world.random;
        this.deployer = new Deployer(world);
    }

    int readsTogether() {
        return readsTogether;
    }

    static Optional<Result> attempt(Instance instance, String sql) {
        try {
            List<Result> results = instance.engine().execute(sql, List.of());
            return Optional.of(results.get(results.size() - 1));
        } catch (SqlException e) {
            World.expect(e);
            return Optional.empty();
        }
    }

    void define(Instance instance) {
        if (random.nextInt(6) == 0) {
            deployer.apply(
                    instance,
                    VIEWS.stream()
                            .filter(any -> random.nextInt(3) == 0)
                            .map(name -> replacement(name, VIEWS.indexOf(name)))
                            .toList());
            deployer.read(instance);
            return;
        }
        String view = world.pick(VIEWS);
        String sink = "s" + random.nextInt(sinks + 1);
        attempt(
                instance,
                switch (random.nextInt(32)) {
                    case 0 -> "DROP VIEW " + view + " CASCADE";
                    case 1, 2 -> "ALTER MATERIALIZED VIEW " + view + (random.nextBoolean() ? " PAUSE" : " RESUME");
                    case 3 -> "ALTER SINK " + sink + (random.nextBoolean() ? " PAUSE" : " RESUME");
                    case 4 -> "DROP SINK " + sink;
                    case 5, 6 ->
                        "ALTER POOL %s SET (tasks = %s)"
                                .formatted(random.nextBoolean() ? "main" : "other", 1 + random.nextInt(4));
                    case 7, 8, 9, 10 ->
                        "CREATE SINK s%1$s FROM %2$s WITH (topic = 's%1$s', envelope = 'diff', partitions = 1)"
                                .formatted(sinks++, view);
                    case 11 ->
                        "CREATE SINK s%1$s FROM plain WITH (topic = 's%1$s', envelope = 'diff', partitions = 1)"
                                .formatted(sinks++);
                    case 12 ->
                        "CREATE INDEX i%s ON %s"
                                .formatted(
                                        random.nextInt(3),
                                        random.nextInt(3) == 0 ? "accounts (g)" : view + " (k, s DESC)");
                    case 13 -> "DROP INDEX i" + random.nextInt(3);
                    case 14 -> "ALTER TABLE accounts ADD COLUMN more%s int".formatted(random.nextInt(100));
                    case 15, 16, 17, 18, 19, 20 -> deployer.alteration(instance);
                    default -> replacement(view, VIEWS.indexOf(view));
                });
    }

    /** Takes how many of the first views it may read. */
    String replacement(String view, int below) {
        return "CREATE OR REPLACE MATERIALIZED VIEW %s WITH (allow_truncated = true, pool = '%s') AS %s"
                .formatted(
                        view,
                        random.nextInt(6) == 0 ? "other" : "main",
                        Query.draw(random, below).sql());
    }

    /** An acknowledged write stands for ever, and one that was refused never does. */
    void write(Instance instance) {
        long id = notes++;
        try {
            instance.engine().execute("INSERT INTO notes VALUES (" + id + ")", List.of());
            written.add(id);
        } catch (SqlException e) {
            World.expect(e);
            if (e.state() == SqlState.STATEMENT_COMPLETION_UNKNOWN) {
                perhapsWritten.add(id);
            }
        }
    }

    /** Returns whether there was an answer. */
    boolean readNotes(Instance instance) {
        deployer.read(instance);
        Optional<Bag> answer = attempt(instance, "SELECT 0, id FROM notes UNION ALL SELECT 1, n FROM noted")
                .map(Users::rows);
        answer.ifPresent(rows -> {
            List<Long> ids = rows.tagged(0).counts().keySet().stream()
                    .map(row -> row.get(0))
                    .toList();
            assertThat(ids).containsAll(written).allMatch(id -> written.contains(id) || perhapsWritten.contains(id));
            assertThat(rows.tagged(1).counts()).isEqualTo(Map.of(List.of((long) ids.size()), 1L));
        });
        return answer.isPresent();
    }

    /** One SELECT finds all its views on the same prefixes, and those hold all that was written before it. */
    void readTogether(Instance instance) {
        List<Running> views = instance.engine().views().stream()
                .filter(view ->
                        VIEWS.contains(view.relation().name()) && view.pool().equals("main") && random.nextInt(4) != 0)
                .toList();
        List<Long> freshAfter =
                views.stream().map(view -> view.state().spec().freshAfter()).toList();
        Map<Partition, Long> ends = world.feeds.ends();
        String sql = "SELECT -1, * FROM marks"
                + IntStream.range(0, views.size())
                        .mapToObj(tag -> " UNION ALL SELECT %s, * FROM %s"
                                .formatted(tag, views.get(tag).relation().name()))
                        .collect(Collectors.joining());
        attempt(instance, sql).map(Users::rows).ifPresent(rows -> {
            Map<Partition, Long> cut = new HashMap<>();
            rows.tagged(-1)
                    .counts()
                    .keySet()
                    .forEach(mark -> cut.put(
                            new Partition(
                                    mark.get(0) == 0 ? Feeds.SALES : Feeds.ACCOUNTS,
                                    mark.get(1).intValue()),
                            mark.get(2)));
            ends.forEach((partition, end) -> assertThat(cut.getOrDefault(partition, 0L))
                    .as("fresh in %s", partition)
                    .isGreaterThanOrEqualTo(end));
            for (int tag = 0; tag < views.size(); tag++) {
                Running view = views.get(tag);
                // A view that was replaced meanwhile may have been read in either definition.
                if (instance.engine().views().contains(view)) {
                    assertThat(rows.tagged(tag))
                            .as("%s beside the marks", view.relation().name())
                            .isIn(world.oracle.answersFrom(view.relation().id(), freshAfter.get(tag) + 1, cut));
                    readsTogether++;
                }
            }
        });
    }

    static Bag rows(Result result) {
        Bag rows = new Bag();
        result.rows().forEach(rows::add);
        return rows;
    }
}
