package io.riffle.engine.conformance;

import java.util.List;
import java.util.stream.Stream;

/**
 * The shapes of expressions. A hole names a {@link Family}; {@code {X}} is one family for the whole shape, which is
 * that of the result in the generic shapes; {@code {N}} is any number; and {@code {PLAIN}} is a text that is not computed, since
 * PostgreSQL reads nearly any three numbers as a date, and Riffle only those that are not ambiguous.
 */
final class Templates {
    /** These cannot fail on tame values, and give equal results for equal values however those are spelled. */
    private static final String TAME = """
            X: CASE WHEN {BOOL} THEN {X} ELSE {X} END; CASE WHEN {BOOL} THEN {X} WHEN {BOOL} THEN {X} END
            X: CASE {INT} WHEN 1 THEN {X} WHEN 2 THEN {X} ELSE {X} END; coalesce({X}, {X}); nullif({X}, {X})
            X: greatest({X}, {X}); least({X}, {X}, {X})
            INT: ({INT} + {INT}); ({INT} - {INT}); ({INT} * {INT}); ({INT} / nullif({INT}, 0)); ({INT} % 2); abs({INT})
            INT: (- {INT}); {INT}::bigint; {NUM}::int; length({TEXT}); {BOOL}::int; ({DATE} - {DATE})
            NUM: ({NUM} + {INT}); ({NUM} - {NUM}); ({NUM} * {NUM}); round({NUM}); {INT}::numeric; floor({NUM})
            NUM: {NUM}::numeric(20,2); extract(day FROM {STAMP}); coalesce({NUM}, {INT})
            FLOAT: ({FLOAT} + {N}); ({FLOAT} * {INT}); {N}::float8; (- {FLOAT}); {INT}::real
            TEXT: ({TEXT} || {TEXT}); upper({TEXT}); substr({TEXT}, 1, 1); {INT}::text; rtrim({TEXT})
            BOOL: ({X} = {X}); ({X} < {X}); ({X} <> {X}); ({X} >= {X}); ({N} = {N}); ({N} > {N}); ({X} IS NULL)
            BOOL: ({X} IS NOT NULL); ({X} IS DISTINCT FROM {X}); ({X} IS NOT DISTINCT FROM {X}); (NOT {BOOL})
            BOOL: ({BOOL} IS TRUE); ({BOOL} IS NOT FALSE); ({BOOL} IS UNKNOWN); ({TEXT} LIKE 'a%'); ({DATE} <= {STAMP})
            DATE: ({DATE} + {INT}::int); {STAMP}::date
            STAMP: ({STAMP} + {SPAN}); date_trunc('day', {STAMP}); {DATE}::timestamp; {STAMP}::timestamptz
            TIME: ({TIME} + {SPAN}); {STAMP}::time
            SPAN: ({SPAN} + {SPAN}); (- {SPAN}); ({STAMP} - {STAMP})
            BYTES: ({BYTES} || {BYTES})
            JSON: ({JSON} -> 'l'); ({JSON} -> 1); to_jsonb({NUM}); jsonb_build_object('n', {INT}); ({JSON} || {JSON})
            INTS: ARRAY[{INT}::int, 1]; ({INTS} || {INTS}); ({INTS})[2:]; array_remove({INTS}, 1)
            INT: ({INTS})[1]; cardinality({INTS}); ({JSON} ->> 'n')::numeric::int
            TEXT: ({JSON} ->> 's'); regexp_replace({TEXT}, '[ab]', 'x'); to_char({STAMP}, 'Dy HH24')
            BOOL: ({INT} = ANY({INTS})); ({JSON} @> {JSON}); ({TEXT} ~* '^a')
            STAMP: date_bin('18 hours', {STAMP}, '2001-01-01'); ({STAMP} AT TIME ZONE 'America/New_York')
            INT: scaled({INT}); scaled(factor => 3, x => {INT}); length({PADDED})
            TEXT: tagged({TEXT}, {INT}); upper({TEXT} COLLATE "C"); {PADDED}::text; format('%L %I', {INT}, coalesce({TEXT}, ''))
            TEXT: (json_build_object('t', {TEXT}, 'l', {INTS}) ->> 'l'); ROW({INT}, {TEXT})::text; pg_typeof({X})::text
            PADDED: {TEXT}::char(2); {INT}::char(3)
            BOOL: ({TEXT} ILIKE 'É%'); ({TEXT} LIKE ANY(ARRAY['a_', {TEXT}])); ({TEXT} NOT ILIKE ALL('{A%,É}')); ({PADDED} = {TEXT})
            BOOL: (({STAMP}, {SPAN}) OVERLAPS ({STAMP}, {STAMP})); ({JSON} @? '$.l[*] ? (@.n > 2)'); ({JSON} @@ '$.n == 1')
            SPAN: make_interval(days => {INT}::int, hours => 12)
            JSON: jsonb_set(jsonb_build_object('l', {JSON}), ARRAY['n'], to_jsonb({INT})); jsonb_path_query_array({JSON}, '$.**.n')
            INTS: array_replace({INTS}, 1, {INT}::int); array_positions({INTS}, 3)
            """;

