package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.core.testing.Rows;
import io.riffle.state.Sizes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables whose rows have messages in several partitions, against naive models, with restarts and any order of reading. */
class ResolvedTablesTest {
    private static final int PARTITIONS = 3;

    private static Feed feed(long seed) {
        return new Feed(PARTITIONS, seed, new Sizes(4, 400, 8));
    }

    private static void stepSome(Feed feed, Random random) {
        for (int steps = random.nextInt(4); steps > 0; steps--) {
            feed.engine.step();
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void theLatestTimestampWinsInAnyPartition(long seed) {
        Random random = new Random(seed);
        Feed feed = feed(seed).table("(id int PRIMARY KEY, n int)", "latest_by = 'timestamp'");
        feed.engine.execute("CREATE MATERIALIZED VIEW counts AS SELECT id, count(*) FROM t GROUP BY id");
        List<Integer> times = IntStream.range(0, 300).boxed().collect(Collectors.toList());
        Collections.shuffle(times, random);
        Map<Integer, TreeMap<Integer, String>> history = new HashMap<>();
        for (int time : times) {
            int id = random.nextInt(30);
            String value = Rows.pick(random, null, "bad", "{'n':" + time + "}", "{'n':" + time + "}");
            feed.engine.produce("topic", random.nextInt(PARTITIONS), time, Feed.bytes("" + id), Feed.bytes(value));
            history.computeIfAbsent(id, unused -> new TreeMap<>()).put(time, String.valueOf(value));
            stepSome(feed, random);
        }

        List<Integer> live = history.keySet().stream()
                .filter(id -> history.get(id).lastEntry().getValue().startsWith("{"))
                .toList();
        assertThat(feed.rows())
                .containsExactlyInAnyOrderElementsOf(live.stream()
                        .map(id -> id + "|" + history.get(id).lastKey())
                        .toList());
        assertThat(feed.rows("SELECT * FROM counts"))
                .containsExactlyInAnyOrderElementsOf(
                        live.stream().map(id -> id + "|1").toList());
        assertThat(feed.errors()).hasSize((int) history.values().stream()
                .filter(each -> each.lastEntry().getValue().equals("bad"))
                .count());
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void ofTheLastMessageInEachPartitionTheLatestWins(long seed) {
        record Sent(int time, String value) {}
        Random random = new Random(seed);
        Feed feed = feed(seed).table("(id int PRIMARY KEY, n int)", "");
        List<Integer> times = IntStream.range(0, 300).boxed().collect(Collectors.toList());
        Collections.shuffle(times, random);
        Map<Integer, Map<Integer, Sent>> last = new HashMap<>();
        for (int time : times) {
            int id = random.nextInt(30);
            int partition = random.nextInt(PARTITIONS);
            String value = Rows.pick(random, null, "bad", "{'n':" + time + "}", "{'n':" + time + "}");
            feed.engine.produce("topic", partition, time, Feed.bytes("" + id), Feed.bytes(value));
            last.computeIfAbsent(id, unused -> new HashMap<>()).put(partition, new Sent(time, String.valueOf(value)));
            stepSome(feed, random);
        }

        List<String> rows = new ArrayList<>();
        List<Integer> bad = new ArrayList<>();
        last.forEach((id, ofPartition) -> {
            Sent winner = Collections.max(ofPartition.values(), Comparator.comparing(Sent::time));
            if (winner.value().startsWith("{")) {
                rows.add(id + "|" + winner.time());
            } else if (winner.value().equals("bad")) {
                bad.add(id);
            }
        });
        assertThat(feed.rows()).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows);
        assertThat(feed.errors()).hasSameSizeAs(bad);
    }

    /** The events of a source table, each in any partition and many in one millisecond. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void changeEventsInAnyPartitionsEndInTheSourcesRows(long seed) {
        String unchanged = "'__debezium_unavailable_value'";
        Random random = new Random(seed);
        Feed feed = feed(seed).table("(id int PRIMARY KEY, a text, b text)", "envelope = 'debezium'");
        Map<Integer, List<String>> source = new HashMap<>();
        for (int lsn = 1; lsn <= 400; lsn++) {
            int id = random.nextInt(25);
            int other = random.nextInt(25);
            List<String> old = source.get(id);
            List<String> row = List.of("a" + lsn, "b" + lsn);
            int choice = random.nextInt(100);
            String event;
            if (choice == 0) {
                source.clear();
                event = "'op':'t'";
            } else if (old != null && choice < 20) {
                source.remove(id);
                event = "'op':'d','before':{'id':" + id + "}";
            } else if (old != null && choice < 30 && !source.containsKey(other)) {
                source.put(other, source.remove(id));
                event = "'op':'u','before':{'id':%s},'after':{'id':%s,'a':'%s','b':'%s'}"
                        .formatted(id, other, old.get(0), old.get(1));
            } else {
                boolean keepsA = old != null && random.nextInt(3) > 0;
                boolean keepsB = old != null && random.nextInt(3) > 0;
                source.put(id, List.of((keepsA ? old : row).get(0), (keepsB ? old : row).get(1)));
                event = "'op':'u','after':{'id':%s,'a':%s,'b':%s}"
                        .formatted(
                                id,
                                keepsA ? unchanged : "'" + row.get(0) + "'",
                                keepsB ? unchanged : "'" + row.get(1) + "'");
            }
            int partition = random.nextInt(PARTITIONS);
            byte[] key = choice == 0 ? null : Feed.bytes("" + id);
            feed.engine.produce(
                    "topic", partition, lsn / 20, key, Feed.bytes("{" + event + ",'source':{'lsn':" + lsn + "}}"));
            if (event.contains("'d'")) {
                feed.engine.produce("topic", partition, lsn / 20, key, null);
            }
            stepSome(feed, random);
            if (lsn % 100 == 0) {
                assertThat(feed.rows())
                        .containsExactlyInAnyOrderElementsOf(source.entrySet().stream()
                                .map(entry -> entry.getKey() + "|" + String.join("|", entry.getValue()))
                                .toList());
                assertThat(feed.errors()).isEmpty();
            }
        }
    }

    /** With keys, a row keeps to a partition and a delete may find nothing. Without, the history is sound but scattered. */
    @ParameterizedTest
    @CsvSource({"1, true", "2, true", "3, true", "4, false", "5, false", "6, false"})
    void diffsNeverMakeANegativeRow(long seed, boolean keyed) {
        Random random = new Random(seed);
        Feed feed = feed(seed).table("(a int, b text)", "envelope = 'diff'");
        List<String> rows = new ArrayList<>();
        int inVain = 0;
        for (int message = 0; message < 300; message++) {
            int a = random.nextInt(8);
            String b = Rows.pick(random, "x", null);
            int diff = Rows.pick(random, -2, -1, 1, 2);
            diff = keyed ? diff : Math.max(diff, -Collections.frequency(rows, a + "|" + b));
            rows.addAll(Collections.nCopies(Math.max(0, diff), a + "|" + b));
            for (int copy = diff; copy < 0; copy++) {
                inVain += rows.remove(a + "|" + b) ? 0 : 1;
            }
            String value = "{'diff':%s,'row':{'a':%s,'b':%s}}".formatted(diff, a, b == null ? null : "'x'");
            feed.engine.produce(
                    "topic",
                    (keyed ? a : random.nextInt(9)) % PARTITIONS,
                    keyed ? Feed.bytes("" + a) : null,
                    Feed.bytes(value));
            stepSome(feed, random);
        }

        assertThat(feed.rows()).isEqualTo(rows.stream().sorted().toList());
        assertThat(feed.errors()).hasSize(inVain);
        assertThat(feed.rows("SELECT count(*) FROM t")).containsExactly("" + rows.size());
    }

    @Test
    void aKeyedDeleteFindsItsRowInAnotherPartition() {
        Feed feed = feed(1).table("(a int)", "envelope = 'diff'")
                .json("1", "{'epoch':2,'diff':-1,'row':{'a':1}}")
                .json(null, "{'epoch':2}");
        assertThat(feed.errors())
                .containsExactly("22000|the message deletes a row that table \"t\" does not have|topic|0|0");

        feed.engine.produce("topic", 1, Feed.bytes("1"), Feed.bytes("{'epoch':1,'diff':2,'row':{'a':1}}"));
        assertThat(feed.rows()).containsExactly("1");
        assertThat(feed.errors()).isEmpty();
        assertThat(feed.json(null, "{'a':1}").errors())
                .singleElement()
                .asString()
                .contains("needs the property \"row\"");
    }
}
