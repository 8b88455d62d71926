package io.riffle.topology.pool;

import io.riffle.kafka.Outgoing;
import io.riffle.topology.epoch.Letter;
import io.riffle.topology.epoch.Message;
import io.riffle.topology.epoch.ViewSpec;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import io.riffle.topology.input.Inputs;
import io.riffle.topology.read.Cuts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the tasks of one generation of a pool share on one instance. */
public final class Pool implements AutoCloseable {
    /** While several views have worked within this time, tasks take care not to keep them waiting for each other. */
    private static final long SHARED_MILLIS = 10_000;

    private final PoolSpec spec;
    private final Resources resources;
    private final Cuts cuts;
    private final Runnable checkCurrent;
    private final Announcer announcer;
    private final Inputs inputs;
    private final Precedence precedence;
    private final StandIns standIns;
    private final Map<Integer, Long> exchangeOffsets = new ConcurrentHashMap<>();
    private final AtomicLong misfits = new AtomicLong();
    private volatile Roster roster = Roster.EMPTY;
    private volatile SortedMap<Input, Long> statementEnds = new TreeMap<>();
    private volatile Runnable onChange = () -> {};
    private volatile Supplier<Optional<String>> disk = Optional::empty;
    private volatile @Nullable ViewSpec lastWorker;
    private volatile long sharedUntilMillis;
    private volatile long clockLooksAtMillis = Long.MIN_VALUE;

    /** Takes what throws unless the catalog, read to its end, still has this generation running. */
    public Pool(PoolSpec spec, Resources resources, Cuts cuts, Runnable checkCurrent) {
        this.spec = spec;
        this.resources = resources;
        this.cuts = cuts;
        this.checkCurrent = checkCurrent;
        this.precedence = new Precedence(resources.time());
        this.standIns = new StandIns(this);
        this.announcer = new Announcer(this);
        this.inputs = new Inputs(
                resources.cluster(),
                resources.registry(),
                spec.threads(),
                resources.fetchBytes(),
                announcer::wake,
                () -> {
                    misfits.incrementAndGet();
                    onChange.run();
                });
    }

    public PoolSpec spec() {
        return spec;
    }

    public Resources resources() {
        return resources;
    }

    public Inputs inputs() {
        return inputs;
    }

    public StandIns standIns() {
        return standIns;
    }

    Cuts cuts() {
        return cuts;
    }

    Precedence precedence() {
        return precedence;
    }

    Roster roster() {
        return roster;
    }

    public void setRoster(Roster changed) {
        roster = changed;
        changed.members().values().forEach(member -> member.state().onVacancy(standIns::wake));
        announcer.wake();
        wake();
    }

    void wake() {
        onChange.run();
    }

    /** Takes, for all of Riffle's own tables, offsets that no statement lies across. */
    public void admit(SortedMap<Input, Long> offsets) {
        statementEnds = offsets;
        if (!offsets.isEmpty()) {
            announcer.wake();
        }
    }

    /**
     * How far the partitions are known here to reach. Statements can span tables, so the ends of all are told or of none, and of none
     * until one that the pool reads has moved.
     */
    Extent extent() {
        SortedMap<Input, Long> whole = statementEnds;
        Extent heard = cuts.latest().seen();
        boolean isNews = whole.entrySet().stream()
                .anyMatch(end -> heard.ends().containsKey(end.getKey())
                        && end.getValue() > heard.admitted().getOrDefault(end.getKey(), -1L));
        SortedMap<Input, Long> told = isNews ? whole : new TreeMap<>();
        return new Extent(inputs.ends(), told, told);
    }

    /** The clock is on this instance, and will look at {@link #extent} by itself at this time. */
    void clockLooksAt(long millis) {
        clockLooksAtMillis = millis;
    }

    long clockLooksAtMillis() {
        return clockLooksAtMillis;
    }

    /** Sets what runs when a task may have become due for another reason than a letter or the time. */
    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Sets what says so when the disk that holds its state is nearly full. */
    public void watchDisk(Supplier<Optional<String>> shortage) {
        disk = shortage;
    }

    Optional<String> diskShortage() {
        return disk.get();
    }

    /** Counts the times that a topic was found not to fit a view any more. */
    long misfits() {
        return misfits.get();
    }

    void checkCurrent() {
        checkCurrent.run();
    }

    /** A table and a view that imports it are no neighbours, since the one is mostly there for the other. */
    void noteWork(ViewSpec view) {
        ViewSpec last = lastWorker;
        if (last != null && !last.id().equals(view.id()) && !serves(last, view) && !serves(view, last)) {
            sharedUntilMillis = resources.time().millis() + SHARED_MILLIS;
        }
        lastWorker = view;
    }

    private static boolean serves(ViewSpec table, ViewSpec view) {
        return table.plan().storedSource().isPresent() && view.plan().isImporterOf(table.id());
    }

    boolean isShared() {
        return resources.time().millis() < sharedUntilMillis;
    }

    /** For each task here, the offset before which it no longer needs its exchange partition. */
    public Map<Integer, Long> exchangeOffsets() {
        return exchangeOffsets;
    }

    /** Sends a hint to all buckets of a view. */
    public void hint(ViewSpec view, Message hint) {
        Map<Integer, List<Letter>> byTask = IntStream.range(0, view.plan().buckets())
                .mapToObj(bucket -> Letter.of(view.id(), bucket, hint))
                .collect(Collectors.groupingBy(letter -> view.taskOf(letter.to(), spec.tasks())));
        byTask.forEach(this::send);
    }

    public void hintClock(Message hint) {
        send(Clock.TASK, List.of(Letter.of("", Letter.CLOCK, hint)));
    }

    /** A hint that is lost is sent again by whoever waits for its effect. */
    private void send(int task, List<Letter> letters) {
        Letter.pack(letters)
                .forEach(envelope -> resources.cluster().send(new Outgoing(spec.exchange(task), null, envelope)));
    }

    @Override
    public void close() {
        announcer.close();
        standIns.close();
        inputs.close();
    }
}
