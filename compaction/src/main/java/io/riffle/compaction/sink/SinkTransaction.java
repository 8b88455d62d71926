package io.riffle.compaction.sink;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.parquet.DataWriter;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.sort.SpillSpace;
import io.riffle.compaction.table.EpochMark;
import io.riffle.compaction.table.NewFiles;
import io.riffle.compaction.table.Partition;
import io.riffle.core.batch.Batch;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;

/** Diffs on their way to one snapshot, for one thread. Nothing shows in the table before {@link #commit}. */
public final class SinkTransaction implements AutoCloseable {
    private static final int MAX_ATTEMPTS = 32;

    /** The states of the table that a transaction can be committed on. */
    sealed interface Start {
        /** Takes the table's epoch and the transaction's. */
        boolean fits(OptionalLong committed, long epoch);

        /** Diffs that follow an epoch. */
        record After(long before) implements Start {
            @Override
            public boolean fits(OptionalLong committed, long epoch) {
                return committed.equals(OptionalLong.of(before));
            }
        }

        /** A whole content, in place of any earlier one. */
        record Replacing() implements Start {
            @Override
            public boolean fits(OptionalLong committed, long epoch) {
                return committed.isEmpty() || committed.getAsLong() < epoch;
            }
        }

        /** A content that is whole only if the sink has committed nothing. */
        record First() implements Start {
            @Override
            public boolean fits(OptionalLong committed, long epoch) {
                return committed.isEmpty();
            }
        }
    }

    private final Table table;
    private final SinkDefinition definition;
    private final SortOrder order;
    private final Start start;

    private final long memoryBytes;
    private final Diffs diffs;
    private boolean empty = true;
    private boolean ended;

    private record Inserts(List<DataFile> files, boolean hasDeletes) {}

    SinkTransaction(
            Table table, SinkDefinition definition, Layout layout, Start start, SpillSpace space, long memoryBytes) {
        this.table = table;
        this.definition = definition;
        this.start = start;
        this.memoryBytes = memoryBytes;
        // Files name their order by its id in the table, which keeps the orders that it once had.
        SortOrder wanted = layout.order(table.schema());
        order = table.sortOrders().values().stream()
                .filter(wanted::sameOrder)
                .findFirst()
                .orElseThrow(() -> SqlState.WRONG_OBJECT_TYPE.error(
                        "the Iceberg table %s has been replaced since the sink opened it", definition.table()));
        diffs = new Diffs(definition.fields(), table.schema(), table.spec(), order, space, memoryBytes);
    }

    /** Takes diffs in any order. If it fails, as on a full disk, the transaction is over. */
    public void add(Batch batch) {
        checkOpen();
        if (batch.columns().size() != definition.fields().size()) {
            throw new IllegalArgumentException(
                    "the batch has " + batch.columns().size() + " columns, and the sink "
                            + definition.fields().size());
        }
        try {
            diffs.add(batch);
        } catch (RuntimeException | Error failure) {
            close();
            throw explain(failure);
        }
        empty &= batch.isEmpty();
    }

    /** Whether no diff was added. A commit would still make a snapshot, so an idle sink should not ask for one. */
    public boolean isEmpty() {
        return empty;
    }

    /**
     * Makes one snapshot, marked with the epoch, and ends the transaction. If it throws, the transaction goes on: it can
     * take more diffs, and be committed at this epoch or a later one.
     *
     * @return false if the table is no longer at the epoch that the diffs follow, or is already at this one or past it;
     *     nothing was changed, and the caller goes on from {@link SinkTable#committedEpoch()}
     * @throws SqlException if a row has a value that Iceberg cannot hold, or a row to delete is not in the table
     * @throws LakeException if the storage or the catalog fails
     */
    public boolean commit(long epoch) {
        checkOpen();
        if (start instanceof Start.After after && epoch <= after.before()) {
            throw new IllegalArgumentException("epoch " + epoch + " does not follow " + after.before());
        }
        boolean committed;
        try (NewFiles dataFiles = new NewFiles(table)) {
            committed = isDue(epoch) && publish(epoch, writeInserts(dataFiles), dataFiles);
        } catch (RuntimeException failure) {
            throw explain(failure);
        }
        close();
        return committed;
    }

