package io.riffle.state;

import io.riffle.core.batch.ByteReader;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads the runs of an arrangement that another process keeps, from what {@link RunSet#write} said of them there or from a copy of its store. */
public final class RunReader {
    private final Layout layout;
    private final Entries entries;
    private final ChunkCache cache;
    private final long owner;

    /** The entries must be committed ones, since the ids of other runs may be used again. */
    public RunReader(Layout layout, Entries entries, ChunkCache cache) {
        this.layout = layout;
        this.entries = entries;
        this.cache = cache;
        this.owner = cache.newOwner();
    }

    /** The manifest of an arrangement as it is stored, which is empty if there is none. */
    public byte[] manifest(int arrangement) {
        return Objects.requireNonNullElse(entries.get(Manifest.key(arrangement)), new byte[0]);
    }

    /** The runs that such a manifest lists. */
    public RunSet read(int arrangement, byte[] manifest) {
        return of(arrangement, manifest.length == 0 ? List.of() : new Manifest(manifest).runs);
    }

    public RunSet read(ByteReader in, boolean hasPlaces) {
        int arrangement = in.readInt();
        List<Run> runs = Stream.generate(() -> Run.read(in, hasPlaces))
                .limit(in.readInt())
                .toList();
        return of(arrangement, runs);
    }

    private RunSet of(int arrangement, List<Run> runs) {
        return RunSet.of(new RunStore(arrangement, layout, Sizes.DEFAULT, entries, cache, owner), runs);
    }
}
