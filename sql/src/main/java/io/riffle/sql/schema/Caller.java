package io.riffle.sql.schema;

/** Whose statements these are. The names of the user and the database are only shown. */
public record Caller(String user, String database, Access access, Settings settings) {

    public static final Caller OWNER = of(Access.ALL);

    public static Caller of(Access access) {
        return new Caller("riffle", "riffle", access, Settings.DEFAULT);
    }

    public Caller with(Settings changed) {
        return new Caller(user, database, access, changed);
    }
}
