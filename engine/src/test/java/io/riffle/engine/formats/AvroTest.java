package io.riffle.engine.formats;

import static io.riffle.engine.formats.Feed.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.ByteWriter;
import io.riffle.serdes.registry.Framing;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Messages that Apache Avro has written. */
class AvroTest {
    private final Feed feed = new Feed(1);

    private void send(String fields, String json) {
        feed.send(null, feed.avro("value", record(fields), json));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ['string','null'] | {'string':'é'} | text | é
            ['null','int'] | null | integer | null
            {'type':'enum','name':'E','symbols':['A','B']} | 'B' | text | B
            {'type':'bytes','logicalType':'decimal','precision':9,'scale':2} | '\\u00ff\\u006a' | numeric(9,2) | -1.50
            {'type':'fixed','name':'F','size':3,'logicalType':'decimal','precision':6,'scale':2} | '\\u0000\\u0007\\u00cf' | numeric(6,2) | 19.99
            {'type':'bytes','logicalType':'big-decimal'} | '\\u0004\\u0007\\u00cf\\u0006' | numeric | 1.999
            {'type':'record','name':'VariableScaleDecimal','fields':[{'name':'scale','type':'int'},{'name':'value','type':'bytes'}]} | {'scale':1,'value':'\\u0007\\u00cf'} | numeric | 199.9
            {'type':'string','logicalType':'uuid'} | 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11' | uuid | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
            {'type':'fixed','name':'F','size':16,'logicalType':'uuid'} | '0123456789abcdef' | uuid | 30313233-3435-3637-3839-616263646566
            {'type':'int','logicalType':'date'} | -1 | date | 1969-12-31
            {'type':'int','connect.name':'io.debezium.time.Date'} | -2147472691 | date | -infinity
            {'type':'long','connect.name':'io.debezium.time.Timestamp'} | -9223372036832400000 | timestamp without time zone | -infinity
            {'type':'int','logicalType':'time-millis'} | 1500 | time without time zone | 00:00:01.5
            {'type':'long','logicalType':'timestamp-millis'} | 1709208000042 | timestamp with time zone | 2024-02-29 12:00:00.042+00
            {'type':'long','logicalType':'timestamp-micros'} | -1 | timestamp with time zone | 1969-12-31 23:59:59.999999+00
            {'type':'long','logicalType':'timestamp-nanos'} | 1709208000000041600 | timestamp with time zone | 2024-02-29 12:00:00.000042+00
            {'type':'long','logicalType':'local-timestamp-millis'} | 1000 | timestamp without time zone | 1970-01-01 00:00:01
            {'type':'long','connect.name':'io.debezium.time.MicroTimestamp'} | 1709208000000042 | timestamp without time zone | 2024-02-29 12:00:00.000042
            {'type':'string','connect.name':'io.debezium.time.ZonedTimestamp'} | '2024-02-29T13:00:00+01:00' | timestamp with time zone | 2024-02-29 12:00:00+00
            {'type':'fixed','name':'F','size':12,'logicalType':'duration'} | '\\u0001\\u0000\\u0000\\u0000\\u0002\\u0000\\u0000\\u0000\\u0003\\u0000\\u0000\\u0000' | interval | 1 mon 2 days 00:00:00.003
            {'type':'array','items':['null','long']} | [{'long':1},null] | bigint[] | {1,NULL}
            {'type':'map','values':{'type':'array','items':'double'}} | {'k':[1.5]} | jsonb | {"k": [1.5]}
            ['null','long','string'] | {'string':'x'} | jsonb | "x"
            {'type':'record','name':'N','fields':[{'name':'on','type':{'type':'int','logicalType':'date'}},{'name':'next','type':['null','N']}]} | {'on':0,'next':{'N':{'on':1,'next':null}}} | jsonb | {"on": "1970-01-01", "next": {"on": "1970-01-02", "next": null}}
            """)
    void aFieldGivesItsColumnAndValueAndCanBeSkipped(String type, String json, String column, String value) {
        send("{'name':'Value','type':" + type + "},{'name':'last','type':'int'}", "{'Value':" + json + ",'last':7}");
        feed.table("", "format = 'avro'");

        assertThat(feed.columns()).containsExactly("value " + column, "last integer");
        assertThat(feed.rows()).containsExactly(value + "|7");
        assertThat(feed.rows("SELECT last FROM t")).containsExactly("7");
    }

    @Test
    void eachMessageIsReadWithItsWritersSchema() {
        send(
                "{'name':'id','type':'int'},{'name':'gone','type':'string'},{'name':'cost','type':'float'}",
                "{'id':1,'gone':'x','cost':1.5}");
        send(
                "{'name':'price','type':'double','aliases':['cost']},{'name':'ID','type':'long'},{'name':'tier','type':'string','default':'basic'}",
                "{'price':2.5,'ID':2,'tier':'gold'}");
        feed.table("", "format = 'avro'");
        send(
                "{'name':'id','type':'long'},{'name':'tier','type':['null','bytes']},{'name':'sum','type':'int','aliases':['price']},{'name':'late','type':'int','default':9}",
                "{'id':3,'tier':null,'sum':4,'late':1}");

        assertThat(feed.rows()).containsExactly("1.5|1|basic", "2.5|2|gold", "4|3|null");
        feed.engine.execute("ALTER TABLE t ADD late int");
        assertThat(feed.rows("SELECT id, tier, late FROM t")).containsExactly("1|basic|9", "2|gold|9", "3|null|1");
    }

    @Test
    void aKeyMayBeARecordAPrimitiveOrPlainText() {
        byte[] value = feed.avro("value", record("{'name':'name','type':'string'}"), "{'name':'x'}");
        feed.send(feed.avro("key", "'long'", "1"), value)
                .send(Feed.bytes("2"), value)
                .send(Feed.bytes("4"), value);
        feed.send(feed.avro("key", record("{'name':'Id','type':'int'}"), "{'Id':3}"), value);
        feed.send(feed.avro("key", record("{'name':'Id','type':'long'}"), "{'Id':4}"), null);
        feed.table("", "format = 'avro', envelope = 'upsert'");

        assertThat(feed.columns()).containsExactly("id bigint", "name text");
        assertThat(feed.rows()).containsExactly("1|x", "2|x", "3|x");
    }

    @Test
    void aBadMessageNamesItsCause() {
        feed.table("(at timestamp)", "format = 'avro'");
        send("{'name':'at','type':'long'}", "{'at':1700000000}");
        feed.send(null, Framing.of(99)).json(null, "{'at':null}").send(null, Framing.of(1));
        send("{'name':'op','type':'string'},{'name':'after','type':'int'}", "{'op':'c','after':1}");

        assertThat(feed.errors())
                .satisfiesExactlyInAnyOrder(
                        error -> assertThat(error)
                                .contains("use envelope = 'debezium'")
                                .endsWith("|4"),
                        error -> assertThat(error)
                                .contains("column \"at\"", "option timestamp_unit")
                                .endsWith("|0"),
                        error -> assertThat(error)
                                .contains("does not start with a zero byte")
                                .endsWith("|2"),
                        error -> assertThat(error)
                                .contains("ends before its schema does")
                                .endsWith("|3"),
                        error -> assertThat(error)
                                .isEqualTo("42704|the Schema Registry has no schema with id 99|topic|0|1"));
    }

    @Test
    void aRegistryThatIsDownMakesNoErrorOfAGoodMessage() {
        send("{'name':'n','type':'int'}", "{'n':1}");
        feed.engine.execute("CREATE TABLE t WITH (topic = 'topic', format = 'avro')");

        feed.registry.down = true;
        assertThatThrownBy(() -> feed.rows("SELECT * FROM t")).hasMessage("the registry is down");
        feed.registry.down = false;
        assertThat(feed.rows("SELECT * FROM t")).containsExactly("1");
    }

    @Test
    void aFewBytesCannotClaimEndlessValues() {
        byte[] empty = feed.avro("value", record("{'name':'a','type':{'type':'array','items':'null'}}"), "{'a':[]}");
        byte[] endless = new ByteWriter(32)
                .writeRaw(empty, 0, Framing.BYTES)
                .writeLong(Long.MAX_VALUE)
                .writeLong(0)
                .toBytes();
        feed.send(null, endless).table("(a jsonb)", "format = 'avro'");

        assertThat(feed.errors()).singleElement().asString().contains("claims more values than it can hold");
    }

    @Test
    void aColumnTakesTheFieldThatSpellsItMostClosely() {
        send(
                "{'name':'T','type':'long'},{'name':'t','type':'int'},{'name':'userId','type':'int'},{'name':'Ab','type':'int'},{'name':'AB','type':'int'}",
                "{'T':17,'t':5,'userId':6,'Ab':1,'AB':2}");
        feed.table("(t int, user_id int, ab int)", "format = 'avro'");

        assertThat(feed.rows("SELECT t, user_id FROM t")).containsExactly("5|6");
        assertThat(feed.errors()).singleElement().asString().contains("column \"ab\" could take \"Ab\" or \"AB\"");
    }

    @Test
    void branchesThatLookAlikeKeepTheirNamesAtAnyDepth() {
        String union = "[{'type':'record','name':'bank.Credit','fields':[{'name':'amount','type':'int'}]},"
                + "{'type':'record','name':'bank.Debit','fields':[{'name':'amount','type':'int'}]},"
                + "{'type':'enum','name':'A','symbols':['OK']},{'type':'enum','name':'B','symbols':['OK']},'int']";
        send(
                "{'name':'all','type':{'type':'array','items':" + union
                        + "}},{'name':'one','type':['null','bank.Credit','bank.Debit']}",
                "{'all':[{'bank.Debit':{'amount':5}},{'B':'OK'},{'int':1}],'one':{'bank.Credit':{'amount':6}}}");
        feed.table("", "format = 'avro'");

        assertThat(feed.rows())
                .containsExactly(
                        "[{'@type': 'bank.Debit', 'amount': 5}, {'@type': 'B', 'value': 'OK'}, 1]|{'@type': 'bank.Credit', 'amount': 6}"
                                .replace('\'', '"'));
    }

    @Test
    void aStringIsDecodedAsTheTableSaysThatBytesAre() {
        send("{'name':'b','type':'string'}", "{'b':'B88='}");

        assertThat(feed.table("(b bytea)", "format = 'avro', bytea_encoding = 'base64'")
                        .rows())
                .containsExactly("\\x07cf");
    }

    @Test
    void aFlattenedDeleteRemovesItsRow() {
        String schema = record("{'name':'id','type':'int'},{'name':'__deleted','type':['null','string']}");
        feed.send(Feed.bytes("1"), feed.avro("value", schema, "{'id':1,'__deleted':{'string':'false'}}"))
                .send(Feed.bytes("2"), feed.avro("value", schema, "{'id':2,'__deleted':null}"))
                .send(Feed.bytes("1"), feed.avro("value", schema, "{'id':1,'__deleted':{'string':'true'}}"))
                .table("(PRIMARY KEY (id))", "format = 'avro'");

        assertThat(feed.rows()).containsExactly("2");
    }

    @Test
    void aTruncateGoesByTheEventsPlaceInItsLog() {
        String schema = record(
                "{'name':'after','type':['null',{'type':'record','name':'V','fields':[{'name':'id','type':'int'}]}]},"
                        + "{'name':'source','type':{'type':'record','name':'S','fields':[{'name':'db','type':'string'},{'name':'lsn','type':['null','long']}]}},{'name':'op','type':'string'}");
        String event = "{'after':%s,'source':{'db':'d','lsn':{'long':%s}},'op':'%s'}";
        Feed wide = new Feed(3);
        wide.engine.produce(
                "topic", 2, 7, null, wide.avro("value", schema, event.formatted("{'V':{'id':1}}", 10, "c")));
        wide.engine.produce("topic", 1, 7, null, wide.avro("value", schema, event.formatted(null, 20, "t")));
        wide.engine.produce(
                "topic", 0, 7, null, wide.avro("value", schema, event.formatted("{'V':{'id':2}}", 30, "c")));

        assertThat(wide.table("(id int PRIMARY KEY)", "format = 'avro', envelope = 'debezium'")
                        .rows())
                .containsExactly("2");
    }
}
