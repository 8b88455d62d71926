package io.riffle.pgwire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.type.Field;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.core.type.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FormatsTest {

    /** The bytes are what PostgreSQL's send functions give. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NUMERIC       | -12345.0670         | 00030001400000040001092902 9e
            NUMERIC       | 0.00001             | 0001fffe0000000503e8
            NUMERIC       | 100000000           | 00010002000000000001
            NUMERIC       | 0.00                | 0000000000000002
            NUMERIC       | NaN                 | 00000000c0000000
            DATE          | 1999-12-31          | ffffffff
            DATE          | -infinity           | 80000000
            TIMESTAMPTZ   | 2000-01-01 00:00:01+00 | 00000000000f4240
            INTERVAL      | 1 mon 2 days 00:00:00.000003 | 00000000000000030000000200000001
            JSONB         | {"a": 1}            | 017b2261223a20317d
            INTEGER_ARRAY | {7,NULL}            | 000000010000000100000017000000020000000100000004 00000007ffffffff
            TEXT_ARRAY    | {}                  | 000000000000000000000019
            """)
    void aValueHasPostgresBytes(Kind kind, String text, String hex) {
        byte[] bytes = HexFormat.of().parseHex(hex.replace(" ", ""));
        ByteBuf written = Unpooled.buffer();
        BinaryForm.write(written, TextForm.parse(text, Type.of(kind)), Type.of(kind));

        assertThat(ByteBufUtil.getBytes(written)).isEqualTo(bytes);
        assertThat(TextForm.format(BinaryForm.read(ByteBuffer.wrap(bytes), kind), kind))
                .isEqualTo(text);
    }

    @Test
    void anyBytesAreAValueOrAreRefusedByName() {
        Random random = new Random(1);
        int values = 0;
        for (int round = 0; round < 100_000; round++) {
            Kind kind = Kind.values()[random.nextInt(Kind.values().length - 1)];
            byte[] bytes = new byte[List.of(1, 2, 4, 8, 10, 12, 16, 28).get(random.nextInt(8))];
            for (int changes = random.nextInt(bytes.length + 1); changes > 0; changes--) {
                bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? 1 : random.nextInt());
            }
            Object value;
            try {
                value = BinaryForm.read(ByteBuffer.wrap(bytes), kind);
            } catch (SqlException e) {
                continue;
            }
            String text = TextForm.format(value, kind);
            assertThat(TextForm.format(TextForm.parse(text, Type.of(kind)), kind))
                    .isEqualTo(text);
            values++;
        }
        assertThat(values).isGreaterThan(5000);
    }

    private static List<List<String>> records(Map<String, String> options, byte[] bytes, int pieceLength) {
        CopyRecords records = new CopyRecords(CopyFormat.of(options));
        List<List<String>> all = new ArrayList<>();
        for (int at = 0; at < bytes.length + pieceLength; at += pieceLength) {
            boolean isAll = at >= bytes.length;
            records.add(
                    isAll
                            ? ByteBuffer.allocate(0)
                            : ByteBuffer.wrap(bytes, at, Math.min(pieceLength, bytes.length - at)));
            for (List<ByteBuffer> fields = records.next(isAll); fields != null; fields = records.next(isAll)) {
                all.add(fields.stream()
                        .map(field -> field == null ? null : Message.decode(field))
                        .toList());
            }
        }
        return all;
    }

    @Test
    void linesAreReadHoweverTheyEndAndArrive() {
        for (String end : List.of("\n", "\r\n", "\r")) {
            for (int piece : List.of(1, 2, 100)) {
                assertThat(records(
                                Map.of("format", "csv"),
                                ("\uFEFFa,\"\",," + end + "\"x\"\"\n,\"ü,b").getBytes(UTF_8),
                                piece))
                        .containsExactly(Arrays.asList("a", "", null, null), List.of("x\"\n,ü", "b"));
                assertThat(records(
                                Map.of(), ("\\N\t\\\\N\t\\101\\x42\\n\\\t" + end + "\\." + end).getBytes(UTF_8), piece))
                        .containsExactly(Arrays.asList(null, "\\N", "AB\n\t"));
            }
        }
        assertThat(records(Map.of(), "1".getBytes(UTF_8), 1)).containsExactly(List.of("1"));
        assertThatThrownBy(() -> records(Map.of("format", "csv"), "a,\"b\n".getBytes(UTF_8), 3))
                .hasMessageContaining("unterminated");
        assertThatThrownBy(() -> records(Map.of(), "a\n\\.\nb\n".getBytes(UTF_8), 3))
                .hasMessageContaining("after the end-of-copy marker");
    }

    @Test
    void whatIsWrittenIsReadBack() {
        Random random = new Random(1);
        List<Field> columns = List.of(new Field("a", Type.TEXT), new Field("b", Type.TEXT));
        for (Map<String, String> options : List.of(
                Map.<String, String>of(),
                Map.of("format", "csv"),
                Map.of("format", "binary"),
                Map.of("format", "csv", "escape", "\\", "null", "N"))) {
            List<String> values = Stream.generate(() -> random.nextInt(9) == 0
                            ? null
                            : random.ints(random.nextInt(4), 0, 9)
                                    .mapToObj(at -> "\\\"\t\n\r,.Nü".substring(at, at + 1))
                                    .collect(Collectors.joining()))
                    .limit(2000)
                    .toList();
            Batch rows = Batch.inserts(
                    List.of(
                            Values.column(Kind.TEXT, values.subList(0, 1000)),
                            Values.column(Kind.TEXT, values.subList(1000, 2000))),
                    1000);
            EmbeddedChannel channel = new EmbeddedChannel();
            Replies replies = new Replies(channel);
            CopyOut out = new CopyOut(columns, CopyFormat.of(options), replies);
            IntStream.range(0, rows.size()).forEach(row -> out.row(rows, row));
            out.finish();
            replies.flush();
            ByteBuf sent = channel.readOutbound();
            ByteBuf data = Unpooled.buffer();
            while (sent.isReadable()) {
                boolean isData = sent.readByte() == 'd';
                ByteBuf body = sent.readSlice(sent.readInt() - Integer.BYTES);
                data.writeBytes(body, isData ? body.readableBytes() : 0);
            }
            assertThat(records(options, ByteBufUtil.getBytes(data), 7))
                    .isEqualTo(IntStream.range(0, 1000)
                            .mapToObj(row -> Arrays.asList(values.get(row), values.get(1000 + row)))
                            .toList());
        }
    }
}
