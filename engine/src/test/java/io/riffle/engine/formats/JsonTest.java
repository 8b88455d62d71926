package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.batch.ByteWriter;
import io.riffle.core.error.SqlException;
import io.riffle.core.testing.Rows;
import io.riffle.core.type.Kind;
import io.riffle.core.type.TextForm;
import io.riffle.core.type.Type;
import io.riffle.serdes.registry.Framing;
import io.riffle.state.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** JSON as people and connectors write it. */
class JsonTest {
    private static final String SCHEMA = "{'type':'struct','fields':["
            + "{'field':'Amount','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},"
            + "{'field':'at','type':'int64','name':'org.apache.kafka.connect.data.Timestamp'},{'field':'raw','type':'bytes'}]}";

    private final Feed feed = new Feed(1);

    private static byte[] framed(String json) {
        return new ByteWriter(64)
                .writeRaw(Framing.of(7), 0, Framing.BYTES)
                .writeRaw(Feed.bytes(json), 0, json.length())
                .toBytes();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            timestamp |  | 1709208000 | state it with the option timestamp_unit
            timestamp |  | '1709208000' | state it with the option timestamp_unit
            timestamp | timestamp_unit = 'seconds' | 1709208000.5 | 2024-02-29 12:00:00.5
            timestamptz | timestamp_unit = 'ms' | '1709208000042' | 2024-02-29 12:00:00.042+00
            timestamp(0) | timestamp_unit = 'seconds, x nanoseconds' | 1709208000700000000 | 2024-02-29 12:00:01
            timestamp | timestamp_unit = 'seconds' | 1709208000000000 | 1709208000000000 seconds is out of range
            date | timestamp_unit = 'milliseconds' | 19782 | timestamp_unit = 'x days'
            date | timestamp_unit = 'x days' | 19782 | 2024-02-29
            date |  | '20240229' | 2024-02-29
            date |  | 20240229 | 2024-02-29
            date | timestamp_unit = 'x days' | '20240229' | 2024-02-29
            date | timestamp_unit = 'x days' | 20240229 | 2024-02-29
            date | timestamp_unit = 'x days' | '20230229' | out of range
            timestamp |  | '20240229120000' | 2024-02-29 12:00:00
            timestamp | timestamp_unit = 'ms' | '20240229120000' | may be 2024-02-29 12:00:00 or a number of milliseconds
            bytea | bytea_encoding = 'hex' | '07CF' | \\x07cf
            bytea | bytea_encoding = 'base64' | '_2o=' | \\xff6a
            interval | timestamp_unit = 'microseconds' | 90000000 | 00:01:30
            timestamptz |  | '2024-02-29 13:30:00.5+01:30' | 2024-02-29 12:00:00.5+00
            timestamp |  | '2024-02-29T12:00:00Z' | 2024-02-29 12:00:00
            numeric(6,2) |  | 'B88=' | set the option decimal_encoding
            numeric(6,2) |  | '1234' | 1234.00
            numeric(8,2) | decimal_encoding = 'base64' | '1234' | -26588.24
            numeric(6,2) | decimal_encoding = 'base64' | '/2o=' | -1.50
            numeric | decimal_encoding = 'base64' | 'B88=' | declare that as numeric(p, s)
            numeric |  | {'scale':2,'value':'B88='} | 19.99
            bytea | bytea_encoding = 'base64' | 'B88=' | \\x07cf
            """)
    void anOptionSettlesWhatNoSchemaSays(String type, String option, String json, String expected) {
        feed.table("(x " + type + ")", option == null ? "" : option).json(null, "{'x':" + json + "}");

        if (feed.rows().isEmpty()) {
            assertThat(feed.errors()).singleElement().asString().contains(expected);
        } else {
            assertThat(feed.rows()).containsExactly(expected);
        }
    }

    @Test
    void usualTimestampsAreReadAsPostgresqlsFullSyntaxReadsThem() {
        Random random = new Random(1);
        Feed wide = new Feed(1, 1, Sizes.DEFAULT).table("(a timestamptz, b timestamp, c date)", "");
        List<String> expected = new ArrayList<>();
        for (int message = 0; message < 3000; message++) {
            String text = "%04d-%02d-%02d"
                            .formatted(
                                    Rows.pick(random, 0, 1, 1969, 2023, 2024), random.nextInt(14), random.nextInt(33))
                    + Rows.pick(
                            random,
                            "",
                            "%s%02d:%02d:%02d"
                                            .formatted(
                                                    Rows.pick(random, "T", " "),
                                                    random.nextInt(26),
                                                    random.nextInt(62),
                                                    random.nextInt(62))
                                    + Rows.pick(random, "", ".", ".5", ".000042", ".1234567")
                                    + Rows.pick(random, "", "Z", "+01:30", "-08:00", "+19:00", "+01", "x"));
            wide.json(null, "{'a':'%1$s','b':'%1$s','c':'%1$s'}".formatted(text));
            try {
                expected.add(Stream.of(Kind.TIMESTAMPTZ, Kind.TIMESTAMP, Kind.DATE)
                        .map(kind -> TextForm.format(TextForm.parse(text, Type.of(kind)), kind))
                        .collect(Collectors.joining("|")));
            } catch (SqlException e) {
                // It must be no row of the table either.
            }
        }

        assertThat(wide.rows())
                .hasSizeGreaterThan(1000)
                .isEqualTo(expected.stream().sorted().toList());
    }

    @Test
    void wrappersAreTakenOff() {
        String payload = "{'Amount':'B88=','at':1709208000042,'raw':'AQI='}";
        feed.table("(amount numeric, at timestamp, raw bytea)", "")
                .json(null, "{'schema':" + SCHEMA + ",'payload':" + payload + "}")
                .json(null, "{'schema':" + SCHEMA + ",'payload':" + payload + " }\n")
                .json(null, "{ 'payload': " + payload + ", 'schema': " + SCHEMA + "}")
                .json(null, "{'schema':null,'payload':{'amount':'1.5'}}")
                .json(null, "{'schema':'public','amount':2}")
                .send(null, framed("{'amount':3}"))
                .json(null, "{'schema':" + SCHEMA + ",'payload':{'Amount':'B88='}");

        String unwrapped = "19.99|2024-02-29 12:00:00.042|\\x0102";
        assertThat(feed.rows())
                .containsExactly("1.5|null|null", unwrapped, unwrapped, unwrapped, "2|null|null", "3|null|null");
        assertThat(feed.errors())
                .singleElement()
                .asString()
                .contains("malformed JSON")
                .endsWith("|6");
    }

    @Test
    void aKeyMayBeWrappedTooAndAWrappedNullIsATombstone() {
        feed.table("(id bigint PRIMARY KEY, n int)", "")
                .json("{'schema':{'type':'int64'},'payload':1}", "{'n':1}")
                .json("{'payload':2,'schema':{'type':'int64'}}", "{'n':2}")
                .json("{'payload':'3','schema':null}", "{'n':3}")
                .send(framed("4"), framed("{'n':4}"))
                .json("5", "{'n':5}")
                .json("{'schema':{'type':'struct','fields':[]},'payload':{'ID':5}}", "{'schema':null,'payload':null}")
                .send(new byte[] {0, 0, 0, 0, 0, 0, 0, 6}, Feed.bytes("{'n':6}"));

        assertThat(feed.rows()).containsExactly("1|1", "2|2", "3|3", "4|4");
        assertThat(feed.errors()).singleElement().asString().contains("key_format = 'kafka'");
    }

    @Test
    void aKeyMayBeABinaryNumber() {
        feed.table("(id bigint PRIMARY KEY, n int)", "key_format = 'kafka'")
                .send(new byte[] {0, 0, 0, 0, 0, 0, 1, 0}, Feed.bytes("{'n':1}"))
                .send(new byte[] {-1, -1, -1, -2}, Feed.bytes("{'n':2}"))
                .json("7", "{}");

        assertThat(feed.rows()).containsExactly("-2|2", "256|1");
        assertThat(feed.errors()).singleElement().asString().contains("1 bytes are no binary bigint");
    }

    @Test
    void metadataColumnsComeFromTheMessageAndNotFromItsValue() {
        Feed two = new Feed(2)
                .table(
                        "(n int, sent timestamptz METADATA FROM 'timestamp', partition int METADATA, \"offset\" bigint METADATA)",
                        "");
        two.engine.produce("topic", 1, 5, null, Feed.bytes("oops"));
        two.engine.produce("topic", 1, 1709208000042L, null, Feed.bytes("{'n':1,'sent':'never','partition':9}"));

        assertThat(two.rows()).containsExactly("1|2024-02-29 12:00:00.042+00|1|1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'user_id':1,'USER_ID':2,'userId':3} | 1
            {'userId':3,'USER_ID':2,'user_id':1} | 1
            {'userId':3,'User_Id':2} | 2
            {'userID':3} | 3
            {'user-id':3} | 3
            {'userId':'bad','UserId':[{}],'user_id':1} | 1
            {'userId':3,'user_id':null} | null
            {'userId':3,'userId':4} | 4
            {'_user_id':3} | null
            {'userId':3,'UserID':4} | could take "userId" or "UserID"
            """)
    void aColumnTakesThePropertyThatSpellsItMostClosely(String json, String expected) {
        // The tab keeps a message from the fast path.
        feed.table("(user_id int)", "").json(null, json).json(null, "\t" + json);

        assertThat(Stream.concat(feed.rows("SELECT * FROM v").stream(), feed.errors().stream()))
                .hasSize(2)
                .allMatch(outcome -> expected.contains(" ") ? outcome.contains(expected) : outcome.equals(expected));
    }

