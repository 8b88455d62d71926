package io.riffle.core.type;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.batch.Storage;
import org.jspecify.annotations.Nullable;

/**
 * A SQL type. The modifiers of an array are those of its elements.
 *
 * @param precision a numeric's digits, the length of a varchar or a char, or the fractional digits of a time; else {@link #ANY}
 * @param scale the scale that every value of a numeric has, declared or derived; else {@link #ANY}
 * @param collate the collation of a text, unless that is the default
 */
public record Type(
        Kind kind,
        int precision,
        int scale,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Collation collate) {
    public static final int ANY = -1;
    /** The length of a varchar that declares none. */
    public static final int UNLIMITED = Integer.MAX_VALUE;

    public static final Type BOOLEAN = of(Kind.BOOLEAN);
    public static final Type SMALLINT = of(Kind.SMALLINT);
    public static final Type INTEGER = of(Kind.INTEGER);
    public static final Type BIGINT = of(Kind.BIGINT);
    public static final Type NUMERIC = of(Kind.NUMERIC);
    public static final Type REAL = of(Kind.REAL);
    public static final Type DOUBLE = of(Kind.DOUBLE);
    public static final Type TEXT = of(Kind.TEXT);
    public static final Type JSONB = of(Kind.JSONB);
    public static final Type JSON = of(Kind.JSON);
    public static final Type UNKNOWN = of(Kind.UNKNOWN);

    public Type(Kind kind, int precision, int scale) {
        this(kind, precision, scale, null);
    }

    public static Type of(Kind kind) {
        return new Type(kind, ANY, ANY);
    }

    public static Type numeric(int precision, int scale) {
        return new Type(Kind.NUMERIC, precision, scale);
    }

    public static Type varchar(int length) {
        return new Type(Kind.TEXT, length, ANY);
    }

    public Type element() {
        return new Type(kind.element(), precision, scale, collate);
    }

    public Type array() {
        return new Type(kind.array(), precision, scale, collate);
    }

    public Collation collation() {
        return collate == null ? Collation.DEFAULT : collate;
    }

    /** This type under a collation, if it is one that has any. */
    public Type collated(Collation collation) {
        return new Type(
                kind, precision, scale, collation == Collation.DEFAULT || !kind.isCollatable() ? null : collation);
    }

    /** Whether each value of this type is one of another too, and is stored and written alike there. */
    public boolean fitsIn(Type wider) {
        if (kind.isInteger() && wider.kind.isInteger()) {
            return kind.widensTo(wider.kind);
        }
        boolean isLonger = wider.precision == ANY || (precision != ANY && precision <= wider.precision);
        return equals(wider)
                || (kind == wider.kind
                        && (kind == Kind.TEXT || kind == Kind.NUMERIC)
                        && scale == wider.scale
                        && collate == wider.collate
                        && isLonger);
    }

    public Storage storage() {
        return kind.storage();
    }

    /**
     * Whether two values can be equal in SQL and yet be stored differently: 1.0 and 1.00, 0 and -0, 1 day and 24
     * hours. A key of such a type is made canonical first.
     */
    public boolean hasEqualForms() {
        if (kind.isArray()) {
            return of(kind.element()).hasEqualForms();
        }
        return kind.isFloat()
                || kind == Kind.INTERVAL
                || kind == Kind.JSONB
                || kind == Kind.CHAR
                || (kind == Kind.NUMERIC && scale == ANY);
    }

    /** The name as PostgreSQL prints it. */
    @Override
    public String toString() {
        if (kind.isArray()) {
            return element() + "[]";
        }
        if (precision == ANY) {
            return kind == Kind.CHAR ? "bpchar" : kind.sqlName();
        }
        return switch (kind) {
            case NUMERIC -> "numeric(" + precision + "," + scale + ")";
            case CHAR -> "character(" + precision + ")";
            case TEXT -> precision == UNLIMITED ? "character varying" : "character varying(" + precision + ")";
            default -> kind.sqlName().replaceFirst(" ", "(" + precision + ") ");
        };
    }
}
