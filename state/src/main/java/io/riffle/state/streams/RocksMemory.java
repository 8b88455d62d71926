package io.riffle.state.streams;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/** One bound on the native memory of all stores of the process. Streams makes an instance for each store. */
public final class RocksMemory implements RocksDBConfigSetter {
    /** The Streams property that gives the bound. The first store to open decides it for the process. */
    public static final String BYTES_CONFIG = "riffle.rocksdb.bytes";

    private record Shared(Cache cache, WriteBufferManager writeBuffers) {}

    private static @Nullable Shared shared;

    /** Unpacks RocksDB's native library, which the first view would else wait for. */
    public static void loadLibrary() {
        RocksDB.loadLibrary();
    }

    private static synchronized Shared shared(long bytes) {
        if (shared == null) {
            loadLibrary();
            Cache cache = new LRUCache(bytes);
            // Chunks are cached decoded, on the heap, so most of this is better spent on memtables.
            shared = new Shared(cache, new WriteBufferManager(bytes * 3 / 4, cache));
        }
        return shared;
    }

    @Override
    public void setConfig(String storeName, Options options, Map<String, Object> configs) {
        Shared memory = shared(Long.parseLong(String.valueOf(configs.get(BYTES_CONFIG))));
        BlockBasedTableConfig tables = (BlockBasedTableConfig) options.tableFormatConfig();
        tables.setBlockCache(memory.cache());
        options.setTableFormatConfig(tables);
        options.setWriteBufferManager(memory.writeBuffers());
        options.setKeepLogFileNum(2);
    }

    @Override
    public void close(String storeName, Options options) {
        // What is shared lives as long as the process.
    }
}
