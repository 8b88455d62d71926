package io.riffle.compaction;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.table.EpochMark;
import io.riffle.compaction.table.NewFiles;
import io.riffle.compaction.table.PositionDeletes;
import io.riffle.compaction.table.Snapshots;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Replaces a group's files in one commit, and loses nothing that landed since the group was planned.
 *
 * <p>An append touches other files. An equality delete goes on applying, because the new files take the sequence number
 * of the snapshot that was read. A delete by position is moved to the row's new place, and committed with the swap.
 * Iceberg refuses the commit if yet another has landed; the next try then costs only as much as that delete, so a busy
 * writer does not starve it.
 */
final class Swap {
    private static final int MAX_ATTEMPTS = 32;

    private final Table table;
    private final FileGroup group;
    private final List<Input> inputs;
    private final NavigableMap<Long, Output> outputsByFirstRow = new TreeMap<>();
    private final Moves moves;
    private final NewFiles dataFiles;
    private long seenSnapshotId;

    private record Output(DataFile file, PositionDeleteIndex deleted) {}

    Swap(FileGroup group, List<Input> inputs, List<DataFile> outputs, Moves moves, NewFiles dataFiles) {
        this.group = group;
        this.inputs = inputs;
        this.moves = moves;
        this.dataFiles = dataFiles;
        table = dataFiles.table();
        seenSnapshotId = group.snapshotId();
        long firstRow = 0;
        for (DataFile output : outputs) {
            outputsByFirstRow.put(firstRow, new Output(output, PositionDeletes.none()));
            firstRow += output.recordCount();
        }
    }

    void commit() {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            Crew.checkInterrupt();
            try (NewFiles vectors = new NewFiles(table)) {
                if (NewFiles.tryCommit(prepare(vectors)::commit, List.of(dataFiles, vectors))) {
                    return;
                }
            }
        }
        throw conflict("other writers got in first " + MAX_ATTEMPTS + " times");
    }

    private RewriteFiles prepare(NewFiles vectors) {
        table.refresh();
        Snapshot current = table.currentSnapshot();
        if (current == null || !SnapshotUtil.isAncestorOf(table, current.snapshotId(), seenSnapshotId)) {
            throw conflict("the snapshot that was read has been rolled back or has expired");
        }
        seenSnapshotId = current.snapshotId();
        Map<String, FileScanTask> others = new HashMap<>();
        Snapshots.files(table, current).forEach(task -> others.put(task.file().location(), task));

        RewriteFiles rewrite =
                table.newRewrite().validateFromSnapshot(seenSnapshotId).dataSequenceNumber(group.sequenceNumber());
        DeleteFileSet applied = DeleteFileSet.create();
        for (Input input : inputs) {
            FileScanTask now = others.remove(input.location());
            if (now == null) {
                throw conflict("another writer has removed " + input.location());
            }
            catchUp(input, now);
            rewrite.deleteFile(now.file());
            applied.addAll(PositionDeletes.files(now));
            now.deletes().stream()
                    .filter(file -> file.dataSequenceNumber() <= group.sequenceNumber())
                    .forEach(applied::add);
        }
        others.values().forEach(task -> task.deletes().forEach(applied::remove));
        applied.forEach(rewrite::deleteFile);
        for (Output output : outputsByFirstRow.values()) {
            rewrite.addFile(output.file);
            if (output.deleted.isNotEmpty()) {
                rewrite.addFile(PositionDeletes.write(vectors, output.file, output.deleted));
            }
        }
        // Iceberg may yet rebase the commit on an append, and this is the only place that is told the final parent.
        return rewrite.validateWith(ancestors -> {
            EpochMark.latest(ancestors).ifPresent(mark -> mark.putOn(rewrite));
            return true;
        });
    }

    private void catchUp(Input input, FileScanTask now) {
        List<DeleteFile> deletes = PositionDeletes.files(now);
        if (DeleteFileSet.of(PositionDeletes.files(input.task())).containsAll(deletes)) {
            return;
        }
        PositionDeletes.read(table, now).forEach(position -> {
            if (position < now.file().recordCount() && !input.deleted().isDeleted(position)) {
                if (TableUtil.formatVersion(table) < 3) {
                    throw conflict("rows of " + input.location() + " were deleted meanwhile");
                }
                long row = moves.destination(input.firstOrigin() + position);
                Map.Entry<Long, Output> output = outputsByFirstRow.floorEntry(row);
                output.getValue().deleted.delete(row - output.getKey());
                input.deleted().delete(position);
            }
        });
    }

    private static LakeException conflict(String detail) {
        return new LakeException(Reason.CONFLICT, detail);
    }
}
