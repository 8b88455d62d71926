package io.riffle.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.riffle.core.error.SqlException;
import io.riffle.core.error.SqlState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessagesTest {
    private final TestSchema schema = new TestSchema()
            .table(0, "orders (id int PRIMARY KEY, amount numeric, note text, tags text[])")
            .function("gross(net numeric) RETURNS numeric RETURN net * 1.19");

    private SqlException failure(String sql) {
        return catchThrowableOfType(SqlException.class, () -> schema.compile(sql));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELEC * FROM orders                           | SELEC | SELECT
            SELECT * FORM orders                          | FORM  | FROM
            SELECT id FORM orders                         | FORM  | FROM
            SELECT id FROM orders WHER id = 1             | WHER  | WHERE
            SELECT id FROM orders GROPU BY id             | GROPU | GROUP
            SELECT id FROM orders ORDER BY id DSC         | DSC   | DESC
            SELECT 1 FROM orders JION orders b USING (id) | JION  | JOIN
            SELECT CASE WHEN true THNE 1 END              | THNE  | THEN
            CREATE TABEL t (a int)                        | TABEL | TABLE
            """)
    void aMistypedKeywordIsBlamedAndNotTheWordAtWhichParsingStops(String sql, String written, String meant) {
        assertThat(failure(sql).getMessage())
                .contains("syntax error at or near \"%s\"; did you mean %s? (line 1, column %s)"
                        .formatted(written, meant, sql.indexOf(written) + 1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT id, FROM orders          | FROM
            SELECT (id FROM orders          | FROM
            SELECT id FROM orders GROUP id  | id
            ALTER nothing                   | nothing
            """)
    void anyOtherMistakeGetsNoGuess(String sql, String blamed) {
        assertThat(failure(sql).getMessage()).contains("syntax error at or near \"%s\" (line 1".formatted(blamed));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT amuont FROM orders       | 42703 | amount
            SELECT o.notes FROM orders o    | 42703 | note
            SELECT "Note" FROM orders       | 42703 | note
            SELECT * FROM order_s           | 42P01 | orders
            DROP TABLE ordres               | 42P01 | orders
            SELECT uper(note) FROM orders   | 42883 | upper
            SELECT gros(amount) FROM orders | 42883 | gross
            SELECT 1::numric                | 42704 | numeric
            """)
    void anUnknownNameSuggestsTheNearest(String sql, String state, String meant) {
        SqlException failure = failure(sql);

        assertThat(failure.state().code()).isEqualTo(state);
        assertThat(failure.getMessage()).contains("did you mean \"" + meant + "\"?");
    }

    @Test
    void aNameThatIsNearToNoneSuggestsNone() {
        assertThat(failure("SELECT price FROM orders").getMessage())
                .contains("\"price\" does not exist")
                .doesNotContain("did you mean");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT * FROM orders TABLESAMPLE SYSTEM (10)                 | TABLESAMPLE
            SELECT * FROM orders FOR UPDATE                              | FOR UPDATE
            SELECT * INTO copy FROM orders                               | SELECT INTO
            SELECT FROM orders                                           | a select list that is empty
            SELECT (orders).id FROM orders                               | a field of a row
            SELECT ARRAY[[1], [2]]                                       | an array of arrays
            SELECT concat(VARIADIC tags) FROM orders                     | VARIADIC
            SELECT B'101'                                                | this form of literal
            SELECT '10.0.0.1'::inet                                      | type inet
            SELECT * FROM ROWS FROM (generate_series(1, 2))              | ROWS FROM
            SELECT id FROM orders GROUP BY DISTINCT id                   | GROUP BY DISTINCT
            WITH gone AS (DELETE FROM orders RETURNING *) SELECT 1       | a change in or after WITH
            INSERT INTO orders (id) OVERRIDING SYSTEM VALUE VALUES (1)   | OVERRIDING
            UPDATE orders SET tags[1] = 'a'                              | assigning to a part of a column
            UPDATE orders SET (amount, note) = (1, 'a')                  | assigning a row
            CREATE TABLE t (a int) PARTITION BY RANGE (a)                | this clause of CREATE
            DROP SEQUENCE s                                              | DROP SEQUENCE
            ALTER VIEW v OWNER TO w                                     | ALTER VIEW
            REFRESH MATERIALIZED VIEW v                                  | REFRESH
            CREATE MATERIALIZED VIEW v AS SELECT 1 WITH NO DATA          | WITH NO DATA
            CREATE INDEX ON orders (note text_pattern_ops)               | an operator class
            CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS ''       | any language but SQL
            CREATE FUNCTION f() RETURNS SETOF orders AS 'TABLE orders'   | the row of a table as a type
            CREATE FUNCTION f(a orders.id%TYPE) RETURNS int RETURN 1     | %TYPE
            """)
    void whatPostgresHasAndRiffleLacksIsNamed(String sql, String name) {
        SqlException failure = failure(sql);

        assertThat(failure.getMessage()).contains(name, "is not supported");
        assertThat(failure.state()).isEqualTo(SqlState.FEATURE_NOT_SUPPORTED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1 AS select, 2 AS table, 3 AS values FROM ONLY orders",
                "SELECT 1 AS with",
                "SELECT NULL::int ARRAY AS array",
                "SELECT 1 groups, 2 mode, 3 exclude, 4 ignore, 5 returns"
            })
    void aKeywordCanBeAnAlias(String query) {
        assertThat(schema.compile(query)).isInstanceOf(Command.Select.class);
    }
}
