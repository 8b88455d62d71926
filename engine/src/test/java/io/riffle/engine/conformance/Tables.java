package io.riffle.engine.conformance;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables of generated queries: Riffle's own and over topics, with and without keys, and of unequal widths. */
final class Tables {
    /**
     * A table. Its first column is an integer.
     *
     * @param key the primary key's columns, which come first
     * @param partitioner for a table over a topic, how its producer places messages by their first column; else empty
     */
    record Table(String name, String columns, int key, int partitions, String partitioner, String options) {
        List<String> names() {
            return definitions().map(column -> column[0]).toList();
        }

        List<String> types() {
            return definitions().map(column -> column[1]).toList();
        }

        List<Term> terms(String alias) {
            return definitions()
                    .map(column -> new Term(alias + "." + column[0], Family.ofType(column[1]), true))
                    .toList();
        }

        String create() {
            String primaryKey = key == 0 ? "" : ", PRIMARY KEY (" + String.join(", ", names().subList(0, key)) + ")";
            return "CREATE TABLE " + name + " (" + columns + primaryKey + ")";
        }

        boolean isTopic() {
            return !partitioner.isEmpty();
        }

        private Stream<String[]> definitions() {
            return Stream.of(columns.split(", ")).map(column -> column.split(" "));
        }
    }

    static final List<Table> TAME = List.of(
            own("ta", "id int, k int, n numeric, t text, f float8, b boolean, dt date", 1, 4),
            own("tb", "id bigint, k smallint, p numeric(8,2), v varchar(3), r real, ts timestamp, j jsonb", 1, 4),
            own("tc", "i int, k bigint, t text, iv interval, a int[], ts timestamp", 0, 4),
            own("td", "i int, k int, n numeric, tm time, u uuid, y bytea, c char(2)", 2, 3),
            own("te", "i smallint, k int, tz timestamptz, f float8", 0, 1),
            new Table(
                    "tf",
                    "id int, k int, t text, n numeric, ts timestamp, a int[]",
                    1,
                    4,
                    "murmur2",
                    ", partitioner = 'murmur2'"),
            new Table(
                    "tg",
                    "k bigint, i int, t text, tz timestamptz, j jsonb",
                    0,
                    4,
                    "murmur2",
                    ", key = 'k', partitioner = 'murmur2'"),
            new Table("th", "k int, i int, f float8", 0, 4, "crc32", ", key = 'k', partitioner = 'crc32'"),
            new Table("ti", "id int, k int, b boolean", 1, 2, "crc32", ""),
            own("tj", "k int, n numeric, iv interval, f float8", 3, 4));

    static final Table WILD = own(
            "wild",
            "id int, s smallint, i int, l bigint, n numeric, p numeric(12,3), r real, f float8, t text, v varchar(40),"
                    + " b boolean, dt date, ts timestamp, tz timestamptz, tm time, iv interval, u uuid, y bytea,"
                    + " j jsonb, a int[], c char(30)",
            1,
            2);

    /** Functions in SQL: two that are expressions, one that is a query, and one that gives rows. */
    static final String FUNCTIONS = """
            CREATE FUNCTION scaled(x bigint, factor bigint DEFAULT 2) RETURNS bigint LANGUAGE sql AS 'SELECT x * $2';
            CREATE FUNCTION tagged(t text, n bigint) RETURNS text STRICT RETURN concat(t, scaled(n, factor => 3));
            CREATE FUNCTION latest(k bigint) RETURNS bigint LANGUAGE sql AS $$ SELECT id FROM ta WHERE k = latest.k ORDER BY id DESC $$;
            CREATE FUNCTION above(bound bigint) RETURNS TABLE (n bigint, t text) LANGUAGE sql AS 'SELECT i, t FROM tc WHERE k > bound';
            """;

    /** PostgreSQL has no try_cast, so it gets a function for each type that is tried. */
    static final String ATTEMPTS = Stream.of("int", "numeric", "date", "jsonb")
            .map(type -> """
                    CREATE FUNCTION try_%1$s(x anyelement) RETURNS %1$s LANGUAGE plpgsql
                    AS 'BEGIN RETURN x::%1$s; EXCEPTION WHEN data_exception OR feature_not_supported THEN RETURN NULL; END';
                    """.formatted(type))
            .collect(Collectors.joining());

    static final List<Table> ALL = Stream.concat(TAME.stream(), Stream.of(WILD)).toList();

    private Tables() {}

    private static Table own(String name, String columns, int key, int partitions) {
        return new Table(name, columns, key, partitions, "", "");
    }
}
