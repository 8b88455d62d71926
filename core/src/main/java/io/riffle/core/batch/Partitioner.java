package io.riffle.core.batch;

import java.util.ArrayList;
import java.util.List;

/** Splits batches by the bucket of their key. Each row is hashed once. */
public final class Partitioner {
    private Partitioner() {}

    /** One batch for each bucket. */
    public static List<Batch> split(Batch batch, List<Integer> key, int buckets) {
        int[] rows = new int[batch.size()];
        int[] bounds =
                placeByBucket(Hashing.ofRows(batch.project(key).columns(), rows.length), rows.length, buckets, rows);
        return slices(batch.gather(invert(rows), rows.length), bounds);
    }

    /** As {@link #split}, and sums equal rows on the way. The key must be all the columns, or decide them. */
    public static List<Batch> sumAndSplit(Batch batch, List<Integer> key, int buckets) {
        int size = batch.size();
        Batch keys = batch.project(key);
        long[] hashes = Hashing.ofRows(keys.columns(), size);
        // The hash of one long is a bijection, so equal hashes prove equal keys.
        boolean hashIsKey = key.size() == 1 && keys.column(0) instanceof LongColumn longs && !longs.mayHaveNulls();
        Column[] keyColumns = keys.columns().toArray(Column[]::new);
        int[] table = new int[Integer.highestOneBit(Math.max(size, 1)) * 4];
        int mask = table.length - 1;
        int[] groupOfRow = new int[size];
        int[] firstRows = new int[size];
        int groups = 0;
        for (int row = 0; row < size; row++) {
            long hash = hashes[row];
            for (int slot = (int) hash & mask; ; slot = (slot + 1) & mask) {
                int group = table[slot] - 1;
                if (group < 0) {
                    // From here on the front of the array holds the hashes of the groups.
                    hashes[groups] = hash;
                    firstRows[groups] = row;
                    groupOfRow[row] = groups;
                    table[slot] = ++groups;
                    break;
                }
                if (hashes[group] == hash && (hashIsKey || same(keyColumns, row, firstRows[group]))) {
                    groupOfRow[row] = group;
                    break;
                }
            }
        }
        int[] places = new int[groups];
        int[] bounds = placeByBucket(hashes, groups, buckets, places);
        int[] representatives = new int[groups];
        for (int group = 0; group < groups; group++) {
            representatives[places[group]] = firstRows[group];
        }
        for (int row = 0; row < size; row++) {
            groupOfRow[row] = places[groupOfRow[row]];
        }
        return slices(batch.sum(groupOfRow, representatives, groups), bounds);
    }

    private static boolean same(Column[] columns, int row, int other) {
        for (Column column : columns) {
            boolean isNull = column.isNull(row);
            if (isNull != column.isNull(other) || (!isNull && column.compare(row, column, other) != 0)) {
                return false;
            }
        }
        return true;
    }

    /** Gives each hash its place in bucket order, and returns where each bucket starts and the last one ends. */
    private static int[] placeByBucket(long[] hashes, int count, int buckets, int[] places) {
        int[] bounds = new int[buckets + 1];
        for (int i = 0; i < count; i++) {
            bounds[Hashing.bucket(hashes[i], buckets) + 1]++;
        }
        for (int bucket = 0; bucket < buckets; bucket++) {
            bounds[bucket + 1] += bounds[bucket];
        }
        int[] next = bounds.clone();
        for (int i = 0; i < count; i++) {
            places[i] = next[Hashing.bucket(hashes[i], buckets)]++;
        }
        return bounds;
    }

    private static int[] invert(int[] places) {
        int[] rows = new int[places.length];
        for (int row = 0; row < places.length; row++) {
            rows[places[row]] = row;
        }
        return rows;
    }

    private static List<Batch> slices(Batch batch, int[] bounds) {
        List<Batch> slices = new ArrayList<>(bounds.length - 1);
        for (int bucket = 0; bucket + 1 < bounds.length; bucket++) {
            slices.add(batch.slice(bounds[bucket], bounds[bucket + 1]));
        }
        return slices;
    }
}