    /** SQL leaves open which operands of these are evaluated, so they take none that can fail. */
    private static final String LAZY = """
            BOOL: ({BOOL} AND {BOOL}); ({BOOL} OR {BOOL}); ({BOOL} OR {BOOL} AND {BOOL}); ({X} BETWEEN {X} AND {X})
            BOOL: ({X} IN ({X}, {X})); ({INT} NOT IN (1, 3, {INT})); ({N} IN (1, 1.5, 2, NULL)); ({TEXT} IN ('a', 'b'))
            BOOL: (({INT}, {X}) < ({INT}, {X})); (({INT}, {X}) = ({INT}, {X})); (({INT}, {INT}) IN ((1, 1), (2, {INT})))
            BOOL: ({N} NOT BETWEEN SYMMETRIC {N} AND {N}); (({INT}, {X}) IS DISTINCT FROM ({INT}, {X}))
            BOOL: (({INT}, {X}) IS NULL); (({INT}, {X}) IS NOT NULL)
            """;

    /** {@code right} gets a smallint, since PostgreSQL 15 overflows on the least integer there. */
    private static final String WILD = """
            INT: ({INT} / {INT}); ({INT} % {INT}); mod({INT}, {INT}); {N}::smallint; {N}::int; {N}::bigint; {TEXT}::int
            INT: position({TEXT} IN {TEXT}); length({BYTES}); char_length({TEXT}); octet_length({TEXT}); ascii({TEXT})
            NUM: ({NUM} / {NUM}); ({NUM} / {INT}); ({INT} / {NUM}); ({NUM} % {NUM}); ceil({NUM}); trunc({NUM}); (- {NUM})
            NUM: round({NUM}, 2); round({NUM}, -1); trunc({NUM}, 1); abs({NUM}); {N}::numeric; {N}::numeric(5,2)
            NUM: {TEXT}::numeric; round({INT}, 1); sign({NUM}); sqrt({NUM}); nullif({INT}, {NUM})
            DATE: nullif({DATE}, {STAMP})
            NUM: extract({POINT_UNIT} FROM {STAMP}); extract({DATE_UNIT} FROM {DATE}); extract({CLOCK_UNIT} FROM {TIME})
            NUM: extract({SPAN_UNIT} FROM {SPAN})
            FLOAT: ({FLOAT} / {N}); ({N} - {FLOAT}); ({FLOAT} * {FLOAT}); {N}::real; {TEXT}::float8; round({FLOAT})
            FLOAT: ceil({FLOAT}); floor({INT}); trunc({FLOAT}); abs({FLOAT}); coalesce({FLOAT}, {N}); nullif({N}, {FLOAT})
            FLOAT: sign({FLOAT}); sqrt({FLOAT}); date_part('{POINT_UNIT}', {STAMP}); date_part('{SPAN_UNIT}', {SPAN})
            TEXT: {X}::text; {X}::varchar(4); concat({X}, {TEXT}, {N}); ({TEXT} || {N}); ({BOOL} || {TEXT}); lower({TEXT})
            TEXT: substring({TEXT} FROM {INT}::int FOR {INT}::int); substr({TEXT}, {INT}::int); trim({TEXT})
            TEXT: trim(LEADING {TEXT} FROM {TEXT}); btrim({TEXT}, {TEXT}); replace({TEXT}, {TEXT}, {TEXT})
            TEXT: left({TEXT}, {INT}::int); right({TEXT}, {INT}::smallint); split_part({TEXT}, {TEXT}, {INT}::int)
            TEXT: split_part({TEXT}, ',', -2); reverse({TEXT}); md5({TEXT}); concat_ws({TEXT}, {X}, {N})
            TEXT: lpad({TEXT}, 5, {TEXT}); rpad({TEXT}, 3); repeat({TEXT}, 2)
            BOOL: {TEXT}::boolean; {INT}::int::boolean; ({TEXT} LIKE {TEXT}); ({TEXT} NOT ILIKE '%A_')
            BOOL: ({TEXT} LIKE 'a#%%' ESCAPE '#'); starts_with({TEXT}, {TEXT})
            DATE: ({DATE} - {INT}::int); {PLAIN}::date; {DATE}::text::date
            STAMP: ({DATE} + {TIME}); ({DATE} - {SPAN}); ({STAMP} - {SPAN}); {PLAIN}::timestamptz; {STAMP}::timestamp(0)
            STAMP: date_trunc('{TRUNC_UNIT}', {STAMP}); date_trunc('{TRUNC_UNIT}', {DATE}); {STAMP}::text::timestamp
            TIME: ({TIME} - {SPAN}); {SPAN}::time; {TIME}::time(2); {TIME}::text::time
            SPAN: ({SPAN} * {N}); ({SPAN} / {N}); ({SPAN} - {SPAN}); ({TIME} - {TIME}); {TIME}::interval
            SPAN: {SPAN}::text::interval; ({STAMP} - {DATE})
            UUID: {UUID}::text::uuid
            BYTES: {TEXT}::bytea; {BYTES}::text::bytea
            JSON: to_jsonb({X}); {TEXT}::jsonb; jsonb_build_array({X}, {N}); ({JSON} - {TEXT}); ({JSON} #> '{l,-1}')
            INTS: ARRAY[{N}, {N}]::int[]; string_to_array({TEXT}, ',')::int[]; ({INTS})[{INT}::int:2]; {INTS}::text::int[]
            INT: {JSON}::int; jsonb_array_length({JSON}); regexp_count({TEXT}, '[0-9]+'); gcd({INT}::bigint, {INT})
            NUM: ln({NUM}); div({NUM}, {NUM})
            TEXT: ({JSON} ->> {INT}::int); initcap({TEXT}); translate({TEXT}, {TEXT}, {TEXT}); array_to_string({INTS}, {TEXT})
            TEXT: substring({TEXT} FROM '([a-zé]+).$'); to_char({STAMP}, 'FMDDth Month YYYY BC, HH12:MI:SS.US am')
            INT: ⟦try_cast(‖try_int(⟧{TEXT}⟦ AS int‖⟧); ⟦try_cast(‖try_int(⟧{N}⟦ AS int‖⟧)
            NUM: ⟦try_cast(‖try_numeric(⟧{TEXT}⟦ AS numeric‖⟧); to_number({TEXT}, '9999D99')
            DATE: ⟦try_cast(‖try_date(⟧{PLAIN}⟦ AS date‖⟧)
            JSON: ⟦try_cast(‖try_jsonb(⟧{TEXT}⟦ AS jsonb‖⟧); jsonb_set({JSON}, '{l,0}', {JSON}); jsonb_insert({JSON}, '{-1}', {JSON})
            JSON: ({JSON} #- '{l,1,n}'); to_jsonb(w); to_json({X})::jsonb; jsonb_path_query_first({JSON}, 'strict $.l[1].n + 1')
            TEXT: row_to_json(w)::text; json_build_array({X}, {N})::text; w::text; upper({TEXT}); lower({TEXT} COLLATE "C")
            PADDED: {X}::char(5); coalesce({PADDED}, {TEXT})
            """;

    private Templates() {}

    static List<String> tame(Family result) {
        return of(TAME, result);
    }

    static List<String> lazy(Family result) {
        return of(LAZY, result);
    }

    static List<String> wild(Family result) {
        return of(WILD, result);
    }

    /** The words that can fill a hole for a unit of time. */
    static List<String> units(String hole) {
        String date = "epoch year isoyear quarter month week day doy dow isodow decade century millennium";
        String clock = "epoch hour minute second milliseconds microseconds";
        String units = switch (hole) {
            case "DATE_UNIT" -> date;
            case "CLOCK_UNIT" -> clock;
            case "POINT_UNIT" -> date + " " + clock;
            case "SPAN_UNIT" -> clock + " year month day decade century millennium";
            default -> "millennium century decade year quarter month week day hour minute second milliseconds";
        };
        return List.of(units.split(" "));
    }

    private static List<String> of(String table, Family result) {
        return table.lines()
                .map(line -> line.split(": ", 2))
                .filter(line -> line[0].equals("X") || line[0].equals(result.name()))
                .flatMap(line -> Stream.of(line[1].split("; "))
                        .map(shape -> line[0].equals("X") ? shape.replace("{X}", "{" + result + "}") : shape))
                .toList();
    }
}
