package io.riffle.engine.peer;

import io.riffle.engine.sink.SinkStatus;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Calls other instances. A call throws a {@link SqlException} for what the peer refused with, a {@link ConnectException}
 * if the peer cannot have seen it, and another {@link IOException} if it may have.
 */
public interface PeerLink {
    /** For an instance that is the only one. */
    PeerLink NONE = new PeerClient(new PeerClient.Settings(null, "http", "", new PeerSecret("")));

    /** This instance's address, or null if it cannot be called and so must be the only one. */
    @Nullable
    String self();

    Sync.Answer sync(String peer, Sync sync) throws IOException;

    /** A committed entry of a bucket, or no bytes. */
    byte[] entry(String peer, String view, int bucket, byte[] key) throws IOException;

    /** Runs an INSERT, UPDATE or DELETE, and returns its result. */
    byte[] change(String peer, byte[] statement, Duration timeout) throws IOException;

    /** Where a cursor of paged reads stands, or no bytes if that instance does not have it. */
    byte[] cursor(String peer, String name) throws IOException;

    /** Commits the diffs of a transaction. */
    void commit(String peer, byte[] diffs, Duration timeout) throws IOException;

    /** Adds staged rows to the table with an id, and returns how many. */
    long load(String peer, String table, InputStream rows) throws IOException;

    /** The action is {@code status} or {@code compact}. */
    SinkStatus sink(String peer, String id, String action, Duration timeout) throws IOException;
}
