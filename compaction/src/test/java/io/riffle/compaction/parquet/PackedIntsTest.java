package io.riffle.compaction.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridEncoder;
import org.junit.jupiter.api.Test;

class PackedIntsTest {
    @Test
    void decodesWhatParquetEncodesAtEveryWidth() throws IOException {
        Random random = new Random(1);
        for (int width = 0; width <= Integer.SIZE; width++) {
            int[] values = new int[2000 + random.nextInt(8)];
            var encoder = new RunLengthBitPackingHybridEncoder(width, 64, 1 << 20, new HeapByteBufferAllocator());
            for (int index = 0; index < values.length; index++) {
                boolean inRun = index > 0 && index % 500 > 250;
                values[index] = inRun ? values[index - 1] : (int) random.nextLong(1L << width);
                encoder.writeInt(values[index]);
            }

            PackedInts decoder = new PackedInts(
                    ByteBuffer.wrap(encoder.toBytes().toByteArray()).order(ByteOrder.LITTLE_ENDIAN), width);

            assertThat(IntStream.generate(decoder::next).limit(values.length).toArray())
                    .isEqualTo(values);
        }
    }
}
