package io.riffle.engine;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.ByteReader;
import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import io.riffle.state.Disk;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The batches of an answer: the first in memory, and the rest in a file from which they are read as they are sent. So a query gives up
 * its place at once, however slow its client is. The file goes when this is closed, or collected.
 */
final class SpilledRows extends AbstractList<Batch> implements AutoCloseable {
    private static final long PIECE_BYTES = 256 << 10;

    private record Piece(long position, int length) {}

    private final QueryRoom room;
    private final List<Batch> held = new ArrayList<>();
    private final List<Piece> pieces = new ArrayList<>();
    private @Nullable FileChannel file;
    private @Nullable Path directory;
    private long bytes;
    private int lastIndex = -1;
    private Batch last = Batch.EMPTY;

    SpilledRows(QueryRoom room) {
        this.room = room;
    }

    void append(Batch rows) {
        bytes += rows.bytes();
        if (bytes <= QueryRoom.SMALL_BYTES) {
            held.add(rows);
            return;
        }
        try {
            if (file == null) {
                Path path = room.newPath();
                directory = Files.createDirectories(path.getParent());
                file = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
            }
            Disk.checkRoomForScratch(requireNonNull(directory));
            for (Batch piece : rows.split(Integer.MAX_VALUE, PIECE_BYTES)) {
                byte[] encoded = new ByteWriter(4096).writeBatch(piece).toBytes();
                pieces.add(new Piece(file.position(), encoded.length));
                Channels.newOutputStream(file).write(encoded);
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** What they would take in memory. */
    long bytes() {
        return bytes;
    }

    @Override
    public Batch get(int index) {
        if (index < held.size()) {
            return held.get(index);
        }
        if (index != lastIndex) {
            Piece piece = pieces.get(index - held.size());
            try {
                last = new ByteReader(
                                Channels.newInputStream(requireNonNull(file).position(piece.position()))
                                        .readNBytes(piece.length()))
                        .readBatch();
                lastIndex = index;
            } catch (IOException e) {
                throw failure(e);
            }
        }
        return last;
    }

    @Override
    public int size() {
        return held.size() + pieces.size();
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static SqlException failure(IOException cause) {
        return SqlState.IO_ERROR
                .error("cannot keep the answer in a scratch file: %s", cause)
                .causedBy(cause);
    }
}
