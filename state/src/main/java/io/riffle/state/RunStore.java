package io.riffle.state;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.BatchCodec;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.batch.LongColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Writes, reads and deletes the entries of one arrangement's runs. */
record RunStore(int arrangement, Layout layout, Sizes sizes, Entries entries, ChunkCache cache, long owner) {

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
            bytes += put(out, key(run, EntryKey.Part.CHUNK, run.chunks() + index), List.of(chunks.get(index)));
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
        return put(out, key(run, EntryKey.Part.BOUNDS, run.pages()), List.of(bounds.firsts(), bounds.lasts()))
                + put(out, key(run, EntryKey.Part.FILTERS, run.pages()), filters);
    }

    private Separators separators() {
        return new Separators(layout.order(), Math.max(1, sizes.chunkBytes() / 1024));
    }

    void delete(Run run, Entries.Writable out) {
        for (int chunk = 0; chunk < run.chunks(); chunk++) {
            delete(key(run, EntryKey.Part.CHUNK, chunk), out);
        }
        for (int page = 0; page < run.pages(); page++) {
            delete(key(run, EntryKey.Part.BOUNDS, page), out);
            delete(key(run, EntryKey.Part.FILTERS, page), out);
        }
        cache.remove(owner, allBoundsKey(run));
    }

    private void delete(EntryKey key, Entries.Writable out) {
        out.delete(key.toBytes());
        cache.remove(owner, key);
    }

    Batch chunk(Run run, int index) {
        return cached(key(run, EntryKey.Part.CHUNK, index), this::load).get(0);
    }

    /** For a pass over a whole run, which would only push more useful chunks out of the cache. */
    Batch chunkOnce(Run run, int index) {
        EntryKey key = key(run, EntryKey.Part.CHUNK, index);
        List<Batch> found = cache.get(owner, key);
        return (found == null ? load(key) : found).get(0);
    }

    /** The same, {@linkplain Batch#masked masked}. */
    Batch chunkOnce(Run run, int index, IntPredicate wanted) {
        EntryKey key = key(run, EntryKey.Part.CHUNK, index);
        List<Batch> found = cache.get(owner, key);
        return found == null ? load(key, wanted).get(0) : found.get(0).masked(wanted);
    }

    /** The filters of a page's chunks, as the diffs of batches. */
    List<Batch> filters(Run run, int page) {
        return cached(key(run, EntryKey.Part.FILTERS, page), this::load);
    }

    Bounds bounds(Run run) {
        if (run.pages() == 0) {
            Batch only = chunk(run, 0);
            return new Bounds(only.slice(0, 1), only.slice(only.size() - 1, only.size()));
        }
        List<Batch> both = cached(allBoundsKey(run), unused -> {
            Bounds all = separators()
                    .join(() -> IntStream.range(0, run.pages())
                            .mapToObj(page -> load(key(run, EntryKey.Part.BOUNDS, page)))
                            .map(page -> new Bounds(page.get(0), page.get(1)))
                            .iterator());
            return List.of(all.firsts(), all.lasts());
        });
        return new Bounds(both.get(0), both.get(1));
    }

    /** Names the page count, since a run can grow while its epoch is open. */
    private EntryKey allBoundsKey(Run run) {
        return key(run, EntryKey.Part.BOUNDS, -run.pages());
    }

    private EntryKey key(Run run, EntryKey.Part part, int index) {
        return new EntryKey(arrangement, run.id(), part, index);
    }

    private List<Batch> cached(EntryKey key, Function<EntryKey, List<Batch>> loader) {
        List<Batch> batches = cache.get(owner, key);
        if (batches == null) {
            batches = loader.apply(key);
            cache.put(owner, key, batches);
        }
        return batches;
    }

    /** An entry is a count and then that many batches. */
    private static long put(Entries.Writable out, EntryKey key, List<Batch> batches) {
        ByteWriter value = new ByteWriter((int) batches.get(0).bytes() / 2 + 256).writeLong(batches.size());
        batches.forEach(value::writeBatch);
        byte[] keyBytes = key.toBytes();
        out.put(keyBytes, value.toBytes());
        return (long) keyBytes.length + value.length();
    }

    private List<Batch> load(EntryKey key) {
        return load(key, column -> true);
    }

    private List<Batch> load(EntryKey key, IntPredicate wanted) {
        byte[] value = entries.get(key.toBytes());
        if (value == null) {
            throw new RunGoneException("the store has no " + key);
        }
        ByteReader in = new ByteReader(value);
        List<Batch> batches = new ArrayList<>();
        for (int remaining = in.readInt(); remaining > 0; remaining--) {
            batches.add(BatchCodec.read(in, wanted));
        }
        return batches;
    }
}
