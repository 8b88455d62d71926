package io.riffle.app.shell;

/** A failure that a user can understand from its message. */
public final class ShellException extends RuntimeException {
    public static final int FAILED = 1;
    public static final int BAD_USAGE = 2;
    public static final int UNREACHABLE = 3;

    private final int exitCode;
    private final int position;

    public ShellException(int exitCode, String message) {
        this(exitCode, message, 0);
    }

    private ShellException(int exitCode, String message, int position) {
        super(message);
        this.exitCode = exitCode;
        this.position = position;
    }

    static ShellException refused(String code, String detail, int position) {
        return new ShellException(FAILED, "ERROR " + code + ": " + detail, position);
    }

    public int exitCode() {
        return exitCode;
    }

    /** The place in the statement, in code points from 1. It is 0 if there is none. */
    int position() {
        return position;
    }

    public String line() {
        return (exitCode == FAILED ? "" : "riffle: ") + Printable.of(String.valueOf(getMessage()));
    }
}
