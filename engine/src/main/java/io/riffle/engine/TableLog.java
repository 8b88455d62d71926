package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Conversion;
import io.riffle.core.plan.Table;
import io.riffle.core.time.Time;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.kafka.Outgoing;
import io.riffle.kafka.Partition;
import io.riffle.kafka.Transactions;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.input.Input;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Writes the topics of all of Riffle's own tables under one transactional id, so that a Kafka transaction can span tables, and writes
 * that wait at the same time share one. After each it tells the pools where the topics end, and only there does an epoch end.
 *
 * <p>Taking the id fences the writer before and begins a {@link Term}. So a commit proves that nobody else has written in its term.
 */
final class TableLog implements AutoCloseable {
    static final Duration USUAL_TIMEOUT = Duration.ofMinutes(2);

    /** What a broker allows by default. */
    private static final Duration LONGEST_TIMEOUT = Duration.ofMinutes(15);

    private static final long USUAL_BYTES = 64 << 20;

    /** Those of a batch and of a transaction's marker, which a small message often has to itself. */
    private static final long OVERHEAD_BYTES = 150;

    /** The time from taking the id to the first failure. */
    static final class Term {
        private final Transactions producer;
        private final Duration timeout;

        /** Where the partitions end if nobody else has written. */
        private final Map<Partition, Long> ends;

        private final List<Write> queue = new ArrayList<>();
        private final Set<String> foundTopics = ConcurrentHashMap.newKeySet();

        /** The topics of the commit that is under way. */
        private final Set<String> writing = ConcurrentHashMap.newKeySet();

        private volatile boolean isBrokenOff;

        private Term(Transactions producer, Duration timeout, Map<Partition, Long> ends) {
            this.producer = producer;
            this.timeout = timeout;
            this.ends = ends;
        }
    }

    /** Messages that are written all or none, after those that were submitted before. */
    static final class Write {
        private final Iterable<Outgoing> messages;
        private @Nullable Map<Partition, Long> ends;
        private @Nullable SqlException failure;

        private Write(Iterable<Outgoing> messages) {
            this.messages = messages;
        }
    }

    /** What the writers of one topic share. There are several while its table is being altered. */
    static final class Line {
        final Turn turn;

        @Nullable
        Write last;

        @Nullable
        TableWriter lastWriter;

        private Line(Time time) {
            this.turn = new Turn(time);
        }
    }

    private final Map<String, Line> lines = new ConcurrentHashMap<>();
    private final Catalog catalog;
    private final Cluster cluster;
    private final String id;
    private final Consumer<SortedMap<Input, Long>> pools;
    private final Map<String, Long> bytesWritten = new ConcurrentHashMap<>();
    private SortedMap<Input, Long> whole = new TreeMap<>();
    private volatile Runnable onCommit = () -> {};
    private @Nullable Term term;

    /** Whether a thread is at work with Kafka. */
    private boolean busy;

    private boolean closed;

    /** Takes what tells all pools of offsets that no write lies across. */
    TableLog(Catalog catalog, Cluster cluster, String id, Consumer<SortedMap<Input, Long>> pools) {
        this.catalog = catalog;
        this.cluster = cluster;
        this.id = id;
        this.pools = pools;
    }

    Line lineOf(String topic) {
        lines.keySet().retainAll(tables().stream().map(Table::topic).toList());
        return lines.computeIfAbsent(topic, unused -> new Line(cluster.time()));
    }

    /** How the definition that is about to take a table's place converts its rows, if there is one and that can fail. */
    Optional<Conversion> riskFor(Table table) {
        return catalog.find(table.name(), Entry.Role.BUILDING).flatMap(TableChanges::riskOf);
    }

    /** Sets what runs after each commit. */
    void onCommit(Runnable listener) {
        onCommit = listener;
    }

    /** How long a transaction of some size may take. */
    static Duration timeoutFor(long bytes) {
        return bytes <= USUAL_BYTES ? USUAL_TIMEOUT : LONGEST_TIMEOUT;
    }

