package io.riffle.state;

/** A run was merged away under a reader on another thread, who should look again at what is committed now. */
public final class RunGoneException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RunGoneException(String message) {
        super(message);
    }
}
