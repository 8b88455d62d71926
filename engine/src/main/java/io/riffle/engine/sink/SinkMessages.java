package io.riffle.engine.sink;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.Hashing;
import io.riffle.core.batch.LongColumn;
import io.riffle.serdes.LabelColumns;
import io.riffle.serdes.Labels;
import io.riffle.serdes.SinkEncoder;
import io.riffle.serdes.row.Marker;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.topology.read.Changes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a sink's changes into the messages of its envelope, in an order that depends only on the changes. */
record SinkMessages(String envelope, List<Integer> key, SinkEncoder encoder, LabelColumns labels) {
    SinkMessages(SinkSpec spec, SinkEncoder encoder) {
        this(spec.envelope(), spec.key(), encoder, spec.labels());
    }

    /** Takes messages. One without a partition goes where its key does. */
    @FunctionalInterface
    interface Out {
        void send(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels);

        /** The place of the next event in its epoch's transaction, if the sink marks those. */
        default Marker.@Nullable Place nextPlace() {
            return null;
        }
    }

    /** Whether each key stands for one row. */
    boolean isKeyed() {
        return envelope.equals(SinkOptions.UPSERT) || envelope.equals(SinkOptions.DEBEZIUM);
    }

    /** For a keyed envelope, the changes must be grouped by a key that is unique before and after them. */
    void write(Changes.Sorted changes, long epoch, int partitions, Out out) {
        if (isKeyed()) {
            KeyGroups.scan(changes, key, (rows, continues) -> writeByKey(rows, continues, epoch, out));
        } else if (envelope.equals(SinkOptions.APPEND)) {
            changes.scan(rows -> writeRows(rows, out));
        } else {
            // Retractions come first, so that a consumer can apply the messages to a map by key in their order.
            changes.scan(rows -> writeDiffs(rows.filter(row -> rows.diffs().get(row) < 0), epoch, partitions, out));
            changes.scan(rows -> writeDiffs(rows.filter(row -> rows.diffs().get(row) > 0), epoch, partitions, out));
        }
    }

    /** What follows the messages of an epoch. */
    void end(long epoch, int partitions, Out out) {
        for (int partition = 0; partition < partitions && envelope.equals(SinkOptions.DIFF); partition++) {
            out.send(partition, null, encoder.progress(epoch, partitions), Labels.NONE);
        }
    }

    private void writeRows(Batch rows, Out out) {
        LongColumn diffs = rows.diffs();
        for (int row = 0; row < rows.size(); row++) {
            for (long copy = 0; copy < diffs.get(row); copy++) {
                out.send(
                        null,
                        key.isEmpty() ? null : encoder.key(rows, row),
                        encoder.row(rows, row),
                        labels.of(rows, row));
            }
        }
    }

    private void writeDiffs(Batch rows, long epoch, int partitions, Out out) {
        long[] hashes = Hashing.ofRows(key.isEmpty() ? rows.columns() : List.of(), rows.size());
        LongColumn diffs = rows.diffs();
        for (int row = 0; row < rows.size(); row++) {
            byte[] value = encoder.diff(epoch, diffs.get(row), rows, row);
            if (key.isEmpty()) {
                out.send(Hashing.bucket(hashes[row], partitions), null, value, labels.of(rows, row));
            } else {
                out.send(null, encoder.key(rows, row), value, labels.of(rows, row));
            }
        }
    }

    private void writeByKey(Batch rows, boolean[] continues, long epoch, Out out) {
        LongColumn diffs = rows.diffs();
        boolean debezium = envelope.equals(SinkOptions.DEBEZIUM);
        int row = 0;
        while (row < rows.size()) {
            byte[] messageKey = encoder.key(rows, row);
            int before = SinkEncoder.NO_ROW;
            int after = SinkEncoder.NO_ROW;
            do {
                if (diffs.get(row) < 0) {
                    before = row;
                } else {
                    after = row;
                }
                row++;
            } while (row < rows.size() && continues[row]);
            Labels ofKey = after == SinkEncoder.NO_ROW ? labels.ofDeleted(rows, before) : labels.of(rows, after);
            if (debezium) {
                out.send(null, messageKey, encoder.change(epoch, rows, before, after, out.nextPlace()), ofKey);
            }
            if (after == SinkEncoder.NO_ROW) {
                out.send(null, messageKey, null, ofKey);
            } else if (!debezium) {
                out.send(null, messageKey, encoder.row(rows, after), ofKey);
            }
        }
    }
}
