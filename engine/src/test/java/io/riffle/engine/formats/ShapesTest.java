package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.serdes.registry.Framing;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Messages that are not one object, and columns from the rest of a message. */
class ShapesTest {
    private static List<String> split(String all) {
        return all == null ? List.of() : List.of(all.split(" ¦ ", -1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '!', quoteCharacter = '`', textBlock = """
            a int, b text  !                               ! [{'a':1},{'a':2,'b':'x'}]          ! 1|null ¦ 2|x     !
            a int, b text  !                               ! {'a':1}¶{'a':2}¶                   ! 1|null ¦ 2|null  !
            a int, b text  !                               ! [ ]                                !                  !
            a int, b text  !                               ! [{'a':1},{'a':'x'},7]              ! 1|null           ! invalid input syntax ¦ expected a JSON object
            a int, b text  !                               ! [{'a':1},{'a':                     !                  ! expected a JSON object
            a int, b text  !                               ! {'payload':{'a':1}}                ! 1|null           !
            a int, payload jsonb !                         ! {'payload':{'a':1}}                ! null|{"a": 1}    !
            d date, n int  !                               ! {'schema':{'type':'array','items':{'type':'struct','fields':[{'field':'d','type':'int32','name':'org.apache.kafka.connect.data.Date'}]}},'payload':[{'d':1},{'d':2}]} ! 1970-01-02|null ¦ 1970-01-03|null !
            n numeric      !                               ! 21.50                              ! 21.50            !
            n int          !                               ! [1, 2]                             ! 1 ¦ 2            !
            n int[]        !                               ! [1, 2]                             ! {1,2}            !
            s text         !                               ! 'a\\u00e9'                         ! aé               !
            s text         !                               ! plain words                        !                  ! use format = 'csv' or 'raw'
            j jsonb PATH '$', a int PATH '$[1].a' !        ! [{'a':1},{'a':2}]                  ! [{"a": 1}, {"a": 2}]|2 !
            a jsonb, c numeric(4,1) PATH '$.a.b[1].c', d int PATH 'a.d.e' ! ! {'a':{'b':[0,{'c':1,'\\u0063':2.25}],'d':7}} ! {"b": [0, {"c": 2.25}], "d": 7}|2.3|null !
            c int NOT NULL PATH '$.a.c' !                  ! {'a':{},'c':1}                     !                  ! is missing or null
            a int, b text, c text ! format = 'csv'         ! 1,'x, ''y'' z',¶2,'',z               ! 1|x, "y" z|null ¦ 2||z !
            a int, b text  ! format = 'csv'                ! \uFEFFA,'b'¶1,'two¶lines'¶¶        ! 1|two¶lines      !
            a int, b text  ! format = 'csv'                ! b,a¶1,2                            !                  ! header does not have the columns in the order
            a int, b jsonb ! format = 'csv', delimiter = '\\t' ! 1\t[1]                         ! 1|[1]            !
            a int, b text  ! format = 'csv'                ! 1;x¶1,x,y¶2,y                      ! 2|y              ! but found 1 ¦ but found 3
            a float8, b date, c smallint ! format = 'csv'  ! -0.5,2024-02-29,-7¶1e1,29 Feb 2024, 7¶1.2.3,,¶,,32768 ! -0.5|2024-02-29|-7 ¦ 10|2024-02-29|7 ! smallint out of range ¦ "1.2.3"
            a int, b text  ! format = 'csv'                ! 1,'x                               !                  ! a quote is never closed
            b bytea        ! format = 'raw'                ! a¶                                 ! \\x610a          !
            s text         ! format = 'raw'                ! {'a': 1                            ! {"a": 1          !
            n int          ! format = 'raw'                ! 42                                 ! 42               !
            """)
    void aMessageGivesItsRecords(String columns, String options, String message, String rows, String errors) {
        Feed feed = new Feed(1)
                .table("(" + columns + ")", options == null ? "" : options)
                .json(null, message.replace('¶', '\n'));

        assertThat(feed.rows()).map(row -> row.replace('\n', '¶')).isEqualTo(split(rows));
        assertThat(feed.errors())
                .zipSatisfy(
                        split(errors), (found, expected) -> assertThat(found).contains(expected));
    }

    @Test
    void theLastRecordOfAKeyInAMessageStandsAndABadValueSpoilsOnlyItself() {
        Feed feed = new Feed(2)
                .table("(id int PRIMARY KEY, a int, b int)", "key_format = 'none'")
                .json(
                        null,
                        "[{'id':1,'a':9,'b':1},{'id':2,'a':2,'b':'bad'},{'id':1,'a':1,'b':1},{'id':3,'a':3},{'id':3,'__deleted':'true'}]");

        assertThat(feed.rows("SELECT id, a FROM t")).containsExactly("1|1", "2|2");
        assertThat(feed.rows()).containsExactly("1|1|1");
        assertThat(feed.errors()).singleElement().asString().contains("column \"b\"");
    }

    @Test
    void aKeyedTableOfTextTakesValuesWithOrWithoutTheirKeyAndWithoutLaterColumns() {
        Feed feed = new Feed(2)
                .table("(id text PRIMARY KEY, a int)", "format = 'csv'")
                .json("x,y", "1")
                .json("z", "z,2");
        feed.engine.execute("ALTER TABLE t ADD COLUMN b int");
        feed.json("w", "w,3,4");

        assertThat(feed.rows("SELECT * FROM t")).containsExactly("w|3|4", "x,y|1|null", "z|2|null");
    }

    @Test
    void aMessageWhoseRecordsWouldFillTheMemoryIsAnError() {
        Feed feed = new Feed(1)
                .table("(n int)", "")
                .json("k".repeat(100_000), "[0" + ",0".repeat(1000) + "]")
                .json("k", "[1,2]");

        assertThat(feed.rows()).containsExactly("1", "2");
        assertThat(feed.errors()).singleElement().asString().contains("too many records");
    }

    @Test
    void rawKeysAndValuesMakeAKeyedTable() {
        Feed feed = new Feed(2).table("(k bytea PRIMARY KEY, v text)", "format = 'raw'");
        feed.send(new byte[] {0, -1}, Feed.bytes("a"))
                .json("b", "")
                .json("c", "x")
                .json("c", null);

        assertThat(feed.rows()).containsExactly("\\x00ff|a", "\\x62|");
    }

    @Test
    void avroHasArraysOfRecordsSingleValuesPathsAndBytesWithNoLength() {
        String line = Feed.record(
                "{'name':'n','type':'int'},{'name':'m','type':['null',{'type':'map','values':{'type':'array','items':'long'}}]}");
        Feed several = new Feed(1);
        several.send(
                        null,
                        several.avro(
                                "value",
                                "{'type':'array','items':" + line + "}",
                                "[{'n':1,'m':{'map':{'k':[5,6]}}},{'n':2,'m':null}]"))
                .table("(n int, x int PATH '$.m.k[1]')", "format = 'avro'");
        assertThat(several.rows()).containsExactly("1|6", "2|null");

        Feed single = new Feed(1);
        byte[] key = ByteBuffer.allocate(7)
                .put(Framing.of(single.registry.register("topic-key", "\"bytes\"")))
                .put(Feed.bytes("ab"))
                .array();
        byte[] value = single.avro("value", "'long'", "7");
        single.sendWithHeaders(key, Arrays.copyOfRange(value, 5, 6), "__value_schema_id", Arrays.copyOf(value, 5))
                .table("(k bytea PRIMARY KEY, n int)", "format = 'avro'");
        assertThat(single.rows()).containsExactly("\\x6162|7");
    }

    @Test
    void headersTheKeyTheValueAndTheTopicAreColumns() {
        Feed feed = new Feed(1)
                .table(
                        "(a int, key text METADATA, value text METADATA, topic text METADATA, headers jsonb METADATA, tries int METADATA FROM 'header.Tries')",
                        "")
                .sendWithHeaders(
                        Feed.bytes("k"),
                        Feed.bytes("[{'a':1},{'a':2}]"),
                        "Tries",
                        "1",
                        "id",
                        new byte[] {0, -1},
                        "Tries",
                        "2",
                        "none",
                        null)
                .json(null, "{'a':3}")
                .sendWithHeaders(null, Feed.bytes("{'a':4}"), "Tries", "many");

        String rest = "|topic|{\"id\": \"\\\\x00ff\", \"none\": null, \"Tries\": \"2\"}|2";
        assertThat(feed.rows())
                .containsExactly("1|k|{\"a\":1}" + rest, "2|k|{\"a\":2}" + rest, "3|null|{\"a\":3}|topic|{}|null");
        assertThat(feed.errors()).singleElement().asString().contains("column \"tries\": invalid input syntax");
        assertThat(feed.rows("SELECT sum(a) FROM t")).containsExactly("10");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            01/02/2024                  | either its day or its month may come first
            29-FEB-24                   | its year does not have four digits
            2024-02-29 12:00 IST        | time zone "IST" is ambiguous; write an offset, or Asia/Kolkata
            Thu Feb 29 12:00 IST 2024   | time zone "IST" is ambiguous
            """)
    void anAmbiguousTimeIsRefusedByName(String text, String why) {
        assertThat(new Feed(1)
                        .table("(at timestamptz)", "")
                        .json(null, "{'at':'" + text + "'}")
                        .errors())
                .singleElement()
                .asString()
                .contains(why);
    }
}
