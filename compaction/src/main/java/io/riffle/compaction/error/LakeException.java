package io.riffle.compaction.error;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.jspecify.annotations.Nullable;

/** A failure with its reason, and with the data file at fault if there is one. */
public final class LakeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;
    private final @Nullable String file;

    public LakeException(Reason reason, String message) {
        this(reason, message, null, null);
    }

    public LakeException(Reason reason, String message, Throwable cause) {
        this(reason, message + ": " + describe(cause), null, cause);
    }

    private LakeException(Reason reason, String message, @Nullable String file, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
        this.file = file;
    }

    /** Finds the reason for whatever Iceberg, Parquet or the JVM threw. */
    public static LakeException of(Throwable failure) {
        return classify(failure, Reason.INTERNAL, Reason.STORAGE);
    }

    /** Puts a failure down to a file. Decoders throw all sorts, so what has no other reason is corruption. */
    public static LakeException reading(String file, Throwable failure) {
        LakeException known = classify(failure, Reason.CORRUPT_FILE, Reason.CORRUPT_FILE);
        return known.file != null
                ? known
                : new LakeException(known.reason, "cannot read " + file + ": " + known.detail(), file, failure);
    }

    private static LakeException classify(Throwable failure, Reason otherwise, Reason ofIoException) {
        Reason reason = otherwise;
        for (Throwable cause : causes(failure)) {
            if (cause instanceof LakeException known) {
                return known;
            } else if (cause instanceof CommitStateUnknownException) {
                return new LakeException(Reason.COMMIT_UNKNOWN, "the catalog did not confirm the commit", cause);
            } else if (cause instanceof OutOfMemoryError) {
                reason = Reason.OUT_OF_MEMORY;
            } else if (cause instanceof CommitFailedException) {
                reason = Reason.CONFLICT;
            } else if (isDiskFull(cause)) {
                reason = Reason.DISK_FULL;
            } else if (isUnreachable(cause)) {
                reason = Reason.STORAGE;
            } else if (cause instanceof IOException && reason == otherwise) {
                reason = ofIoException;
            }
        }
        return new LakeException(reason, describe(failure), null, failure);
    }

    /** Java has no exception for a full disk, only the system's words. */
    private static boolean isDiskFull(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        return cause instanceof IOException
                && (message.contains("No space left")
                        || message.contains("not enough space")
                        || message.contains("quota exceeded"));
    }

    private static boolean isUnreachable(Throwable cause) {
        return cause instanceof NotFoundException
                || cause instanceof SQLException
                || cause instanceof RESTException
                || cause.getClass().getName().startsWith("software.amazon.awssdk.");
    }

    /** One line: what failed, and its deepest cause if that adds anything. */
    private static String describe(Throwable failure) {
        List<Throwable> causes = causes(failure);
        String outer = firstLine(failure);
        String root = firstLine(causes.get(causes.size() - 1));
        return outer.contains(root) ? outer : outer + ": " + root;
    }

    private static String firstLine(Throwable failure) {
        String message = failure.getMessage();
        return (message == null ? "" : message)
                .lines()
                .findFirst()
                .orElse(failure.getClass().getSimpleName());
    }

    private static List<Throwable> causes(Throwable failure) {
        List<Throwable> causes = new ArrayList<>();
        for (Throwable cause = failure; cause != null && !causes.contains(cause); cause = cause.getCause()) {
            causes.add(cause);
        }
        return causes;
    }

    public Reason reason() {
        return reason;
    }

    public String detail() {
        return requireNonNull(getMessage());
    }

    public Optional<String> file() {
        return Optional.ofNullable(file);
    }
}
