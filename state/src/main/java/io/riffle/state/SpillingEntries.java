package io.riffle.state;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Entries on the heap up to a size, and beyond it each in a file of its own. */
public final class SpillingEntries implements Entries.Writable, AutoCloseable {
    private final Path directory;
    private final long heapBytes;
    private final MemoryEntries heap = new MemoryEntries(Long.MAX_VALUE);
    private final Set<Path> files = new HashSet<>();
    private boolean hasSpilled;

    public SpillingEntries(Path directory, long heapBytes) {
        this.directory = directory;
        this.heapBytes = heapBytes;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] held = heap.get(key);
        try {
            return held == null && files.contains(file(key)) ? Files.readAllBytes(file(key)) : held;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        delete(key);
        if (heap.bytes() + value.length <= heapBytes) {
            heap.put(key, value);
            return;
        }
        try {
            Files.createDirectories(directory);
            hasSpilled = true;
            Disk.checkRoomForScratch(directory);
            files.add(file(key));
            Files.write(file(key), value);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void delete(byte[] key) {
        heap.delete(key);
        if (!files.isEmpty() && files.remove(file(key))) {
            remove(file(key));
        }
    }

    @Override
    public void close() {
        files.forEach(this::remove);
        files.clear();
        if (hasSpilled) {
            remove(directory);
        }
    }

    private Path file(byte[] key) {
        return directory.resolve(HexFormat.of().formatHex(key));
    }

    private void remove(Path path) {
        try {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private SqlException failure(IOException cause) {
        return SqlState.IO_ERROR
                .error("cannot use the scratch directory %s: %s", directory, cause)
                .causedBy(cause);
    }
}
