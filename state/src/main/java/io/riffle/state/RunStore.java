package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.LongColumn;
import io.riffle.core.batch.RowRanges;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes, reads and deletes the entries of one arrangement's runs. */
record RunStore(int arrangement, Layout layout, Sizes sizes, Entries entries, ChunkCache cache, long owner) {
    private static final IntPredicate ALL = column -> true;

    /** So many rows are picked from a stored chunk faster than all are decoded. */
    private static final int FEW_ROWS = 64;

    /**
     * Each chunk's first and last row, or {@link Separators} in their place. The diffs of the first hold the chunk's page, and those of the
     * last its place there.
     */
    record Bounds(Batch firsts, Batch lasts) {}

    RunStore readingFrom(Entries other) {
        return new RunStore(arrangement, layout, sizes, other, cache, owner);
    }

    /** Adds sorted rows at the end of a run. */
    Run extend(Run run, Batch rows, boolean isLast, Entries.Writable out) {
        List<Batch> chunks = rows.split(sizes.chunkRows(), sizes.chunkBytes());
        long bytes = 0;
        for (int index = 0; index < chunks.size(); index++) {
            bytes += put(out, run, EntryKey.Part.CHUNK, run.chunks() + index, List.of(chunks.get(index)));
        }
        boolean paged = !isLast || run.chunks() + chunks.size() > 1;
        if (paged) {
            bytes += writePage(run, chunks, out);
        }
        LongColumn diffs = rows.diffs();
        long retractions = 0;
        for (int row = 0; row < diffs.size(); row++) {
            retractions += diffs.get(row) >>> 63;
        }
        Run.Totals totals = run.totals().plus(new Run.Totals(rows.size(), retractions, diffs.total(), bytes));
        return new Run(
                run.id(),
                run.place(),
                run.firstEpoch(),
                run.lastEpoch(),
                run.chunks() + chunks.size(),
                run.pages() + (paged ? 1 : 0),
                totals);
    }

    private long writePage(Run run, List<Batch> chunks, Entries.Writable out) {
        List<Batch> firsts = new ArrayList<>();
        List<Batch> lasts = new ArrayList<>();
        List<Batch> filters = new ArrayList<>();
        for (Batch chunk : chunks) {
            firsts.add(Batch.of(chunk.slice(0, 1).columns(), LongColumn.of(run.pages())));
            lasts.add(Batch.of(chunk.slice(chunk.size() - 1, chunk.size()).columns(), LongColumn.of(lasts.size())));
            filters.add(Batch.of(List.of(), KeyFilter.of(chunk, layout.keyWidth())));
        }
        Bounds bounds = separators().shorten(new Bounds(Batch.concat(firsts), Batch.concat(lasts)));
        return put(out, run, EntryKey.Part.BOUNDS, run.pages(), List.of(bounds.firsts(), bounds.lasts()))
                + put(out, run, EntryKey.Part.FILTERS, run.pages(), filters);
    }

    private Separators separators() {
        return new Separators(layout.order(), Math.max(1, sizes.chunkBytes() / 1024));
    }

    void delete(Run run, Entries.Writable out) {
        for (int chunk = 0; chunk < run.chunks(); chunk++) {
            delete(run, EntryKey.Part.CHUNK, chunk, out);
        }
        for (int page = 0; page < run.pages(); page++) {
            delete(run, EntryKey.Part.BOUNDS, page, out);
            delete(run, EntryKey.Part.FILTERS, page, out);
        }
        cache.remove(allBoundsKey(run));
    }

    private void delete(Run run, EntryKey.Part part, int index, Entries.Writable out) {
        out.delete(entryKey(run, part, index));
        cache.remove(cacheKey(run, part, index));
    }

    Batch chunk(Run run, int index) {
        return cached(run, EntryKey.Part.CHUNK, index).get(0);
    }

    /** A chunk in which keys are looked up: its rows or just their keys, and what gives the rows that are found. */
    record Probed(Batch keys, Function<RowRanges, Batch> rows) {
        Probed(Batch rows) {
            this(rows, ranges -> ranges.select(rows));
        }
    }

    /** Of a chunk that is not worth keeping, only the keys are decoded, and then the rows that are found. */
    Probed probe(Run run, int index, int keyWidth) {
        List<Batch> found = cache.get(cacheKey(run, EntryKey.Part.CHUNK, index));
        if (found != null || cache.wantsAnother()) {
            return new Probed(found != null ? found.get(0) : chunk(run, index));
        }
        ByteReader entry = open(run, EntryKey.Part.CHUNK, index);
        entry.readInt();
        int start = entry.position();
        return new Probed(
                BatchCodec.readPrefix(entry, keyWidth),
                ranges -> ranges.rows() <= FEW_ROWS
                        ? BatchCodec.readRows(entry.at(start), ranges.toArray())
                        : ranges.select(entry.at(start).readBatch()));
    }

