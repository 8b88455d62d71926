package io.riffle.starter.api;

import org.jspecify.annotations.Nullable;

/** A statement or a read has failed. */
public final class RiffleException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String sqlState;

    public RiffleException(String sqlState, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.sqlState = sqlState;
    }

    /** PostgreSQL's five characters for the kind of failure. */
    public String sqlState() {
        return sqlState;
    }
}
