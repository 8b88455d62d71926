package io.riffle.compaction;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import io.riffle.compaction.parquet.RowReader;
import io.riffle.compaction.sort.Bytes;
import io.riffle.compaction.sort.Crew;
import io.riffle.compaction.sort.KeyEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.InternalData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.TypeUtil;

/**
 * Turns equality deletes into deleted positions. As many keys as fit the budget are held at a time, and the key columns
 * of the data files are read once for each such load. A run then needs only a bitmap, however many deletes there are.
 */
final class EqualityDeletes {
    private static final int ENTRY_OVERHEAD_BYTES = 128;

    private final Table table;
    private final List<Input> inputs;
    private final long memoryBytes;
    private final Schema schema;
    private final KeyEncoder keys;
    private final Bytes key = new Bytes();
    /** For each key, the sequence number of its newest delete, which hits the rows that are older. */
    private final Map<ByteBuffer, Long> loaded = new HashMap<>();

    private final Set<String> loadedFiles = new HashSet<>();
    private long loadedBytes;

    private EqualityDeletes(Table table, List<Input> inputs, Set<Integer> fieldIds, long memoryBytes) {
        this.table = table;
        this.inputs = inputs;
        this.memoryBytes = memoryBytes;
        // A delete still holds when its column has been dropped since.
        schema = table.schemas().values().stream()
                .filter(version -> fieldIds.stream().allMatch(id -> version.findField(id) != null))
                .max(Comparator.comparingInt(Schema::schemaId))
                .map(version -> TypeUtil.select(version, fieldIds))
                .orElseThrow(() -> new LakeException(
                        Reason.UNSUPPORTED, "no schema of the table has the equality delete columns " + fieldIds));
        keys = KeyEncoder.ascending(schema, fieldIds);
    }

    static void mark(Table table, List<Input> inputs, long memoryBytes) {
        Map<Set<Integer>, Map<String, DeleteFile>> byColumns = new HashMap<>();
        inputs.stream()
                .flatMap(input -> input.task().deletes().stream())
                .filter(file -> file.content() == FileContent.EQUALITY_DELETES)
                .forEach(file -> byColumns
                        .computeIfAbsent(Set.copyOf(file.equalityFieldIds()), columns -> new HashMap<>())
                        .put(file.location(), file));
        byColumns.forEach((fieldIds, files) -> {
            EqualityDeletes deletes = new EqualityDeletes(table, inputs, fieldIds, memoryBytes);
            files.values().forEach(deletes::load);
            deletes.markLoaded();
        });
    }

    private void load(DeleteFile file) {
        try (CloseableIterable<StructLike> rows = InternalData.read(
                        file.format(), table.io().newInputFile(file))
                .project(schema)
                .build()) {
            for (StructLike row : rows) {
                key.clear();
                keys.encode(row, key);
                loaded.merge(ByteBuffer.wrap(key.toArray()), file.dataSequenceNumber(), Math::max);
                loadedFiles.add(file.location());
                loadedBytes += key.size() + ENTRY_OVERHEAD_BYTES;
                if (loadedBytes >= memoryBytes) {
                    markLoaded();
                }
            }
        } catch (CancellationException interrupted) {
            throw interrupted;
        } catch (IOException | RuntimeException failure) {
            throw LakeException.reading(file.location(), failure);
        }
    }

    private void markLoaded() {
        for (Input input : inputs) {
            Crew.checkInterrupt();
            if (input.task().deletes().stream().anyMatch(file -> loadedFiles.contains(file.location()))) {
                markLoaded(input);
            }
        }
        loaded.clear();
        loadedFiles.clear();
        loadedBytes = 0;
    }

    private void markLoaded(Input input) {
        long written = input.task().file().dataSequenceNumber();
        try (RowReader rows = RowReader.open(table, input.task(), schema, new Schema())) {
            while (rows.next()) {
                key.clear();
                keys.encode(rows.values(), key);
                Long deleted = loaded.get(ByteBuffer.wrap(key.array(), 0, key.size()));
                if (deleted != null && deleted > written) {
                    input.deleted().delete(rows.position());
                }
            }
        }
    }
}
