package io.riffle.core.error;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A failure that a user can act on. It has no stack trace, as a batch may raise one for each of its rows. */
public final class SqlException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final SqlState state;
    private final int position;

    SqlException(SqlState state, String message, int position, @Nullable Throwable cause) {
        super(message, cause, false, false);
        this.state = state;
        this.position = position;
    }

    public SqlState state() {
        return state;
    }

    /** The cause, in words. */
    public String detail() {
        return requireNonNull(getMessage());
    }

    /** Where in the SQL text the fault lies, counted in characters from 1, or 0 if nowhere. */
    public int position() {
        return position;
    }

    /** This failure placed in the SQL text, unless it has a place already. */
    public SqlException at(int position, int line, int column) {
        if (this.position != 0) {
            return this;
        }
        return new SqlException(state, detail() + " (line " + line + ", column " + column + ")", position, getCause());
    }

    /** This failure with what was being done put in front. */
    public SqlException within(String context) {
        return new SqlException(state, context + ": " + detail(), position, getCause());
    }

    public SqlException causedBy(Throwable cause) {
        return new SqlException(state, detail(), position, cause);
    }
}
