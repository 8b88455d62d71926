package io.riffle.serdes.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsualMarkerTest {
    private static Mark quickly(String json) {
        return UsualMarker.read(json.getBytes(UTF_8), 0, json.getBytes(UTF_8).length);
    }

    private static Mark parsed(String json) {
        return new JsonMarks(json.getBytes(UTF_8), 0, json.getBytes(UTF_8).length).mark();
    }

    private static Mark fromItsEnd(String written) {
        byte[] event = written.replace('\'', '"').getBytes(UTF_8);
        return JsonMarks.atEnd(event, 0, event.length);
    }

    @Test
    void anEventsTransactionIsFoundFromItsEndButNotInItsRow() {
        String block = "'transaction':{'id':'571:53','total_order':12,'data_collection_order':1}";
        String event = "{'after':{'id':1}," + block + ",'op':'c'}";
        assertThat(fromItsEnd(event)).isEqualTo(new Mark.Change("571", 12));
        assertThat(fromItsEnd("{'schema':{},'payload':" + event + "}")).isEqualTo(new Mark.Change("571", 12));
        assertThat(fromItsEnd("{'after':{" + block + "},'transaction':null,'op':'r'}"))
                .isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'status':'BEGIN','id':'571:53195829','event_count':null,'data_collections':null,'ts_ms':1486500577125}",
                "{'status':'END','id':'571:53195832','event_count':3,'data_collections':[{'data_collection':'s.ä','event_count':1},"
                        + "{'data_collection':'s.b','event_count':2}],'ts_ms':1486500577691}",
                "{'schema':{'type':'struct'},'payload':{'status':'BEGIN','id':'a','event_count':null,'data_collections':null,'ts_ms':7}}"
            })
    void itReadsWhatTheParserDoesOrNothing(String written) {
        String json = written.replace('\'', '"');
        assertThat(quickly(json)).isEqualTo(parsed(json)).isNotEqualTo(Mark.NONE);
        for (int cut = json.indexOf("{\"status"); cut < json.length(); cut++) {
            assertThat(quickly(json.substring(0, cut))).isNull();
            for (String other : new String[] {" ", "\\u0041", "9"}) {
                String changed = json.substring(0, cut) + other + json.substring(cut);
                assertThat(quickly(changed)).as(changed).isIn(null, parsed(changed));
            }
        }
    }
}
