package io.riffle.app.shell;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A line, rewritten in place, that shows how much of some work is done. It shows nothing but on a terminal. */
public final class ProgressBar {
    private static final int WIDTH = 30;
    private static final long PAUSE_NANOS = 100_000_000;

    private final @Nullable PrintWriter terminal;
    private long shownAtNanos = System.nanoTime();
    private int shownLength;

    public ProgressBar(@Nullable PrintWriter terminal) {
        this.terminal = terminal;
    }

    /** Takes what is being done while the stream is read, and what after that. */
    public InputStream watch(InputStream in, long size, String during, String after) {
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
            show(done, size, String.format(Locale.ROOT, "of %,d MB  %s", (size >> 20) + 1, doing));
        }
    }

    /** Takes what to say after the percentage. */
    public synchronized void show(long done, long size, String more) {
        int percent = (int) Math.min(100, 100 * done / Math.max(1, size));
        int filled = WIDTH * percent / 100;
        show(String.format(
                Locale.ROOT, "[%s%s] %3d%% %s", "#".repeat(filled), " ".repeat(WIDTH - filled), percent, more));
    }

    public synchronized void clear() {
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
