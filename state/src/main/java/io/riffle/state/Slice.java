package io.riffle.state;

import io.riffle.core.batch.Batch;
import org.jspecify.annotations.Nullable;

/**
 * A bounded part of a read: sorted and consolidated, and possibly empty even if more follows.
 *
 * @param resumeAfter where the next part starts, or null if this is the last
 */
public record Slice(Batch rows, @Nullable Batch resumeAfter) {}
