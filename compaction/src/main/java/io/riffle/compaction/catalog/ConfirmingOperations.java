package io.riffle.compaction.catalog;

import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/**
 * Finds out what became of a commit that a catalog seems to have refused. Clients repeat a request whose answer was lost, and
 * the catalog then refuses the repeat because it has applied the first. Iceberg and Riffle both delete the files of a
 * refused commit, so a refusal is believed only if the table shows that the commit can no longer land.
 */
final class ConfirmingOperations extends ForwardingOperations {
    private final boolean swapsWholeMetadata;

    /** Takes whether the catalog lets a commit land only on the very metadata that it was made from, as a REST one does not. */
    ConfirmingOperations(TableOperations catalog, boolean swapsWholeMetadata) {
        super(catalog);
        this.swapsWholeMetadata = swapsWholeMetadata;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        try {
            catalog.commit(base, metadata);
        } catch (RuntimeException failure) {
            Snapshot added = metadata.currentSnapshot();
            if (added == null || base.snapshot(added.snapshotId()) != null) {
                throw failure;
            }
            Optional<TableMetadata> now = look(failure);
            if (now.map(table -> table.snapshot(added.snapshotId())).isPresent()) {
                return;
            }
            // Files are deleted only after failures of this kind.
            boolean cleansUp = failure instanceof CleanableFailure;
            throw !cleansUp || now.filter(table -> excludes(table, base, added)).isPresent()
                    ? failure
                    : new CommitStateUnknownException(failure);
        }
    }

    private Optional<TableMetadata> look(RuntimeException failure) {
        try {
            return Optional.ofNullable(catalog.refresh());
        } catch (RuntimeException unreachable) {
            failure.addSuppressed(unreachable);
            return Optional.empty();
        }
    }

    /** Whether a table that lacks a snapshot never had it, and never will. It might else have expired, or be on its way. */
    private boolean excludes(TableMetadata now, TableMetadata base, Snapshot added) {
        boolean placeIsTaken = now.snapshots().stream()
                .anyMatch(other -> base.snapshot(other.snapshotId()) == null
                        && other.sequenceNumber() == added.sequenceNumber()
                        && Objects.equals(other.parentId(), added.parentId()));
        boolean changedWithNoSnapshot = Objects.equals(now.currentSnapshot(), base.currentSnapshot())
                && !Objects.equals(now.metadataFileLocation(), base.metadataFileLocation());
        return placeIsTaken || (swapsWholeMetadata && changedWithNoSnapshot);
    }
}
