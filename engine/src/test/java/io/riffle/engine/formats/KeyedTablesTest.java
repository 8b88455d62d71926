package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which row a message of a table with a primary key is about. */
class KeyedTablesTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aKeyThatIsNotTheValuesIsAnErrorThatAnotherKeyFormatMends(int partitions) {
        Feed feed = new Feed(partitions)
                .table("(id int PRIMARY KEY, n int)", "")
                .json("1", "{'id':1,'n':1}")
                .json("1", "{'id':2,'n':2}")
                .json("1", "{'id':3,'n':'bad'}")
                .json("tenant", "{'id':4,'n':4}")
                .json(null, "{'id':5,'n':5}");

        assertThat(feed.rows()).containsExactly("1|1");
        assertThat(feed.errors())
                .hasSize(4)
                .allMatch(error -> error.contains("use key_format = 'none'"))
                .anyMatch(error -> error.contains("the message key has (id)=(1), but its value has (id)=(2)"));

        feed.engine.execute(
                "ALTER TABLE t SET (key_format = 'none'); CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT * FROM t");
        assertThat(feed.rows()).containsExactly("1|1", "2|2", "4|4", "5|5");
        assertThat(feed.errors()).singleElement().asString().contains("column \"n\"");
    }

    @Test
    void withNoKeyFormatABadValueStillReplacesItsRowAndATombstoneIsAnError() {
        Feed feed = new Feed(2)
                .table("(id int PRIMARY KEY, n int)", "key_format = 'none'")
                .json("x", "{'id':1,'n':1}")
                .json("x", "{'id':2,'n':2}")
                .json("x", "{'id':1,'n':'bad'}")
                .json("x", "{'n':3}")
                .json("2", null);

        assertThat(feed.rows()).containsExactly("2|2");
        assertThat(feed.errors())
                .hasSize(3)
                .anyMatch(error -> error.contains("lacks the primary key"))
                .anyMatch(error -> error.contains("deletes nothing"));
        assertThat(feed.json("x", "{'id':1,'n':4}").rows()).containsExactly("1|4", "2|2");
        assertThat(feed.errors()).hasSize(2);
    }

    @Test
    void anAppendTableCannotBothReadItsKeyAndNot() {
        assertThatThrownBy(() -> new Feed(1).table("(id int)", "key = 'id', key_format = 'none'"))
                .hasMessageContaining("cannot be 'none' for a table with the option key");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            Struct{id=43,region=north}        ; 43|north
            Struct{Region=a,b=c, d,ID=-1}     ; -1|a,b=c, d
            Struct{id=7,n=9,region={x}}       ; 7|{x}
            """)
    void connectsTextOfAStructIsAKey(String key, String row) {
        Feed feed = new Feed(2)
                .table("(id int, region text, n int, PRIMARY KEY (id, region))", "")
                .json(key, "{'n':1}");

        assertThat(feed.rows()).containsExactly(row + "|1");
        assertThat(feed.json(key, null).rows()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"'true'", "true"})
    void aFlattenedDeleteRemovesItsRowWhateverElseItHolds(String mark) {
        Feed feed = new Feed(2)
                .table("(id int PRIMARY KEY, n int NOT NULL, deleted boolean)", "")
                .json("1", "{'id':1,'n':1,'__deleted':'false'}")
                .json("2", "{'id':2,'n':2,'__deleted':false}")
                .json("1", "{'id':1,'n':null,'__deleted':" + mark + "}");

        assertThat(feed.rows()).containsExactly("2|2|null");
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void aTableThatDeclaresTheMarkKeepsDeletedRows() {
        Feed feed = new Feed(2)
                .table("(id int PRIMARY KEY, __deleted boolean)", "")
                .json("1", "{'id':1,'__deleted':'true'}");

        assertThat(feed.rows("SELECT id FROM v WHERE __deleted")).containsExactly("1");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {"1|", "3|", "3|latest_by = 'timestamp'"})
    void aKeyComparesByValueAndShowsAsItWasLastWritten(int partitions, String options) {
        Feed feed = new Feed(partitions)
                .table(
                        "(price numeric, term interval, n int, PRIMARY KEY (price, term))",
                        options == null ? "" : options)
                .json("{'price':1.5,'term':'30 days'}", "{'n':1}")
                .json("{'price':1.50,'term':'1 month'}", "{'price':1.500,'n':2}");

        assertThat(feed.rows()).containsExactly("1.50|1 mon|2");
        assertThat(feed.rows("SELECT n FROM v WHERE price = 1.5")).containsExactly("2");
    }
}
