package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.engine.TestEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** Change events of MongoDB, and of tables with no primary key. */
class OtherEventsTest {
    private static final long RESTART_MILLIS = 5000;

    private record Event(String op, Integer before, Integer after, int lsn) {
        byte[] json() {
            return Feed.bytes("{'op':'%s','before':%s,'after':%s,'source':{'lsn':%s}}"
                    .formatted(op, row(before), row(after), lsn));
        }

        private static String row(Integer n) {
            return n == null ? null : "{'n':%s,'odd':%s}".formatted(n / 2, n % 2 == 1 ? true : null);
        }
    }

    private static String quoted(String json) {
        return JsonMapper.shared().writeValueAsString(json.replace('\'', '"'));
    }

    @Test
    void documentsGiveTheirIdsTimesAndNumbers() {
        Feed feed = new Feed(2);
        String document = "{'_id':%s,'at':{'$date':1709208000000},'big':{'$numberLong':'9007199254740993'},"
                + "'price':{'$numberDecimal':'1.50'},'more':{'ref':{'$oid':'bb'},'id':{'$binary':'AAAAAAAAAAAAAAAAAAAABw==','$type':'04'}}}";
        for (String id : List.of("{'$oid': 'aa'}", "'north'", "{'$oid': 'cc'}")) {
            feed.json(
                    "{'id':" + quoted(id) + "}",
                    "{'op':'c','source':{'collection':'c','ts_ms':1000},'after':" + quoted(document.formatted(id))
                            + "}");
        }
        feed.json("{'id':" + quoted("{'$oid': 'cc'}") + "}", "{'op':'d','before':null,'after':null}")
                .json("{'id':" + quoted("{'$oid': 'cc'}") + "}", null)
                .table("(op text METADATA, source jsonb METADATA, seen timestamptz METADATA FROM 'source.ts_ms')", "");

        String rest =
                "|2024-02-29 12:00:00+00|9007199254740993|1.50|{\"id\": \"00000000-0000-0000-0000-000000000007\", \"ref\": \"bb\"}"
                        + "|c|{\"ts_ms\": 1000, \"collection\": \"c\"}|1970-01-01 00:00:01+00";
        assertThat(feed.rows()).containsExactly("aa" + rest, "north" + rest);
        assertThat(feed.errors()).isEmpty();

        feed.json("{'id':" + quoted("'north'") + "}", "{'op':'u','after':null,'updateDescription':{}}");
        assertThat(feed.errors()).singleElement().asString().contains("set capture.mode");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            timestamptz | -0043-03-15T12:00:00.000000Z  | 0044-03-15 12:00:00+00 BC
            timestamptz | +12345-01-01T00:00:00.000000Z | 12345-01-01 00:00:00+00
            date        | 0000-02-29Z                   | 0001-02-29 BC
            date        | +5877611-06-21Z               | infinity
            timestamp   | -292275055-05-16T23:00:00Z    | -infinity
            time        | 23:59:59.999Z                 | 23:59:59.999
            numeric     | NEGATIVE_INFINITY             | -Infinity
            numeric     | NAN                           | NaN
            """)
    void debeziumsStringsAreTheValuesOfItsSource(String type, String written, String value) {
        Feed feed = new Feed(1)
                .table("(id int PRIMARY KEY, v " + type + ")", "envelope = 'debezium'")
                .json(null, "{'payload':{'op':'c','after':{'id':1,'v':'" + written + "'}}}");

        assertThat(feed.rows()).containsExactly("1|" + value);
    }

    /** Equal rows share a place in the log, events go to any partition, and the connector goes back after each restart. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aTableWithNoKeyHasTheRowsOfItsSource(long seed) {
        Random random = new Random(seed);
        Feed feed = new Feed(3, seed, TestEngine.TINY).table("(n int, odd boolean)", "envelope = 'debezium'");
        feed.engine.execute("CREATE MATERIALIZED VIEW narrow AS SELECT n FROM t");
        List<Integer> rows = new ArrayList<>(List.of(0, 0, 1));
        List<Event> log = new ArrayList<>();
        long now = 0;
        for (int round = 0, lsn = 10; round < 8; round++) {
            int from = log.size() - random.nextInt(Math.min(log.size(), 6) + 1);
            for (int snapshot = 0; round == 0 && snapshot < 2; snapshot++) {
                for (int row : rows.subList(0, snapshot == 0 ? 1 : 3)) {
                    feed.engine.produce(
                            "topic", random.nextInt(3), now++, null, new Event("r", null, row, 1 + snapshot).json());
                }
            }
            for (int change = 0; change < 8; change++) {
                change(random, rows, log, lsn++);
            }
            now += RESTART_MILLIS;
            for (Event event : log.subList(from, log.size())) {
                feed.engine.produce("topic", random.nextInt(3), now++, null, event.json());
            }

            assertThat(feed.rows())
                    .isEqualTo(rows.stream()
                            .map(n -> n / 2 + "|" + (n % 2 == 1 ? true : null))
                            .sorted()
                            .toList());
            assertThat(feed.rows("SELECT * FROM narrow"))
                    .isEqualTo(rows.stream().map(n -> "" + n / 2).sorted().toList());
            assertThat(feed.errors()).isEmpty();
        }
    }

    private static void change(Random random, List<Integer> rows, List<Event> log, int lsn) {
        int dice = random.nextInt(20);
        Integer row = random.nextInt(6);
        if (dice == 0) {
            rows.clear();
            log.add(new Event("t", null, null, lsn));
        } else if (dice < 10 || rows.isEmpty()) {
            for (int copy = 0; copy <= dice % 3; copy++) {
                rows.add(row);
                log.add(new Event("c", null, row, lsn));
            }
        } else {
            Integer before = rows.remove(random.nextInt(rows.size()));
            log.add(dice < 15 ? new Event("d", before, null, lsn) : new Event("u", before, row, lsn));
            Stream.ofNullable(log.get(log.size() - 1).after()).forEach(rows::add);
        }
    }

    @Test
    void withNoKeyAnEventThatNamesNoRowIsAnError() {
        Feed feed = new Feed(1)
                .table("(n int, odd boolean)", "envelope = 'debezium'")
                .send(null, new Event("c", null, 2, 1).json())
                .send(null, new Event("u", null, 4, 2).json())
                .send(null, new Event("d", 3, null, 3).json());

        assertThat(feed.rows()).containsExactly("1|null");
        assertThat(feed.errors())
                .satisfiesExactlyInAnyOrder(
                        error -> assertThat(error).contains("REPLICA IDENTITY FULL"),
                        error -> assertThat(error).contains("deletes a row that table \"t\" does not have"));
    }
}
