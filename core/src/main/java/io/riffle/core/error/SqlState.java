package io.riffle.core.error;

import java.util.Arrays;
import java.util.Locale;

/** The SQLSTATE codes that Riffle reports, named as PostgreSQL names them. */
public enum SqlState {
    CONNECTION_FAILURE("08006"),
    PROTOCOL_VIOLATION("08P01"),
    FEATURE_NOT_SUPPORTED("0A000"),
    CARDINALITY_VIOLATION("21000"),
    DATA_EXCEPTION("22000"),
    STRING_DATA_RIGHT_TRUNCATION("22001"),
    NUMERIC_VALUE_OUT_OF_RANGE("22003"),
    INVALID_DATETIME_FORMAT("22007"),
    DATETIME_FIELD_OVERFLOW("22008"),
    SUBSTRING_ERROR("22011"),
    DIVISION_BY_ZERO("22012"),
    INVALID_ARGUMENT_FOR_POWER_FUNCTION("2201F"),
    INVALID_ROW_COUNT_IN_LIMIT("2201W"),
    INVALID_ROW_COUNT_IN_OFFSET("2201X"),
    CHARACTER_NOT_IN_REPERTOIRE("22021"),
    INVALID_PARAMETER_VALUE("22023"),
    INVALID_ESCAPE_SEQUENCE("22025"),
    INVALID_TEXT_REPRESENTATION("22P02"),
    INVALID_BINARY_REPRESENTATION("22P03"),
    UNTRANSLATABLE_CHARACTER("22P05"),
    NOT_NULL_VIOLATION("23502"),
    UNIQUE_VIOLATION("23505"),
    INVALID_AUTHORIZATION_SPECIFICATION("28000"),
    DEPENDENT_OBJECTS_STILL_EXIST("2BP01"),
    INVALID_CURSOR_NAME("34000"),
    SERIALIZATION_FAILURE("40001"),
    STATEMENT_COMPLETION_UNKNOWN("40003"),
    INSUFFICIENT_PRIVILEGE("42501"),
    SYNTAX_ERROR("42601"),
    DUPLICATE_COLUMN("42701"),
    AMBIGUOUS_COLUMN("42702"),
    UNDEFINED_COLUMN("42703"),
    UNDEFINED_OBJECT("42704"),
    DUPLICATE_ALIAS("42712"),
    AMBIGUOUS_FUNCTION("42725"),
    GROUPING_ERROR("42803"),
    DATATYPE_MISMATCH("42804"),
    WRONG_OBJECT_TYPE("42809"),
    CANNOT_COERCE("42846"),
    UNDEFINED_FUNCTION("42883"),
    UNDEFINED_TABLE("42P01"),
    UNDEFINED_PARAMETER("42P02"),
    DUPLICATE_TABLE("42P07"),
    INVALID_COLUMN_REFERENCE("42P10"),
    INVALID_TABLE_DEFINITION("42P16"),
    WINDOWING_ERROR("42P20"),
    PROGRAM_LIMIT_EXCEEDED("54000"),
    STATEMENT_TOO_COMPLEX("54001"),
    OBJECT_IN_USE("55006"),
    QUERY_CANCELED("57014"),
    CANNOT_CONNECT_NOW("57P03"),
    IO_ERROR("58030"),
    SNAPSHOT_TOO_OLD("72000"),
    INTERNAL_ERROR("XX000"),
    DATA_CORRUPTED("XX001");

    private final String code;

    SqlState(String code) {
        this.code = code;
    }

    public static SqlState ofCode(String code) {
        return Arrays.stream(values())
                .filter(state -> state.code.equals(code))
                .findFirst()
                .orElse(INTERNAL_ERROR);
    }

    public String code() {
        return code;
    }

    /** A failure with this state. The arguments fill the template's {@code %s} places. */
    public SqlException error(String template, Object... arguments) {
        return new SqlException(this, String.format(Locale.ROOT, template, arguments), 0, null);
    }
}
