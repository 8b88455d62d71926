package io.riffle.starter.formats;

import static org.assertj.core.api.Assertions.assertThat;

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
            value = {"1|", "2|, latest_by = 'timestamp'"})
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
    void whatCannotBeFollowedIsAnError() {
        Feed feed = feed(2, "name text", "")
                .json("{'id':2}", event("u", "{'id':1}", "{'id':2,'name':'a'}"))
                .json(null, event("t", null, null))
                .json("{'id':3}", "{'id':3,'name':'plain'}");

        assertThat(feed.errors())
                .satisfiesExactly(
                        error -> assertThat(error).contains("truncated"),
                        error -> assertThat(error).contains("use latest_by = 'timestamp'"),
                        error -> assertThat(error).contains("no Debezium event"));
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
