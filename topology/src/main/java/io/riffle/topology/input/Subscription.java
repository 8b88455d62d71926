package io.riffle.topology.input;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.kafka.Block;
import io.riffle.serdes.Decoder;
import io.riffle.serdes.Messages;
import io.riffle.serdes.WideSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What one bucket reads of one topic. It never waits: what has not been fetched yet is asked for. */
public final class Subscription implements AutoCloseable {
    /** Takes messages, with what they are for each of the claim's sources. */
    @FunctionalInterface
    public interface Taker {
        void take(Messages messages, List<Decoder.Decoded> decoded);
    }

    /** What was last found out about the topic. */
    record Facts(List<Input> inputs, Optional<Duration> tombstoneLife, Optional<SqlException> misfit) {}

    private final Inputs inputs;
    private final Claim claim;
    private final Map<Input, Long> positions;
    private final Map<Input, Long> levelAtMillis = new ConcurrentHashMap<>();
    private final Map<Input, Backlog.Cursor> cursors = new HashMap<>();
    private final Map<Node.Source, Decoder> decoders = new HashMap<>();
    private volatile @Nullable Facts facts;
    private volatile long checkedAtMillis;

    Subscription(Inputs inputs, Claim claim, Map<Input, Long> positions) {
        this.inputs = inputs;
        this.claim = claim;
        this.positions = new ConcurrentHashMap<>(positions);
    }

    public Claim claim() {
        return claim;
    }

    /** Whether the topic has been looked at. Throws if the view cannot go on with it. */
    public boolean isReady() {
        Facts known = facts;
        if (known != null && known.misfit().isPresent()) {
            throw known.misfit().get();
        }
        return known != null;
    }

    /** How far its partitions are known to reach. */
    public Map<Input, Long> ends() {
        Map<Input, Long> ends = new HashMap<>();
        for (Input input : requireNonNull(facts).inputs()) {
            inputs.tails().ask(input, Tail::end).ifPresent(end -> ends.put(input, end));
        }
        return ends;
    }

    public Optional<Duration> tombstoneLife() {
        return requireNonNull(facts).tombstoneLife();
    }

    /** When this process last knew that a partition had nothing unread, by the wall clock, or 0. */
    public long levelAtMillis(Input input) {
        return levelAtMillis.getOrDefault(input, 0L);
    }

    /** When Kafka was last asked where the partitions end, and has answered, by the wall clock, or 0. */
    public long checkedAtMillis() {
        return checkedAtMillis;
    }

    void markChecked(long wallMillis) {
        checkedAtMillis = wallMillis;
    }

    /** Has Kafka asked again, at once or soon. */
    public void recheck(boolean isUrgent) {
        inputs.recheck(claim.topic().topic(), isUrgent ? 0 : Inputs.RECHECK_MILLIS);
    }

    /** Gives the next messages from one offset on and before another. Returns false if none are at hand yet. */
    public boolean read(Input input, long from, long until, Taker taker) {
        Stretch stretch = stretch(input, from, until);
        if (stretch == null) {
            return false;
        }
        try {
            stretch.forEach(piece -> {
                taker.take(
                        piece.messages,
                        claim.sources().stream()
                                .map(source -> decode(stretch, piece, source))
                                .toList());
                positions.put(input, piece.messages.nextOffset());
            });
        } catch (Schemas.Pending e) {
            return false;
        }
        long position = requireNonNull(positions.get(input));
        inputs.tails()
                .ask(input, tail -> tail.end() == position ? tail.levelAtMillis() : null)
                .ifPresent(atMillis -> markLevel(input, atMillis));
        Optional.ofNullable(cursors.get(input)).ifPresent(cursor -> cursor.pass(position));
        return true;
    }

    private @Nullable Stretch stretch(Input input, long from, long until) {
        Optional<Long> start = inputs.tails().ask(input, Tail::start);
        if (start.isEmpty()) {
            inputs.tails().failure(input).ifPresent(failure -> {
                throw failure;
            });
            inputs.recheck(input.topic());
            return null;
        }
        if (from >= start.get()) {
            Optional.ofNullable(cursors.remove(input)).ifPresent(Backlog.Cursor::close);
            return inputs.tails()
                    .ask(input, tail -> from >= tail.start() && from < tail.end() ? tail.read(from, until) : null)
                    .orElse(null);
        }
        try {
            Block block = cursors.computeIfAbsent(input, inputs::cursor).read(from, start.get());
            return block == null ? null : new Stretch(block, from, until, false);
        } catch (SqlException e) {
            throw e.state() != SqlState.SNAPSHOT_TOO_OLD
                    ? e
                    : SqlState.DATA_EXCEPTION.error(
                            "%s has lost messages that the view had not read%s", input.partition(), Claim.REMEDY);
        }
    }

    private Decoder.Decoded decode(Stretch stretch, Stretch.Piece piece, Node.Source source) {
        Optional<WideSource> wide = stretch.isShared() ? inputs.widest(source) : Optional.empty();
        return wide.flatMap(found -> found.narrow(piece.decode(found.source(), this::decoder), source))
                .orElseGet(() -> piece.decode(source, this::decoder));
    }

    private Decoder decoder(Node.Source source) {
        if (decoders.size() > 4 * claim.sources().size()) {
            // The widest source changes as views come and go.
            decoders.clear();
        }
        return decoders.computeIfAbsent(source, unused -> Decoder.of(source, inputs.schemas()));
    }

    Map<Input, Long> positions() {
        return Map.copyOf(positions);
    }

    void markLevel(Input input, long wallMillis) {
        levelAtMillis.merge(input, wallMillis, Math::max);
    }

    /** Returns whether its bucket must hear of this. */
    boolean learn(Facts found) {
        Facts before = facts;
        facts = found;
        return before != null && before.misfit().isEmpty() && found.misfit().isPresent();
    }

    /** Its partitions, as far as they are known. */
    public List<Input> followed() {
        Facts known = facts;
        return known == null ? List.of() : known.inputs();
    }

    @Override
    public void close() {
        cursors.values().forEach(Backlog.Cursor::close);
        inputs.remove(this);
    }
}
