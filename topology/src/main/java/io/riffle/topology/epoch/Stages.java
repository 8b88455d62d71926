package io.riffle.topology.epoch;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Plan;
import io.riffle.topology.operator.Dataflow;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * Steps a bucket's stages. The first may step an epoch once that is closed, and its watermarks are settled. A later one may once every bucket has sealed
 * the epoch to it, which a bucket does when its own stage before has stepped it. So an epoch is the same prefix of each
 * input on every path through the plan.
 */
final class Stages {
    private final Progress progress;
    private final Dataflow dataflow;
    private final Seals seals;
    private final List<List<Integer>> nodes = new ArrayList<>();

    Stages(Plan plan, Progress progress, Dataflow dataflow, Seals seals) {
        this.seals = seals;
        this.progress = progress;
        this.dataflow = dataflow;
        progress.stages.forEach(stage -> nodes.add(new ArrayList<>()));
        int[] depths = plan.depths();
        for (int id = 0; id < depths.length; id++) {
            nodes.get(depths[id]).add(id);
        }
    }

    /** The deepest stage that has an epoch to step, or -1. Later stages go first, so that held rows drain. */
    int next() {
        for (int depth = progress.stages.size() - 1; depth >= 0 && !progress.closed.isEmpty(); depth--) {
            Progress.Stage stage = progress.stages.get(depth);
            Long epoch = progress.closed.higherKey(stage.done);
            if (epoch != null
                    && (depth == 0
                            ? !progress.hasWatermarks || progress.watermarks.isSettled(epoch)
                            : seals.hasAllRows(stage, epoch))) {
                return depth;
            }
        }
        return -1;
    }

    /** Does a slice of a stage's step. Returns the epoch if that has ended the step. */
    OptionalLong step(int depth) {
        Progress.Stage stage = progress.stages.get(depth);
        long epoch = requireNonNull(progress.closed.higherKey(stage.done));
        Progress.Closed closed = requireNonNull(progress.closed.get(epoch));
        Dataflow.Epoch stepping = new Dataflow.Epoch(
                epoch, closed.timeMillis(), epoch == progress.first, progress.watermarks.microsAt(epoch));
        stage.cursor = dataflow.step(nodes.get(depth).get(stage.node), stepping, stage.cursor);
        if (stage.cursor != null || ++stage.node < nodes.get(depth).size()) {
            return OptionalLong.empty();
        }
        if (isLast(depth)) {
            complete(epoch, closed);
            dataflow.expire(stepping);
        }
        stage.node = 0;
        stage.done = epoch;
        return OptionalLong.of(epoch);
    }

    private void complete(long epoch, Progress.Closed closed) {
        if (progress.isSpoiled) {
            progress.sound = progress.shown();
            dataflow.blur(epoch);
        } else {
            progress.sound = -1;
            progress.covered = closed.positions();
        }
        progress.taken = progress.taking;
        progress.watermarks.keepOnly(kept -> kept == epoch || kept == progress.sound || progress.pins.contains(kept));
        progress.closed.remove(epoch);
        progress.reported = false;
    }

    boolean isLast(int depth) {
        return depth == nodes.size() - 1;
    }
}
