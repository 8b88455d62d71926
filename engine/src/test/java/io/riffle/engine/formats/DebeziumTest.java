package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DebeziumTest {
    private static final String UNAVAILABLE = "'__debezium_unavailable_value'";

    private static String event(String op, String before, String after) {
        return "{'before':%s,'after':%s,'source':{'lsn':1},'op':'%s','ts_ms':1}".formatted(before, after, op);
    }

    private static Feed feed(int partitions, String columns, String options) {
        return new Feed(partitions).table("(id int PRIMARY KEY, " + columns + ")", "envelope = 'debezium'" + options);
    }

    @Test
    void eventsAreUpsertsWhateverTheirOldRowSaysAndHoweverOftenTheyCome() {
        Feed feed = feed(2, "name text NOT NULL", "");
        for (int replay = 0; replay < 2; replay++) {
            feed.json("{'id':1}", event("r", null, "{'id':1,'name':'a'}"))
                    .json("{'id':2}", event("c", null, "{'id':2,'name':'b'}"))
                    .json("{'id':1}", event("u", null, "{'id':1,'name':'c'}"))
                    .json("{'id':1}", event("u", "{'id':1,'name':null}", "{'id':1,'name':'d'}"))
                    .json("{'id':2}", event("d", "{'id':2,'name':''}", null))
                    .json("{'id':2}", null)
                    .json("{'id':3}", event("c", null, "{'id':3,'name':'b'}"));

            assertThat(feed.rows()).containsExactly("1|d", "3|b");
            assertThat(feed.errors()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {"1|", "2|", "2|, latest_by = 'timestamp'", "2|, key_format = 'none'"})
    void anUpdateOfTheKeyMovesTheRow(int partitions, String options) {
        Feed feed = feed(partitions, "name text", options == null ? "" : options)
                .json("{'id':1}", event("c", null, "{'id':1,'name':'a'}"))
                .json("{'id':2}", event("u", "{'id':1}", "{'id':2,'name':'a'}"))
                .json(null, event("c", null, "{'id':3,'name':'b'}"))
                .json(null, event("c", null, "{'id':4,'name':'c'}"))
                .json(null, event("d", "{'id':3}", null));

        assertThat(feed.rows()).containsExactly("2|a", "4|c");
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void aMessageThatIsNoEventIsAnError() {
        Feed feed = feed(2, "name text", "").json("{'id':3}", "{'id':3,'name':'plain'}");

        assertThat(feed.errors()).singleElement().asString().contains("no Debezium event");
    }

    @ParameterizedTest
    @CsvSource({"1, 7", "3, 7", "3, tenant"})
    void aMessageKeyOfOtherColumnsChangesNoRowOfItsOwn(int partitions, String key) {
        Feed feed = feed(partitions, "n int", "")
                .json(key, event("c", null, "{'id':7,'n':1}"))
                .json(key, event("c", null, "{'id':1,'n':2}"))
                .json(key, event("c", null, "{'id':2,'n':3}"))
                .json(key, event("u", null, "{'id':1,'n':4}"))
                .json(key, event("c", null, "{'id':3,'n':'bad'}"))
                .json(key, event("d", "{'id':2}", null));
        assertThat(feed.rows()).containsExactly("1|4", "7|1");

        assertThat(feed.json(key, null).rows()).containsExactly("1|4", "7|1");
        assertThat(feed.errors()).singleElement().asString().contains("column \"n\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"'lsn':%s", "'scn':'%s'", "'file':'mysql-bin.00000%1$s','pos':9"})
    void withinOneMillisecondTheDatabasesLogDecides(String position) {
        Feed feed = feed(3, "n int", "");
        List<String> events = List.of(
                "'op':'c','after':{'id':1}",
                "'op':'t'",
                "'op':'c','after':{'id':2}",
                "'op':'u','before':{'id':2},'after':{'id':3}");
        List<Integer> partitions = List.of(2, 1, 2, 0);
        for (int each = 0; each < events.size(); each++) {
            String event = "{" + events.get(each) + ",'source':{" + position.formatted(each + 1) + "}}";
            feed.engine.produce("topic", partitions.get(each), 5, null, Feed.bytes(event));
        }

        assertThat(feed.rows()).containsExactly("3|null");
    }

    @Test
    void aRowOfARestoredDatabaseOutlivesAnOldTruncateWithAHigherPosition() {
        Feed feed = feed(2, "n int", "");
        feed.engine.produce("topic", 0, 0, null, Feed.bytes("{'op':'t','source':{'lsn':900}}"));
        feed.engine.produce("topic", 1, 3_600_000, null, Feed.bytes("{'op':'r','after':{'id':1},'source':{'lsn':5}}"));

        assertThat(feed.rows()).containsExactly("1|null");
    }

    @Test
    void aTruncateReachesTheBucketsOfADeclaredPartitioner() {
        Feed feed = feed(2, "n int", ", partitioner = 'crc32'");
        // CRC-32 is odd for "1", and even for "4".
        feed.engine.produce("topic", 1, Feed.bytes("1"), Feed.bytes("{'op':'c','after':{'id':1}}"));
        feed.engine.produce("topic", 0, Feed.bytes("4"), Feed.bytes("{'op':'c','after':{'id':4}}"));
        assertThat(feed.rows()).hasSize(2);

        assertThat(feed.json(null, "{'op':'t'}").rows()).isEmpty();
        assertThat(feed.errors()).isEmpty();
    }

    @Test
    void bytesThatASchemaCallsAStringNeedTheirOption() {
        Feed feed = feed(1, "b bytea", "")
                .json(
                        "1",
                        "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':[{'field':'b','type':'string'}]}]},"
                                + "'payload':{'op':'c','after':{'b':'07cf'}}}");

        assertThat(feed.errors()).singleElement().asString().contains("bytea_encoding");
    }

    @Test
    void anEventInATableWithoutItsEnvelopeIsNotARowOfNulls() {
        Feed feed = new Feed(1)
                .table("(id int PRIMARY KEY, name text)", "")
                .json("{'id':1}", event("c", null, "{'id':1,'name':'a'}"));

        assertThat(feed.errors()).singleElement().asString().contains("use envelope = 'debezium'");
    }

    @Test
    void valuesWithoutASchemaNeedTheirOptions() {
        String row = "{'id':1,'price':'B88=','at':1709208000000042,'day':19782,'doc':'{\\'a\\': 1}','raw':'AQI='}";
        String columns = "price numeric(6,2), at timestamp, day date, doc jsonb, raw bytea";
        Feed stated = feed(1, columns, ", decimal_encoding = 'base64', timestamp_unit = 'microseconds'")
                .json("1", event("c", null, row));
        Feed unstated = feed(1, columns, "").json("1", event("c", null, "{'price':'1234'}"));

        assertThat(stated.rows()).containsExactly("1|19.99|2024-02-29 12:00:00.000042|2024-02-29|{\"a\": 1}|\\x0102");
        assertThat(unstated.errors()).singleElement().asString().contains("decimal_encoding");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", latest_by = 'timestamp'"})
    void anUnavailableValueKeepsTheEarlierOne(String options) {
        Feed feed = feed(2, "n int, body text, doc jsonb, tags text[]", options)
                .json("1", event("c", null, "{'n':1,'body':'long','doc':'[1]','tags':['a']}"));
        assertThat(feed.rows()).containsExactly("1|1|long|[1]|{a}");

        feed.json("1", event("u", null, "{'n':2,'body':%1$s,'doc':'[2]','tags':[%1$s]}".formatted(UNAVAILABLE)))
                .json("1", event("u", null, "{'n':3,'body':%1$s,'doc':%1$s,'tags':[%1$s]}".formatted(UNAVAILABLE)))
                .json("2", event("c", null, "{'body':'gone'}"))
                .json("2", null)
                .json("2", event("u", null, "{'body':" + UNAVAILABLE + "}"));
        assertThat(feed.rows()).containsExactly("1|3|long|[2]|{a}");
        assertThat(feed.errors()).singleElement().asString().contains("column \"body\"", "REPLICA IDENTITY FULL");

        feed.json("2", event("u", null, "{'body':'back'}"));
        assertThat(feed.errors()).isEmpty();
    }
}
