package io.riffle.engine.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.core.batch.ByteWriter;
import io.riffle.engine.TestEngine;
import io.riffle.engine.formats.Connector.Change;
import io.riffle.engine.status.Status;
import io.riffle.kafka.Partition;
import io.riffle.serdes.registry.Framing;
import io.riffle.serdes.registry.Registry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceTransactionsTest {
    private static final String ALL = "SELECT 'a' AS t, id, v FROM a UNION ALL SELECT 'b', id, v FROM b";

    private final Feed feed = new Feed(1);
    private final TestEngine engine = feed.engine;
    private final Connector connector = new Connector(engine.broker());

    @BeforeEach
    void createTopics() {
        engine.createTopic(Connector.MARKERS, 1);
        engine.createTopic(Connector.topicOf("a"), 2);
        engine.createTopic(Connector.topicOf("b"), 3);
    }

    private void createView(String options) {
        engine.execute(Connector.create("a", options) + Connector.create("b", options)
                + "CREATE MATERIALIZED VIEW v AS " + ALL);
    }

    private String move(int value) {
        return connector.commit(new Change("a", 1, value), new Change("unread", 1, 1), new Change("b", 1, -value));
    }

    private void deliverAllBut(String topic) {
        connector.deliver(partition -> !partition.topic().equals(topic), Integer.MAX_VALUE);
    }

    private List<String> rows() {
        return feed.rows("SELECT * FROM v");
    }

    private Optional<String> waitsFor() {
        engine.timeline().runFor(3000);
        Status.Run run = engine.engine().statuses().of("v").run();
        assertThat(run.state()).isEqualTo(run.waitingFor() == null ? "running" : "waiting");
        return Optional.ofNullable(run.waitingFor());
    }

    @Test
    void eventsThatAreOlderThanMarkersWhichWereSentAgainStillWaitForTheirOwn() {
        connector.commit(new Change("b", 2, 7));
        move(1);
        connector.deliver(partition -> partition.topic().equals(Connector.topicOf("a")), Integer.MAX_VALUE);
        connector.restart(0);
        connector.deliver(partition -> partition.topic().equals(Connector.MARKERS), 1);
        createView("");
        assertThat(waitsFor()).isPresent();
        assertThat(rows()).isEmpty();

        connector.deliverAll();

        assertThat(rows()).containsExactly("a|1|1", "b|1|-1", "b|2|7");
    }

    @Test
    void aTransactionShowsOnceAllItsEventsAndItsEndAreThere() {
        createView("");
        move(1);
        deliverAllBut(Connector.MARKERS);
        assertThat(rows()).isEmpty();
        assertThat(waitsFor()).hasValue("transaction '700' is not whole: its END is missing in db.transaction");
        move(2);
        deliverAllBut(Connector.topicOf("b"));
        assertThat(rows()).containsExactly("a|1|1", "b|1|-1");
        assertThat(waitsFor()).hasValue("transaction '701' is not whole: db.s.b has 0 of its 1 events");
        connector.deliverAll();
        assertThat(rows()).containsExactly("a|1|2", "b|1|-2");
        assertThat(waitsFor()).isEmpty();
    }

    @Test
    void aLaterTransactionWaitsForAnEarlierOneOfOtherTables() {
        createView("");
        connector.commit(new Change("b", 1, 1));
        connector.commit(new Change("a", 1, 1));
        deliverAllBut(Connector.topicOf("b"));
        assertThat(rows()).isEmpty();
    }

    @Test
    void withNoneMessagesShowAsTheyComeUntilTheOptionIsSet() {
        createView(", transaction_topic = 'none'");
        move(1);
        deliverAllBut(Connector.topicOf("b"));
        assertThat(rows()).containsExactly("a|1|1");
        connector.deliverAll();
        engine.execute(
                "ALTER TABLE a SET (transaction_topic = 'db.transaction'); ALTER TABLE b SET (transaction_topic = 'db.transaction')");
        move(2);
        deliverAllBut(Connector.topicOf("b"));
        assertThat(rows()).containsExactly("a|1|1", "b|1|-1");
    }

    @Test
    void aHeldSourceHoldsNoOtherTableAndCanBeLetThrough() {
        createView("");
        engine.execute(
                "CREATE TABLE t (n int) WITH (topic = 'topic'); CREATE MATERIALIZED VIEW other AS SELECT * FROM t");
        String id = move(1);
        deliverAllBut(Connector.topicOf("b"));
        feed.json(null, "{'n':1}");
        assertThat(feed.rows("SELECT * FROM other")).containsExactly("1");
        assertThat(waitsFor()).isPresent();
        engine.restartTasks();
        assertThat(rows()).isEmpty();
        assertThat(waitsFor()).isPresent();
        assertThatThrownBy(() -> engine.execute("ALTER TABLE a RELEASE TRANSACTION '7'"))
                .hasMessageContaining("does not wait for transaction \"7\": transaction '700'");

        engine.execute("ALTER TABLE a RELEASE TRANSACTION '%s:123'".formatted(id));
        assertThat(waitsFor()).isEmpty();
        assertThat(rows()).containsExactly("a|1|1");
        connector.deliverAll();
        assertThat(rows()).as("what was missing comes late").containsExactly("a|1|1", "b|1|-1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatAConnectorSendsAgainNeverShows(boolean restarts) {
        createView("");
        IntStream.rangeClosed(1, 3).forEach(this::move);
        connector.deliverAll();
        assertThat(rows()).containsExactly("a|1|3", "b|1|-3");
        connector.restart(3);
        connector.deliver(partition -> true, 2);
        if (restarts) {
            engine.restartTasks();
        }
        assertThat(rows()).containsExactly("a|1|3", "b|1|-3");
        connector.commit(new Change("a", 1, null), new Change("a", 2, 4), new Change("b", 1, -4));
        connector.deliverAll();
        assertThat(rows()).containsExactly("a|2|4", "b|1|-4");
    }

    @Test
    void theFirstSnapshotShowsWholeAndAnIncrementalOneAsItComes() {
        createView("");
        connector.read(new Change("a", 1, 1), "first");
        connector.read(new Change("a", 2, 2), "last_in_data_collection");
        assertThat(rows()).isEmpty();
        assertThat(waitsFor()).hasValue("transaction 'snapshot' is not whole: it has not come to its end in db.s.b");
        connector.read(new Change("b", 1, 3), "last_in_data_collection");
        assertThat(rows()).containsExactly("a|1|1", "a|2|2", "b|1|3");
        connector.read(new Change("b", 2, 4), "incremental");
        assertThat(rows()).hasSize(4);
    }

    @Test
    void eventsWaitForTheFirstSnapshotOfTheTableThatEnrichesThem() {
        connector.read(new Change("a", 1, 7), "first");
        feed.json(null, "{'id':1}");
        engine.execute(Connector.create("a", "") + """
                CREATE TABLE t (id int) WITH (topic = 'topic');
                CREATE MATERIALIZED VIEW v AS SELECT id, v FROM t LEFT JOIN a FOR SYSTEM_TIME AS OF now() USING (id)""");
        engine.timeline().runFor(10_000);
        connector.read(new Change("a", 2, 8), "last");

        assertThat(rows()).containsExactly("1|7");
    }

    @Test
    void aTableThatIsAddedLaterJoinsAtTheSameTransaction() {
        engine.execute(Connector.create("a", ""));
        move(1);
        connector.deliverAll();
        assertThat(feed.rows("SELECT * FROM a")).containsExactly("1|1");
        move(2);
        connector.deliver(partition -> !partition.topic().equals(Connector.MARKERS), Integer.MAX_VALUE);
        createView("");
        assertThat(rows()).containsExactly("a|1|1", "b|1|-1");
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 6})
    void eventsThatHaveOutlivedTheirMarkersCount(int expired) {
        connector.commit(new Change("b", 5, 5));
        move(1);
        move(2);
        connector.deliverAll();
        engine.broker().truncate(new Partition(Connector.MARKERS, 0), expired);
        createView("");
        assertThat(rows()).containsExactly("a|1|2", "b|1|-2", "b|5|5");
    }

    @Test
    void transactionsWhoseEventsWereCompactedArePassedOver() {
        engine.broker().deleteTopic(Connector.topicOf("b"));
        engine.broker().createTopic(Connector.topicOf("b"), 1, Map.of("cleanup.policy", "compact"));
        IntStream.rangeClosed(1, 3).forEach(this::move);
        connector.deliverAll();
        engine.broker().compact();
        createView("");
        assertThat(rows()).containsExactly("a|1|3", "b|1|-3");
    }

    @Test
    void markersMayLieInSeveralPartitions() {
        engine.broker().addPartitions(Connector.MARKERS, 2);
        createView("");
        IntStream.rangeClosed(1, 20).forEach(this::move);
        connector.deliverAll();
        move(21);
        deliverAllBut(Connector.topicOf("a"));
        assertThat(rows()).containsExactly("a|1|20", "b|1|-20");
    }

    @Test
    void aTableOfDiffsAdvancesByTheEpochsOfItsSink() {
        engine.createTopic("diffs", 2);
        engine.execute(
                "CREATE TABLE d (n int) WITH (topic = 'diffs', envelope = 'diff'); CREATE MATERIALIZED VIEW v AS SELECT * FROM d");
        BiConsumer<Integer, String> send =
                (partition, json) -> engine.produce("diffs", partition, null, Feed.bytes(json));
        for (int epoch = 1; epoch <= 2; epoch++) {
            send.accept(0, "{'epoch':%1$s,'diff':1,'row':{'n':%1$s}}".formatted(epoch));
            send.accept(1, "{'epoch':%1$s,'diff':1,'row':{'n':-%1$s}}".formatted(epoch));
            send.accept(0, "{'epoch':%s,'complete':true,'partitions':2}".formatted(epoch));
            if (epoch == 1) {
                send.accept(1, "{'epoch':1,'complete':true,'partitions':2}");
            }
        }
        assertThat(rows()).isEqualTo(feed.rows("SELECT * FROM d")).containsExactly("-1", "1");
        assertThat(waitsFor()).hasValue("transaction '2' is not whole: it has not ended in the partitions [1]");
        send.accept(1, "{'epoch':2,'complete':true,'partitions':2}");
        assertThat(rows()).isEqualTo(feed.rows("SELECT * FROM d")).hasSize(4);
    }

    @Test
    void markersAndEventsMayHaveARegistrysFraming() {
        createView("");
        byte[] framing = Framing.of(feed.registry.register("any", Registry.Registered.JSON, "{}"));
        BiConsumer<String, String> send = (topic, json) -> engine.produce(
                topic,
                0,
                Feed.bytes("{'id':1}"),
                new ByteWriter(64)
                        .writeRaw(framing, 0, framing.length)
                        .writeRaw(Feed.bytes(json), 0, json.length())
                        .toBytes());
        send.accept(
                Connector.topicOf("a"), "{'op':'c','after':{'id':1,'v':1},'transaction':{'id':'9','total_order':1}}");
        assertThat(rows()).isEmpty();
        send.accept(
                Connector.MARKERS,
                "{'status':'END','id':'9','data_collections':[{'data_collection':'s.a','event_count':1}]}");
        assertThat(rows()).containsExactly("a|1|1");
    }

    @Test
    void theOptionIsOnlyForEnvelopesThatHaveTransactions() {
        assertThatThrownBy(() -> feed.table("(n int)", "transaction_topic = 'db.transaction'"))
                .hasMessageContaining("for envelope 'debezium'");
        assertThatThrownBy(() -> createView(", transaction_topic = 'nowhere'"))
                .hasMessageContaining("topic \"nowhere\" does not exist");
    }
}
