package io.riffle.kafka.memory;

import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Labels;
import io.riffle.serdes.row.Header;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The topics of a {@link MemoryBroker}, in a form for a file. */
public record BrokerImage(int version, List<Topic> topics) {
    public static final int VERSION = 1;

    public record Log(long start, long end, List<Message> messages) {}

    public record Message(long offset, long timestampMillis, byte[] key, byte[] value, List<Header> headers) {}

    /** @param number the broker counts its topics, and an id is made of that count */
    public record Topic(String name, int number, Map<String, String> config, List<Log> logs) {}

    public static BrokerImage of(MemoryBroker broker) {
        List<Topic> topics = new ArrayList<>();
        for (String name : broker.topics()) {
            MemoryBroker.Stored stored = broker.find(name).orElseThrow();
            topics.add(new Topic(
                    name,
                    Integer.parseInt(stored.id().replaceAll("\\D", "")),
                    new TreeMap<>(stored.config()),
                    IntStream.range(0, stored.logs().size())
                            .mapToObj(index -> log(broker, new Partition(name, index)))
                            .toList()));
        }
        topics.sort(Comparator.comparingInt(Topic::number));
        return new BrokerImage(VERSION, topics);
    }

    private static Log log(MemoryBroker broker, Partition partition) {
        List<Message> messages = broker.read(partition, 0, Integer.MAX_VALUE).stream()
                .map(each ->
                        new Message(each.offset(), each.timestampMillis(), each.key(), each.value(), each.headers()))
                .toList();
        return new Log(broker.start(partition), broker.end(partition), messages);
    }

    public MemoryBroker restore() {
        MemoryBroker broker = new MemoryBroker();
        int made = 0;
        for (Topic topic : topics) {
            while (++made < topic.number()) {
                broker.createTopic("gone", 1, Map.of());
                broker.deleteTopic("gone");
            }
            broker.createTopic(topic.name(), topic.logs().size(), topic.config());
            for (int index = 0; index < topic.logs().size(); index++) {
                restore(broker, new Partition(topic.name(), index), topic.logs().get(index));
            }
        }
        return broker;
    }

    private static void restore(MemoryBroker broker, Partition partition, Log log) {
        MemoryLog into = broker.log(partition);
        for (Message message : log.messages()) {
            skipTo(into, message.offset());
            Labels labels = new Labels(message.headers(), message.timestampMillis());
            into.append(new Outgoing(partition, message.key(), message.value(), labels), message.timestampMillis());
        }
        skipTo(into, log.end());
        into.truncate(log.start());
    }

    private static void skipTo(MemoryLog log, long offset) {
        while (log.end() < offset) {
            log.skip();
        }
    }
}
