package io.riffle.app.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Kind;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Bytes are refused as corrupt, or are a batch that outlasts being written and read, and that ends in the same place when columns are passed over. */
final class BatchTarget implements Target {
    /** Constant columns take no space, so a few bytes can stand for any number of rows. */
    private static final int MOST_ROWS_COMPARED = 10_000;

    @Override
    public List<byte[]> seeds() {
        Random random = new Random(1);
        return Rows.KINDS.stream()
                .flatMap(kind -> Stream.of(0, 1, 9).map(size -> Rows.random(random, List.of(kind, Kind.TEXT), size, 5)))
                .map(batch -> Target.input(1, BatchCodec.encode(batch)))
                .toList();
    }

    @Override
    public boolean check(byte[] input) {
        ByteReader whole = new ByteReader(input, 1);
        ByteReader part = new ByteReader(input, 1);
        Batch batch = read(whole, -1);
        Batch masked = read(part, input[0]);
        if (batch == null) {
            return false;
        }
        assertThat(masked).isNotNull();
        assertThat(part.position()).isEqualTo(whole.position());
        if (batch.size() <= MOST_ROWS_COMPARED) {
            byte[] written = BatchCodec.encode(batch);
            assertThat(BatchCodec.encode(BatchCodec.decode(written))).isEqualTo(written);
            assertThat(BatchCodec.encode(masked))
                    .isEqualTo(BatchCodec.encode(batch.masked(column -> (input[0] >> column & 1) != 0)));
        }
        return true;
    }

    private static Batch read(ByteReader in, int columns) {
        try {
            return BatchCodec.read(in, column -> (columns >> column & 1) != 0);
        } catch (SqlException e) {
            assertThat(e.state()).isEqualTo(SqlState.DATA_CORRUPTED);
            return null;
        }
    }
}
