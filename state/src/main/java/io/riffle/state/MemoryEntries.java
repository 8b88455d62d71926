package io.riffle.state;

import io.riffle.core.error.SqlState;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Entries on the heap, up to a limit, for small runs of a plan and for tests. */
public final class MemoryEntries implements Entries.Writable {
    private final Map<ByteBuffer, byte[]> entries = new ConcurrentHashMap<>();
    private final long maxBytes;
    private long bytes;

    public MemoryEntries(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return entries.get(ByteBuffer.wrap(key));
    }

    @Override
    public void put(byte[] key, byte[] value) {
        delete(key);
        entries.put(ByteBuffer.wrap(key), value);
        bytes += key.length + value.length;
        if (bytes > maxBytes) {
            throw SqlState.PROGRAM_LIMIT_EXCEEDED.error(
                    "the query needs more than %s MB of memory; a materialized view has no such limit", maxBytes >> 20);
        }
    }

    @Override
    public void delete(byte[] key) {
        byte[] old = entries.remove(ByteBuffer.wrap(key));
        bytes -= old == null ? 0 : key.length + old.length;
    }

    /** The summed length of all keys and values. */
    public long bytes() {
        return bytes;
    }
}
