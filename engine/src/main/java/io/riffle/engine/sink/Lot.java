package io.riffle.engine.sink;

import io.riffle.kafka.TopicWriter;
import io.riffle.serdes.Labels;
import io.riffle.serdes.SinkEncoder;
import io.riffle.serdes.row.Marker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Events of a commit that follow each other, and that one thread encodes into one bundle. */
final class Lot implements SinkMessages.Out {
    private final TopicWriter.Bundle bundle;
    private final SinkEncoder encoder;
    private final LongFunction<Marker.@Nullable Place> places;
    private final List<SinkMessages.Writing> writings = new ArrayList<>();
    private int[] rows = new int[16];
    private long bytes;
    private long event;
    private long messages;
    private long skipped;

    /**
     * @param places gives the place of an event by its number, from 1
     * @param eventsBefore how many events the commit has before these
     */
    Lot(
            TopicWriter.Bundle bundle,
            SinkEncoder encoder,
            LongFunction<Marker.@Nullable Place> places,
            long eventsBefore) {
        this.bundle = bundle;
        this.encoder = encoder;
        this.places = places;
        this.event = eventsBefore;
    }

    void add(SinkMessages.Writing writing, int row, long weight) {
        if (writings.size() == rows.length) {
            rows = Arrays.copyOf(rows, 2 * rows.length);
        }
        rows[writings.size()] = row;
        writings.add(writing);
        bytes += weight;
    }

    int events() {
        return writings.size();
    }

    /** About what its messages will take. */
    long bytes() {
        return bytes;
    }

    /** Fills the bundle, leaving out some first messages. */
    void encode(long leftOut) {
        skipped = leftOut;
        for (int each = 0; each < writings.size(); each++) {
            event++;
            writings.get(each).write(rows[each], encoder, this);
        }
        writings.clear();
    }

    @Override
    public void send(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels) {
        if (++messages > skipped) {
            bundle.add(partition, key, value, labels);
        }
    }

    @Override
    public Marker.@Nullable Place place() {
        return places.apply(event);
    }

    /** How many were encoded, with those that were left out. */
    long messages() {
        return messages;
    }

    TopicWriter.Bundle bundle() {
        return bundle;
    }

    SinkEncoder encoder() {
        return encoder;
    }
}
