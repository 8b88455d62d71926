package io.riffle.core.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.testing.Rows;
import io.riffle.core.type.Kind;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchCodecTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 7, 8, 9, 300})
    void everyKindSurvivesItsBytes(int size) {
        Batch whole = Rows.random(new Random(size), Rows.KINDS, size + 3, 1000);
        Batch batch = whole.slice(3, size + 3);

        Batch decoded = BatchCodec.decode(BatchCodec.encode(batch));

        assertThat(decoded.size()).isEqualTo(size);
        for (int row = 0; row < size; row++) {
            assertThat(Rows.text(decoded, Rows.KINDS, row)).isEqualTo(Rows.text(whole, Rows.KINDS, row + 3));
            assertThat(decoded.diffs().get(row)).isEqualTo(whole.diffs().get(row + 3));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 9, 300})
    void someRowsAndTheFirstColumnsAreReadInPlace(int size) {
        Random random = new Random(size);
        Batch batch = Rows.random(random, Rows.KINDS, size, 1000);
        byte[] bytes = BatchCodec.encode(batch);
        int[] rows = IntStream.range(0, size)
                .filter(row -> row == size / 2 || random.nextInt(4) == 0)
                .toArray();

        assertThat(BatchCodec.encode(BatchCodec.readRows(new ByteReader(bytes), rows)))
                .isEqualTo(BatchCodec.encode(batch.gather(rows, rows.length)));
        assertThat(BatchCodec.encode(BatchCodec.readPrefix(new ByteReader(bytes), 3)))
                .isEqualTo(BatchCodec.encode(batch.prefix(3)));
    }

    @Test
    void theBytesAreThoseThatTheFormatDescribes() {
        Batch batch = Rows.batch(
                List.of(Kind.BIGINT, Kind.TEXT),
                List.of(List.of(1000L, "ab"), Arrays.asList(1003L, null)),
                new long[] {1, 1});

        assertThat(HexFormat.of().formatHex(BatchCodec.encode(batch)))
                .isEqualTo("0104" + "04" + "0000d00f010003" + "010102000102006162" + "02" + "00000200");
    }

    @Test
    void aLaterVersionIsRefused() {
        assertThatThrownBy(() -> BatchCodec.decode(new byte[] {2, 0}))
                .hasMessage("cannot read a batch of format version 2: this Riffle knows version 1");
    }
}
