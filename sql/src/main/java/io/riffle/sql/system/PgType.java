package io.riffle.sql.system;

import io.riffle.core.type.Kind;
import io.riffle.core.type.Type;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** PostgreSQL's types by the numbers that its protocol and its catalog have for them. The first of each kind is the one that Riffle sends. */
public enum PgType {
    BOOL(16, 1000, 1, Kind.BOOLEAN),
    BYTEA(17, 1001, -1, Kind.BYTEA),
    INT8(20, 1016, 8, Kind.BIGINT),
    INT2(21, 1005, 2, Kind.SMALLINT),
    INT4(23, 1007, 4, Kind.INTEGER),
    TEXT(25, 1009, -1, Kind.TEXT),
    JSON(114, 199, -1, Kind.JSON),
    FLOAT4(700, 1021, 4, Kind.REAL),
    FLOAT8(701, 1022, 8, Kind.DOUBLE),
    BPCHAR(1042, 1014, -1, Kind.CHAR),
    VARCHAR(1043, 1015, -1, Kind.TEXT),
    DATE(1082, 1182, 4, Kind.DATE),
    TIME(1083, 1183, 8, Kind.TIME),
    TIMESTAMP(1114, 1115, 8, Kind.TIMESTAMP),
    TIMESTAMPTZ(1184, 1185, 8, Kind.TIMESTAMPTZ),
    INTERVAL(1186, 1187, 16, Kind.INTERVAL),
    NUMERIC(1700, 1231, -1, Kind.NUMERIC),
    UUID(2950, 2951, 16, Kind.UUID),
    JSONB(3802, 3807, -1, Kind.JSONB),
    CHAR(18, 1002, 1, Kind.TEXT),
    NAME(19, 1003, 64, Kind.TEXT),
    OID(26, 1028, 4, Kind.INTEGER);

    /** What the length of a text, and the digits of a numeric, are stored on top of. */
    private static final int HEADER = 4;

    private static final Map<Kind, PgType> BY_KIND = new EnumMap<>(Kind.class);
    private static final Map<Integer, PgType> BY_OID = new HashMap<>();

    static {
        for (PgType type : values()) {
            BY_KIND.putIfAbsent(type.kind, type);
            BY_OID.put(type.oid, type);
            BY_OID.put(type.arrayOid, type);
        }
    }

    private final int oid;
    private final int arrayOid;
    private final int length;
    private final Kind kind;

    PgType(int oid, int arrayOid, int length, Kind kind) {
        this.oid = oid;
        this.arrayOid = arrayOid;
        this.length = length;
        this.kind = kind;
    }

    /** For an array, that of its elements. */
    public static PgType of(Type type) {
        Kind kind = type.kind().isArray() ? type.kind().element() : type.kind();
        if (kind == Kind.INTEGER && type.scale() == SystemTypes.OID.scale()) {
            return OID;
        }
        return kind == Kind.TEXT && type.precision() != Type.ANY ? VARCHAR : BY_KIND.getOrDefault(kind, TEXT);
    }

    public static int oidOf(Type type) {
        return type.kind().isArray() ? of(type).arrayOid : of(type).oid;
    }

    /** Its size in bytes, or -1 if that varies. */
    public static int lengthOf(Type type) {
        return type.kind().isArray() ? -1 : of(type).length;
    }

    public static int modifierOf(Type type) {
        if (type.precision() == Type.ANY || type.precision() == Type.UNLIMITED) {
            return -1;
        }
        Kind kind = of(type).kind;
        return kind == Kind.NUMERIC
                ? (type.precision() << 16 | type.scale()) + HEADER
                : type.precision() + (kind.isText() ? HEADER : 0);
    }

    /** The reverse of {@link #oidOf} and {@link #modifierOf}. */
    public static Optional<Type> typeOf(int oid, int modifier) {
        return Optional.ofNullable(BY_OID.get(oid)).map(found -> {
            Kind kind = found.kind;
            Type type = modifier < 0
                    ? found == VARCHAR ? Type.varchar(Type.UNLIMITED) : Type.of(kind)
                    : kind == Kind.NUMERIC
                            ? Type.numeric((modifier - HEADER) >> 16, (modifier - HEADER) & 0xFFFF)
                            : new Type(kind, modifier - (kind.isText() ? HEADER : 0), Type.ANY);
            return oid == found.oid ? type : type.array();
        });
    }

    public int oid() {
        return oid;
    }

    int arrayOid() {
        return arrayOid;
    }

    int length() {
        return length;
    }

    Kind kind() {
        return kind;
    }

    String typname() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** As {@code format_type} writes it with no modifier. */
    String sqlName() {
        return switch (this) {
            case CHAR -> "\"char\"";
            case NAME, OID -> typname();
            case VARCHAR -> "character varying";
            default -> kind.sqlName();
        };
    }

    char category() {
        return kind.isNumber()
                ? 'N'
                : kind.isText()
                        ? 'S'
                        : kind == Kind.INTERVAL ? 'T' : kind.isTemporal() ? 'D' : this == BOOL ? 'B' : 'U';
    }
}
