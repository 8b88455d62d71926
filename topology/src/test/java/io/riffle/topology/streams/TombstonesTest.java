package io.riffle.topology.streams;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Table;
import io.riffle.core.type.Field;
import io.riffle.core.type.Type;
import io.riffle.serdes.Messages;
import io.riffle.state.MemoryEntries;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Times are in hours, and the topic keeps a tombstone for 24 of them unless a test says otherwise. */
class TombstonesTest {
    private static final String TOPIC = "members";
    private static final Optional<Duration> A_DAY = Optional.of(Duration.ofDays(1));
    private static final long START_MILLIS = 1_700_000_000_000L;

    private final MemoryEntries store = new MemoryEntries(1 << 20);
    private Tombstones tombstones = process(Table.Envelope.UPSERT, A_DAY);
    private Tombstones.Watch watch = tombstones.new Watch(store);
    private long position;

    private static Tombstones process(Table.Envelope envelope, Optional<Duration> life) {
        List<Integer> key = envelope == Table.Envelope.APPEND ? List.of() : List.of(0);
        Table table = new Table("t", List.of(new Field("id", Type.INTEGER)), key, key, envelope, TOPIC, 1);
        Tombstones fresh = new Tombstones(List.of(new Node.Source(table, List.of(0), List.of())));
        fresh.setLife(TOPIC, life);
        return fresh;
    }

    private void restart(Table.Envelope envelope, Optional<Duration> life) {
        tombstones = process(envelope, life);
        watch = tombstones.new Watch(store);
    }

    private static long millis(long hour) {
        return START_MILLIS + Duration.ofHours(hour).toMillis();
    }

    private static Messages written(long hour, long... offsets) {
        return Messages.of(
                TOPIC,
                0,
                LongStream.of(offsets)
                        .mapToObj(offset -> new Messages.Plain(offset, millis(hour), new byte[1], new byte[1]))
                        .toList(),
                offsets[offsets.length - 1] + 1);
    }

    private void read(long hour, Messages messages) {
        watch.check(messages, position, position == 0, false, millis(hour));
        position = messages.nextOffset();
    }

    private void readBacklog(long hour, Messages messages) {
        watch.check(messages, position, position == 0, true, millis(hour));
        position = messages.nextOffset();
    }

    private static void assertMissed(long offset, ThrowingCallable reading) {
        assertThatThrownBy(reading)
                .hasMessageContaining("may have missed deletes")
                .hasMessageContaining("topic \"members\", and partition 0 has no message at offset " + offset);
    }

    private static void assertHarmless(ThrowingCallable reading) {
        assertThatCode(reading).doesNotThrowAnyException();
    }

    @Test
    void aNewViewReadsATopicThatWasCompactedLongAgo() {
        assertHarmless(() -> {
            readBacklog(0, written(-1000, 3, 9));
            read(1, written(-900, 20, 31));
        });
    }

    @Test
    void aGapFailsAViewOnlyOnceItHasBeenAwayLongerThanATombstoneLasts() {
        read(0, written(0, 0));
        restart(Table.Envelope.UPSERT, A_DAY);
        assertHarmless(() -> read(23, written(1, 2)));

        restart(Table.Envelope.UPSERT, A_DAY);
        assertMissed(4, () -> read(48, written(23, 3, 5)));
    }

    @Test
    void aBacklogWithNoGapIsReadHoweverOld() {
        read(0, written(0, 0));
        restart(Table.Envelope.UPSERT, A_DAY);

        assertHarmless(() -> readBacklog(100, written(1, 1, 2, 3)));
        assertMissed(4, () -> read(100, written(99, 5)));
    }

    @Test
    void aGapAfterTheLastMessageCountsToo() {
        read(0, written(0, 0));

        assertMissed(1, () -> read(25, Messages.of(TOPIC, 0, List.of(), 2)));
    }

    @Test
    void aGapBehindARecentMessageIsTooYoungToHideATombstone() {
        read(0, written(0, 0));
        restart(Table.Envelope.UPSERT, A_DAY);

        assertHarmless(() -> read(100, written(99, 1, 5)));
    }

    @Test
    void anIdleViewThatIsSeenToBeUpToDateIsNotBehind() {
        read(0, written(0, 0));
        tombstones.upToDate(new TopicPartition(TOPIC, 0), millis(99));

        assertHarmless(() -> read(100, written(100, 2)));
    }

    @Test
    void aBackfillThatTakesLongerThanATombstoneLastsFails() {
        readBacklog(0, written(-1000, 3));

        assertMissed(4, () -> readBacklog(25, written(-900, 9)));
    }

    @Test
    void aChangeOfTheTopicsSettingsBringsNoTombstoneBack() {
        read(0, written(0, 0));

        restart(Table.Envelope.UPSERT, Optional.empty());
        assertMissed(1, () -> read(25, written(1, 2)));
        restart(Table.Envelope.UPSERT, Optional.of(Duration.ofHours(1)));
        assertMissed(1, () -> read(2, written(1, 2)));
    }

    @Test
    void gapsDoNotMatterInATopicThatIsNotCompacted() {
        restart(Table.Envelope.UPSERT, Optional.empty());
        read(0, written(0, 0));

        assertHarmless(() -> read(1000, written(1, 2)));
    }

    @Test
    void gapsDoNotMatterToATableThatHasNoDeletes() {
        restart(Table.Envelope.APPEND, A_DAY);
        read(0, written(0, 0));

        assertHarmless(() -> read(1000, written(1, 2)));
    }

    @Test
    void aBucketWhoseStateHasNoWatchGoesByTheTimesOfItsMessages() {
        position = 7;
        assertMissed(7, () -> read(0, written(0, 8)));

        assertHarmless(() -> read(0, written(0, 7, 9)));
    }
}
