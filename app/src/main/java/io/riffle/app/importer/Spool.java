package io.riffle.app.importer;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.json.JsonMapper;

/** The converted rows as JSON Lines in a file, and beside it the line of the source at which each starts. */
final class Spool implements AutoCloseable {

    private final JsonGenerator json;
    private final DataOutputStream lines;

    /** Starts afresh in a directory. */
    Spool(Path directory) throws IOException {

        this.json = JsonMapper.shared()
                .writer()
                .withRootValueSeparator("\n")
                .createGenerator(Files.newOutputStream(rows(directory)));
        this.lines = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(directory.resolve("lines"))));
    }

    static Path rows(Path directory) {
        return directory.resolve("rows");
    }

    /** The source's line for a line of the spool. */
    static long sourceLine(Path directory, long line) throws IOException {
        try (RandomAccessFile file =
                new RandomAccessFile(directory.resolve("lines").toFile(), "r")) {
            file.seek((line - 1) * Long.BYTES);
            return file.readLong();
        }
    }

    /** The caller writes the row's properties, and ends its object. */
    JsonGenerator startRow(long line) throws IOException {
        lines.writeLong(line);
        return json.writeStartObject();
    }

    @Override
    public void close() throws IOException {
        try (lines) {
            json.close();
        }
    }
}
