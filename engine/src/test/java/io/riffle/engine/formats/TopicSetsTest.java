package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.Batch;
import io.riffle.engine.Result;
import io.riffle.engine.TestEngine;
import io.riffle.topology.read.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Tables over several topics, over one that is yet to come, and from a time on. */
class TopicSetsTest {
    private final Feed feed = new Feed(1);
    private final TestEngine engine = feed.engine;

    private void send(String topic, int partition, String key, String value) {
        engine.createTopic(topic, 2);
        engine.produce(topic, partition, Feed.bytes(key), Feed.bytes(value));
    }

    @Test
    void aPatternTakesTopicsAndPartitionsAsTheyComeAndAnotherEngineAgrees() {
        send("orders-b", 1, null, "{'n':1}");
        send("others", 0, null, "{'n':9}");
        engine.execute("""
                CREATE TABLE t (n int, topic text METADATA, part int METADATA FROM 'partition') WITH (topic_pattern = 'orders-.*');
                CREATE TABLE b (n int) WITH (topic = 'orders-b');
                CREATE MATERIALIZED VIEW v AS SELECT * FROM t;
                CREATE MATERIALIZED VIEW twice AS SELECT n FROM t UNION ALL SELECT n FROM b""");
        send("orders-a", 0, null, "{'n':2}");
        send("orders-a", 1, null, "{'n':'bad'}");
        assertThat(feed.rows()).containsExactly("1|orders-b|1", "2|orders-a|0");
        engine.broker().addPartitions("orders-b", 1);
        send("orders-b", 2, null, "{'n':3}");
        engine.restartTasks();

        assertThat(feed.rows()).containsExactly("1|orders-b|1", "2|orders-a|0", "3|orders-b|2");
        assertThat(feed.rows("SELECT * FROM twice")).containsExactly("1", "1", "2", "3", "3");
        assertThat(feed.errors()).singleElement().asString().endsWith("|orders-a|1|0");
        assertThatThrownBy(() -> engine.execute("CREATE SINK s FROM v WITH (topic = 'orders-out')"))
                .hasMessageContaining("the view reads topic \"orders-out\"");

        engine.engine().close();
        engine.restartTasks();
        TestEngine next = TestEngine.on(engine.broker(), TestEngine.SLICED);
        next.produce("orders-a", 0, null, Feed.bytes("{'n':4}"));
        Result after = next.execute("SELECT n FROM v");
        assertThat(Feed.lines(after.rows(), after.columns())).containsExactly("1", "2", "3", "4");
    }

    @Test
    void aDeletedTopicFailsTheViewByNameUntilItsLossIsAccepted() {
        send("a1", 0, null, "{'n':1}");
        send("a2", 0, null, "{'n':2}");
        engine.execute(
                "CREATE TABLE t (n int) WITH (topic_pattern = 'a[0-9]'); CREATE MATERIALIZED VIEW v AS SELECT * FROM t");
        assertThat(feed.rows()).containsExactly("1", "2");
        engine.broker().deleteTopic("a1");
        engine.timeline().runFor(11_000);

        assertThat(engine.state("v").failure().orElseThrow()).contains("a topic of /a[0-9]/ was deleted");
        assertThatThrownBy(() -> engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT * FROM t"))
                .hasMessageContaining("would miss rows");
        engine.execute("CREATE OR REPLACE MATERIALIZED VIEW v WITH (allow_truncated = true) AS SELECT * FROM t");
        assertThat(feed.rows()).containsExactly("2");
    }

    @Test
    void shardsMayRepeatKeysIfTheTopicIsPartOfTheKey() {
        String event = "{'op':'%s','before':{'id':1},'after':{'id':1,'n':%s}}";
        engine.execute("""
                CREATE TABLE t (shard text METADATA FROM 'topic', id int, n int, PRIMARY KEY (shard, id))
                  WITH (topic_pattern = 's.', envelope = 'debezium');
                CREATE MATERIALIZED VIEW v AS SELECT * FROM t""");
        Stream.of("s1", "s2", "s3").forEach(shard -> send(shard, 0, "{'id':1}", event.formatted("c", 1)));
        send("s2", 0, "{'id':1}", event.formatted("u", 2));
        send("s3", 0, "{'id':1}", event.formatted("d", 0));
        send("s3", 0, "1", null);
        send("s3", 0, null, "{'op':'t'}");

        assertThat(feed.rows()).containsExactly("s1|1|1", "s2|1|2");
        assertThat(feed.errors()).singleElement().asString().contains("cannot follow since it reads several topics");
    }

    @Test
    void aTableWaitsForItsTopic() {
        engine.execute("""
                CREATE TABLE t (id int PRIMARY KEY, n int) WITH (topic = 'a.b', wait_for_topic = true);
                CREATE MATERIALIZED VIEW v AS SELECT * FROM t""");
        send("aXb", 0, "9", "{'n':9}");
        assertThat(feed.rows()).isEmpty();
        send("a.b", 0, "1", "{'n':1}");
        send("a.b", 1, "1", "{'n':2}");
        send("a.b", 0, "2", "{'n':3}");
        engine.timeline().runFor(11_000);

        try (Lease unasked = engine.lease("v")) {
            List<Batch> rows = new ArrayList<>();
            unasked.scan(Lease.Part.ROWS, Batch.EMPTY, rows::add);
            assertThat(Batch.concat(rows).size()).isEqualTo(2);
        }
        assertThat(feed.rows()).containsExactly("1|2", "2|3");
    }

    @Test
    void aTableStartsAtItsFirstMessageOfATime() {
        engine.createTopic("timed", 2);
        long[] seconds = {1, 2, 1, 3};
        IntStream.range(0, 4)
                .forEach(n -> engine.produce("timed", 0, 1000 * seconds[n], null, Feed.bytes("{'n':" + n + "}")));
        engine.produce("timed", 1, 1999, null, Feed.bytes("{'n':8}"));
        engine.execute("""
                CREATE TABLE t (n int) WITH (topic = 'timed', start = '1970-01-01 01:00:02+01');
                CREATE MATERIALIZED VIEW v AS SELECT * FROM t""");
        engine.produce("timed", 1, 5000, null, Feed.bytes("{'n':9}"));

        assertThat(feed.rows()).containsExactly("1", "2", "3", "9");
    }
}
