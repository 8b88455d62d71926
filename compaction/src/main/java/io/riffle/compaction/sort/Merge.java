package io.riffle.compaction.sort;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A k-way merge by a tree of losers: one comparison for each level of the tree and entry. */
final class Merge extends Cursor {
    private final Cursor[] inputs;
    private final boolean[] ended;
    /** For each inner node, the input that lost there. Input {@code i} is the leaf {@code inputs.length + i}. */
    private final int[] losers;

    private int winner = -1;

    private Merge(List<Cursor> cursors) {
        inputs = cursors.toArray(Cursor[]::new);
        ended = new boolean[inputs.length];
        losers = new int[inputs.length];
    }

    static Cursor of(List<Run> runs) {
        List<Cursor> cursors = new ArrayList<>();
        try {
            runs.forEach(run -> cursors.add(run.open()));
        } catch (RuntimeException | Error failure) {
            cursors.forEach(Cursor::close);
            throw failure;
        }
        return cursors.size() == 1 ? cursors.get(0) : new Merge(cursors);
    }

    @Override
    public boolean next() {
        if (inputs.length == 0) {
            return false;
        }
        winner = winner < 0 ? play(1) : replay(winner);
        Cursor first = inputs[winner];
        showKey(first.key(), first.keyStart(), first.keyEnd());
        showValue(first.value(), first.valueStart(), first.valueEnd());
        return !ended[winner];
    }

    private int play(int node) {
        if (node >= inputs.length) {
            int input = node - inputs.length;
            ended[input] = !inputs[input].next();
            return input;
        }
        int left = play(2 * node);
        int right = play(2 * node + 1);
        boolean rightWins = before(right, left);
        losers[node] = rightWins ? left : right;
        return rightWins ? right : left;
    }

    private int replay(int input) {
        ended[input] = ended[input] || !inputs[input].next();
        int best = input;
        for (int node = (inputs.length + input) / 2; node > 0; node /= 2) {
            int other = losers[node];
            if (before(other, best)) {
                losers[node] = best;
                best = other;
            }
        }
        return best;
    }

    private boolean before(int one, int other) {
        if (ended[one] || ended[other]) {
            return !ended[one];
        }
        Cursor left = inputs[one];
        Cursor right = inputs[other];
        return Arrays.compareUnsigned(
                        left.key(), left.keyStart(), left.keyEnd(), right.key(), right.keyStart(), right.keyEnd())
                < 0;
    }

    @Override
    public void close() {
        for (Cursor input : inputs) {
            input.close();
        }
    }
}
