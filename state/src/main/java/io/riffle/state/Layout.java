package io.riffle.state;

import io.riffle.core.batch.RowOrder;

/**
 * How an arrangement's rows lie.
 *
 * @param keyWidth how many leading columns look-ups give; the filters are built on these
 */
public record Layout(RowOrder order, int keyWidth) {
    public static Layout ascending(int keyWidth) {
        return new Layout(RowOrder.ASCENDING, keyWidth);
    }
}
