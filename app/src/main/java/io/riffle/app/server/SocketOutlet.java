package io.riffle.app.server;

import static java.util.Objects.requireNonNull;

import io.riffle.starter.rest.Outlet;
import jakarta.servlet.http.WebConnection;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.coyote.http11.upgrade.InternalHttpUpgradeHandler;
import org.apache.tomcat.util.net.AbstractEndpoint.Handler.SocketState;
import org.apache.tomcat.util.net.SSLSupport;
import org.apache.tomcat.util.net.SocketEvent;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.jspecify.annotations.Nullable;

/**
 * A connection that Tomcat has handed over after a response's headers, as it does for a WebSocket. That frees the request's buffers,
 * and shows at once when the client hangs up. Tomcat makes it by reflection, and holds the socket's lock while it calls it.
 */
public final class SocketOutlet implements Outlet, InternalHttpUpgradeHandler {

    @FunctionalInterface
    private interface Use {
        boolean of(SocketWrapperBase<?> socket) throws IOException;
    }

    /** A client that takes nothing for this long is dropped. */
    private static final long STALL_MILLIS = 60_000;

    private @Nullable SocketWrapperBase<?> given;
    private volatile @Nullable SocketWrapperBase<?> socket;
    private volatile Runnable onReady = () -> {};
    private volatile Runnable onGone = () -> {};
    private volatile boolean isClosed;
    private volatile boolean isChunked;

    SocketOutlet chunked(boolean is) {
        isChunked = is;
        return this;
    }

    @Override
    public void start(Runnable ready, Runnable gone) {
        onReady = ready;
        onGone = gone;
    }

    @Override
    public void setSocketWrapper(SocketWrapperBase<?> wrapper) {
        given = wrapper;
    }

    @Override
    public void init(@Nullable WebConnection connection) {
        SocketWrapperBase<?> open = requireNonNull(given);
        open.setReadTimeout(-1);
        open.setWriteTimeout(STALL_MILLIS);
        socket = open;
        if (isClosed) {
            open.close();
        } else {
            onReady.run();
        }
    }

    private boolean locked(Use use) throws IOException {
        SocketWrapperBase<?> open = socket;
        if (open == null) {
            return false;
        }
        open.getLock().lock();
        try {
            if (open.isClosed()) {
                throw new IOException("the connection is closed");
            }
            return use.of(open);
        } finally {
            open.getLock().unlock();
        }
    }

    @Override
    public boolean isReady() throws IOException {
        return locked(SocketWrapperBase::isReadyForWrite);
    }

    @Override
    public void write(byte[] bytes) throws IOException {
        locked(open -> {
            for (byte[] part : isChunked
                    ? List.of(ascii(Integer.toHexString(bytes.length) + "\r\n"), bytes, ascii("\r\n"))
                    : List.of(bytes)) {
                open.write(false, part, 0, part.length);
            }
            return true;
        });
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    @Override
    public void flush() throws IOException {
        locked(open -> {
            if (open.flush(false)) {
                open.registerWriteInterest();
            }
            return true;
        });
    }

    @Override
    public void close() {
        isClosed = true;
        SocketWrapperBase<?> open = socket;
        if (open != null) {
            open.getLock().lock();
            try {
                // An empty chunk is the last.
                write(new byte[0]);
                flush();
            } catch (IOException e) {
                // The client has gone first.
            } finally {
                open.close();
                open.getLock().unlock();
            }
        }
    }

    /** A subscriber has nothing more to say, so whatever can be read is dropped, or is the end. */
    @Override
    public SocketState upgradeDispatch(SocketEvent event) {
        try {
            if (event == SocketEvent.OPEN_WRITE) {
                flush();
                onReady.run();
                return SocketState.UPGRADED;
            }
            byte[] dropped = new byte[256];
            boolean isOpen =
                    event == SocketEvent.OPEN_READ && locked(open -> open.read(false, dropped, 0, dropped.length) >= 0);
            return isOpen ? SocketState.UPGRADED : SocketState.CLOSED;
        } catch (IOException e) {
            return SocketState.CLOSED;
        }
    }

    @Override
    public void destroy() {
        onGone.run();
    }

    @Override
    public void pause() {
        onGone.run();
    }

    @Override
    public void timeoutAsync(long now) {
        // It has no time limit.
    }

    @Override
    public void setSslSupport(@Nullable SSLSupport support) {
        // The socket encrypts by itself.
    }
}
