package io.riffle.engine.peer;

import io.riffle.topology.read.Cut;
import io.riffle.topology.read.ReportCodec;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * One instance's request for what has changed at another.
 *
 * @param stamps for each view and each pool that the caller has, the stamp of the last report that it heard, or 0
 */
public record Sync(String from, Map<String, Long> stamps) {
    /** A view's report in the bytes of a {@link ReportCodec}, or those of a pool's {@link Cut}. */
    public record Stamped(long stamp, ByteBuffer report) {}

    /**
     * The reports that differ from those heard.
     *
     * @param known whether Kafka has told the one who answers of the caller. Until then it would not keep the caller's
     *     epochs apart, and so reports nothing.
     */
    public record Answer(boolean known, Map<String, Stamped> reports) {}
}
