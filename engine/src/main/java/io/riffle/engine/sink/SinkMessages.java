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
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** Turns a sink's changes into the messages of its envelope, in an order that depends only on the changes. */
record SinkMessages(String envelope, List<Integer> key, LabelColumns labels) {
    /** About what a column adds to a message beside its text, with its name and its place in a schema. */
    private static final int COLUMN_BYTES = 64;

    SinkMessages(SinkSpec spec) {
        this(spec.envelope(), spec.key(), spec.labels());
    }

    /** Takes messages. One without a partition goes where its key does. */
    @FunctionalInterface
    interface Out {
        void send(@Nullable Integer partition, byte @Nullable [] key, byte @Nullable [] value, Labels labels);

        /** The place in its epoch's transaction of the event that is being written, if the sink marks those. */
        default Marker.@Nullable Place place() {
            return null;
        }
    }

    /** Writes the messages that a row of some batch stands for. It may be called later, and on any thread. */
    @FunctionalInterface
    interface Writing {
        void write(int row, SinkEncoder encoder, Out out);
    }

    /** Takes what there is to write, in its order, and about how many bytes that will have. */
    @FunctionalInterface
    interface Events {
        void add(Writing writing, int row, long bytes);

        /** Adds each row of a batch so many times. One that is not added counts as part of the next. */
        default void addAll(Batch rows, IntToLongFunction times, Writing writing) {
            int[] lengths = rows.lengths();
            long fixed = (1L + rows.columns().size()) * COLUMN_BYTES;
            long passed = 0;
            for (int row = 0; row < lengths.length; row++) {
                long count = times.applyAsLong(row);
                for (long copy = 0; copy < count; copy++) {
                    add(writing, row, fixed + passed + lengths[row]);
                }
                passed = count > 0 ? 0 : passed + lengths[row];
            }
        }
    }

    /** Whether each key stands for one row. */
    boolean isKeyed() {
        return envelope.equals(SinkOptions.UPSERT) || envelope.equals(SinkOptions.DEBEZIUM);
    }

    /** For a keyed envelope, the changes must be grouped by a key that is unique before and after them. */
    void write(Changes.Sorted changes, long epoch, int partitions, Events events) {
        if (isKeyed()) {
            KeyGroups.scan(changes, key, (rows, continues) -> writeByKey(rows, continues, epoch, events));
        } else if (envelope.equals(SinkOptions.APPEND)) {
            changes.scan(rows -> writeRows(rows, events));
        } else {
            // Retractions come first, so that a consumer can apply the messages to a map by key in their order.
            changes.scan(rows -> writeDiffs(rows.filter(row -> rows.diffs().get(row) < 0), epoch, partitions, events));
            changes.scan(rows -> writeDiffs(rows.filter(row -> rows.diffs().get(row) > 0), epoch, partitions, events));
        }
    }

    /** What follows the messages of an epoch. */
    void end(long epoch, int partitions, SinkEncoder encoder, Out out) {
        for (int partition = 0; partition < partitions && envelope.equals(SinkOptions.DIFF); partition++) {
            out.send(partition, null, encoder.progress(epoch, partitions), Labels.NONE);
        }
    }

    private void writeRows(Batch rows, Events events) {
        events.addAll(
                rows,
                rows.diffs()::get,
                (row, encoder, out) -> out.send(
                        null,
                        key.isEmpty() ? null : encoder.key(rows, row),
                        encoder.row(rows, row),
                        labels.of(rows, row)));
    }

    private void writeDiffs(Batch rows, long epoch, int partitions, Events events) {
        long[] hashes = Hashing.ofRows(key.isEmpty() ? rows.columns() : List.of(), rows.size());
        LongColumn diffs = rows.diffs();
        events.addAll(rows, row -> 1, (row, encoder, out) -> {
            byte[] value = encoder.diff(epoch, diffs.get(row), rows, row);
            if (key.isEmpty()) {
                out.send(Hashing.bucket(hashes[row], partitions), null, value, labels.of(rows, row));
            } else {
                out.send(null, encoder.key(rows, row), value, labels.of(rows, row));
            }
        });
    }

    private void writeByKey(Batch rows, boolean[] continues, long epoch, Events events) {
        LongColumn diffs = rows.diffs();
        boolean debezium = envelope.equals(SinkOptions.DEBEZIUM);
        events.addAll(rows, row -> row + 1 < rows.size() && continues[row + 1] ? 0 : 1, (last, encoder, out) -> {
            int before = SinkEncoder.NO_ROW;
            int after = SinkEncoder.NO_ROW;
            int row = last;
            do {
                if (diffs.get(row) < 0) {
                    before = row;
                } else {
                    after = row;
                }
            } while (continues[row--]);
            byte[] messageKey = encoder.key(rows, row + 1);
            Labels ofKey = after == SinkEncoder.NO_ROW ? labels.ofDeleted(rows, before) : labels.of(rows, after);
            if (debezium) {
                out.send(null, messageKey, encoder.change(epoch, rows, before, after, out.place()), ofKey);
            }
            if (after == SinkEncoder.NO_ROW) {
                out.send(null, messageKey, null, ofKey);
            } else if (!debezium) {
                out.send(null, messageKey, encoder.row(rows, after), ofKey);
            }
        });
    }
}
