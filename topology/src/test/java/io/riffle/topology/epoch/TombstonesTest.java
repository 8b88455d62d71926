package io.riffle.topology.epoch;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.serdes.Messages;
import io.riffle.topology.input.Input;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Times are in hours, and the topic keeps a tombstone for 24 of them unless a test says otherwise. */
class TombstonesTest {
    private static final String TOPIC = "members";
    private static final Optional<Duration> A_DAY = Optional.of(Duration.ofDays(1));
    private static final long START_MILLIS = 1_700_000_000_000L;

    private static final Input INPUT = new Input(TOPIC, "id", 0);

    private final Tombstones tombstones = new Tombstones(new HashMap<>(), new HashMap<>());
    private Optional<Duration> life = A_DAY;
    private long levelAtMillis;
    private long position;

    private void restart(Optional<Duration> changed) {
        life = changed;
        levelAtMillis = 0;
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
        readBacklog(hour, messages);
        levelAtMillis = millis(hour);
        tombstones.advance(INPUT, levelAtMillis, life);
    }

    private void readBacklog(long hour, Messages messages) {
        levelAtMillis = position == 0 ? millis(hour) : levelAtMillis;
        tombstones.check(INPUT, messages, position, levelAtMillis, life, millis(hour));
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
        restart(A_DAY);
        assertHarmless(() -> read(23, written(1, 2)));

        restart(A_DAY);
        assertMissed(4, () -> read(48, written(23, 3, 5)));
    }

    @Test
    void aBacklogWithNoGapIsReadHoweverOld() {
        read(0, written(0, 0));
        restart(A_DAY);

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
        restart(A_DAY);

        assertHarmless(() -> read(100, written(99, 1, 5)));
    }

    @Test
    void anIdleViewThatIsSeenToBeUpToDateIsNotBehind() {
        read(0, written(0, 0));
        levelAtMillis = millis(99);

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

        restart(Optional.empty());
        assertMissed(1, () -> read(25, written(1, 2)));
        restart(Optional.of(Duration.ofHours(1)));
        assertMissed(1, () -> read(2, written(1, 2)));
    }

    @Test
    void gapsDoNotMatterInATopicThatIsNotCompacted() {
        restart(Optional.empty());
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
