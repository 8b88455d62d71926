package io.riffle.app.faults;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import tools.jackson.databind.JsonNode;

/**
 * The load of a fault run, and what must come of it. Money moves among accounts, which move among regions; so balances
 * sum to zero in every state that ever existed.
 */
final class Bank implements AutoCloseable {
    static final int ACCOUNTS = 300;
    static final int LEADERS = 3;
    static final long LARGE = 900_000;
    static final String DEFINITIONS = """
            CREATE TABLE transfers (id bigint, payer int, payee int, amount bigint) WITH (topic = 'transfers');
            CREATE TABLE accounts (id int PRIMARY KEY, region int) WITH (topic = 'accounts');
            CREATE TABLE counter (id int PRIMARY KEY, n int) WITH (partitions = 2);
            INSERT INTO counter VALUES (1, 0);
            CREATE VIEW halves AS
              SELECT payee AS account, amount FROM transfers UNION ALL SELECT payer, -amount FROM transfers;
            CREATE MATERIALIZED VIEW balances AS SELECT account, sum(amount)::bigint AS balance FROM halves GROUP BY account;
            CREATE MATERIALIZED VIEW regions AS
              SELECT region, sum(balance)::bigint AS balance FROM balances JOIN accounts ON id = account GROUP BY region;
            CREATE MATERIALIZED VIEW leaders AS
              SELECT region, row_number() OVER (PARTITION BY region ORDER BY sum(amount) DESC, account) AS place,
                     account, sum(amount)::bigint AS balance
              FROM halves JOIN accounts ON id = account GROUP BY region, account QUALIFY place <= 3;
            CREATE VIEW large AS SELECT id FROM transfers WHERE amount >= 900000;
            CREATE SINK diffs FROM balances WITH (topic = 'diffs', envelope = 'diff');
            CREATE SINK board FROM leaders WITH (topic = 'board', key = 'account');
            CREATE SINK alerts FROM large WITH (topic = 'alerts', envelope = 'append');
            CREATE SINK lake FROM balances WITH (iceberg_table = 'bank.balances', commit_interval = '3s');
            """;

    private static final int REGIONS = 5;
    private static final int TRANSFERS_PER_ROUND = 500;

    private final Topics topics;
    private final Random random;
    private final KafkaProducer<String, String> producer;
    private final Thread thread = new Thread(this::trade, "bank");
    private volatile boolean open = true;
    private long transfers;

    Bank(Topics topics, long seed) throws Exception {
        this.topics = topics;
        this.random = new Random(seed);
        topics.create("transfers", 4);
        topics.create("accounts", 3);
        producer = topics.producer(Map.of("delivery.timeout.ms", 600_000, "max.block.ms", 600_000));
        IntStream.range(0, ACCOUNTS).forEach(this::move);
        producer.flush();
    }

    /** The same view in other words, with its rows arranged otherwise at every second call. */
    static String balancesAgain(int version) {
        return """
                CREATE OR REPLACE MATERIALIZED VIEW balances AS
                SELECT account, (sum(amount) + %d - %d)::bigint AS balance FROM halves GROUP BY account %s
                """.formatted(version, version, version % 2 == 1 ? "ORDER BY balance DESC" : "");
    }

    void start() {
        thread.start();
    }

    private void trade() {
        while (open) {
            for (int each = 0; each < TRANSFERS_PER_ROUND; each++) {
                String transfer = "{\"id\":%d,\"payer\":%d,\"payee\":%d,\"amount\":%d}"
                        .formatted(
                                transfers++,
                                random.nextInt(ACCOUNTS),
                                random.nextInt(ACCOUNTS),
                                random.nextInt(1_000_000));
                producer.send(new ProducerRecord<>("transfers", random.nextInt(4), null, transfer));
            }
            move(random.nextInt(ACCOUNTS));
            // Epochs without a pause would take the cores that a restart needs.
            LockSupport.parkNanos(random.nextInt(1_500_000_000));
        }
    }

    private void move(int account) {
        producer.send(new ProducerRecord<>("accounts", "" + account, "{\"region\":" + random.nextInt(REGIONS) + "}"));
    }

    /** Ends the load, and works out from the topics what each view must hold. */
    Books closeBooks() throws InterruptedException {
        close();
        Map<Long, Long> balances = new TreeMap<>();
        List<Long> large = new ArrayList<>();
        Set<Long> ids = new HashSet<>();
        topics.read("transfers", message -> {
            JsonNode transfer = Client.JSON.readTree(message.value());
            long amount = transfer.get("amount").asLong();
            balances.merge(transfer.get("payer").asLong(), -amount, Long::sum);
            balances.merge(transfer.get("payee").asLong(), amount, Long::sum);
            ids.add(transfer.get("id").asLong());
            if (amount >= LARGE) {
                large.add(transfer.get("id").asLong());
            }
        });
        Check.equal("the transfers in their topic", (long) ids.size(), transfers);
        Map<Long, Long> regionOf = new HashMap<>();
        topics.read(
                "accounts",
                message -> regionOf.put(
                        Long.valueOf(message.key()),
                        Client.JSON.readTree(message.value()).get("region").asLong()));
        return new Books(transfers, balances, regionOf, large.stream().sorted().toList());
    }

    /** What the input comes to. Rows are lists of their values. */
    record Books(long transfers, Map<Long, Long> balanceOf, Map<Long, Long> regionOf, List<Long> large) {
        Set<List<Long>> balances() {
            return pairs(balanceOf);
        }

        Set<List<Long>> regions() {
            Map<Long, Long> sums = new HashMap<>();
            balanceOf.forEach((account, balance) -> sums.merge(regionOf.get(account), balance, Long::sum));
            return pairs(sums);
        }

        Set<List<Long>> leaders() {
            Set<List<Long>> rows = new HashSet<>();
            Map<Long, Long> places = new HashMap<>();
            balanceOf.entrySet().stream()
                    .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                    .forEach(account -> {
                        long region = regionOf.get(account.getKey());
                        long place = places.merge(region, 1L, Long::sum);
                        if (place <= LEADERS) {
                            rows.add(List.of(region, place, account.getKey(), account.getValue()));
                        }
                    });
            return rows;
        }

        private static Set<List<Long>> pairs(Map<Long, Long> map) {
            return map.entrySet().stream()
                    .map(pair -> List.of(pair.getKey(), pair.getValue()))
                    .collect(Collectors.toSet());
        }
    }

    @Override
    public void close() throws InterruptedException {
        open = false;
        thread.join();
        producer.close(Duration.ofSeconds(60));
    }
}
