package io.riffle.topology.read;

import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * The epochs of a view that the readers of one instance may still ask for.
 *
 * @param floor this epoch and all after it
 * @param pins and these, in order
 */
public record Hold(long floor, List<Long> pins) {
    /** What must be assumed of an instance that has not said. */
    static final Hold ALL = new Hold(0, List.of());

    Hold and(Hold other) {
        return new Hold(
                Math.min(floor, other.floor),
                Stream.concat(pins.stream(), other.pins.stream())
                        .distinct()
                        .sorted()
                        .toList());
    }

    long oldest() {
        return pins.isEmpty() ? floor : Math.min(floor, pins.get(0));
    }

    /** Whether no epoch from {@code first} to just before {@code last} is pinned. */
    boolean isFree(long first, long last) {
        int found = Collections.binarySearch(pins, first);
        return found < 0 && (-found > pins.size() || pins.get(-found - 1) >= last);
    }
}
