package io.riffle.compaction;

import io.riffle.compaction.table.PositionDeletes;
import io.riffle.compaction.table.Snapshots;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;

/** Writes to a table with Iceberg's own writers, as Spark or Flink would. */
public record OtherEngine(Table table) {
    public static Record row(Schema schema, Object... values) {
        Record row = GenericRecord.create(schema);
        for (int column = 0; column < values.length; column++) {
            row.set(column, values[column]);
        }
        return row;
    }

    public List<DataFile> append(List<Record> rows) {
        return append(rows, SortOrder.unsorted());
    }

    /** Writes a file for each partition, in the order given, whatever order it claims. */
    public List<DataFile> append(List<Record> rows, SortOrder claim) {
        Map<PartitionKey, List<Record>> partitions = new LinkedHashMap<>();
        for (Record row : rows) {
            PartitionKey key = new PartitionKey(table.spec(), table.schema());
            key.partition(new InternalRecordWrapper(table.schema().asStruct()).wrap(row));
            partitions.computeIfAbsent(key, first -> new ArrayList<>()).add(row);
        }
        List<DataFile> files = new ArrayList<>();
        partitions.forEach((key, members) -> files.add(write(key, members, claim)));
        AppendFiles append = table.newAppend();
        files.forEach(append::appendFile);
        append.commit();
        return files;
    }

    /** By deletion vectors that share one file, or before version 3 by position delete files. */
    public void deleteByPosition(Predicate<Record> doomed) {
        table.refresh();
        RowDelta delta =
                table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
        Map<String, PositionDeleteIndex> previous = new HashMap<>();
        BaseDVFileWriter vectors = new BaseDVFileWriter(() -> newFile(FileFormat.PUFFIN), previous::get);
        try (vectors) {
            for (FileScanTask task : Snapshots.files(table, table.currentSnapshot())) {
                List<Record> rows = LakeTest.rows(table, task.file(), table.schema());
                List<Long> positions = new ArrayList<>();
                for (int position = 0; position < rows.size(); position++) {
                    if (doomed.test(rows.get(position))) {
                        positions.add((long) position);
                    }
                }
                if (TableUtil.formatVersion(table) >= 3) {
                    previous.put(task.file().location(), PositionDeletes.read(table, task));
                    positions.forEach(position ->
                            vectors.delete(task.file().location(), position, task.spec(), task.partition()));
                } else if (!positions.isEmpty()) {
                    writePositions(task, positions, delta);
                }
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        vectors.result().deleteFiles().forEach(delta::addDeletes);
        vectors.result().rewrittenDeleteFiles().forEach(delta::removeDeletes);
        delta.commit();
    }

    /** Deletes in the partition of the given file. */
    public void deleteByEquality(DataFile neighbour, String column, List<?> values) {
        Schema key = table.schema().select(column);
        try {
            EqualityDeleteWriter<Record> writer = Parquet.writeDeletes(newFile(FileFormat.PARQUET))
                    .createWriterFunc(GenericParquetWriter::create)
                    .rowSchema(key)
                    .withSpec(table.specs().get(neighbour.specId()))
                    .withPartition(neighbour.partition())
                    .equalityFieldIds(key.columns().get(0).fieldId())
                    .buildEqualityWriter();
            try (writer) {
                values.forEach(value -> writer.write(row(key, new Object[] {value})));
            }
            table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private DataFile write(PartitionKey partition, List<Record> rows, SortOrder claim) {
        try {
            DataWriter<Record> writer = Parquet.writeData(newFile(FileFormat.PARQUET))
                    .forTable(table)
                    .createWriterFunc(GenericParquetWriter::create)
                    .withPartition(partition)
                    .withSortOrder(claim)
                    .build();
            try (writer) {
                rows.forEach(writer::write);
            }
            return writer.toDataFile();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void writePositions(FileScanTask task, List<Long> positions, RowDelta delta) throws IOException {
        PositionDeleteWriter<Record> writer = Parquet.writeDeletes(newFile(FileFormat.PARQUET))
                .withSpec(task.spec())
                .withPartition(task.partition())
                .buildPositionWriter();
        try (writer) {
            positions.forEach(position ->
                    writer.write(PositionDelete.<Record>create().set(task.file().location(), position)));
        }
        delta.addDeletes(writer.toDeleteFile());
    }

    OutputFile newFile(FileFormat format) {
        return table.io()
                .newOutputFile(table.locationProvider().newDataLocation(format.addExtension("" + UUID.randomUUID())));
    }
}
