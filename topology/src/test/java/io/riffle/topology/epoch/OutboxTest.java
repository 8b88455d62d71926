package io.riffle.topology.epoch;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OutboxTest {
    @Test
    void aLargeBatchIsCutIntoEnvelopesBelowAMegabyteWithItsSealLast() {

        Batch rows = Rows.random(new Random(1), List.of(Kind.TEXT, Kind.BIGINT), 60_000, 1 << 30);
        Outbox outbox = new Outbox();
        outbox.add(1, new Message.Data(5, 9, rows.slice(0, 10)));
        outbox.add(1, new Message.Data(5, 9, rows.slice(10, rows.size())));
        outbox.add(1, new Message.Seal(0, 1, 9));

        List<Letter> letters = new ArrayList<>();
        outbox.flush((body, bucket) -> letters.add(new Letter("view", bucket, 0, Message.encode(body))));
        List<byte[]> envelopes = Letter.pack(letters);

        List<Message> messages = envelopes.stream()
                .flatMap(envelope -> Letter.unpack(envelope, 0).stream())
                .flatMap(letter -> Message.decode(letter.body()).stream())
                .toList();
        List<Batch> received = messages.subList(0, messages.size() - 1).stream()
                .map(message -> ((Message.Data) message).batch())
                .toList();
        assertThat(envelopes)
                .hasSizeBetween(4, 12)
                .allSatisfy(envelope -> assertThat(envelope.length).isLessThan(1_000_000));
        assertThat(messages).last().isEqualTo(new Message.Seal(0, 1, 9));
        assertThat(BatchCodec.encode(Batch.concat(received))).isEqualTo(BatchCodec.encode(rows));
    }
}
