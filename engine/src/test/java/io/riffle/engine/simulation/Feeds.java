package io.riffle.engine.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.MemoryBroker;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The users' topics, with all that was ever written to them. */
final class Feeds {
    static final String SALES = "sales";
    static final String ACCOUNTS = "accounts";
    static final String TABLES = """
            CREATE TABLE IF NOT EXISTS sales (a int, n int, at timestamptz METADATA FROM 'timestamp') WITH (topic = 'sales');
            CREATE TABLE IF NOT EXISTS accounts (id int PRIMARY KEY, g int) WITH (topic = 'accounts', allow_truncated = true);
            CREATE TABLE IF NOT EXISTS sale_log (p int METADATA FROM 'partition', o bigint METADATA FROM 'offset') WITH (topic = 'sales');
            CREATE TABLE IF NOT EXISTS account_log (p int METADATA FROM 'partition', o bigint METADATA FROM 'offset') WITH (topic = 'accounts');
            """;

    record Sale(long account, long amount) {}

    /** With no group it deletes the account. */
    private record Change(long order, long account, Long group) {}

    private final MemoryBroker broker;
    private final Random random;
    private final Map<Partition, List<Sale>> sales = new HashMap<>();
    private final Map<Partition, List<Change>> changes = new HashMap<>();
    private long sent;

    Feeds(MemoryBroker broker, Random random) {
        this.broker = broker;
        this.random = random;
        broker.createTopic(SALES, 1 + random.nextInt(4), Map.of());
        broker.createTopic(ACCOUNTS, 1 + random.nextInt(3), Map.of());
    }

    List<Partition> partitions(String topic) {
        return Partition.of(topic, broker.describe(topic).orElseThrow().partitions());
    }

    Map<Partition, Long> ends() {
        return Stream.of(SALES, ACCOUNTS)
                .flatMap(topic -> partitions(topic).stream())
                .collect(Collectors.toMap(each -> each, broker::end));
    }

    /** An account's messages go to any partition. */
    void produce(long wallMillis) {
        List<Partition> partitions = partitions(random.nextInt(3) == 0 ? ACCOUNTS : SALES);
        Partition partition = partitions.get(random.nextInt(partitions.size()));
        long account = random.nextInt(8);
        long number = random.nextInt(6);
        if (partition.topic().equals(SALES)) {
            sales.computeIfAbsent(partition, unused -> new ArrayList<>()).add(new Sale(account, number));
            broker.append(
                    new Outgoing(
                            partition,
                            null,
                            "{\"a\":%s,\"n\":%s}".formatted(account, number).getBytes(UTF_8)),
                    wallMillis);
        } else {
            boolean deletes = random.nextInt(4) == 0;
            changes.computeIfAbsent(partition, unused -> new ArrayList<>())
                    .add(new Change(++sent, account, deletes ? null : number));
            String value = "{\"g\":%s,\"__deleted\":%s}".formatted(number, deletes);
            broker.append(new Outgoing(partition, Long.toString(account).getBytes(UTF_8), value.getBytes(UTF_8)), sent);
        }
    }

    /** Those from some starts up to some offsets. */
    List<Sale> sales(Map<String, List<Long>> starts, Map<Partition, Long> until) {
        return between(sales, starts, until);
    }

    /** The group of each account, likewise. */
    Map<Long, Long> accounts(Map<String, List<Long>> starts, Map<Partition, Long> until) {
        Map<Long, Long> accounts = new HashMap<>();
        between(changes, starts, until).stream()
                .sorted(Comparator.comparingLong(Change::order))
                .forEach(change -> accounts.compute(change.account(), (account, before) -> change.group()));
        return accounts;
    }

    private static <T> List<T> between(
            Map<Partition, List<T>> logs, Map<String, List<Long>> byTopic, Map<Partition, Long> until) {
        List<T> read = new ArrayList<>();
        logs.forEach((partition, log) -> {
            List<Long> starts = byTopic.get(partition.topic());
            long from = starts == null
                    ? Long.MAX_VALUE
                    : partition.index() < starts.size() ? starts.get(partition.index()) : 0;
            LongStream.range(from, until.getOrDefault(partition, 0L))
                    .forEach(offset -> read.add(log.get((int) offset)));
        });
        return read;
    }
}
