package io.riffle.core.window;

/**
 * Consecutive rows of one partition, as places in a batch. Those from {@code first} to {@code last} are to be computed,
 * and the rest are all that their frames reach. The row before {@code first} is among them if the partition has one.
 *
 * @param last exclusive, as {@code end} is
 */
public record Stretch(int start, int first, int last, int end) {
    public boolean hasPrevious() {
        return first > start;
    }
}
