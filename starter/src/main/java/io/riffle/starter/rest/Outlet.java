package io.riffle.starter.rest;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** The body of a response that never ends. One thread at a time writes it, and is never blocked. */
public interface Outlet {

    /** Makes outlets that take less memory than a servlet's asynchronous response. A server that can has a bean of this. */
    interface Source {
        boolean serves(HttpServletRequest request);

        /** Takes a response that has all its headers, and commits it. */
        Outlet open(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException;
    }

    /** Sets what runs when it may have become ready, the first time too, and what runs when the client has gone. */
    void start(Runnable onReady, Runnable onGone);

    /** Whether it takes a write or a flush now. */
    boolean isReady() throws IOException;

    void write(byte[] bytes) throws IOException;

    void flush() throws IOException;

    void close();
}
