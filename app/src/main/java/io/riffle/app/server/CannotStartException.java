package io.riffle.app.server;

import org.jspecify.annotations.Nullable;

/** A reason why the server cannot start that its user can mend. */
public final class CannotStartException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    CannotStartException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
