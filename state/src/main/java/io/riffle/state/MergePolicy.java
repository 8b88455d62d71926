package io.riffle.state;

import java.util.List;

/** Chooses runs to merge, so that a row is rewritten a logarithmic number of times and deleted rows do not pile up. */
final class MergePolicy {
    /** A run merges with the newer ones once these hold this many times its rows. */
    private static final int GROWTH = 3;

    private MergePolicy() {}

    /** Of runs that could all be merged, oldest first, those that should be. */
    static List<Run> choose(List<Run> runs) {
        long newerRows = 0;
        long newerRetractions = 0;
        int first = runs.size();
        for (int index = runs.size() - 1; index >= 0; index--) {
            Run run = runs.get(index);
            boolean halfDeleted = index == 0 && newerRetractions * 2 >= run.rows();
            if (newerRows >= GROWTH * run.rows() || halfDeleted) {
                first = index;
            }
            newerRows += run.rows();
            newerRetractions += run.totals().retractions();
        }
        return runs.subList(first, runs.size());
    }
}
