package io.riffle.compaction.sink;

import io.riffle.compaction.parquet.ParquetInput;
import io.riffle.compaction.sink.KeyRanges.Bounds;
import io.riffle.compaction.sort.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.internal.column.columnindex.OffsetIndexBuilder;
import org.apache.parquet.internal.filter2.columnindex.RowRanges;

/** Looks for rows in one file. It reads only the row groups, and in them the pages, whose bounds admit a wanted row. */
final class FileProbe implements AutoCloseable {
    private final DataFile file;
    private final KeyRanges ranges;
    private final ParquetInput input;

    FileProbe(Table table, DataFile file, KeyRanges ranges) {
        this.file = file;
        this.ranges = ranges;
        input = new ParquetInput(table, file);
    }

    /** Offers the position of each wanted row. The row counts as found if the offer is taken. */
    void find(Wanted wanted, LongPredicate take) {
        List<StoredColumn> columns = ranges.columns().stream()
                .map(column -> StoredColumn.of(column, input.schema()))
                .toList();
        List<BlockMetaData> rowGroups = input.reader().getRowGroups();
        long firstRow = 0;
        try {
            for (int index = 0; index < rowGroups.size(); index++) {
                BlockMetaData rowGroup = rowGroups.get(index);
                if (wanted.overlaps(ranges.of(file, part -> columns.get(part).bounds(rowGroup)))) {
                    long offset = firstRow;
                    RowRanges rows = chooseRows(rowGroup, columns, wanted);
                    scan(index, rows, columns, wanted, row -> take.test(offset + row));
                }
                firstRow += rowGroup.getRowCount();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException("bad page or page index", failure);
        }
    }

    /** Columns break their pages at different rows, so the row group is cut wherever any of them does. */
    private RowRanges chooseRows(BlockMetaData rowGroup, List<StoredColumn> columns, Wanted wanted) throws IOException {
        if (rowGroup.getColumns().stream().anyMatch(chunk -> chunk.getOffsetIndexReference() == null)) {
            return RowRanges.createSingle(rowGroup.getRowCount());
        }
        List<NavigableMap<Long, Optional<Bounds>>> pages = new ArrayList<>();
        TreeSet<Long> cuts = new TreeSet<>();
        for (StoredColumn column : columns.subList(0, ranges.boundedColumnCount())) {
            pages.add(column.pageBounds(input.reader(), rowGroup));
            cuts.addAll(pages.get(pages.size() - 1).keySet());
        }
        // Parquet makes row ranges only out of pages, so the stretches between cuts pose as pages.
        OffsetIndexBuilder stretches = OffsetIndexBuilder.getBuilder();
        IntStream.Builder chosen = IntStream.builder();
        int stretch = 0;
        for (long cut : cuts) {
            stretches.add(stretch, 1, cut);
            if (wanted.overlaps(ranges.of(
                    file, part -> pages.get(part).floorEntry(cut).getValue().orElse(null)))) {
                chosen.add(stretch);
            }
            stretch++;
        }
        return RowRanges.create(rowGroup.getRowCount(), chosen.build().iterator(), stretches.build());
    }

    private void scan(int rowGroup, RowRanges rows, List<StoredColumn> columns, Wanted wanted, LongPredicate take)
            throws IOException {
        if (rows.rowCount() == 0) {
            return;
        }
        try (PageReadStore pages = input.reader().readFilteredRowGroup(rowGroup, rows)) {
            ColumnReadStore store = input.columns(pages);
            ColumnReader[] readers = columns.stream()
                    .map(column -> store.getColumnReader(column.descriptor()))
                    .toArray(ColumnReader[]::new);
            Bytes key = new Bytes();
            for (PrimitiveIterator.OfLong each = rows.iterator(); each.hasNext() && wanted.count() > 0; ) {
                long row = each.nextLong();
                key.clear();
                for (int part = 0; part < readers.length; part++) {
                    ranges.keys().encodePart(part, columns.get(part).read(readers[part]), key);
                }
                byte[] bytes = key.toArray();
                if (wanted.contains(bytes) && take.test(row)) {
                    wanted.found(bytes);
                }
            }
        }
    }

    @Override
    public void close() {
        input.close();
    }
}
