package io.riffle.state;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * The epochs of a view that somebody may still ask for.
 *
 * @param floor this epoch and all after it
 * @param pins and these, in order
 */
public record Hold(long floor, List<Long> pins) implements Horizon {
    /** What must be assumed of an instance that has not said. */
    public static final Hold ALL = new Hold(0, List.of());

    public static Hold of(Collection<Long> pins) {
        return new Hold(Long.MAX_VALUE, pins.stream().distinct().sorted().toList());
    }

    public Hold and(Hold other) {
        return new Hold(
                Math.min(floor, other.floor),
                other.pins.isEmpty()
                        ? pins
                        : Stream.concat(pins.stream(), other.pins.stream())
                                .distinct()
                                .sorted()
                                .toList());
    }

    public long oldest() {
        return pins.isEmpty() ? floor : Math.min(floor, pins.get(0));
    }

    @Override
    public boolean allowsMerge(long first, long last) {
        return first == last || (last <= floor && isFree(first, last));
    }

    /** Whether no epoch from {@code first} to just before {@code last} is pinned. */
    private boolean isFree(long first, long last) {
        int found = Collections.binarySearch(pins, first);
        return found < 0 && (-found > pins.size() || pins.get(-found - 1) >= last);
    }
}
