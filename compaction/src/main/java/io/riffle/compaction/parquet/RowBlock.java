package io.riffle.compaction.parquet;

import io.riffle.compaction.sort.Bytes;

/** Rows on their way to a file, with the offset of every cell, so that columns can be encoded side by side. */
final class RowBlock {
    private final Bytes rows = new Bytes();
    private final int[][] cells;
    private final int maxRows;
    private final int maxBytes;
    private int size;

    RowBlock(int columnCount, int maxBytes) {
        this.maxBytes = maxBytes;
        maxRows = Math.max(1, Math.min(4096, maxBytes / (2 * columnCount)));
        cells = new int[columnCount][maxRows];
    }

    void add(byte[] row, int start, int end) {
        int cell = rows.size();
        rows.write(row, start, end - start);
        byte[] bytes = rows.array();
        for (int[] column : cells) {
            column[size] = cell;
            cell = Cells.end(bytes, cell);
        }
        size++;
    }

    boolean isFull() {
        return size == maxRows || rows.size() >= maxBytes;
    }

    int size() {
        return size;
    }

    byte[] bytes() {
        return rows.array();
    }

    int cell(int column, int row) {
        return cells[column][row];
    }

    void clear() {
        rows.clear();
        size = 0;
    }
}
