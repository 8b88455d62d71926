package io.riffle.state;

/**
 * The sizes that bound a piece of work. Tests shrink them, so that tiny inputs split, merge and pause.
 *
 * @param chunkRows the most rows in a chunk
 * @param chunkBytes the most memory that a chunk of several rows takes
 * @param sliceRows about how many rows a step or a merge handles before it may pause
 */
public record Sizes(int chunkRows, int chunkBytes, int sliceRows) {
    public static final Sizes DEFAULT = new Sizes(2048, 96 << 10, 32_768);

    /** About how many bytes a slice may read of a run, or make, before it ends. */
    public long sliceBytes() {
        return 64L * chunkBytes;
    }
}