    /** The current term, or a new one if there is none or its transactions may not take so long. */
    Term term(Duration timeout) {
        synchronized (this) {
            while (!lasts(timeout) && busy) {
                cluster.time().waitOn(this, Time.NEVER);
            }
            if (closed) {
                throw SqlState.CANNOT_CONNECT_NOW.error("the server is stopping");
            }
            if (lasts(timeout)) {
                return requireNonNull(term);
            }
            end();
            busy = true;
        }
        Transactions producer = null;
        Term begun = null;
        try {
            producer = cluster.transactions(id, timeout);
            begun = new Term(producer, timeout, offsets(partitions(), Cluster.Bound.END));
            return begun;
        } finally {
            if (begun == null && producer != null) {
                producer.close();
            }
            synchronized (this) {
                term = begun;
                rest();
            }
        }
    }

    private boolean lasts(Duration timeout) {
        return term != null && term.timeout.compareTo(timeout) >= 0;
    }

    private synchronized void rest() {
        busy = false;
        if (closed) {
            end();
        }
        notifyAll();
    }

    /** Those whose topics are there. A table that has lost its own fails by itself. */
    private List<Partition> partitions() {
        List<Table> tables = tables();
        Set<String> topics = tables.isEmpty() ? Set.of() : cluster.topics();
        return tables.stream()
                .filter(table -> topics.contains(table.topic()))
                .flatMap(table -> Partition.of(table.topic(), table.partitions()).stream())
                .toList();
    }

    private List<Table> tables() {
        return catalog.entries().stream()
                .filter(entry -> entry.isLive() && !entry.sharesTopic())
                .map(Entry::relation)
                .filter(Relation::isOwnTable)
                .map(relation -> requireNonNull(relation.table()))
                .toList();
    }

    private Map<Partition, Long> offsets(List<Partition> partitions, Cluster.Bound bound) {
        List<Long> offsets = partitions.isEmpty() ? List.of() : cluster.offsets(partitions, bound);
        return IntStream.range(0, offsets.size()).boxed().collect(Collectors.toMap(partitions::get, offsets::get));
    }

    /** A producer would have the broker make a missing topic, empty and with a retention. */
    void requireTopic(Term of, Table table) {
        if (!of.foundTopics.contains(table.topic())) {
            if (cluster.describe(table.topic()).isEmpty()) {
                throw SqlState.CANNOT_CONNECT_NOW.error("topic \"%s\" does not exist", table.topic());
            }
            of.foundTopics.add(table.topic());
        }
    }

    synchronized Write submit(Term of, Iterable<Outgoing> messages) {
        Write write = new Write(messages);
        if (of == term) {
            of.queue.add(write);
        } else {
            write.failure = overtaken();
        }
        return write;
    }

    private static SqlException overtaken() {
        return SqlState.SERIALIZATION_FAILURE.error("another instance is writing too; nothing was changed");
    }

    /** Returns once a write is committed, with the offsets after the last messages of its transaction. Whoever waits first does the work. */
    Map<Partition, Long> await(Write write) {
        Term current;
        List<Write> group;
        synchronized (this) {
            while (write.ends == null && write.failure == null && busy) {
                cluster.time().waitOn(this, Time.NEVER);
            }
            if (write.failure != null) {
                throw write.failure;
            }
            if (write.ends != null) {
                return write.ends;
            }
            current = requireNonNull(term);
            group = List.copyOf(current.queue.subList(0, Math.max(1, countSmall(current.queue))));
            current.queue.subList(0, group.size()).clear();
            busy = true;
        }
        commit(current, group);
        return await(write);
    }

    /** A write whose messages are made as they are sent may be of any size, and has a transaction to itself. */
    private static int countSmall(List<Write> queue) {
        return (int) queue.stream()
                .takeWhile(write -> write.messages instanceof Collection<Outgoing>)
                .count();
    }

    private void commit(Term current, List<Write> group) {
        Map<Partition, Long> ends = null;
        SqlException failure = SqlState.INTERNAL_ERROR.error("the write was broken off; nothing was changed");
        try {

            Iterable<Outgoing> all = group.size() == 1
                    ? group.get(0).messages
                    : group.stream()
                            .flatMap(write -> StreamSupport.stream(write.messages.spliterator(), false))
                            .toList();
            ends = current.producer.commit(() -> StreamSupport.stream(all.spliterator(), false)
                    .map(message -> counted(current, message))
                    .iterator());
        } catch (SqlException e) {
            failure = current.isBrokenOff && e.state() != SqlState.STATEMENT_COMPLETION_UNKNOWN ? overtaken() : e;
        } catch (IllegalStateException e) {
            // That is what a producer throws once it is closed.
            if (!current.isBrokenOff) {
                throw e;
            }
            failure = overtaken();
        } finally {
            synchronized (this) {
                current.writing.clear();
                for (Write write : group) {
                    write.ends = ends;
                    write.failure = ends == null ? failure : null;
                }
                if (ends == null) {
                    end();
                } else {
                    // The transaction's marker takes an offset too.
                    ends.forEach((partition, end) -> current.ends.put(partition, end + 1));
                    admit(current.ends);
                    onCommit.run();
                }
                rest();
            }
        }
    }

