package io.riffle.topology.epoch;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlState;
import io.riffle.topology.input.Extent;
import io.riffle.topology.input.Input;
import io.riffle.topology.time.Fronts;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What a pool's clock and its buckets are told. Those from one bucket or the clock to another arrive in order and exactly
 * once. The others are <i>hints</i>, which are written outside transactions and do no harm if they come late or twice.
 *
 * <pre>
 * body    = n message*                                          all numbers varints; offsets as {@link Input#write} has them
 * message = 1 epoch time mayStopShort:byte offsets points offsets | 2 exchange epoch batch | 3 sender depth epoch | 4 bytes
 *         | 5 sink:text committed wanted | 6 epoch read alarm offsets points | 7 extent | 8 n view:text*
 *         | 9 n epoch* | 10 numbers | 11 epoch fronts | 12 sender depth epoch numbers | 13 depth epoch rows
 * numbers = n (key number)*
 * </pre>
 */
public sealed interface Message {
    /**
     * From the clock: read up to these offsets, and step them as this epoch with this time.
     *
     * @param mayStopShort whether the epoch is the view's alone, so that it may end before the offsets
     * @param imports for each import, what to see of it
     * @param covers the offsets that the epoch stands for beyond those that the bucket reads: what has been judged of its
     *     partitions, and for bucket 0 the markers and what the imports have read
     */
    record Tick(
            long epoch,
            long timeMillis,
            boolean mayStopShort,
            SortedMap<Input, Long> targets,
            List<Point> imports,
            SortedMap<Input, Long> covers)
            implements Message {}

    /** From the clock: importers need just these epochs kept apart. */
    record Pin(List<Long> epochs) implements Message {}

    /** A hint to a stored table: it has read all that was written before the messages up to these offsets, by partition. */
    record Forget(SortedMap<Integer, Long> before) implements Message {}

    /** Rows of an exchange. */
    record Data(int exchange, long epoch, Batch batch) implements Message {}

    /** The sender has sent all its rows of this epoch for the stage at this depth. */
    record Seal(int sender, int depth, long epoch) implements Message {}

    /** A seal to the bucket that relays them, with how many rows its sender has sent to each bucket. */
    record Tally(Seal seal, SortedMap<Integer, Long> rows) implements Message {}

    /** From that bucket: all have sealed this epoch to the stage, and have sent the receiver so many rows. */
    record Total(int depth, long epoch, long rows) implements Message {}

    /** The sender has closed this epoch, and knows this much of its watermarks. */
    record Closing(long epoch, Fronts fronts) implements Message {}

    /** The sender has taken so many more bytes of what it was sent. */
    record Credit(long bytes) implements Message {}

    /** A hint from a sink: its target has one epoch, and it would like to write another. Either may be 0. */
    record Keep(String sink, long committed, long wanted) implements Message {}

    /**
     * To the clock: the sender has no epoch left to step.
     *
     * @param read the sum of its positions
     * @param alarmMillis when it would like an epoch even with no input, or {@link Time#NEVER}
     * @param ends how far its partitions are known to reach, which is at least as far as it has read
     * @param imported what it has seen of each import
     */
    record Done(long epoch, long read, long alarmMillis, SortedMap<Input, Long> ends, List<Point> imported)
            implements Message {}

    /** A hint to the clock: partitions reach this far. */
    record Seen(Extent extent) implements Message {}

    /** A hint to the clock: somebody waits to read these views at one epoch. */
    record Gather(List<String> views) implements Message {}

    static byte[] encode(List<Message> messages) {
        ByteWriter out = new ByteWriter(64);
        return out.writeAll(messages, message -> write(message, out)).toBytes();
    }

    static ByteWriter write(Message message, ByteWriter out) {
        if (message instanceof Tick tick) {
            out.writeByte(1)
                    .writeLong(tick.epoch())
                    .writeLong(tick.timeMillis())
                    .writeBoolean(tick.mayStopShort());
            return Input.write(tick.covers(), Point.write(tick.imports(), Input.write(tick.targets(), out)));
        } else if (message instanceof Data data) {
            return out.writeByte(2)
                    .writeLong(data.exchange())
                    .writeLong(data.epoch())
                    .writeBatch(data.batch());
        } else if (message instanceof Seal seal) {
            return writeSeal(seal, out.writeByte(3));
        } else if (message instanceof Tally tally) {
            return write(tally.rows(), writeSeal(tally.seal(), out.writeByte(12)));
        } else if (message instanceof Total total) {
            return out.writeByte(13)
                    .writeLong(total.depth())
                    .writeLong(total.epoch())
                    .writeLong(total.rows());
        } else if (message instanceof Credit credit) {
            return out.writeByte(4).writeLong(credit.bytes());
        } else if (message instanceof Keep keep) {
            return out.writeByte(5)
                    .writeText(keep.sink())
                    .writeLong(keep.committed())
                    .writeLong(keep.wanted());
        } else if (message instanceof Done done) {
            out.writeByte(6).writeLong(done.epoch()).writeLong(done.read()).writeLong(done.alarmMillis());
            return Point.write(done.imported(), Input.write(done.ends(), out));
        } else if (message instanceof Pin pin) {
            return out.writeByte(9).writeAll(pin.epochs(), out::writeLong);
        } else if (message instanceof Forget forget) {
            return write(forget.before(), out.writeByte(10));
        } else if (message instanceof Closing closing) {
            return closing.fronts().write(out.writeByte(11).writeLong(closing.epoch()));
        } else if (message instanceof Seen seen) {
            return seen.extent().write(out.writeByte(7));
        }
        return out.writeByte(8).writeAll(((Gather) message).views(), out::writeText);
    }

    private static ByteWriter writeSeal(Seal seal, ByteWriter out) {
        return out.writeLong(seal.sender()).writeLong(seal.depth()).writeLong(seal.epoch());
    }

    static ByteWriter write(SortedMap<Integer, Long> numbers, ByteWriter out) {
        return out.writeAll(
                numbers.entrySet(), each -> out.writeLong(each.getKey()).writeLong(each.getValue()));
    }

    static SortedMap<Integer, Long> readNumbers(ByteReader in) {
        SortedMap<Integer, Long> numbers = new TreeMap<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            numbers.put(in.readInt(), in.readLong());
        }
        return numbers;
    }

    static List<Message> decode(byte[] body) {
        ByteReader in = new ByteReader(body);
        return in.readAll(() -> read(in));
    }

    static Message read(ByteReader in) {
        int kind = in.readByte();
        return switch (kind) {
            case 1 ->
                new Tick(
                        in.readLong(), in.readLong(), in.readBoolean(), Input.read(in), Point.read(in), Input.read(in));
            case 2 -> new Data(in.readInt(), in.readLong(), in.readBatch());
            case 3 -> new Seal(in.readInt(), in.readInt(), in.readLong());
            case 4 -> new Credit(in.readLong());
            case 5 -> new Keep(in.readText(), in.readLong(), in.readLong());
            case 6 -> new Done(in.readLong(), in.readLong(), in.readLong(), Input.read(in), Point.read(in));
            case 7 -> new Seen(Extent.read(in));
            case 8 -> new Gather(in.readAll(in::readText));
            case 9 -> new Pin(in.readAll(in::readLong));
            case 10 -> new Forget(readNumbers(in));
            case 11 -> new Closing(in.readLong(), Fronts.read(in));
            case 12 -> new Tally(new Seal(in.readInt(), in.readInt(), in.readLong()), readNumbers(in));
            case 13 -> new Total(in.readInt(), in.readLong(), in.readLong());
            default -> throw SqlState.DATA_CORRUPTED.error("an exchange message is of unknown kind %s", kind);
        };
    }
}
