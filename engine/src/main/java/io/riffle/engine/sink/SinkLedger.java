package io.riffle.engine.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.PlanJson;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.CompactedTopic;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Scan;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one topic in which all Kafka sinks keep their {@link SinkProgress}, each under its id. Under {@code first/} and its id
 * is where a sink began, which counts only until it has committed. So whoever writes that, however late, undoes nothing.
 */
public final class SinkLedger implements AutoCloseable {
    private static final String FIRST = "first/";

    /** Another sink's open transaction holds up the reading. If that sink has died, it needs a thread to come back on. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Cluster cluster;
    private final String name;
    private final Map<String, byte[]> records = new ConcurrentHashMap<>();
    private @Nullable CompactedTopic topic;

    public SinkLedger(Cluster cluster, String name) {
        this.cluster = cluster;
        this.name = name;
    }

    String name() {
        return name;
    }

    private synchronized CompactedTopic topic() {
        if (topic != null && !topic.isFollowing()) {
            close();
        }
        if (topic == null) {
            records.clear();
            topic = new CompactedTopic(
                            cluster,
                            name,
                            messages -> messages.forEach(message -> records.compute(
                                    new String(requireNonNull(message.key()), UTF_8), (key, old) -> message.value())))
                    .start();
        }
        return topic;
    }

    /** The sink must have no open transaction. */
    Optional<SinkProgress> read(String sink) {
        topic().catchUp(PATIENCE);
        return Optional.ofNullable(records.getOrDefault(sink, records.get(FIRST + sink)))
                .map(json -> PlanJson.read(json, SinkProgress.class, SinkProgress.VERSION));
    }

    Outgoing message(String key, @Nullable SinkProgress progress) {
        return topic().message(key.getBytes(UTF_8), progress == null ? null : PlanJson.write(progress));
    }

    /** Records that a new sink has written nothing, so that a sink with no progress is known to have lost that. */
    void begin(String sink) {
        Cluster.await(cluster.send(message(FIRST + sink, SinkProgress.NONE)));
    }

    /** Copies the last message of the topic that a sink had to itself in the first release, if it has one. */
    public void bringAlong(String sink, String ownTopic) {
        if (cluster.describe(ownTopic).isPresent()) {
            cluster.transactions(ownTopic, Duration.ofMinutes(1)).close();
            List<Messages.Plain> last = new ArrayList<>();
            Scan.read(cluster, Scan.whole(cluster, ownTopic, 1), Duration.ofMinutes(1), messages -> {
                if (messages.size() > 0) {
                    last.clear();
                    last.add(messages.plain(messages.size() - 1));
                }
            });
            for (Messages.Plain message : last) {
                SinkProgress progress =
                        PlanJson.read(requireNonNull(message.value()), SinkProgress.class, SinkProgress.VERSION);
                Cluster.await(cluster.send(message(FIRST + sink, progress)));
            }
        }
    }

    public void forget(String sink) {
        Stream.of(sink, FIRST + sink)
                .map(key -> cluster.send(message(key, null)))
                .toList()
                .forEach(Cluster::await);
    }

    @Override
    public synchronized void close() {
        if (topic != null) {
            topic.close();
            topic = null;
        }
    }
}
