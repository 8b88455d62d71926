package io.riffle.topology.epoch;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.registry.Registry;
import io.riffle.state.Entries;
import io.riffle.state.Horizon;
import io.riffle.topology.operator.Dataflow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One partition of a view: it stamps input with epochs, and steps each stage once an epoch is sealed to it.
 *
 * <p>Bucket 0 closes an epoch with a tick when some bucket asks, but not before it has completed the one before, so
 * epochs grow longer under load. The first stage may step an epoch after its tick. A later one may once every bucket
 * has sealed the epoch to it, which a bucket does when its own stage before has stepped it. So an epoch is the same
 * prefix of each input on every path through the plan.
 *
 * <p>A tick also gives its epoch a time, which never goes back. A bucket whose rows wait for a time sends bucket 0 an
 * alarm, and only that bucket's clock decides when it has come, so the clocks of instances need not agree.
 *
 * <p>Between calls, all state is in the entries: a transaction may end there, and a new instance can go on from them.
 */
public final class Bucket {
    public static final long NEVER = Dataflow.NEVER;

    /** What a bucket runs in. */
    public interface Host {
        /** Sends an envelope of messages as part of the current transaction. */
        void send(int bucket, byte[] envelope);

        /** Asks for the transaction to end after this call, since somebody waits for what it holds. */
        void commitSoon();

        long nowMillis();

        /** What {@code now()} is. It differs from the time by which work is paced only where a test sets it. */
        default long clockMillis() {
            return nowMillis();
        }

        Horizon readers();

        Registry registry();
    }

    private record Input(int node, String topic, Decoder decoder) {}

    private final Plan plan;
    private final int index;
    private final Pace pace;
    private final Host host;
    private final Entries.Writable entries;
    private final Dataflow dataflow;
    private final Progress progress;
    private final List<String> topics;
    private final List<Input> inputs = new ArrayList<>();
    private final List<List<Integer>> nodesOfStage = new ArrayList<>();
    private final Outbox outbox = new Outbox();
    private final List<Message> toSelf = new ArrayList<>();

    /** The input topics that had more messages waiting. */
    private final BitSet behind = new BitSet();

    /** In bucket 0: the epoch that each bucket is busy with. Forgetting it only closes an epoch early. */
    private final long[] busy;

    /** The last epoch that took input, and when it first did. */
    private long inputEpoch;

    private long inputAtMillis;
    private boolean wakePending;
    private boolean rested;
    private long activeAtMillis;
    private long workedAtMillis;

    /** Takes the offset at which each input topic starts, for a bucket that has no state yet. */
    public Bucket(Plan plan, int index, Map<String, Long> starts, Dataflow.Memory memory, Pace pace, Host host) {
        this.plan = plan;
        this.index = index;
        this.pace = pace;
        this.host = host;
        this.entries = memory.entries();
        this.busy = new long[plan.buckets()];
        int[] depths = plan.depths();
        for (int id = 0; id < depths.length; id++) {
            while (nodesOfStage.size() <= depths[id]) {
                nodesOfStage.add(new ArrayList<>());
            }
            nodesOfStage.get(depths[id]).add(id);
            if (plan.nodes().get(id) instanceof Node.Source source
                    && source.table().envelope() != Table.Envelope.STORED) {
                inputs.add(new Input(id, source.table().topic(), Decoder.of(source, host.registry())));
            }
        }
        topics = inputs.stream().map(Input::topic).distinct().toList();
        long[] offsets = topics.stream()
                .mapToLong(topic -> starts.getOrDefault(topic, 0L))
                .toArray();
        progress = new Progress(entries, offsets, nodesOfStage.size(), plan.buckets());
        dataflow = new Dataflow(
                plan,
                index,
                memory,
                (bucket, exchange, epoch, batch) -> send(bucket, new Message.Data(exchange, epoch, batch)));
        activeAtMillis = host.nowMillis();
    }

    /** The offset up to which an input topic has been read. */
    public long position(String topic) {
        return progress.positions[topics.indexOf(topic)];
    }

    /** Takes messages of an input topic. Those that it has seen before are passed over. */
    public void input(Messages messages) {
        input(messages, false);
    }

    /**
     * The same, knowing whether more of them are waiting. Then the epoch stays open for a while: a row that changes several
     * times in an epoch changes the stages behind it once, and each epoch is a pass over the state that it touches.
     */
    public void input(Messages messages, boolean moreIsWaiting) {
        if (messages.nextOffset() > position(messages.topic())) {
            Messages unseen = messages.from(position(messages.topic()));
            for (Input input : inputs) {
                if (input.topic().equals(messages.topic())) {
                    dataflow.input(input.node(), progress.open, input.decoder().decode(unseen));
                }
            }
            progress.positions[topics.indexOf(messages.topic())] = messages.nextOffset();
            markActive();
            behind.set(topics.indexOf(messages.topic()), moreIsWaiting);
            if (inputEpoch != progress.open) {
                inputEpoch = progress.open;
                inputAtMillis = host.nowMillis();
                if (moreIsWaiting && progress.requested < progress.open) {
                    send(0, new Message.Busy(index, progress.open));
                }
            }
        }
        work();
    }