    /** Drops the diffs, unless they were committed. */
    @Override
    public void close() {
        ended = true;
        diffs.close();
    }

    private Inserts writeInserts(NewFiles dataFiles) {
        long targetBytes = PropertyUtil.propertyAsLong(
                table.properties(),
                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
        List<DataFile> files = new ArrayList<>();
        boolean hasDeletes = false;
        try (Crew alone = new Crew(1);
                Diffs.Sums sums = diffs.summed()) {
            for (boolean more = sums.next(); more; ) {
                Partition partition = sums.partition();
                try (DataWriter writer =
                        new DataWriter(dataFiles, order.schema(), order, partition, targetBytes, alone)) {
                    for (; more && sums.partition() == partition; more = sums.next()) {
                        hasDeletes |= sums.diff() < 0;
                        for (long copy = 0; copy < sums.diff(); copy++) {
                            writer.add(sums.row().array(), 0, sums.row().size());
                        }
                    }
                    files.addAll(writer.finish());
                }
            }
        }
        if (hasDeletes && !(start instanceof Start.After)) {
            throw SqlState.DATA_CORRUPTED.error("the new content deletes a row more often than it inserts it");
        }
        if (hasDeletes && definition.formatVersion() < 3) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error(
                    "a table of format version 2 only gains rows; create the sink again");
        }
        return new Inserts(files, hasDeletes);
    }

    /** Compaction may move rows between finding them and committing. Only the finding is then done again. */
    private boolean publish(long epoch, Inserts inserts, NewFiles dataFiles) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            Crew.checkInterrupt();
            if (!isDue(epoch)) {
                return false;
            }
            try (NewFiles vectors = new NewFiles(table)) {
                Transaction both = table.newTransaction();
                SnapshotUpdate<?> update =
                        start instanceof Start.After ? delta(both, inserts, vectors) : overwrite(both, inserts);
                EpochMark mark = new EpochMark(definition.id(), epoch);
                mark.putOn(update);
                // Iceberg runs this against the very parent that it commits on, which makes the check atomic.
                update.validateWith(ancestors -> isOwner() && follows(ancestors, epoch));
                Runnable commit = () -> {
                    update.commit();
                    definition
                            .inputs()
                            .putOn(mark.putOn(both.updateProperties()))
                            .commit();
                    both.commitTransaction();
                };
                if (NewFiles.tryCommit(commit, List.of(dataFiles, vectors))) {
                    return true;
                }
            }
        }
        throw new LakeException(Reason.CONFLICT, "other writers got in first " + MAX_ATTEMPTS + " times");
    }

    private RowDelta delta(Transaction transaction, Inserts inserts, NewFiles vectors) {
        Snapshot current = table.currentSnapshot();
        RowDelta delta = transaction
                .newRowDelta()
                .validateFromSnapshot(current.snapshotId())
                .validateDeletedFiles();
        inserts.files.forEach(delta::addRows);
        if (inserts.hasDeletes) {
            DeleteSearch search = new DeleteSearch(table, current, order, memoryBytes / 2);
            try (Diffs.Sums sums = diffs.summed()) {
                search.findAll(sums);
            }
            search.addVectors(delta, vectors);
        }
        return delta;
    }

    private OverwriteFiles overwrite(Transaction transaction, Inserts inserts) {
        OverwriteFiles overwrite = transaction.newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
        inserts.files.forEach(overwrite::addFile);
        return overwrite;
    }

    private boolean isDue(long epoch) {
        table.refresh();
        SinkTable.checkOwner(table, definition);
        return follows(SnapshotUtil.currentAncestors(table), epoch);
    }

    private boolean isOwner() {
        return definition.id().equals(table.properties().get(EpochMark.SINK));
    }

    private boolean follows(Iterable<Snapshot> ancestors, long epoch) {
        return start.fits(SinkTable.epoch(table, ancestors, definition), epoch);
    }

    private void checkOpen() {
        if (ended) {
            throw new IllegalStateException("the transaction on " + definition.table() + " has ended");
        }
    }

    private RuntimeException explain(Throwable failure) {
        Crew.checkInterrupt();
        return failure instanceof SqlException refused
                ? refused.within("cannot commit to " + definition.table())
                : LakeException.of(failure);
    }
}
