package io.riffle.sql.system;

import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.List;
import java.util.Optional;

/**
 * The types that only the system's relations have, as Riffle's own. A scale means nothing to an integer, so here it tells those apart
 * that behave differently.
 */
public final class SystemTypes {

    /** An element of an array and its place, as {@code _pg_expandarray} gives them. */
    public static final Type NUMBERED_ELEMENT = new Type(Kind.INTEGER_ARRAY, Type.ANY, 9);

    static final Type OID = new Type(Kind.INTEGER, Type.ANY, 8);

    /** Numbers that are written and shown as the names of what has them. */
    static final List<String> REFERENCES = List.of("regclass", "regtype", "regnamespace", "regproc");

    private SystemTypes() {}

    public static Optional<Type> named(String name) {
        return Optional.ofNullable(
                switch (name) {
                    case "oid" -> OID;
                    case "oid[]" -> OID.array();
                    case "name", "sql_identifier", "character_data" -> Type.TEXT;
                    case "name[]" -> Type.TEXT.array();
                    case "int2vector" -> new Type(Kind.SMALLINT_ARRAY, Type.ANY, 0);
                    case "oidvector" -> new Type(Kind.INTEGER_ARRAY, Type.ANY, 0);
                    default ->
                        REFERENCES.contains(name)
                                ? new Type(Kind.INTEGER, Type.ANY, 1 + REFERENCES.indexOf(name))
                                : null;
                });
    }

    /** The name of a type, if that is one of the references. */
    public static Optional<String> referenceOf(Type type) {
        return type.kind() == Kind.INTEGER && type.scale() > 0 && type.scale() <= REFERENCES.size()
                ? Optional.of(REFERENCES.get(type.scale() - 1))
                : Optional.empty();
    }

    /** A type without its limits. That of object ids stays what it is, since drivers go by it. */
    public static Type unlimited(Type type) {
        return type.equals(OID) || type.equals(OID.array()) ? type : Type.of(type.kind());
    }

    public static boolean countsFromZero(Type type) {
        return type.kind().isArray() && type.kind().element().isInteger() && type.scale() == 0;
    }
}
