package io.riffle.compaction.table;

import static java.util.Objects.requireNonNull;

import io.riffle.compaction.error.LakeException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;

/** Sets of deleted positions: read from deletion vectors and position delete files, written as deletion vectors. */
public final class PositionDeletes {
    private PositionDeletes() {}

    /** An empty set that can be added to. */
    public static PositionDeleteIndex none() {
        return Deletes.toPositionIndex(CloseableIterable.<Long>empty());
    }

    public static List<DeleteFile> files(FileScanTask task) {
        return task.deletes().stream()
                .filter(file -> file.content() == FileContent.POSITION_DELETES)
                .toList();
    }

    /** A set that can be added to. */
    public static PositionDeleteIndex read(Table table, FileScanTask task) {
        PositionDeleteIndex positions = none();
        BaseDeleteLoader loader = new BaseDeleteLoader(file -> table.io().newInputFile(file));
        for (DeleteFile file : files(task)) {
            try {
                positions.merge(
                        loader.loadPositionDeletes(List.of(file), task.file().location()));
            } catch (RuntimeException failure) {
                throw LakeException.reading(file.location(), failure);
            }
        }
        return positions;
    }

    /**
     * Writes all the deleted positions of a data file. Each vector has a file to itself, so that expiry frees it as soon
     * as it is replaced.
     */
    public static DeleteFile write(NewFiles files, DataFile data, PositionDeleteIndex positions) {
        Partition partition = new Partition(requireNonNull(files.table().specs().get(data.specId())), data.partition());
        BaseDVFileWriter writer = new BaseDVFileWriter(() -> files.create(partition, FileFormat.PUFFIN), path -> null);
        try (writer) {
            writer.delete(data.location(), positions, partition.spec(), partition.values());
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot write the deletion vector of " + data.location(), failure);
        }
        return writer.result().deleteFiles().get(0);
    }
}
