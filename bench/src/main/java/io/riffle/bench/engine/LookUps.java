package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.engine.conformance.Postgres;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Look-ups of random rows among a million that change a thousand times a second, beside those of PostgreSQL and of other jars. */
final class LookUps {

    private static final int ROWS = 1_000_000;
    private static final int CHANGES = 1000;
    private static final int CLIENTS = 4;
    private static final int SECONDS = Integer.getInteger("seconds", 20);

    /** For each server and protocol. The clients leave the compiler little of two cores. */
    private static final int WARM_UP_SECONDS = 5 * SECONDS;

    private static final String PICK = "\\set k random(0, " + (ROWS - 1) + ")\n";

    /** The key is {@code id}, and {@code other} has an index. A failing {@code \gset} would show a row that is not found. */
    private static final String BY_KEY = PICK + "SELECT * FROM v WHERE id = :k \\gset";

    private static final String BY_INDEX = PICK + "SELECT * FROM v WHERE other = :k \\gset";

    private LookUps() {}

    static void run(Rig rig) throws Exception {
        try (Postgres postgres = new Postgres(Pgbench.programs())) {
            postgres.execute("CREATE TABLE v (id int PRIMARY KEY, other int, amount int, note text)");
            postgres.execute("INSERT INTO v SELECT n, " + (ROWS - 1) + " - n, 0, 'row ' || n FROM generate_series(0, "
                    + (ROWS - 1) + ") n");
            postgres.execute("VACUUM ANALYZE v");
            Pgbench pgbench = new Pgbench(rig.directory(), postgres.port(), "");
            pgbench.run(BY_KEY, CLIENTS, 3);
            Rig.report("PostgreSQL by key, with no changes: %s", pgbench.run(BY_KEY, CLIENTS, SECONDS));
        }
        measure(rig, "riffle", true);
        for (String jar : Rig.otherJars()) {
            rig.useJar(Optional.of(jar));
            measure(rig, jar, false);
        }
    }

    private static void measure(Rig rig, String name, boolean isThisJar) throws Exception {
        Topics topics = rig.topics(rig.broker());
        String topic = "rows" + Rig.otherJars().indexOf(name);
        topics.create(topic, Ingest.PARTITIONS);
        LongStream.range(0, ROWS).forEach(each -> send(topics, topic, each * Aggregates.SHUFFLE % ROWS, 0));
        topics.flush();
        ScheduledExecutorService changer = Executors.newSingleThreadScheduledExecutor();
        try (RiffleProcess server = rig.server("2g")) {
            Client client = server.client();
            client.sql("CREATE TABLE t (id int PRIMARY KEY, other int, amount int, note text) WITH (topic = '" + topic
                    + "')");
            Rig.timeView(client, "v", "SELECT * FROM t");
            Random random = new Random(1);
            changer.scheduleAtFixedRate(
                    () -> random.ints(CHANGES / 100, 0, ROWS).forEach(id -> send(topics, topic, id, random.nextInt())),
                    0,
                    10,
                    TimeUnit.MILLISECONDS);
            if (isThisJar) {
                client.sql("CREATE INDEX ON v (other)");
                while (client.rows("SHOW INDEXES").contains("starting")) {
                    Thread.sleep(500);
                }
                Pgbench pgbench = new Pgbench(rig.directory(), server.pgPort(), "-c riffle.read=latest");
                pgbench.run(BY_KEY + "\n" + BY_INDEX, CLIENTS, WARM_UP_SECONDS);
                Rig.report("%s by key: %s", name, pgbench.run(BY_KEY, CLIENTS, SECONDS));
                Rig.report("%s by index: %s", name, pgbench.run(BY_INDEX, CLIENTS, SECONDS));
            }
            Rig.report(
                    "%s, GET of /rows: %s",
                    name,
                    overHttp(
                            server,
                            WARM_UP_SECONDS,
                            id -> "GET /v1/views/v/rows?id=" + id + " HTTP/1.1\r\nHost: localhost\r\n\r\n"));
            Rig.report(
                    "%s, POST of /sql: %s",
                    name, overHttp(server, SECONDS, id -> {
                        String body = "{\"sql\":\"SELECT * FROM v WHERE id = $1\",%s\"parameters\":[%s]}"
                                .formatted(isThisJar ? "\"read\":\"latest\"," : "", id);
                        return "POST /v1/sql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
                                + body.length() + "\r\n\r\n" + body;
                    }));
        } finally {
            changer.shutdownNow();
        }
    }

    private static void send(Topics topics, String topic, long id, int amount) {
        topics.send(
                topic,
                Long.toString(id),
                "{\"other\":%s,\"amount\":%s,\"note\":\"row %s\"}".formatted(ROWS - 1 - id, amount, id));
    }

    private static Pgbench.Outcome overHttp(RiffleProcess server, int warmUpSeconds, IntFunction<String> request) {
        long from = System.nanoTime() + TimeUnit.SECONDS.toNanos(warmUpSeconds);
        List<CompletableFuture<LongStream>> readers = IntStream.range(0, CLIENTS)
                .mapToObj(seed -> CompletableFuture.supplyAsync(
                        () -> read(URI.create(server.url()).getPort(), request, new Random(seed), from),
                        work -> new Thread(work).start()))
                .toList();
        long[] nanos = readers.stream().flatMapToLong(CompletableFuture::join).toArray();
        return new Pgbench.Outcome((double) nanos.length / SECONDS, nanos);
    }

    /** A real client of HTTP would take half of the shared cores. Each answer is one line of JSON. */
    private static LongStream read(int port, IntFunction<String> request, Random random, long fromNanos) {
        LongStream.Builder nanos = LongStream.builder();
        long until = fromNanos + TimeUnit.SECONDS.toNanos(SECONDS);
        while (System.nanoTime() < until) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                for (boolean isOpen = true; isOpen && System.nanoTime() < until; ) {
                    int id = random.nextInt(ROWS);
                    long start = System.nanoTime();
                    socket.getOutputStream().write(request.apply(id).getBytes(UTF_8));
                    String line = in.readLine();
                    for (; !line.startsWith("{"); line = in.readLine()) {
                        isOpen &= !line.equals("Connection: close");
                    }
                    if (!line.contains("\"row " + id + "\"")) {
                        throw new IllegalStateException(line);
                    }
                    if (start >= fromNanos) {
                        nanos.add(System.nanoTime() - start);
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return nanos.build();
    }
}
