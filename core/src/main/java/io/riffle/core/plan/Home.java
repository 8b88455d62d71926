package io.riffle.core.plan;

import java.util.List;

/**
 * A function from some columns of a row to the bucket in which it lies.
 *
 * @param hash {@link #RIFFLES_HASH}, or a name for the way in which a producer places keys
 * @param slots the {@linkplain Plan#slots slot} that each of its values stands for
 */
public record Home(String hash, List<Integer> slots) {
    public static final String RIFFLES_HASH = "";

    public static Home of(List<Integer> slots) {
        return new Home(RIFFLES_HASH, slots);
    }

    /** Whether an exchange can bring rows there. */
    public boolean isRiffles() {
        return hash.equals(RIFFLES_HASH);
    }
}