    /** For a pass over a whole run, which would only push more useful chunks out of the cache. */
    Batch chunkOnce(Run run, int index) {
        List<Batch> found = cache.get(cacheKey(run, EntryKey.Part.CHUNK, index));
        return (found == null ? load(run, EntryKey.Part.CHUNK, index, ALL) : found).get(0);
    }

    /** The same, {@linkplain Batch#masked masked}. */
    Batch chunkOnce(Run run, int index, IntPredicate wanted) {
        List<Batch> found = cache.get(cacheKey(run, EntryKey.Part.CHUNK, index));
        return found == null
                ? load(run, EntryKey.Part.CHUNK, index, wanted).get(0)
                : found.get(0).masked(wanted);
    }

    /** The filters of a page's chunks, as the diffs of batches. */
    List<Batch> filters(Run run, int page) {
        return cached(run, EntryKey.Part.FILTERS, page);
    }

    /** The same if they are in the cache or should be. Else reading them would cost as much as the chunk that they might save. */
    @Nullable
    List<Batch> filtersAtHand(Run run, int page) {
        List<Batch> found = cache.get(cacheKey(run, EntryKey.Part.FILTERS, page));
        return found != null || !cache.wantsAnother() ? found : filters(run, page);
    }

    Bounds bounds(Run run) {
        if (run.pages() == 0) {
            Batch only = chunk(run, 0);
            return new Bounds(only.slice(0, 1), only.slice(only.size() - 1, only.size()));
        }
        List<Batch> both = cached(allBoundsKey(run), () -> {
            Bounds all = separators()
                    .join(() -> IntStream.range(0, run.pages())
                            .mapToObj(page -> load(run, EntryKey.Part.BOUNDS, page, ALL))
                            .map(page -> new Bounds(page.get(0), page.get(1)))
                            .iterator());
            return List.of(all.firsts(), all.lasts());
        });
        return new Bounds(both.get(0), both.get(1));
    }

    /** Names the page count, since a run can grow while its epoch is open. */
    private ChunkCache.Key allBoundsKey(Run run) {
        return cacheKey(run, EntryKey.Part.BOUNDS, -run.pages());
    }

    private ChunkCache.Key cacheKey(Run run, EntryKey.Part part, int index) {
        return new ChunkCache.Key(owner, arrangement, run.id(), part, index);
    }

    private byte[] entryKey(Run run, EntryKey.Part part, int index) {
        return new EntryKey(arrangement, run.place(), part, index).toBytes();
    }

    private List<Batch> cached(Run run, EntryKey.Part part, int index) {
        return cached(cacheKey(run, part, index), () -> load(run, part, index, ALL));
    }

    private List<Batch> cached(ChunkCache.Key key, Supplier<List<Batch>> loader) {
        List<Batch> batches = cache.get(key);
        if (batches == null) {
            batches = loader.get();
            cache.put(key, batches);
        }
        return batches;
    }

    /** An entry is the run's id unless that is its place, a count, and then that many batches. */
    private long put(Entries.Writable out, Run run, EntryKey.Part part, int index, List<Batch> batches) {
        ByteWriter value = new ByteWriter((int) batches.get(0).bytes() / 2 + 256);
        if (run.place() != run.id()) {
            value.writeLong(run.id());
        }
        value.writeAll(batches, value::writeBatch);
        byte[] key = entryKey(run, part, index);
        out.put(key, value.toBytes());
        return (long) key.length + value.length();
    }

    private List<Batch> load(Run run, EntryKey.Part part, int index, IntPredicate wanted) {
        ByteReader in = open(run, part, index);
        return in.readAll(() -> BatchCodec.read(in, wanted));
    }

    private ByteReader open(Run run, EntryKey.Part part, int index) {
        byte[] value = entries.get(entryKey(run, part, index));
        ByteReader in = value == null ? null : new ByteReader(value);
        if (in == null || (run.place() != run.id() && in.readLong() != run.id())) {
            throw new RunGoneException(
                    "the store has no %s %s of run %s in arrangement %s".formatted(part, index, run.id(), arrangement));
        }
        return in;
    }
}
