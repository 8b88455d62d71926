package io.riffle.topology.operator;

import io.riffle.state.Arrangement;
import io.riffle.state.Hold;
import io.riffle.state.Horizon;
import io.riffle.state.RunSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The arrangements of one bucket. A wide plan has hundreds, of which a call changes a few, so saving, measuring and
 * looking for merges visit only those that may have changed.
 */
final class Arrangements {
    private record Held(int node, String name, String operator, Arrangement arrangement, Wiring.Merging merging) {
        Dataflow.Usage usage() {
            RunSet runs = arrangement.runs();
            return new Dataflow.Usage(name, operator, runs.records(), runs.bytes());
        }
    }

    /** Up to this many runs, a merge waits if it would soon be done again or be thrown away. */
    private static final int PATIENT_RUNS = 256;

    /** A subscriber that is slow, or a peer that is silent, keeps apart only the epochs of the newest runs. */
    private static final int MAX_HELD_RUNS = 1200;

    private final List<Held> all = new ArrayList<>();
    private final List<Dataflow.Usage> usage = new ArrayList<>();
    private final Map<Integer, BitSet> ofNode = new HashMap<>();
    private final BitSet read = new BitSet();
    private final BitSet changed = new BitSet();
    private final BitSet merging = new BitSet();
    private long plannedEpoch = -1;
    private boolean plannedAtRest;
    private final Meter meter;

    Arrangements(Meter meter) {
        this.meter = meter;
    }

    void add(int node, String name, String operator, Arrangement arrangement, Wiring.Merging when) {
        int place = all.size();
        all.add(new Held(node, name, operator, arrangement, when));
        usage.add(all.get(place).usage());
        ofNode.computeIfAbsent(node, added -> new BitSet()).set(place);
        read.set(place, when == Wiring.Merging.WHEN_READ);
        merging.set(place, arrangement.isMerging());
    }

    /** Must precede every call of a node's operator. */
    void touch(int node) {
        BitSet places = ofNode.get(node);
        if (places != null) {
            changed.or(places);
        }
    }

    void planMerges(long stepped, Hold readers, boolean passesOn, boolean atRest) {
        // Any operator may add an error, and readers come and go unseen.
        changed.or(read);
        if (stepped != plannedEpoch || atRest != plannedAtRest) {
            changed.set(0, all.size());
            plannedEpoch = stepped;
            plannedAtRest = atRest;
        }
        changed.stream().forEach(place -> {
            Arrangement arrangement = all.get(place).arrangement();
            switch (all.get(place).merging()) {
                case ALWAYS -> arrangement.planMerges(Horizon.ALL, atRest);
                case WHEN_STEPPED -> {
                    arrangement.spareAfter(stepped);
                    boolean isCrowded = arrangement.isCrowded();
                    arrangement.planMerges((first, last) -> last <= stepped || (isCrowded && first == last), atRest);
                }
                case WHEN_READ -> arrangement.planMerges(ofReaders(arrangement, readers, stepped, passesOn), atRest);
                case NEVER -> {}
            }
            merging.set(place, arrangement.isMerging());
        });
    }

    private static Horizon ofReaders(Arrangement arrangement, Hold readers, long complete, boolean passesOn) {
        if (arrangement.runCount() <= PATIENT_RUNS && !arrangement.isCrowded()) {
            return (first, last) -> !passesOn && last <= complete && readers.allowsMerge(first, last);
        }
        return new Hold(
                Math.max(readers.floor(), Math.min(complete, arrangement.epochBefore(MAX_HELD_RUNS))), readers.pins());
    }

    boolean isMerging() {
        return !merging.isEmpty();
    }

    boolean isBehind() {
        return merging.stream().anyMatch(place -> all.get(place).arrangement().isBehind());
    }

    boolean isUnsettled() {
        return all.stream()
                .anyMatch(each -> each.merging() != Wiring.Merging.NEVER
                        && each.arrangement().isUnsettled());
    }

    void mergeSlice() {
        changed.or(merging);
        for (int place : merging.stream().toArray()) {
            int outer = meter.turnTo(all.get(place).node());
            all.get(place).arrangement().mergeSlice();
            meter.turnTo(outer);
            merging.set(place, all.get(place).arrangement().isMerging());
        }
    }

    void save() {
        changed.or(read);
        changed.stream().forEach(place -> {
            all.get(place).arrangement().save();
            usage.set(place, all.get(place).usage());
        });
        changed.clear();
    }

    /** The sizes as they were last saved. */
    List<Dataflow.Usage> usage() {
        return List.copyOf(usage);
    }
}
