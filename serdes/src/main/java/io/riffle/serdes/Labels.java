package io.riffle.serdes;

import io.riffle.serdes.row.Header;
import java.util.List;

/**
 * What a sink gives a message beside its key and value.
 *
 * @param timestampMillis or {@link Messages#NO_TIMESTAMP} for the time at which it is written
 */
public record Labels(List<Header> headers, long timestampMillis) {
    public static final Labels NONE = new Labels(List.of(), Messages.NO_TIMESTAMP);

    public long timestampOr(long nowMillis) {
        return timestampMillis == Messages.NO_TIMESTAMP ? nowMillis : timestampMillis;
    }
}
