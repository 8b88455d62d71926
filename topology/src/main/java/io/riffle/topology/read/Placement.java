package io.riffle.topology.read;

import static java.util.Objects.requireNonNull;

import io.riffle.state.Hold;
import io.riffle.topology.epoch.BucketState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a view's buckets are: here, or on the peers that report them.
 *
 * <p>An instance that was paused can go on reporting a bucket that has moved. What it reports was committed, but is
 * old; so a bucket counts only at the latest epoch that anyone has reported for it, and epochs never go back.
 *
 * <p>A bucket that nobody runs is <i>vacant</i>. It is then read from a <i>stand-in</i>, if some instance has one.
 */
final class Placement {
    private final long[] epochs;
    private final Map<Integer, BucketState> local = new HashMap<>();
    private final Map<Integer, BucketState> standIns = new HashMap<>();

    /** Each bucket as it was last heard of at its latest epoch. */
    private final Map<Integer, BucketState> lastKnown = new TreeMap<>();

    private final Map<String, Report> peers = new TreeMap<>();
    private long epoch;

    Placement(int buckets) {
        epochs = new long[buckets];
    }

    /** The last epoch that all buckets have committed, or 0. */
    long epoch() {
        return epoch;
    }

    Map<Integer, BucketState> local() {
        return Collections.unmodifiableMap(local);
    }

    Map<String, Report> peers() {
        return Collections.unmodifiableMap(peers);
    }

    void put(int bucket, BucketState state) {
        local.put(bucket, state);
        standIns.remove(bucket);
        note(bucket, state);
    }

    void remove(int bucket) {
        local.remove(bucket);
    }

    void meet(Set<String> all) {
        peers.keySet().retainAll(all);
        all.forEach(peer -> peers.putIfAbsent(peer, Report.UNHEARD));
    }

    void hear(String peer, Report report) {
        peers.put(peer, report);
        report.buckets().forEach(this::note);
    }

    /** Stand-ins of other instances say nothing new, so they are not noted. */
    private void note(int bucket, BucketState state) {
        if (state.epoch() >= Math.max(1, epochs[bucket])) {
            lastKnown.put(bucket, state);
        }
        if (state.epoch() > epochs[bucket]) {
            epochs[bucket] = state.epoch();
            epoch = Arrays.stream(epochs).min().orElseThrow();
        }
    }

    /** The peer that has a bucket, unless it is here or nowhere. */
    Optional<String> peerWith(int bucket) {
        return isCurrent(bucket, local)
                ? Optional.empty()
                : peers.keySet().stream()
                        .filter(peer -> isCurrent(
                                bucket, requireNonNull(peers.get(peer)).buckets()))
                        .findFirst();
    }

    @Nullable
    BucketState find(int bucket) {
        if (isCurrent(bucket, local)) {
            return local.get(bucket);
        }
        return peerWith(bucket)
                .map(peer -> requireNonNull(peers.get(peer)).buckets())
                .or(() -> Stream.concat(
                                Stream.of(standIns), peers.values().stream().map(Report::standIns))
                        .filter(states -> isCurrent(bucket, states))
                        .findFirst())
                .map(states -> states.get(bucket))
                .orElse(null);
    }

    /** The vacant buckets that could be read before, each as it was last heard of. */
    Map<Integer, BucketState> vacancies() {
        Map<Integer, BucketState> vacant = new TreeMap<>(lastKnown);
        vacant.keySet()
                .removeIf(bucket -> isCurrent(bucket, local) || peerWith(bucket).isPresent());
        return vacant;
    }

    Map<Integer, BucketState> standIns() {
        return Collections.unmodifiableMap(standIns);
    }

    /** Returns whether they are others than before. */
    boolean standIn(Map<Integer, BucketState> states) {
        boolean isNew = !standIns.equals(states);
        standIns.clear();
        standIns.putAll(states);
        return isNew;
    }

    private boolean isCurrent(int bucket, Map<Integer, BucketState> states) {
        BucketState state = states.get(bucket);
        return state != null && state.epoch() == epochs[bucket];
    }

    /** All buckets, if none is missing and they have an epoch to read. */
    Optional<List<BucketState>> all() {
        List<BucketState> found = new ArrayList<>(epochs.length);
        for (int bucket = 0; bucket < epochs.length; bucket++) {
            BucketState state = find(bucket);
            if (state == null || state.epoch() == 0) {
                return Optional.empty();
            }
            found.add(state);
        }
        return Optional.of(found);
    }

    SortedMap<Integer, BucketState> present() {
        SortedMap<Integer, BucketState> found = new TreeMap<>();
        IntStream.range(0, epochs.length).forEach(bucket -> found.computeIfAbsent(bucket, this::find));
        return found;
    }

    List<Integer> missing() {
        return IntStream.range(0, epochs.length)
                .filter(bucket -> find(bucket) == null)
                .boxed()
                .toList();
    }

    Optional<String> peerFailure() {
        for (Report report : peers.values()) {
            if (report.failure() != null) {
                return Optional.of(report.failure());
            }
        }
        return Optional.empty();
    }

    boolean isAlone() {
        return peers.isEmpty();
    }

    /** What the readers of all other instances hold. */
    Hold peersHold() {
        return peers.values().stream().map(Report::hold).reduce(Hold.of(List.of()), Hold::and);
    }
}
