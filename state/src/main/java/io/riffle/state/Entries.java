package io.riffle.state;

import org.jspecify.annotations.Nullable;

/** Byte values by byte key: all that arrangements need of a store. */
public interface Entries {
    byte @Nullable [] get(byte[] key);

    /** Entries that can be changed. */
    interface Writable extends Entries {
        void put(byte[] key, byte[] value);

        void delete(byte[] key);
    }
}
