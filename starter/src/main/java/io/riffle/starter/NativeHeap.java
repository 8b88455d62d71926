package io.riffle.starter;

import io.riffle.core.time.Job;
import io.riffle.core.time.Time;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.LoggerFactory;

/**
 * Hands back to the system what RocksDB has freed. Many threads take turns to fill its cache and memtables, and glibc keeps for each of them the
 * most that it ever held, which comes to several times {@code riffle.rocksdb-size}.
 */
final class NativeHeap implements AutoCloseable {
    private static final long PAUSE_MILLIS = 5000;

    private final Job trimming;

    NativeHeap(Time time) {
        trimming = time.job("Trimming the native heap", Job.Kind.UPKEEP, () -> trim() ? PAUSE_MILLIS : Time.NEVER);
        trimming.wake();
    }

    /** Returns whether this JVM can. */
    static boolean trim() {
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "systemTrimNativeHeap",
                            null,
                            null);
            return true;
        } catch (JMException e) {
            LoggerFactory.getLogger(NativeHeap.class).debug("This JVM cannot trim its native heap", e);
            return false;
        }
    }

    @Override
    public void close() {
        trimming.close();
    }
}
