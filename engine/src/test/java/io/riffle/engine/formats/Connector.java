package io.riffle.engine.formats;

import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.memory.MemoryBroker;
import io.riffle.kafka.memory.MemoryCluster;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A database with Debezium's connector, as PostgreSQL's writes its JSON. Messages wait in the producer until they are delivered, each
 * partition's in order. Tables have the columns {@code id} and {@code v}.
 */
public final class Connector {
    public static final String MARKERS = "db.transaction";

    private record Sent(int transaction, Outgoing message, long millis) {}

    private final MemoryBroker broker;
    private final List<List<Outgoing>> log = new ArrayList<>();
    private final Map<Partition, Deque<Sent>> unsent = new LinkedHashMap<>();
    private long millis;

    public Connector(MemoryBroker broker) {
        this.broker = broker;
    }

    public static String topicOf(String table) {
        return "db.s." + table;
    }

    public static String create(String table, String options) {
        return "CREATE TABLE IF NOT EXISTS %s (id int PRIMARY KEY, v int) WITH (topic = '%s', envelope = 'debezium'%s);"
                .formatted(table, topicOf(table), options);
    }

    /** With no value it deletes the row. */
    public record Change(String table, int id, Integer value) {}

    /** Returns the transaction's id. The events of a table that has no topic go nowhere. */
    public String commit(Change... changes) {
        int id = 700 + log.size();
        List<Outgoing> messages = new ArrayList<>(List.of(marker(id, 0, "BEGIN", "null")));
        Map<String, Integer> counts = new LinkedHashMap<>();
        for (int order = 1; order <= changes.length; order++) {
            Change change = changes[order - 1];
            String block = "{'id':'%s:%s','total_order':%s,'data_collection_order':%s}"
                    .formatted(id, 1000 * id + order, order, counts.merge(change.table(), 1, Integer::sum));
            if (broker.describe(topicOf(change.table())).isPresent()) {
                Outgoing event = event(change, change.value() == null ? "d" : "u", "false", block);
                messages.add(event);
                if (change.value() == null) {
                    messages.add(new Outgoing(event.partition(), event.key(), null));
                }
            }
        }
        messages.add(marker(
                id,
                999,
                "END",
                counts.entrySet().stream()
                        .map(each ->
                                "{'data_collection':'s.%s','event_count':%s}".formatted(each.getKey(), each.getValue()))
                        .collect(Collectors.joining(",", "[", "]"))));
        log.add(messages);
        send(log.size() - 1);
        return Integer.toString(id);
    }

    /** Sends an event of a snapshot at once. */
    public void read(Change row, String place) {
        broker.append(event(row, "r", place, "null"), ++millis);
    }

    private Outgoing event(Change change, String operation, String snapshot, String transaction) {
        String row = "{'id':%s,'v':%s}".formatted(change.id(), change.value());
        return message(
                topicOf(change.table()),
                "{'id':%s}".formatted(change.id()),
                "{'before':%s,'after':%s,'source':{'snapshot':'%s','db':'d','schema':'s','table':'%s'},'transaction':%s,'op':'%s','ts_ms':1}"
                        .formatted(
                                change.value() == null ? row : null,
                                change.value() == null ? null : row,
                                snapshot,
                                change.table(),
                                transaction,
                                operation));
    }

    private Outgoing marker(int id, int place, String status, String tables) {
        String written = id + ":" + (1000 * id + place);
        return message(
                MARKERS,
                "{'id':'%s'}".formatted(written),
                "{'status':'%s','id':'%s','data_collections':%s,'ts_ms':%s}".formatted(status, written, tables, id));
    }

    private Outgoing message(String topic, String key, String value) {
        int partitions = broker.describe(topic).orElseThrow().partitions();
        return new Outgoing(
                new Partition(topic, MemoryCluster.partitionOf(Feed.bytes(key), partitions)),
                Feed.bytes(key),
                Feed.bytes(value));
    }

    private void send(int transaction) {
        for (Outgoing message : log.get(transaction)) {
            unsent.computeIfAbsent(message.partition(), unused -> new ArrayDeque<>())
                    .add(new Sent(transaction, message, ++millis));
        }
    }

    /** Delivers up to so many messages to each of some partitions. */
    public void deliver(Predicate<Partition> partitions, int most) {
        unsent.forEach((partition, queue) -> {
            for (int count = partitions.test(partition) ? Math.min(most, queue.size()) : 0; count > 0; count--) {
                Sent sent = queue.remove();
                broker.append(sent.message(), sent.millis());
            }
        });
    }

    public void deliverAll() {
        deliver(any -> true, Integer.MAX_VALUE);
    }

    /** Loses what was not delivered, and sends again from so many transactions before the first of that. */
    public void restart(int further) {
        int first = unsent.values().stream()
                .flatMap(Deque::stream)
                .mapToInt(Sent::transaction)
                .min()
                .orElse(log.size());
        unsent.clear();
        IntStream.range(Math.max(0, first - further), log.size()).forEach(this::send);
    }
}
