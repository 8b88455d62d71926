package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.plan.Table;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What is found out about a topic that a statement does not describe. */
class SurveyTest {
    private final Feed feed = new Feed(2);

    private String stored() {
        return feed.engine.find("t").orElseThrow().sql();
    }

    @Test
    void aSampleGivesColumnsThatAreStoredAsIfTheyWereWritten() {
        feed.json(
                        null,
                        "{'userId':1,'price':2,'at':'2024-02-29T12:00:00Z','day':'2024-02-29','tags':[],'select':true,'x':null,'mixed':1}")
                .json(
                        null,
                        "[{'price':2.5,'tags':['a',null],'a \\'b':{'c':1},'mixed':'one','id':'00000000-0000-0000-0000-000000000007'}]")
                .json(null, "{'broken");
        String written = "CREATE TABLE t /* (all) */ (part int METADATA FROM 'partition') WITH (topic = 'topic')";
        feed.engine.engine().initialize(written);
        String whole = stored();

        assertThat(whole)
                .isEqualTo(
                        "CREATE TABLE t /* (all) */ (userid bigint, price numeric, at timestamp with time zone, day date, tags text[],"
                                + " \"select\" boolean, x text, mixed text, \"a \"\"b\" jsonb, id uuid, part int METADATA FROM 'partition')"
                                + " WITH (topic = 'topic')");
        assertThat(feed.rows("SELECT userid, price, tags, mixed FROM t"))
                .containsExactly("1|2|{}|1", "null|2.5|{a,NULL}|one");
        feed.json(null, "{'later':1}").engine.engine().initialize(written);
        assertThat(stored()).isEqualTo(whole);
        assertThatThrownBy(
                        () -> feed.engine.engine().initialize(written.replace("'topic'", "'topic', start = 'latest'")))
                .hasMessageContaining("differs from the one that stands");

        Table found = feed.engine.find("t").orElseThrow().table();
        feed.engine.execute("DROP TABLE t; " + whole);
        assertThat(feed.engine.find("t").orElseThrow().table()).isEqualTo(found);
    }

    @Test
    void changeEventsGiveTheirEnvelopeTheirKeyAndConnectsTypes() {
        String row =
                "{'field':'after','type':'struct','fields':[{'field':'id','type':'int32'},{'field':'at','type':'int64','name':'io.debezium.time.MicroTimestamp'}]}";
        feed.json(
                        "{'id':1}",
                        "{'schema':{'type':'struct','fields':[" + row
                                + "]},'payload':{'before':null,'after':{'id':1,'at':5},'op':'c'}}")
                .table("", "");

        assertThat(stored())
                .isEqualTo(
                        "CREATE TABLE t  (id integer, at timestamp without time zone, PRIMARY KEY (id)) WITH (topic = 'topic', envelope = 'debezium')");
        assertThat(feed.rows()).containsExactly("1|1970-01-01 00:00:00.000005");
    }

    @Test
    void aJsonSchemaGoesBeforeTheSample() {
        String schema = """
                {'type':'object','$defs':{'when':{'type':'string','format':'date-time'}},'allOf':[{'$ref':'base.json'}],'properties':{
                  'at':{'oneOf':[{'type':'null'},{'$ref':'#/$defs/when'}]},'n':{'type':['number','null']},'kind':{'enum':['a','b']},
                  'tags':{'type':'array','items':{'type':'string'}},'self':{'$ref':'#'},'any':{'type':['string','integer']}}}""";
        feed.registry.register(
                "topic-value",
                "JSON",
                schema.replace('\'', '"'),
                List.of(new Registry.Dependency("base.json", "{\"properties\":{\"Id\":{\"type\":\"integer\"}}}")));
        feed.json(null, "{'n':1,'other':2}").table("", "");

        assertThat(feed.columns())
                .containsExactly(
                        "id bigint",
                        "at timestamp with time zone",
                        "n numeric",
                        "kind text",
                        "tags text[]",
                        "self jsonb",
                        "any jsonb");
    }

    @Test
    void topicsAreListedWithWhatTheySeemToHold() {
        Map<String, byte[]> messages = Map.of(
                "avro", feed.avro("other", Feed.record("{'name':'n','type':'int'}"), "{'n':1}"),
                "cdc", Feed.bytes("{'before':null,'after':{},'op':'c'}"),
                "csv", Feed.bytes("1;nut"),
                "json", Feed.bytes("[{'a':1}]"),
                "log", Feed.bytes("started, at last"),
                "unknown-id", Framing.of(99));
        messages.forEach((topic, value) -> {
            feed.engine.createTopic(topic, 1);
            feed.engine.produce(topic, 0, null, value);
        });
        feed.engine.execute("CREATE TABLE own (n int)");

        assertThat(feed.rows("SHOW TOPICS"))
                .containsExactly(
                        "avro|1|1|avro|null",
                        "cdc|1|1|json|debezium",
                        "csv|1|1|csv|null",
                        "json|1|1|json|null",
                        "log|1|1|raw|null",
                        "topic|2|0|null|null",
                        "unknown-id|1|1|raw|null");
        assertThatThrownBy(() -> feed.engine.execute("CREATE TABLE t WITH (topic = 'csv')"))
                .hasMessageContaining("table \"t\" needs columns")
                .hasMessageContaining("csv");
    }
}
