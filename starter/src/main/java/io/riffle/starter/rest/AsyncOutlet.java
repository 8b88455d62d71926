package io.riffle.starter.rest;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A servlet's asynchronous response, which any server has. */
final class AsyncOutlet implements Outlet, WriteListener, AsyncListener {

    /** The heap that one is given. Tomcat keeps 110 KB of buffers for it. */
    static final long BYTES_EACH = 256 << 10;

    private static final Logger LOG = LoggerFactory.getLogger(AsyncOutlet.class);

    private final AsyncContext context;
    private final ServletOutputStream out;
    private volatile Runnable onReady = () -> {};
    private volatile Runnable onGone = () -> {};
    private volatile boolean isStarted;
    private volatile boolean isComplete;

    AsyncOutlet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        // Filters add their headers as the response is committed, which must be over before another thread writes.
        response.flushBuffer();
        this.context = request.startAsync();
        this.out = context.getResponse().getOutputStream();
    }

    @Override
    public void start(Runnable ready, Runnable gone) {
        onReady = ready;
        onGone = gone;
        context.setTimeout(0);
        context.addListener(this);
        out.setWriteListener(this);
    }

    @Override
    public boolean isReady() {
        return isStarted && out.isReady();
    }

    @Override
    public void write(byte[] bytes) throws IOException {
        out.write(bytes);
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }

    @Override
    public void close() {
        try {
            if (!isComplete) {
                context.complete();
            }
        } catch (IllegalStateException e) {
            LOG.debug("The server has ended the request already", e);
        }
    }

    @Override
    public void onWritePossible() {
        isStarted = true;
        onReady.run();
    }

    @Override
    public void onError(Throwable cause) {
        onGone.run();
    }

    @Override
    public void onError(AsyncEvent event) {
        onGone.run();
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        onGone.run();
    }

    @Override
    public void onComplete(AsyncEvent event) {
        isComplete = true;
        onGone.run();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        // It is never started again.
    }
}
