package io.riffle.engine.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.PlanJson;
import io.riffle.core.time.Time;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.CompactedTopic;
import io.riffle.kafka.FencedWriter;
import io.riffle.kafka.Outgoing;
import io.riffle.serdes.Messages;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This instance's copy of the catalog topic, and the way to change it. The topic has five kinds of key:
 *
 * <ul>
 *   <li>an id, with the {@link Entry} that has it;
 *   <li>{@code pool/} and a name, with that {@link PoolEntry};
 *   <li>{@code dropped/} and an id, which stays for ever as the proof that what belongs to that id may be deleted;
 *   <li>{@code base}, with the highest epoch base that an entry has had;
 *   <li>{@code owner}, with the application whose deployment this is.
 * </ul>
 */
public final class Catalog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration REFRESH_TIMEOUT = Duration.ofSeconds(2);

    /** A crash in the middle of a change keeps other instances from reading on for this long. */
    private static final Duration TRANSACTION_TIMEOUT = Duration.ofSeconds(10);

    private static final String POOL = "pool/";
    private static final String DROPPED = "dropped/";
    private static final String OWNER = "owner";
    private static final String BASE = "base";

    private record Base(int version, long epoch) {
        static final int VERSION = 1;
    }

    private record Dropped(
            int version,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Boolean leavesTopic) {
        static final int VERSION = 1;
    }

    private record Owner(int version, String application) {
        static final int VERSION = 1;
    }

    private final CompactedTopic topic;
    private final Time time;
    private final FencedWriter writer;
    private final SharedLook<Long> end;
    private final Map<String, Boolean> droppedIds = new ConcurrentHashMap<>();
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile Contents contents = Contents.EMPTY;

    /** It is empty until it is {@linkplain #open opened}. */
    public Catalog(Cluster cluster, String name) {
        this.time = cluster.time();
        this.topic = new CompactedTopic(cluster, name, this::apply);
        this.end = new SharedLook<>(time, topic::end);
        this.writer = new FencedWriter(cluster, name, this::catchUp, TRANSACTION_TIMEOUT);
    }

    /** Returns once it has read the whole topic. It may be called again after a failure. */
    public void open() {
        topic.start();
        // Taking the writer's place ends any transaction that a crash left open.
        writer.exclusively(this::contents);
    }

    /** It is another object after each change. */
    public Contents contents() {
        return contents;
    }

    public List<Entry> entries() {
        return contents.entries();
    }

    /** The tables, views and sinks that stand, oldest first. */
    public List<Entry> standing() {
        return entries(Entry.Role.STANDING);
    }

    public List<Entry> entries(Entry.Role role) {
        return contents.entries(role);
    }

    public Optional<Entry> find(String name) {
        return contents.find(name);
    }

    public Optional<Entry> find(String name, Entry.Role role) {
        return entries(role).stream().filter(entry -> entry.name().equals(name)).findFirst();
    }

    public Optional<Entry> findById(String id) {
        return contents.findById(id);
    }

    public boolean isFollowing() {
        return topic.isFollowing();
    }

    /** Has a listener run, on the thread that follows the topic, after each change. */
    public void onChange(Runnable listener) {
        listeners.add(listener);
    }

    /** Waits for what other instances have changed so far, unless one of them has left its change open. */
    public void refresh() {
        topic.reaches(end.get(), REFRESH_TIMEOUT);
    }

    /** Waits for all that the topic holds now. */
    public void catchUp() {
        topic.catchUp(CATCH_UP_TIMEOUT);
    }

    /** The application whose deployment this is, if that is recorded. */
    public Optional<String> owner() {
        return Optional.ofNullable(contents.owner);
    }

    /** Runs work during which nobody else changes the catalog. */
    public <T> T exclusively(Supplier<T> work) {
        return time.holdingLock(() -> writer.exclusively(work));
    }

    /** The same for work that gives nothing. */
    public void change(Runnable work) {
        exclusively(() -> {
            work.run();
            return this;
        });
    }

    /** Within {@link #exclusively}: stores entries, all or none. */
    public void put(List<Entry> entries) {
        new Change().put(entries).commit();
    }

    /** Changes that are stored all or none, within {@link #exclusively}. */
    public final class Change {
        private final List<Outgoing> messages = new ArrayList<>();

        public Change put(List<Entry> entries) {
            entries.forEach(entry -> add(entry.id(), entry));
            long base = entries.stream()
                    .mapToLong(entry -> entry.life().epochBase())
                    .max()
                    .orElse(0);
            return base > contents.lastBase ? add(BASE, new Base(Base.VERSION, base)) : this;
        }

        public Change put(PoolEntry pool) {
            return add(POOL + pool.name(), pool);
        }

        public Change rename(PoolEntry pool, String name) {
            return add(POOL + pool.name(), null).put(pool.named(name));
        }

        public Change setOwner(String application) {
            return add(OWNER, new Owner(Owner.VERSION, application));
        }

        /** Forgets all of a dropped entry but that it was dropped. */
        public Change remove(Entry entry) {
            return add(DROPPED + entry.id(), new Dropped(Dropped.VERSION, entry.sharesTopic() ? true : null))
                    .add(entry.id(), null);
        }

        public Change remove(PoolEntry pool) {
            return drop(pool.running()).drop(pool.next()).add(POOL + pool.name(), null);
        }

        public Change drop(PoolEntry.@Nullable Generation generation) {
            return generation == null ? this : add(DROPPED + generation.id(), new Dropped(Dropped.VERSION, null));
        }

        private Change add(String key, @Nullable Record value) {
            messages.addAll(topic.messages(key.getBytes(UTF_8), value == null ? null : PlanJson.write(value)));
            return this;
        }

        public void commit() {
            if (!messages.isEmpty()) {
                topic.await(writer.commit(messages), CATCH_UP_TIMEOUT);
            }
        }
    }

    private void apply(List<Messages.Plain> messages) {
        if (messages.isEmpty()) {
            return;
        }
        Map<String, Entry> byId = new HashMap<>(contents.byId);
        Map<String, Contents.Unreadable> unreadable = new TreeMap<>(contents.unreadable);
        Map<String, PoolEntry> pools = new TreeMap<>(contents.pools);
        String owner = contents.owner;
        long base = contents.lastBase;
        for (Messages.Plain message : messages) {
            String key = new String(Objects.requireNonNullElse(message.key(), new byte[0]), UTF_8);
            byte[] value = message.value();
            if (key.equals(OWNER)) {
                owner = value == null
                        ? null
                        : PlanJson.read(value, Owner.class, Owner.VERSION).application();
            } else if (key.equals(BASE) && value != null) {
                base = Math.max(
                        base, PlanJson.read(value, Base.class, Base.VERSION).epoch());
            } else if (key.startsWith(POOL)) {
                pools.compute(
                        key.substring(POOL.length()),
                        (name, old) -> value == null ? null : PlanJson.read(value, PoolEntry.class, PoolEntry.VERSION));
            } else if (key.startsWith(DROPPED) && value != null) {
                Dropped mark = PlanJson.read(value, Dropped.class, Dropped.VERSION);
                droppedIds.put(key.substring(DROPPED.length()), Boolean.TRUE.equals(mark.leavesTopic()));
            } else {
                Entry before = byId.remove(key);
                unreadable.remove(key);
                try {
                    Optional.ofNullable(value).ifPresent(json -> byId.put(key, Entry.read(json)));
                } catch (RuntimeException e) {
                    unreadable.put(key, unreadable(key, requireNonNull(value), before, e));
                }
            }
        }
        contents = new Contents(byId, unreadable, pools, droppedIds, owner, base);
        listeners.forEach(Runnable::run);
    }

    private static Contents.Unreadable unreadable(
            String id, byte[] json, @Nullable Entry before, RuntimeException cause) {
        String name = PlanJson.peek(json, "/relation/name").orElse(before == null ? id : before.name());
        SqlException failure = SqlState.DATA_CORRUPTED.error(
                "the definition of \"%s\", under the key %s in the catalog, cannot be read: %s",
                name, id, String.valueOf(cause.getMessage()));
        LOG.error("{}", failure.detail());
        return new Contents.Unreadable(name, failure);
    }

    @Override
    public void close() {
        topic.close();
        writer.close();
    }
}
