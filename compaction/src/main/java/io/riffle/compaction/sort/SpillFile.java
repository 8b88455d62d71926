package io.riffle.compaction.sort;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** A temporary file that counts against its space's quota until it is closed. */
public final class SpillFile implements AutoCloseable {
    private final SpillSpace space;
    private final Path path;
    private final FileChannel channel;
    private long size;

    SpillFile(SpillSpace space, Path path) {
        this.space = space;
        this.path = path;
        try {
            channel = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        } catch (IOException failure) {
            throw failed("create", failure);
        }
    }

    public long size() {
        return size;
    }

    public void append(byte[] bytes, int length) {
        space.reserve(length);
        size += length;
        try {
            for (ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, length); buffer.hasRemaining(); ) {
                channel.write(buffer);
            }
        } catch (IOException failure) {
            throw failed("write", failure);
        }
    }

    public void read(long position, byte[] target, int length) {
        try {
            for (ByteBuffer buffer = ByteBuffer.wrap(target, 0, length); buffer.hasRemaining(); ) {
                if (channel.read(buffer, position + buffer.position()) < 0) {
                    throw new EOFException("it ends early");
                }
            }
        } catch (IOException failure) {
            throw failed("read", failure);
        }
    }

    @Override
    public void close() {
        space.release(size);
        size = 0;
        try {
            channel.close();
        } catch (IOException failure) {
            throw failed("close", failure);
        }
    }

    private UncheckedIOException failed(String action, IOException cause) {
        return new UncheckedIOException("cannot " + action + " a spill in " + path.getParent(), cause);
    }
}
