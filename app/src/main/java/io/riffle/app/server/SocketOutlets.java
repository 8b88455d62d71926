package io.riffle.app.server;

import io.riffle.starter.rest.Outlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.connector.Connector;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.http.HttpHeaders;

/** Gives subscribers over HTTP/1 a {@link SocketOutlet}. */
@ConditionalOnBooleanProperty(name = "server.compression.enabled", havingValue = false, matchIfMissing = true)
final class SocketOutlets implements Outlet.Source, TomcatConnectorCustomizer {

    @Override
    public boolean serves(HttpServletRequest request) {
        return request.getProtocol().startsWith("HTTP/1");
    }

    /** The headers have gone out by then, so the client hears nothing of an upgrade. */
    @Override
    public Outlet open(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        response.setHeader(HttpHeaders.CONNECTION, "close");
        // Tomcat frames no body of a connection that closes. Only chunks let a client tell a crash from an end, so the
        // outlet writes them.
        boolean isChunked = request.getProtocol().equals("HTTP/1.1");
        if (isChunked) {
            response.setHeader(HttpHeaders.TRANSFER_ENCODING, "chunked");
        }
        response.flushBuffer();
        return request.upgrade(SocketOutlet.class).chunked(isChunked);
    }

    /** Tomcat's poller closes a socket without its lock. A write that is under way then must not land in another client's buffer. */
    @Override
    public void customize(Connector connector) {
        connector.setProperty("socket.bufferPool", "0");
    }
}
