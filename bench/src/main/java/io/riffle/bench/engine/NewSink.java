package io.riffle.bench.engine;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAdder;

/** The time that a new sink takes to write a view that stands, for this jar and the others. The first of four sinks warms up. */
final class NewSink {
    private static final int ROWS = 2_000_000;
    private static final int ROUNDS = 3;

    private NewSink() {}

    static void run(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create("rows", 4);
        SplittableRandom random = new SplittableRandom(4);
        for (int id = 0; id < ROWS; id++) {
            topics.send(
                    "rows",
                    Integer.toString(id),
                    "{\"id\":" + id + ",\"price\":" + random.nextDouble() + ",\"name\":\"" + random.nextLong() + "\"}");
        }
        topics.flush();
        List<Optional<String>> jars = Rig.allJars();
        for (int jar = 0; jar < jars.size(); jar++) {
            rig.useJar(jars.get(jar));
            try (RiffleProcess server = rig.server("4g")) {
                Client client = server.client();
                client.sql("CREATE TABLE t (id int, price double precision, name text) WITH (topic = 'rows')");
                Rig.timeView(client, "v", "SELECT * FROM t");
                List<Double> seconds = new ArrayList<>();
                for (int round = 0; round <= ROUNDS; round++) {
                    seconds.add(time(client, topics, "out-" + jar + "-" + round));
                }
                Rig.report("%s: %.2f s", jars.get(jar).orElse("riffle"), Rig.median(seconds.subList(1, ROUNDS + 1)));
            }
        }
    }

    private static double time(Client client, Topics topics, String topic) throws Exception {
        topics.create(topic, 4);
        long start = System.nanoTime();
        client.sql("CREATE SINK s FROM v WITH (topic = '" + topic + "', envelope = 'append')");
        client.awaitSink("s", "v");
        double seconds = (System.nanoTime() - start) / 1e9;
        client.sql("DROP SINK s");
        LongAdder written = new LongAdder();
        topics.read(topic, message -> written.increment());
        Rig.check(written, ROWS);
        return seconds;
    }
}
