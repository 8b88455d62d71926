package io.riffle.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.plan.Table;
import io.riffle.engine.formats.Connector;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.sql.schema.Schema;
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
    static final String STATEMENTS = Connector.create("north", "") + Connector.create("south", "") + """
            CREATE MATERIALIZED VIEW IF NOT EXISTS books AS SELECT 0 AS t, id, v FROM north UNION ALL SELECT 1, id, v FROM south;
            CREATE TABLE IF NOT EXISTS debits (id int PRIMARY KEY, n int);
            CREATE TABLE IF NOT EXISTS credits (n int);
            """
            + balance("other", 0, "n FROM debits", "n FROM credits");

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
    private static String balance(String pool, int variant, String debits, String credits) {
        return """
                CREATE OR REPLACE MATERIALIZED VIEW balance WITH (pool = '%s') AS
                  SELECT coalesce(sum(n), 0)::bigint AS total FROM (SELECT %s UNION ALL SELECT %s) AS a%s (n);
                """.formatted(pool, debits, credits, variant);
    }

    /** A table as an instance knows it. Its name, and that of its amount, may have gained an underscore. */
    static Table table(Instance instance, String name) {
        Schema schema = instance.engine().schema();
        return schema.find(name).or(() -> schema.find(name + "_")).orElseThrow().table();
    }

    static String amountOf(Table table) {
        return table.fields().get(table.key().size()).name();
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
    String ownChange(Instance instance) {
        int id = 2 * ++values;
        Table debits = table(instance, "debits");
        Table credits = table(instance, "credits");
        String text = switch (random.nextInt(6)) {
            case 0 -> balance(random.nextBoolean() ? "other" : "main", values, "%2$s FROM %1$s", "%4$s FROM %3$s");
            case 1 -> "BEGIN; DELETE FROM %1$s; DELETE FROM %3$s; COMMIT";
            case 2 -> "BEGIN; UPDATE %3$s SET %4$s = -%4$s; UPDATE %1$s SET %2$s = -%2$s; COMMIT";
            case 3 -> "INSERT INTO %1$s VALUES (%5$s, %5$s), (%5$s + 1, -%5$s)";
            default -> "BEGIN; INSERT INTO %1$s VALUES (%5$s, %5$s); INSERT INTO %3$s VALUES (-1), (1 - %5$s); COMMIT";
        };
        return text.formatted(debits.name(), amountOf(debits), credits.name(), amountOf(credits), id);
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
