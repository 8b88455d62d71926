package io.riffle.engine.sink;

/**
 * How far a Kafka sink has got. It is written to the {@link SinkLedger} in the same transaction as the messages that it counts.
 *
 * @param epoch the last whose messages are all written, or 0
 * @param begun an epoch too large for one transaction that is partly written, or 0
 * @param written how many of its messages are
 */
public record SinkProgress(int version, long epoch, long begun, long written) {
    public static final int VERSION = 1;

    static final SinkProgress NONE = at(0);

    static SinkProgress at(long epoch) {
        return new SinkProgress(VERSION, epoch, 0, 0);
    }
}
