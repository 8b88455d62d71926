package io.riffle.core.batch;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How large an array of values the calling thread may make. Work that can be tried again in smaller steps runs within an allowance, so
 * that it is stopped before it takes the memory that other threads need.
 */
public final class Allowance {

    /** An array would be too large. It is a lack of memory, so that nobody takes it for a fault of some row. */
    public static final class Exceeded extends OutOfMemoryError {
        private static final long serialVersionUID = 1L;

        public Exceeded(long bytes) {
            super("it needs " + ((bytes >> 20) + 1) + " MB at once");
        }
    }

    private static final long ALWAYS_ALLOWED = 4096;
    private static final long LONGEST_ARRAY = Integer.MAX_VALUE - 8;
    private static final ThreadLocal<Long> CURRENT = ThreadLocal.withInitial(() -> Long.MAX_VALUE);

    private Allowance() {}

    public static <T extends @Nullable Object> T during(long bytes, Supplier<T> work) {
        Long before = CURRENT.get();
        CURRENT.set(bytes);
        try {
            return work.get();
        } finally {
            CURRENT.set(before);
        }
    }

    /** Returns a size, if an array may have it. */
    public static int claim(long bytes) {
        if (bytes > ALWAYS_ALLOWED && bytes > most()) {
            throw new Exceeded(bytes);
        }
        return (int) bytes;
    }

    private static long most() {
        return Math.min(LONGEST_ARRAY, CURRENT.get());
    }

    /** The size to which a growing array goes on, so as to hold some bytes. It doubles, but not beyond the allowance. */
    public static int grown(int size, long needed) {
        long doubled = 2L * size;
        return (int) Math.max(claim(needed), doubled > ALWAYS_ALLOWED ? Math.min(doubled, most()) : doubled);
    }
}