    /** Takes rows for a source that were read elsewhere. */
    public void input(int source, Decoder.Decoded rows) {
        dataflow.input(source, progress.open, rows);
        markActive();
        requestTick();
        work();
    }

    /** Takes envelopes from other buckets. Those that it has seen before are passed over. */
    public void receive(Messages envelopes) {
        Messages unseen = envelopes.from(progress.exchangeOffset);
        List<Message> messages = new ArrayList<>();
        for (int envelope = 0; envelope < unseen.size(); envelope++) {
            messages.addAll(Message.decode(unseen.data(), unseen.valueStart(envelope)));
        }
        progress.exchangeOffset = Math.max(progress.exchangeOffset, envelopes.nextOffset());
        handle(messages);
        work();
    }

    /** When {@link #work} should be called even if no message comes. */
    public long dueAtMillis() {
        long alarm = nextAlarm();
        boolean waitsForClock = alarm != NEVER && alarm > host.clockMillis();
        return Math.min(workDueAtMillis(), waitsForClock ? host.nowMillis() + alarm - host.clockMillis() : NEVER);
    }

    /** The same, as long as the clock stands still. */
    public long workDueAtMillis() {
        return Math.min(requestDueAtMillis(), stepDueAtMillis());
    }

    /** When the input that the open epoch holds must have been asked to be closed. */
    private long requestDueAtMillis() {
        Map.Entry<Long, Progress.Closed> last = progress.closed.lastEntry();
        if (progress.requested >= progress.open
                || Arrays.equals(progress.positions, last == null ? progress.covered : last.getValue().positions)) {
            return NEVER;
        }
        // Rows that are only passed on never cancel, so there a long epoch would mostly keep the sink idle.
        return behind.isEmpty()
                ? 0
                : inputAtMillis + (host.readers().passedOn().isPresent() ? pace.restMillis() : pace.catchUpMillis());
    }

    private long stepDueAtMillis() {
        if (!wakePending && (nextStage() >= 0 || dataflow.isMerging())) {
            return 0;
        }
        if (mayTick()) {
            // A clock that was ahead when it issued the last tick must not hold up the next.
            return progress.issuedAtMillis > host.nowMillis() + pace.tickMillis()
                    ? 0
                    : progress.issuedAtMillis + pace.tickMillis();
        }
        if (!rested && dataflow.isUnsettled()) {
            return activeAtMillis + pace.restMillis();
        }
        // No message says that a sink has taken rows, so the bucket looks until they are gone.
        boolean awaitsSink =
                host.readers().passedOn().isPresent() && !dataflow.rows().isEmpty();
        return awaitsSink ? workedAtMillis + pace.restMillis() : NEVER;
    }

    /** Does what is due, for a bounded time, and leaves all state in the entries. */
    public void work() {
        long startedAt = host.nowMillis();
        if (requestDueAtMillis() <= startedAt) {
            requestTick();
        }
        handleOwnMessages();
        tickIfDue();
        for (int depth = nextStage(); depth >= 0; depth = nextStage()) {
            stepSlice(depth);
            handleOwnMessages();
            if (host.nowMillis() - startedAt >= pace.workMillis()) {
                break;
            }
        }
        merge();
        if (!wakePending && (nextStage() >= 0 || dataflow.isMerging())) {
            wakePending = true;
            outbox.add(index, new Message.Wake());
            host.commitSoon();
        }
        outbox.flush((envelope, bucket) -> host.send(bucket, envelope));
        dataflow.save();
        progress.save(entries);
    }

    /** What readers will see once the entries as they are now have been committed. */
    public BucketState state(Entries committed) {
        Map<String, Long> covered = new HashMap<>();
        for (int topic = 0; topic < topics.size(); topic++) {
            covered.put(topics.get(topic), progress.covered[topic]);
        }
        return new BucketState(
                progress.complete(),
                covered,
                progress.exchangeOffset,
                dataflow.rows().readingFrom(committed),
                dataflow.errors().readingFrom(committed),
                dataflow.usage(),
                committed);
    }

    private void requestTick() {
        if (progress.requested < progress.open) {
            progress.requested = progress.open;
            send(0, new Message.Request(index, progress.open));
        }
    }

    private boolean mayTick() {
        return index == 0
                && progress.complete() == progress.issued
                && (isWanted(progress.issued + 1) || nextAlarm() <= host.clockMillis());
    }

    private boolean isWanted(long epoch) {
        return progress.wanted >= epoch && Arrays.stream(busy).noneMatch(each -> each == epoch);
    }

