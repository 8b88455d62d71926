package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.formats.Connector;
import io.riffle.kafka.memory.MemoryBroker;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** Transactions of both kinds, and views that show it if one is seen in part. */
final class Books {
    /** The view {@code books} must be a state that the source has had. */
    static final String STATEMENTS =
            Connector.create("north", "") + Connector.create("south", "") + """
            CREATE MATERIALIZED VIEW IF NOT EXISTS books AS SELECT 0 AS t, id, v FROM north UNION ALL SELECT 1, id, v FROM south;
            CREATE TABLE IF NOT EXISTS debits (id int PRIMARY KEY, n int);
            CREATE TABLE IF NOT EXISTS credits (n int);
            """ + balance("other", 0);

    private static final List<String> TABLES = List.of("north", "south", "unread");

    private final Random random;
    private final Connector connector;
    private final Map<List<Long>, Long> rows = new HashMap<>();
    private final Set<Bag> states = new HashSet<>(Set.of(new Bag()));
    private Bag last = new Bag();
    private int values;

    Books(MemoryBroker broker, Random random) {
        this.random = random;
        this.connector = new Connector(broker);
        broker.createTopic(Connector.MARKERS, 1, Map.of());
        TABLES.subList(0, 2)
                .forEach(table -> broker.createTopic(Connector.topicOf(table), 1 + random.nextInt(3), Map.of()));
    }

    /** A view whose one value must be zero. */
    private static String balance(String pool, int variant) {
        return """
                CREATE OR REPLACE MATERIALIZED VIEW balance WITH (pool = '%s') AS
                SELECT coalesce(sum(n), 0) AS total FROM (SELECT n FROM debits UNION ALL SELECT n FROM credits) AS a%s;
                """.formatted(pool, variant);
    }

    /** The source commits, and its connector delivers some of what it has to, or starts again. */
    void advance() {
        for (int transactions = random.nextInt(3); transactions > 0; transactions--) {
            connector.commit(
                    Stream.generate(this::change).limit(1 + random.nextInt(4)).toArray(Connector.Change[]::new));
            last = new Bag();
            rows.forEach((key, value) -> last.add(List.of(key.get(0), key.get(1), value), 1));
            states.add(last);
        }
        connector.deliver(partition -> random.nextInt(3) > 0, 1 + random.nextInt(8));
        if (random.nextInt(8) == 0) {
            connector.restart(random.nextInt(4));
        }
    }

    private Connector.Change change() {
        int table = random.nextInt(TABLES.size());
        Connector.Change change =
                new Connector.Change(TABLES.get(table), random.nextInt(5), random.nextInt(4) == 0 ? null : ++values);
        if (table < 2) {
            rows.compute(
                    List.of((long) table, (long) change.id()),
                    (key, old) -> change.value() == null ? null : (Long) (long) change.value());
        }
        return change;
    }

    void finish() {
        connector.deliverAll();
    }

    /** A text of statements that keeps the own tables in balance. */
    String ownChange() {
        int id = 2 * ++values;
        return switch (random.nextInt(6)) {
            case 0 -> balance(random.nextBoolean() ? "other" : "main", values);
            case 1 -> "BEGIN; DELETE FROM debits; DELETE FROM credits; COMMIT";
            case 2 -> "BEGIN; UPDATE credits SET n = -n; UPDATE debits SET n = -n; COMMIT";
            case 3 -> "INSERT INTO debits VALUES (%s, %s), (%s, %s)".formatted(id, id, id + 1, -id);
            default ->
                "BEGIN; INSERT INTO debits VALUES (%1$s, %1$s); INSERT INTO credits VALUES (-1), (1 - %1$s); COMMIT"
                        .formatted(id);
        };
    }

    static boolean checks(String view) {
        return view.equals("books") || view.equals("balance");
    }

    void check(String view, Bag found, long epoch) {
        if (view.equals("books")) {
            assertThat(found).as("the books at epoch %s", epoch).isIn(states);
        } else {
            assertThat(found.counts()).as("the balance at epoch %s", epoch).isEqualTo(Map.of(List.of(0L), 1L));
        }
    }

    Bag last() {
        return last;
    }
}
