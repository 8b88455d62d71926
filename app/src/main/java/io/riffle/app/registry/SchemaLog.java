package io.riffle.app.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.PlanJson;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.CompactedTopic;
import io.riffle.kafka.FencedWriter;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The compacted topic that holds the registry. It is made and followed from when it is first needed, so an unused
 * registry costs nothing. Changes go through a {@link FencedWriter}, which keeps ids unique across instances.
 */
final class SchemaLog implements AutoCloseable {
    private static final int FORMAT = 1;
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(4);

    /**
     * A message: a version of a subject, or else that subject's level.
     *
     * @param version of this format
     */
    record Change(
            int version,
            String subject,
            @Nullable Version schema,
            @Nullable Compatibility level) {
        static Change of(Version version) {
            return new Change(FORMAT, version.subject(), version, null);
        }

        static Change ofLevel(String subject, @Nullable Compatibility level) {
            return new Change(FORMAT, subject, null, level);
        }

        byte[] key() {
            return ((schema == null ? "level" : schema.number()) + " " + subject).getBytes(UTF_8);
        }
    }

    private final Cluster cluster;
    private final String name;
    private final FencedWriter writer;
    private final Subjects subjects = new Subjects();
    private @Nullable CompactedTopic topic;

    SchemaLog(Cluster cluster, String topic) {
        this.cluster = cluster;
        this.name = topic;
        this.writer = new FencedWriter(cluster, topic, this::current);
    }

    /** What has been read so far. */
    Subjects known() {
        return subjects;
    }

    /** With all that any instance has written before this call. */
    Subjects current() {
        readTo(open().end());
        return subjects;
    }

    /** Runs work that may {@link #commit}, and during which nobody else changes the registry. */
    <T> T exclusively(Supplier<T> work) {
        open();
        return writer.exclusively(() -> {
            current();
            return work.get();
        });
    }

    void commit(List<Change> changes) {
        readTo(writer.commit(changes.stream()
                .flatMap(change -> open().messages(change.key(), PlanJson.write(change)).stream())
                .toList()));
    }

    private synchronized CompactedTopic open() {
        if (topic == null) {
            topic = new CompactedTopic(
                            cluster,
                            name,
                            messages -> messages.forEach(message ->
                                    apply(PlanJson.read(requireNonNull(message.value()), Change.class, FORMAT))))
                    .start();
        }
        return topic;
    }

    private void readTo(long end) {
        if (!open().reaches(end, CATCH_UP_TIMEOUT)) {
            throw SqlState.CANNOT_CONNECT_NOW.error(
                    "waiting for the Schema Registry: cannot read topic %s to its end", name);
        }
    }

    private void apply(Change change) {
        if (change.schema() == null) {
            subjects.setLevel(change.subject(), change.level());
        } else {
            subjects.put(change.schema());
        }
    }

    @Override
    public void close() {
        writer.close();
        synchronized (this) {
            if (topic != null) {
                topic.close();
            }
        }
    }
}
