package io.riffle.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Parts;
import io.riffle.core.error.SqlException;
import io.riffle.serdes.Messages;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Carries a value of any size in messages that a broker takes by default, in a topic of Riffle's own. The parts follow each other in one
 * transaction, and a reader gets the whole at the offset of the last.
 *
 * <pre>
 * key of a part = "part" index:int count:int      big-endian
 * </pre>
 */
public final class LargeValues implements TopicReader, TopicReader.Receiver {
    private static final int PART_BYTES = Parts.BYTES;
    private static final byte[] MAGIC = "part".getBytes(UTF_8);
    private static final int KEY_BYTES = MAGIC.length + 2 * Integer.BYTES;

    /** What has been read of a partition and not handed on. */
    private static final class Held {
        final long from;
        final List<Messages.Plain> whole = new ArrayList<>();
        final ByteArrayOutputStream parts = new ByteArrayOutputStream();
        long to;
        long partsFrom;

        Held(long from) {
            this.from = from;
            this.to = from;
        }
    }

    private final Predicate<String> isOwn;
    private final Receiver receiver;
    private final Map<Partition, Held> held = new ConcurrentHashMap<>();
    private final TopicReader reader;

    /** Takes what says which topics may have parts. */
    public LargeValues(Function<Receiver, TopicReader> readers, Predicate<String> isOwn, Receiver receiver) {
        this.isOwn = isOwn;
        this.receiver = receiver;
        this.reader = readers.apply(this);
    }

    /** The messages for a value that has no key. */
    public static List<Outgoing> split(Partition partition, byte[] value) {
        int count = (value.length - 1) / PART_BYTES + 1;
        return count == 1
                ? List.of(new Outgoing(partition, null, value))
                : IntStream.range(0, count)
                        .mapToObj(index -> new Outgoing(
                                partition,
                                ByteBuffer.allocate(KEY_BYTES)
                                        .put(MAGIC)
                                        .putInt(index)
                                        .putInt(count)
                                        .array(),
                                Arrays.copyOfRange(
                                        value, index * PART_BYTES, Math.min(value.length, (index + 1) * PART_BYTES))))
                        .toList();
    }

    @Override
    public void take(Block block) {
        Held before = held.remove(block.partition());
        boolean goesOn = before != null && before.to == block.from();
        if (!isOwn.test(block.partition().topic()) || (!goesOn && !hasPart(block))) {
            receiver.take(block);
            return;
        }
        Held now = goesOn ? requireNonNull(before) : new Held(block.from());
        block.read(messages -> messages.plain().forEach(message -> add(message, now)));
        now.to = block.to();
        if (now.parts.size() == 0) {
            receiver.take(Block.of(block.partition(), now.from, now.to, now.whole, block.isLast()));
            return;
        }
        Held rest = now;
        if (!now.whole.isEmpty() && now.whole.get(now.whole.size() - 1).offset() < now.partsFrom) {
            rest = new Held(now.partsFrom);
            rest.partsFrom = now.partsFrom;
            rest.to = now.to;
            rest.parts.writeBytes(now.parts.toByteArray());
            receiver.take(Block.of(block.partition(), now.from, now.partsFrom, now.whole, false));
        }
        held.put(block.partition(), rest);
    }

    private static boolean hasPart(Block block) {
        boolean[] found = {false};
        block.read(messages -> found[0] |= IntStream.range(0, messages.size())
                .anyMatch(message -> messages.keyEnd(message) - messages.keyStart(message) == KEY_BYTES));
        return found[0];
    }

    private static void add(Messages.Plain message, Held to) {
        byte[] key = message.key();
        if (key == null || key.length != KEY_BYTES || !Arrays.equals(key, 0, MAGIC.length, MAGIC, 0, MAGIC.length)) {
            to.whole.add(message);
            return;
        }
        ByteBuffer place = ByteBuffer.wrap(key, MAGIC.length, 2 * Integer.BYTES);
        int index = place.getInt();
        if (index == 0) {
            to.parts.reset();
            to.partsFrom = message.offset();
        }
        to.parts.writeBytes(Objects.requireNonNullElse(message.value(), new byte[0]));
        if (index + 1 == place.getInt()) {
            to.whole.add(new Messages.Plain(message.offset(), message.timestampMillis(), null, to.parts.toByteArray()));
            to.parts.reset();
        }
    }

    @Override
    public void fail(Partition partition, long offset, SqlException cause) {
        Held before = held.remove(partition);
        receiver.fail(partition, before == null ? offset : before.from, cause);
    }

    @Override
    public void read(Partition partition, long from) {
        reader.read(partition, from);
    }

    @Override
    public void stop(Partition partition) {
        held.remove(partition);
        reader.stop(partition);
    }

    @Override
    public void close() {
        reader.close();
    }
}
