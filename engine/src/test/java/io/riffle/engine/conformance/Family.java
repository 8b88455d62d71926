package io.riffle.engine.conformance;

import java.util.List;
import java.util.stream.Stream;

/**
 * Types that can stand in for each other, with values to draw from. Tame values are few, so that rows meet in joins
 * and groups, and their floats sum exactly in any order. Wild values lie at the edges of their types.
 */
enum Family {
    INT("int", "0|1|2|3|1|2|4|-1", "7|-13|100|255|32767|-32768|46341|2147483647|-2147483648|9223372036854775807"),
    NUM(
            "numeric",
            "0|1|1.0|1.50|1.5|2|2.00|-0.25|3",
            "0.001|2.5|-2.5|99.995|12345.678|0.00000000012|123456789012345678901234.5|NaN|Infinity|-Infinity"),
    FLOAT("float8", "0|-0|1|1.5|2|-0.25|3|NaN", "0.1|2.5|-3.5|1e-7|123456.789|1e15|1e30|1e300|Infinity|-Infinity"),
    TEXT(
            "text",
            "a|b|A|ab||é|a |😀",
            " 12 |-3|1.50|1e3|t|off|NaN|2024-02-29|2024-02-29 23:59:59.5+02|10:30|1 day 02:00|a%b_|héllo wörld|ÉCOLE ǅ straße|a,b,,c"),
    BOOL("boolean", "true|false", "true|false"),
    DATE(
            "date",
            "2024-01-01|2024-01-02|2024-02-29|2023-12-31",
            "0001-01-01|1969-12-31|2021-01-03|0044-03-15 BC|infinity"),
    STAMP(
            "timestamp",
            "2024-01-01 00:00|2024-01-02 00:00|2024-01-01 12:00:00.000042|2024-02-29 23:59:59",
            "1969-12-31 23:59:59.5|2000-01-31 01:02:03.456789|1900-03-01 00:00|0010-06-30 12:00 BC|-infinity"),
    TIME("time", "00:00|12:00|23:59:59.999999", "24:00|01:02:03.5|13:14:15.0005"),
    SPAN(
            "interval",
            "1 day|24 hours|0|-1 hour|1 day 00:00:00.5",
            "1 mon|30 days|1 year 2 mons -3 days 04:05:06.789|-14 mons|1 day -25 hours|100000 hours|0.000001 sec"),
    UUID(
            "uuid",
            "00000000-0000-0000-0000-000000000001|ffffffff-0000-0000-8000-000000000000",
            "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    BYTES("bytea", "\\x|\\x00|\\xff01|\\x61", "\\x0000|\\x7f80|\\x5c27"),
    JSON(
            "jsonb",
            "{\"n\": 1}|{\"n\": 1.0}|{\"n\": 2, \"s\": \"é\", \"l\": [1, {\"n\": 3}]}|[]|[2, [1], \"a\"]|\"a\"|true",
            "null|-1e3|\"😀\\n\"|{}|{\"\": null, \"l\": []}|[0.10, null]"),
    PADDED("bpchar", "a|a |b||é", "a b  | 12|Müller "),
    INTS("int[]", "{}|{1}|{1,2}|{2,NULL,0}|{3,3}", "{2147483647,-1}|{NULL}");

    final String type;
    final List<String> tame;
    final List<String> wild;

    Family(String type, String tame, String wild) {
        this.type = type;
        this.tame = List.of(tame.split("\\|"));
        this.wild = List.of((tame + "|" + wild + "|" + wild).split("\\|"));
    }

    static Family ofType(String type) {
        String name = type.replaceFirst("\\(.*", "");
        return switch (name) {
            case "smallint", "bigint" -> INT;
            case "real" -> FLOAT;
            case "varchar" -> TEXT;
            case "char" -> PADDED;
            case "timestamptz" -> STAMP;
            default ->
                Stream.of(values())
                        .filter(family -> family.type.equals(name))
                        .findFirst()
                        .orElseThrow();
        };
    }

    /** Mostly integers, which make the most matches. */
    static Family any(Dice dice) {
        return dice.oneIn(4) ? dice.pick(List.of(values())) : dice.pick(List.of(INT, INT, INT, INT, NUM, TEXT, FLOAT));
    }

    String literal(String value) {
        boolean plain = this == INT || this == BOOL || (this == NUM && value.contains("."));
        return plain ? (value.startsWith("-") ? "(" + value + ")" : value) : "'" + value + "'::" + type;
    }
}
