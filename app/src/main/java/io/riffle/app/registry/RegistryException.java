package io.riffle.app.registry;

/** A failure as Confluent's API reports it. The first three digits of its code are the HTTP status. */
final class RegistryException extends RuntimeException {
    static final int NOT_FOUND = 404;
    static final int INCOMPATIBLE = 409;
    static final int SUBJECT_NOT_FOUND = 40401;
    static final int VERSION_NOT_FOUND = 40402;
    static final int SCHEMA_NOT_FOUND = 40403;
    static final int NO_SUBJECT_LEVEL = 40408;
    static final int INVALID_SCHEMA = 42201;
    static final int INVALID_VERSION = 42202;
    static final int INVALID_LEVEL = 42203;
    static final int STORE_ERROR = 50001;

    private static final long serialVersionUID = 1L;

    private final int code;

    RegistryException(int code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    int code() {
        return code;
    }

    int status() {
        return code < 1000 ? code : code / 100;
    }
}
