package io.riffle.topology.epoch;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.List;

/**
 * What buckets send each other. Messages from one bucket to another arrive in order and exactly once.
 *
 * <pre>
 * envelope = version:byte n message*                      all numbers varints
 * message  = 0 | 1 sender epoch | 2 epoch time | 3 exchange epoch batch | 4 sender depth epoch | 5 sender time | 6 sender epoch
 * </pre>
 */
public sealed interface Message {
    int VERSION = 1;

    /** From a bucket to itself: there is work to go on with. It is harmless if sent twice, or by a zombie. */
    record Wake() implements Message {}

    /** To bucket 0: the sender has input in this epoch and would like it closed. */
    record Request(int sender, long epoch) implements Message {}

    /** To bucket 0: the sender has more input waiting, and would like this epoch to stay open until it sends its request. */
    record Busy(int sender, long epoch) implements Message {}

    /** To bucket 0: the sender would like an epoch at this time even with no input, or at none if it is 0. */
    record Alarm(int sender, long timeMillis) implements Message {}

    /** From bucket 0: this epoch takes no more input, and has this time. */
    record Tick(long epoch, long timeMillis) implements Message {}

    /** Rows of an exchange. */
    record Data(int exchange, long epoch, Batch batch) implements Message {}

    /** The sender has sent all its rows of this epoch for the stage at this depth. */
    record Seal(int sender, int depth, long epoch) implements Message {}

    static byte[] encode(List<Message> messages) {
        ByteWriter out = new ByteWriter(64).writeByte(VERSION).writeLong(messages.size());
        for (Message message : messages) {
            if (message instanceof Request request) {
                out.writeByte(1).writeLong(request.sender()).writeLong(request.epoch());
            } else if (message instanceof Busy busy) {
                out.writeByte(6).writeLong(busy.sender()).writeLong(busy.epoch());
            } else if (message instanceof Tick tick) {
                out.writeByte(2).writeLong(tick.epoch()).writeLong(tick.timeMillis());
            } else if (message instanceof Data data) {
                out.writeByte(3)
                        .writeLong(data.exchange())
                        .writeLong(data.epoch())
                        .writeBatch(data.batch());
            } else if (message instanceof Alarm alarm) {
                out.writeByte(5).writeLong(alarm.sender()).writeLong(alarm.timeMillis());
            } else if (message instanceof Seal seal) {
                out.writeByte(4)
                        .writeLong(seal.sender())
                        .writeLong(seal.depth())
                        .writeLong(seal.epoch());
            } else {
                out.writeByte(0);
            }
        }
        return out.toBytes();
    }

    static List<Message> decode(byte[] bytes, int start) {
        ByteReader in = new ByteReader(bytes, start).expectVersion("an exchange message", VERSION);
        List<Message> messages = new ArrayList<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            int kind = in.readByte();
            messages.add(
                    switch (kind) {
                        case 0 -> new Wake();
                        case 1 -> new Request(in.readInt(), in.readLong());
                        case 2 -> new Tick(in.readLong(), in.readLong());
                        case 3 -> new Data(in.readInt(), in.readLong(), in.readBatch());
                        case 4 -> new Seal(in.readInt(), in.readInt(), in.readLong());
                        case 5 -> new Alarm(in.readInt(), in.readLong());
                        case 6 -> new Busy(in.readInt(), in.readLong());
                        default ->
                            throw SqlState.DATA_CORRUPTED.error("an exchange message is of unknown kind %s", kind);
                    });
        }
        return messages;
    }
}
