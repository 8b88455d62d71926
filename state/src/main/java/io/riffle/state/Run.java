package io.riffle.state;

import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.Counts;

/**
 * What a manifest knows of a run. Its chunks are written in pages: a page is what one slice of work wrote, and has an
 * entry for its chunks' first and last rows and one for their filters. A run of a single chunk needs no page.
 *
 * @param place stands for it in the keys of its entries. A negative one is used again once the run has gone, since Kafka and RocksDB
 *     remember each deleted key for long. Runs of the first release have their id
 */
record Run(long id, long place, long firstEpoch, long lastEpoch, int chunks, int pages, Totals totals) {
    /** A run's rows, those of them with a negative diff, the sum of their diffs, and their stored size. */
    record Totals(long rows, long retractions, long copies, long bytes) {
        static final Totals ZERO = new Totals(0, 0, 0, 0);

        Totals plus(Totals other) {
            return new Totals(
                    rows + other.rows,
                    retractions + other.retractions,
                    Counts.add(copies, other.copies),
                    bytes + other.bytes);
        }
    }

    static Run empty(long id, long place, long firstEpoch, long lastEpoch) {
        return new Run(id, place, firstEpoch, lastEpoch, 0, 0, Totals.ZERO);
    }

    Run shifted(long base) {
        return new Run(id, place, firstEpoch + base, lastEpoch + base, chunks, pages, totals);
    }

    long rows() {
        return totals.rows();
    }

    /** The mean stored size of its chunks. */
    long chunkBytes() {
        return totals.bytes() / Math.max(1, chunks);
    }

    void write(ByteWriter out) {
        out.writeLong(id)
                .writeLong(place)
                .writeLong(firstEpoch)
                .writeLong(lastEpoch)
                .writeLong(chunks)
                .writeLong(pages);
        out.writeLong(totals.rows())
                .writeLong(totals.retractions())
                .writeLong(totals.copies())
                .writeLong(totals.bytes());
    }

    static Run read(ByteReader in, boolean hasPlace) {
        long id = in.readLong();
        return new Run(
                id,
                hasPlace ? in.readLong() : id,
                in.readLong(),
                in.readLong(),
                in.readInt(),
                in.readInt(),
                new Totals(in.readLong(), in.readLong(), in.readLong(), in.readLong()));
    }
}
