package io.riffle.compaction;

import io.riffle.compaction.catalog.LocalFileIO;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/** Local files, with the bytes read from Parquet counted, a disk that can fill up, and a hook for staging races. */
public final class WatchedFileIO implements FileIO {
    public static final AtomicLong PARQUET_BYTES_READ = new AtomicLong();
    public static final AtomicLong FREE_BYTES = new AtomicLong();

    private static final long serialVersionUID = 1L;
    private static volatile Consumer<String> beforeWrite = location -> {};

    private final LocalFileIO files = new LocalFileIO();

    static void reset() {
        FREE_BYTES.set(Long.MAX_VALUE);
        beforeWrite = location -> {};
    }

    /** Runs the action just before the next file with this in its name is written. */
    public static void onceBeforeWriting(String part, Runnable action) {
        beforeWrite = location -> {
            if (location.contains(part)) {
                beforeWrite = other -> {};
                action.run();
            }
        };
    }

    @Override
    public InputFile newInputFile(String location) {
        return location.endsWith(".parquet") ? new Counted(files.newInputFile(location)) : files.newInputFile(location);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        beforeWrite.accept(location);
        return new Limited(files.newOutputFile(location));
    }

    @Override
    public void deleteFile(String location) {
        files.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    private record Counted(InputFile file) implements InputFile {
        @Override
        public long getLength() {
            return file.getLength();
        }

        @Override
        public SeekableInputStream newStream() {
            SeekableInputStream stream = file.newStream();
            return new SeekableInputStream() {
                @Override
                public long getPos() throws IOException {
                    return stream.getPos();
                }

                @Override
                public void seek(long position) throws IOException {
                    stream.seek(position);
                }

                @Override
                public int read() throws IOException {
                    PARQUET_BYTES_READ.incrementAndGet();
                    return stream.read();
                }

                @Override
                public int read(byte[] target, int from, int length) throws IOException {
                    PARQUET_BYTES_READ.addAndGet(length);
                    return stream.read(target, from, length);
                }

                @Override
                public void close() throws IOException {
                    stream.close();
                }
            };
        }

        @Override
        public String location() {
            return file.location();
        }

        @Override
        public boolean exists() {
            return file.exists();
        }
    }

    private record Limited(OutputFile file) implements OutputFile {
        @Override
        public PositionOutputStream create() {
            return createOrOverwrite();
        }

        @Override
        public PositionOutputStream createOrOverwrite() {
            PositionOutputStream stream = file.createOrOverwrite();
            return new PositionOutputStream() {
                @Override
                public long getPos() throws IOException {
                    return stream.getPos();
                }

                @Override
                public void write(int value) throws IOException {
                    if (FREE_BYTES.decrementAndGet() < 0) {
                        throw new IOException("No space left on device");
                    }
                    stream.write(value);
                }

                @Override
                public void close() throws IOException {
                    stream.close();
                }
            };
        }

        @Override
        public String location() {
            return file.location();
        }

        @Override
        public InputFile toInputFile() {
            return file.toInputFile();
        }
    }
}
