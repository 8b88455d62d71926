package io.riffle.topology.epoch;

import io.riffle.core.plan.Plan;
import io.riffle.core.time.Time;
import io.riffle.kafka.Partition;
import io.riffle.serdes.Messages;
import io.riffle.state.Entries;
import io.riffle.state.Hold;
import io.riffle.state.Runs;
import io.riffle.topology.input.Inputs;
import io.riffle.topology.operator.Dataflow;
import io.riffle.topology.operator.Imports;
import io.riffle.topology.operator.Meter;
import io.riffle.topology.time.Watermark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One partition of a view. It reads what a tick tells it to, steps its stages, merges its arrangements, and tells the
 * clock when it is done.
 *
 * <p>After each {@link #flush} all state is in the entries: a transaction may end there, and a new instance can go on from them.
 */
public final class Bucket implements AutoCloseable {
    /** The view as this instance knows it. */
    public interface Observer {
        /** The epochs that readers anywhere may ask for. */
        Hold hold();

        /** The last epoch that all buckets are known everywhere to have completed. */
        long reached();

        void took(Messages messages);

        /** It outlasts the bucket, which is opened again after a pause or a failure. */
        Meter meter(int bucket, Plan plan);

        /** The sinks that write its errors, as its own or as those of a view above it. */
        List<ErrorSink> errorSinks();
    }

    /** The ids of a dead-letter sink, and of a definition of its view. */
    public record ErrorSink(String sink, String view) {}

    /**
     * What a bucket runs in.
     *
     * @param readsLittle says whether a slice takes fewer messages than a fetch has
     */
    public record Setting(
            Time time,
            Pace pace,
            Inputs inputs,
            Observer observer,
            Dataflow.Memory memory,
            Supply.Neighbours neighbours,
            BooleanSupplier readsLittle) {}

    /**
     * @param isAwaited whether any of the letters holds up its receiver, or this bucket, until it has come
     * @param isUrgent whether readers wait for the transaction to end
     */
    public record Output(List<Letter> letters, boolean isAwaited, boolean isUrgent) {}

    private final ViewSpec spec;
    private final Setting setting;
    private final Time time;
    private final Progress progress;
    private final Post post;
    private final Seals seals;
    private final Dataflow dataflow;
    private final Stages stages;
    private final SinkHolds holds;
    private final Intake intake;
    private final Supply supply;
    private boolean rested;
    private boolean owesMerge;
    private long activeAtMillis;

    public Bucket(ViewSpec spec, int index, Setting setting) {
        this.spec = spec;
        this.setting = setting;
        this.time = setting.time();
        this.progress = Progress.load(spec, index, setting.memory().entries());
        this.post = new Post(spec.id(), index, progress, setting.pace().windowBytes());
        this.seals = new Seals(spec.plan(), index, setting.pace(), progress, post);
        this.supply = new Supply(spec.plan().slots().get(index), progress, setting.neighbours());
        this.dataflow = new Dataflow(
                spec.plan(),
                index,
                setting.memory(),
                supply,
                (bucket, exchange, epoch, batch) -> seals.send(bucket, new Message.Data(exchange, epoch, batch)),
                Optional.of(new Dataflow.Watch(setting.observer().meter(index, spec.plan()), this::errorsWritten)));
        this.stages = new Stages(spec.plan(), progress, dataflow, seals);
        this.holds = new SinkHolds(progress.holds);
        this.intake = new Intake(spec, index, setting, progress, dataflow, supply, seals);
        dataflow.expire(new Dataflow.Epoch(complete(), 0, false, progress.watermarks.microsAt(complete())));
        this.activeAtMillis = time.millis();
    }

    /** An importer has a bucket in this slot, and each of its epochs has taken all that this one had by then. */
    private long errorsWritten() {
        long written = Long.MAX_VALUE;
        for (ErrorSink each : setting.observer().errorSinks()) {
            Bucket holder = each.view().equals(spec.id()) ? this : supply.neighbour(each.view());
            Progress.Kept kept = holder == null ? null : holder.progress.holds.get(each.sink());
            written = Math.min(written, kept == null ? 0 : kept.committed());
        }
        return written;
    }

    public void receive(List<Letter> letters) {
        handle(post.open(letters));
    }

    private void handle(List<Message> messages) {
        for (Message message : Outbox.joinData(messages)) {
            if (message instanceof Message.Data data) {
                seals.took(data);
                dataflow.emit(data.exchange(), data.epoch(), data.batch());
            } else if (message instanceof Message.Seal seal) {
                seals.hear(seal);
            } else if (message instanceof Message.Tally tally) {
                seals.hear(tally);
            } else if (message instanceof Message.Total total) {
                seals.hear(total);
            } else if (message instanceof Message.Closing closing) {
                seals.hear(closing);
            } else if (message instanceof Message.Tick tick) {
                progress.reading = tick;
                progress.first = progress.first == 0 ? tick.epoch() : progress.first;
            } else if (message instanceof Message.Pin pin) {
                progress.pins = pin.epochs();
            } else if (message instanceof Message.Forget forget) {
                dataflow.forgetDeleted(forget.before());
                rested = false;
                activeAtMillis = time.millis();
            } else if (message instanceof Message.Keep keep) {
                holds.keep(keep, this::has);
                if (keep.wanted() != 0) {
                    post.hurry();
                }
            }
        }
    }

    private void handleOwn() {
        for (List<Message> own = post.takeOwn(); !own.isEmpty(); own = post.takeOwn()) {
            handle(own);
        }
    }

    ViewSpec spec() {
        return spec;
    }

    /** The last epoch that it has stepped to the end. */
    public long complete() {
        return progress.complete();
    }

    /** Whether importers can read it at an epoch. */
    boolean has(long epoch) {
        return epoch <= progress.complete() && dataflow.isApart(epoch);
    }

    Map<String, Watermark> watermarksAt(long epoch) {
        return progress.watermarks.at(epoch);
    }

    Imports.Version at(long epoch) {
        return new Imports.Version(
                spec.id(),
                spec.plan().view(),
                epoch,
                Runs.of(dataflow.rows().upTo(epoch)),
                Runs.of(dataflow.errors().upTo(epoch)));
    }

    /** The import for which it waits. It is not due until that has moved. */
    public @Nullable String awaited() {
        return supply.awaited();
    }

    /** The sinks for which it keeps epochs. */
    public Set<String> sinks() {
        return Set.copyOf(progress.holds.keySet());
    }

    public void release(String sink) {
        progress.holds.remove(sink);
    }

    /** Whether it could not go on for want of something from Kafka. */
    public boolean isWaiting() {
        return intake.isStarved();
    }

    /** When {@link #work} should be called even if no letter comes, leaving merges aside. */
    public long stepsAtMillis() {
        if (spec.mode() != ViewSpec.Mode.RUNNING || post.isStalled() || awaited() != null) {
            return Time.NEVER;
        }
        if (!isWaiting() && (stages.next() >= 0 || owesReport())) {
            return 0;
        }
        return isWaiting() || progress.reading != null ? intake.retryAtMillis() : Time.NEVER;
    }

    /** When it should be called for the sake of merges. */
    public long mergesAtMillis() {
        if (spec.mode() != ViewSpec.Mode.RUNNING) {
            return Time.NEVER;
        }
        if (owesMerge || dataflow.isMerging()) {
            return 0;
        }
        return !rested && dataflow.isUnsettled()
                ? activeAtMillis + setting.pace().restMillis()
                : Time.NEVER;
    }

    private boolean owesReport() {
        return !progress.reported && !isInEpoch();
    }

    /** Whether it has had a tick whose epoch it has not completed. */
    public boolean isInEpoch() {
        return progress.reading != null || !progress.closed.isEmpty();
    }

    /**
     * Does what there is to do: at least one slice of it, and none that would start after a time.
     *
     * @param mayMerge whether it merges even if its steps have been short
     */
    public void work(long untilMillis, boolean mayMerge) {
        handleOwn();
        if (spec.mode() != ViewSpec.Mode.RUNNING) {
            return;
        }
        if (supply.isAtHand() && intake.isReady()) {
            while (!post.isStalled() && slice() && time.millis() < untilMillis) {
                // Rows for this bucket are taken after each slice, and the others sent after the last.
            }
            if (owesReport()) {
                long read = progress.positions.values().stream()
                        .mapToLong(Long::longValue)
                        .sum();
                post.send(
                        Letter.CLOCK,
                        new Message.Done(
                                progress.complete(),
                                read,
                                Math.min(dataflow.alarmMillis(), intake.alarmMillis()),
                                intake.ends(),
                                progress.taken));
                progress.reported = true;
            }
        }
        owesMerge = !mayMerge && time.millis() < untilMillis;
        if (!owesMerge) {
            long turn = setting.pace().workMillis();
            merge(Math.min(untilMillis, time.millis()) + (dataflow.isBehindWithMerges() ? 2 * turn : turn / 4));
        }
    }

    private boolean slice() {
        int depth = stages.next();
        if (depth >= 0) {
            stages.step(depth).ifPresent(epoch -> finish(depth, epoch));
        } else if (!intake.read()) {
            return false;
        }
        handleOwn();
        activeAtMillis = time.millis();
        rested = false;
        return true;
    }

    private void finish(int depth, long epoch) {
        if (stages.isLast(depth)) {
            if (!progress.isSpoiled) {
                holds.offer(epoch);
            }
            post.hurry();
        } else {
            seals.seal(depth + 1, epoch);
        }
    }

    /** Every long turn merges a little, or much if runs pile up. Steps come first, as readers wait for those. */
    private void merge(long untilMillis) {
        if (!rested && time.millis() - activeAtMillis >= setting.pace().restMillis()) {
            // A bucket that rested before the slowest one would keep its last epoch apart until there is input again.
            rested = setting.observer().reached() >= progress.complete();
            activeAtMillis = time.millis();
        }
        Hold readers =
                progress.shown() == 0 ? Hold.of(List.of()) : setting.observer().hold();
        Hold hold = readers.and(holds.hold()).and(Hold.of(progress.pins));
        if (spec.passesOn()) {
            dataflow.forgetRows(holds.committed());
        }
        dataflow.planMerges(progress.complete(), hold, spec.passesOn(), rested);
        while (dataflow.isMerging()) {
            dataflow.mergeSlice();
            dataflow.planMerges(progress.complete(), hold, spec.passesOn(), rested);
            if (time.millis() >= untilMillis) {
                break;
            }
        }
    }

    /** Leaves all state in the entries, and returns what must be sent in the same transaction. */
    public Output flush() {
        handleOwn();
        Output output = post.flush();
        dataflow.save();
        progress.save(setting.memory().entries());
        return output;
    }

    /** What readers will see once the entries as they are now have been committed. */
    public BucketState state(Entries committed) {
        Map<Partition, Long> covered = new HashMap<>();
        progress.covered.forEach((input, offset) -> covered.put(input.partition(), offset));
        return new BucketState(
                progress.shown(),
                covered,
                holds.pins(),
                dataflow.rows().readingFrom(committed),
                dataflow.errors().readingFrom(committed),
                dataflow.usage(),
                dataflow.meter().figures(),
                progress.watermarks.at(progress.shown()),
                committed);
    }

    @Override
    public void close() {
        intake.close();
    }
}