    @Test
    void aPropertyFillsOnlyItsClosestColumn() {
        feed.table("(user_id int, \"userId\" int, userid int)", "")
                .json(null, "{'userId':1}")
                .json(null, "{'USER_ID':2}");

        assertThat(feed.rows()).containsExactly("2|null|null", "null|1|null");
    }

    @Test
    void connectsSchemaReachesIntoArraysMapsAndStructs() {
        String decimal = "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}";
        String schema = "{'type':'struct','fields':["
                + "{'field':'a','type':'array','items':{'type':'struct','fields':[{'field':'p',%1$s},{'field':'s','type':'string'}]}},"
                + "{'field':'m','type':'map','keys':{'type':'string'},'values':{'type':'int32','name':'io.debezium.time.Date'}},"
                + "{'field':'pairs','type':'map','keys':{%1$s},'values':{'type':'bytes'}},"
                + "{'field':'v','type':'struct','name':'io.debezium.data.VariableScaleDecimal','fields':[{'field':'scale','type':'int32'},{'field':'value','type':'bytes'}]}]}";
        String payload =
                "{'a':[{'p':'1234','s':'1234'},null],'m':{'k':19782},'pairs':[['B88=','AQI=']],'v':{'scale':1,'value':'B88='}}";
        feed.table("(a jsonb, m text, pairs jsonb, v text)", "")
                .json(null, "{'schema':" + schema.formatted(decimal) + ",'payload':" + payload + "}");

        assertThat(feed.rows())
                .containsExactly(
                        "[{'p': -26588.24, 's': '1234'}, null]|{'k': '2024-02-29'}|[[19.99, '\\\\x0102']]|199.9"
                                .replace('\'', '"'));
    }
}
