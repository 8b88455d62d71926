package io.riffle.compaction.catalog;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * A warehouse on a local or mounted file system, without Hadoop's checksum files. A file is on the disk when its stream
 * has closed, so a commit never points at bytes that a power cut can take back.
 */
public final class LocalFileIO implements FileIO {
    private static final long serialVersionUID = 1L;

    @Override
    public InputFile newInputFile(String location) {
        return new Source(
                location, org.apache.iceberg.Files.localInput(path(location).toFile()));
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return new Target(location, path(location));
    }

    @Override
    public void deleteFile(String location) {
        try {
            Files.deleteIfExists(path(location));
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot delete " + location, failure);
        }
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    /** Iceberg's locations look like URIs, and are not: a percent sign stands for itself. */
    private static Path path(String location) {
        if (location.matches("(?s)(?!file:)[a-z][a-z0-9]+://.*")) {
            throw new UncheckedIOException(new IOException(
                    location + " is not a local file: set the catalog's warehouse or io-impl to match"));
        }
        return Path.of(location.replaceFirst("^file:(//)?", ""));
    }

    /** Keeps the location as it was given, as Iceberg compares locations as text. */
    private record Source(String location, InputFile file) implements InputFile {
        @Override
        public long getLength() {
            return file.getLength();
        }

        @Override
        public SeekableInputStream newStream() {
            return file.newStream();
        }

        @Override
        public boolean exists() {
            return file.exists();
        }
    }

    private record Target(String location, Path path) implements OutputFile {
        @Override
        public PositionOutputStream create() {
            if (Files.exists(path)) {
                throw new AlreadyExistsException("File already exists: %s", location);
            }
            return createOrOverwrite();
        }

        @Override
        public PositionOutputStream createOrOverwrite() {
            try {
                Path directory = Files.createDirectories(path.toAbsolutePath().getParent());
                return new DurableStream(new FileOutputStream(path.toFile()), directory);
            } catch (IOException failure) {
                throw new UncheckedIOException("cannot create " + location, failure);
            }
        }

        @Override
        public InputFile toInputFile() {
            return new LocalFileIO().newInputFile(location);
        }
    }

    private static final class DurableStream extends PositionOutputStream {
        private static final boolean CAN_SYNC_DIRECTORIES =
                !System.getProperty("os.name").startsWith("Windows");

        private final FileOutputStream file;
        private final OutputStream buffered;
        private final Path directory;
        private long position;
        private boolean closed;

        DurableStream(FileOutputStream file, Path directory) {
            this.file = file;
            this.directory = directory;
            buffered = new BufferedOutputStream(file, 64 * 1024);
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            buffered.write(value);
            position++;
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            buffered.write(bytes, from, length);
            position += length;
        }

        @Override
        public void close() throws IOException {
            if (closed) {
                return;
            }
            closed = true;
            try (file) {
                buffered.flush();
                file.getFD().sync();
            }
            if (CAN_SYNC_DIRECTORIES) {
                try (FileChannel names = FileChannel.open(directory)) {
                    names.force(true);
                }
            }
        }
    }
}
