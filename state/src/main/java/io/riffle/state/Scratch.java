package io.riffle.state;

import io.riffle.core.batch.Batch;
import java.nio.file.Path;
import java.util.UUID;

/** A sorted, summed collection that lasts only as long as its user. Beyond a few megabytes it lies in files. */
public final class Scratch implements AutoCloseable {
    /** Where scratch collections go, and how much of each stays on the heap. */
    public record Space(Path directory, ChunkCache cache, Sizes sizes, long heapBytes) {}

    private final SpillingEntries entries;
    private final Arrangement arrangement;

    public Scratch(Space space, int keyWidth) {
        entries =
                new SpillingEntries(space.directory().resolve(UUID.randomUUID().toString()), space.heapBytes());
        arrangement = new Arrangement(0, Layout.ascending(keyWidth), space.sizes(), entries, space.cache());
    }

    public void add(Batch diffs) {
        arrangement.append(1, diffs);
        arrangement.planMerges(Horizon.ALL, false);
        while (arrangement.isMerging()) {
            arrangement.mergeSlice();
        }
    }

    /** Valid until the next {@link #add}. */
    public RunSet runs() {
        return arrangement.runs();
    }

    @Override
    public void close() {
        entries.close();
    }
}
