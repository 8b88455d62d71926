package io.riffle.compaction.parquet;

import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.io.DelegatingSeekableInputStream;

/** An open Iceberg file as Parquet wants it. A failure of the storage is marked, to tell it from corruption. */
final class InputAdapter implements org.apache.parquet.io.InputFile, AutoCloseable {
    private final InputFile file;
    private final SeekableInputStream stream;

    InputAdapter(InputFile file) {
        this.file = file;
        stream = file.newStream();
    }

    /** Whether every read is a request, so that reads had better be large. */
    boolean isRemote() {
        return stream instanceof RangeReadable;
    }

    void read(long position, byte[] target, int from, int length) throws EOFException {
        try {
            if (stream instanceof RangeReadable ranges) {
                ranges.readFully(position, target, from, length);
            } else {
                stream.seek(position);
                IOUtil.readFully(stream, target, from, length);
            }
        } catch (EOFException truncated) {
            throw truncated;
        } catch (IOException failure) {
            throw new LakeException(Reason.STORAGE, "the storage failed", failure);
        }
    }

    @Override
    public long getLength() {
        return file.getLength();
    }

    @Override
    public org.apache.parquet.io.SeekableInputStream newStream() {
        Range range = range(0, getLength(), isRemote() ? 256 * 1024 : 8 * 1024);
        return new DelegatingSeekableInputStream(range) {
            @Override
            public long getPos() {
                return range.position;
            }

            @Override
            public void seek(long position) {
                range.position = position;
            }
        };
    }

    Range range(long start, long end, int bufferBytes) {
        return new Range(start, end, (int) Math.min(bufferBytes, end - start));
    }

    @Override
    public void close() {
        try {
            stream.close();
        } catch (IOException failure) {
            throw new LakeException(Reason.STORAGE, "cannot close " + file.location(), failure);
        }
    }

    @Override
    public String toString() {
        return "the file";
    }

    /** A buffered part of the file with its own position, so that many columns can share one stream. */
    final class Range extends InputStream {
        private final long end;
        private final byte[] buffer;
        private long position;
        private long bufferStart;
        private long bufferEnd;

        private Range(long start, long end, int bufferBytes) {
            this.end = end;
            position = start;
            buffer = new byte[bufferBytes];
        }

        long remaining() {
            return end - position;
        }

        @Override
        public int read() throws IOException {
            if (position >= end) {
                return -1;
            }
            fill();
            return buffer[(int) (position++ - bufferStart)] & 0xFF;
        }

        @Override
        public int read(byte[] target, int from, int length) throws IOException {
            if (length == 0 || position >= end) {
                return length == 0 ? 0 : -1;
            }
            int count = (int) Math.min(length, remaining());
            if (count >= buffer.length && !isBuffered()) {
                InputAdapter.this.read(position, target, from, count);
            } else {
                fill();
                count = (int) Math.min(count, bufferEnd - position);
                System.arraycopy(buffer, (int) (position - bufferStart), target, from, count);
            }
            position += count;
            return count;
        }

        private boolean isBuffered() {
            return position >= bufferStart && position < bufferEnd;
        }

        private void fill() throws IOException {
            if (!isBuffered()) {
                int count = (int) Math.min(buffer.length, remaining());
                InputAdapter.this.read(position, buffer, 0, count);
                bufferStart = position;
                bufferEnd = position + count;
            }
        }
    }
}