    /** An alarm that an epoch has reached is served: its bucket sends the next when it completes that epoch. */
    private long nextAlarm() {
        return Arrays.stream(progress.alarms)
                .filter(alarm -> alarm > progress.timeMillis)
                .min()
                .orElse(NEVER);
    }

    private void sendAlarm() {
        long alarm = dataflow.alarmMillis() == NEVER ? 0 : dataflow.alarmMillis();
        if (alarm != progress.alarmMillis) {
            progress.alarmMillis = alarm;
            send(0, new Message.Alarm(index, alarm));
        }
    }

    private void tickIfDue() {
        long now = host.nowMillis();
        if (mayTick() && Math.abs(now - progress.issuedAtMillis) >= pace.tickMillis()) {
            progress.issued++;
            progress.issuedAtMillis = now;
            progress.timeMillis = Math.max(progress.timeMillis, host.clockMillis());
            sendToAll(new Message.Tick(progress.issued, progress.timeMillis));
            handleOwnMessages();
        }
    }

    private void handleOwnMessages() {
        while (!toSelf.isEmpty()) {
            List<Message> messages = List.copyOf(toSelf);
            toSelf.clear();
            handle(messages);
        }
    }

    private void handle(List<Message> messages) {
        for (Message message : Outbox.joinData(messages)) {
            if (message instanceof Message.Data data) {
                dataflow.emit(data.exchange(), data.epoch(), data.batch());
            } else if (message instanceof Message.Request request) {
                progress.wanted = Math.max(progress.wanted, request.epoch());
                busy[request.sender()] = 0;
            } else if (message instanceof Message.Busy sender) {
                busy[sender.sender()] = sender.epoch();
            } else if (message instanceof Message.Alarm alarm) {
                progress.alarms[alarm.sender()] = alarm.timeMillis();
            } else if (message instanceof Message.Tick tick) {
                progress.closed.put(tick.epoch(), new Progress.Closed(tick.timeMillis(), progress.positions.clone()));
                progress.open = tick.epoch() + 1;
            } else if (message instanceof Message.Seal seal) {
                progress.stages.get(seal.depth()).sealed[seal.sender()] = seal.epoch();
            } else {
                wakePending = false;
            }
        }
    }

    /** The deepest stage that has a sealed epoch to step, or -1. Later stages go first, so that held rows drain. */
    private int nextStage() {
        for (int depth = progress.stages.size() - 1; depth >= 0; depth--) {
            Progress.Stage stage = progress.stages.get(depth);
            long sealed = depth == 0
                    ? progress.open - 1
                    : Arrays.stream(stage.sealed).min().orElseThrow();
            if (stage.done < sealed) {
                return depth;
            }
        }
        return -1;
    }

    private void stepSlice(int depth) {
        Progress.Stage stage = progress.stages.get(depth);
        List<Integer> nodes = nodesOfStage.get(depth);
        long epoch = stage.done + 1;
        markActive();
        Progress.Closed closed = requireNonNull(progress.closed.get(epoch));
        stage.cursor = dataflow.step(nodes.get(stage.node), epoch, closed.timeMillis, stage.cursor);
        if (stage.cursor != null || ++stage.node < nodes.size()) {
            return;
        }
        stage.node = 0;
        stage.done = epoch;
        if (depth + 1 < progress.stages.size()) {
            sendToAll(new Message.Seal(index, depth + 1, epoch));
        } else {
            progress.covered = closed.positions;
            progress.closed.remove(epoch);
            sendAlarm();
            host.commitSoon();
        }
    }

    /** Every call merges a little, so merges keep up with any input. Steps come first, as readers wait for those. */
    private void merge() {
        long startedAt = host.nowMillis();
        workedAtMillis = startedAt;
        if (startedAt - activeAtMillis >= pace.restMillis() && !rested) {
            // A bucket that rested before the slowest one would keep its last epoch apart until there is input again.
            rested = host.readers().hasReached(progress.complete());
            activeAtMillis = startedAt;
        }
        host.readers().passedOn().ifPresent(dataflow::forgetRows);
        dataflow.planMerges(progress.complete(), host.readers(), rested);
        while (dataflow.isMerging()) {
            dataflow.mergeSlice();
            dataflow.planMerges(progress.complete(), host.readers(), rested);
            if (host.nowMillis() - startedAt >= pace.workMillis() / 4) {
                break;
            }
        }
    }

    private void markActive() {
        activeAtMillis = host.nowMillis();
        rested = false;
    }

    private void sendToAll(Message message) {
        for (int bucket = 0; bucket < plan.buckets(); bucket++) {
            send(bucket, message);
        }
    }

    private void send(int bucket, Message message) {
        if (bucket == index) {
            toSelf.add(message);
            return;
        }
        outbox.add(bucket, message);
        if (!(message instanceof Message.Data)) {
            host.commitSoon();
        }
    }
}
