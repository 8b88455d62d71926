package io.riffle.topology.read;

import io.riffle.state.Hold;
import io.riffle.topology.epoch.BucketState;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one instance tells the others about a view.
 *
 * @param buckets those that it runs
 * @param standIns those that nobody runs, and that it can read from a standby's store
 * @param failure why the view fails there, if it does
 * @param hasSubscribers whether it has any of the view, or has had lately
 */
public record Report(
        Hold hold,
        Map<Integer, BucketState> buckets,
        Map<Integer, BucketState> standIns,
        @Nullable String failure,
        boolean hasSubscribers) {
    static final Report UNHEARD = new Report(Hold.ALL, Map.of(), Map.of(), null, false);
}
