package io.riffle.engine.live;

import io.riffle.core.batch.Batch;

/**
 * Some diffs of an epoch.
 *
 * @param snapshot whether they are of the content, which comes first
 * @param restarts whether they begin the content although the subscriber has asked to go on from an epoch
 * @param complete whether they are the epoch's last
 */
public record Event(long epoch, boolean snapshot, boolean restarts, boolean complete, Batch changes, long errorCount) {}
