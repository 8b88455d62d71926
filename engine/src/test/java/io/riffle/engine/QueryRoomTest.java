package io.riffle.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Allowance;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.time.SystemTime;
import io.riffle.state.ChunkCache;
import io.riffle.state.Entries;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The room has one large place. A query that is run within another stands for one that comes meanwhile. */
class QueryRoomTest {
    private static final Runnable IMPATIENT = () -> {
        throw SqlState.QUERY_CANCELED.error("it had to wait");
    };

    private final SystemTime time = new SystemTime();
    private QueryRoom room;

    @TempDir
    Path directory;

    @BeforeEach
    void open() {
        room = new QueryRoom(time, new Scratch.Space(directory, new ChunkCache(0), Sizes.DEFAULT, 0), 0);
    }

    @AfterEach
    void close() {
        time.close();
    }

    private static void fill(Entries.Writable entries, int megabytes) {
        for (byte key = 0; key < megabytes; key++) {
            entries.put(new byte[] {key}, new byte[1 << 20]);
        }
    }

    private <T> T storing(int megabytes, Supplier<T> meanwhile) {
        return room.run(IMPATIENT, (entries, sizes) -> {
            fill(entries, megabytes);
            return meanwhile.get();
        });
    }

    @Test
    void aLargeQueryKeepsOnlyOtherLargeOnesWaiting() {
        assertThat(storing(3, () -> storing(1, () -> "small"))).isEqualTo("small");
        assertThatThrownBy(() -> storing(3, () -> storing(3, () -> "large"))).hasMessageContaining("it had to wait");
        assertThat(storing(3, () -> "its place is free again")).isNotEmpty();
    }

    @Test
    void whatDoesNotFitGoesToTheDiskUntilTheQueryEnds() {
        String[] files = room.run(() -> {}, (entries, sizes) -> {
            fill(entries, 40);
            return directory.toFile().list();
        });
        assertThat(files).hasSize(1);
        assertThatThrownBy(() -> storing(40, () -> "its time is not looked at")).isInstanceOf(SqlException.class);
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aQueryThatNeverFitsTriesEverSmallerSlicesAndThenFailsByName() {
        List<Integer> tried = new ArrayList<>();
        assertThatThrownBy(() -> room.run(IMPATIENT, (entries, sizes) -> {
                    tried.add(sizes.sliceRows());
                    return Allowance.claim(Runtime.getRuntime().maxMemory());
                }))
                .isInstanceOfSatisfying(
                        SqlException.class,
                        failure -> assertThat(failure.state()).isEqualTo(SqlState.OUT_OF_MEMORY))
                .hasMessageContaining("do not fit into the heap");
        assertThat(tried).containsExactly(32_768, 32_768, 2048, 128, 8, 8);
    }
}