    /** Whether a topic's table has been dropped, so that the topic may be deleted at any time. */
    boolean isDropped(String topic) {
        return tables().stream().noneMatch(table -> table.topic().equals(topic));
    }

    /** Has a listener run after each change of the catalog. */
    void onCatalogChange(Runnable listener) {
        catalog.onChange(listener);
    }

    /**
     * Ends a commit that writes a table which has been dropped. Its producer would wait many minutes for the topic to come back, and
     * hold up the writes to all other tables. Those that shared its transaction run again.
     */
    void breakOffIfDropped() {
        Term current;
        synchronized (this) {
            current = term;
            if (current == null || current.writing.stream().noneMatch(this::isDropped)) {
                return;
            }
            current.isBrokenOff = true;
        }
        current.producer.close();
    }

    private Outgoing counted(Term current, Outgoing message) {
        if (current.writing.add(message.partition().topic())
                && isDropped(message.partition().topic())) {
            throw overtaken();
        }
        bytesWritten.merge(
                message.partition().topic(), requireNonNull(message.value()).length + OVERHEAD_BYTES, Long::sum);
        return message;
    }

    /** About how much this instance has added to a topic. */
    long bytesWritten(String topic) {
        return bytesWritten.getOrDefault(topic, 0L);
    }

    private void admit(Map<Partition, Long> ends) {
        SortedMap<Input, Long> later = new TreeMap<>(whole);
        ends.forEach(
                (partition, end) -> later.merge(new Input(partition.topic(), "", partition.index()), end, Math::max));
        whole = later;
        pools.accept(later);
    }

    /** Whether nobody else has written a table in a term. If somebody has, that ends it. None of the table's writes may be under way. */
    boolean isCurrent(Term of, Table table) {
        Map<Partition, Long> ends = offsets(Partition.of(table.topic(), table.partitions()), Cluster.Bound.END);
        synchronized (this) {
            boolean isCurrent = of == term
                    && ends.entrySet().stream()
                            .allMatch(end -> end.getValue() <= of.ends.getOrDefault(end.getKey(), 0L));
            while (!isCurrent && of == term && busy) {
                cluster.time().waitOn(this, Time.NEVER);
            }
            if (!isCurrent && of == term) {
                end();
            }
            return isCurrent;
        }
    }

    /** Offsets that no write lies across, as far as this instance knows any. */
    synchronized SortedMap<Input, Long> whole() {
        return whole;
    }

    /**
     * Finds where the topics end without having written them. If their stable offsets are their ends even a little later, every
     * transaction before those had ended and lies wholly there. Returns false if one is open.
     */
    boolean settle() {
        catalog.refresh();
        synchronized (this) {
            if (busy) {
                return false;
            }
            busy = true;
        }
        try {
            List<Partition> partitions = partitions();
            Map<Partition, Long> stable = offsets(partitions, Cluster.Bound.STABLE);
            boolean isQuiet = stable.equals(offsets(partitions, Cluster.Bound.END));
            synchronized (this) {
                Set<String> topics = tables().stream().map(Table::topic).collect(Collectors.toSet());
                whole = new TreeMap<>(whole);
                whole.keySet().removeIf(input -> !topics.contains(input.topic()));
                if (isQuiet) {
                    admit(stable);
                }
            }
            return isQuiet;
        } finally {
            rest();
        }
    }

    /** Ends a transaction that a writer before this one left open, which would hold up all who read its topics. */
    void endAbandoned() {
        synchronized (this) {
            if (term != null || busy) {
                return;
            }
        }
        cluster.abortTransaction(id);
    }

    private void end() {
        if (term != null) {
            term.queue.forEach(write -> write.failure = overtaken());
            term.producer.close();
            term = null;
            notifyAll();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (!busy) {
            end();
        }
    }
}
