package io.riffle.app.importer;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A line, rewritten in place, that shows how much of a stream has been read. It shows nothing but on a terminal. */
final class ProgressBar {
    private static final int WIDTH = 30;
    private static final long PAUSE_NANOS = 100_000_000;

    private final @Nullable PrintWriter terminal;
    private long shownAtNanos = System.nanoTime();
    private int shownLength;

    ProgressBar(@Nullable PrintWriter terminal) {
        this.terminal = terminal;
    }

    /** Takes what is being done while the stream is read, and what after that. */
    InputStream watch(InputStream in, long size, String during, String after) {
        return new FilterInputStream(in) {
            private long done;

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                int count = super.read(buffer, offset, length);
                done += Math.max(0, count);
                advance(done, size, done < size ? during : after);
                return count;
            }
        };
    }

    private synchronized void advance(long done, long size, String doing) {
        if (System.nanoTime() - shownAtNanos > PAUSE_NANOS || (done == size && shownLength > 0)) {
            shownAtNanos = System.nanoTime();
            int percent = (int) Math.min(100, 100 * done / Math.max(1, size));
            int filled = WIDTH * percent / 100;
            show(String.format(
                    Locale.ROOT,
                    "[%s%s] %3d%% of %,d MB  %s",
                    "#".repeat(filled),
                    " ".repeat(WIDTH - filled),
                    percent,
                    (size >> 20) + 1,
                    doing));
        }
    }

    synchronized void clear() {
        show("");
    }

    private void show(String line) {
        if (terminal != null && line.length() + shownLength > 0) {
            terminal.print("\r" + " ".repeat(shownLength) + "\r" + line);
            terminal.flush();
        }
        shownLength = line.length();
    }
}
