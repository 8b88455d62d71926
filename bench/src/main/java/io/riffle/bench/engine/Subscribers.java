package io.riffle.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The time from a message until the one subscriber of its key has its change, with ten thousand of them in a heap of 1 GB. */
final class Subscribers {

    private static final int COUNT = 10_000;
    private static final int RATE = 10_000;
    private static final int SECONDS = Integer.getInteger("seconds", 20);
    private static final int WARM_UP_SECONDS = 2 * SECONDS;
    private static final Pattern CHANGE = Pattern.compile("\"diff\":1,\"row\":\\{\"id\":(\\d+),\"n\":(\\d+)}");

    private final Selector selector = Selector.open();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(64 << 10);
    private final int rounds = (WARM_UP_SECONDS + SECONDS) * RATE / COUNT;

    /** For each round and key. Round 0 is the content. */
    private final AtomicLongArray sentAtNanos = new AtomicLongArray((rounds + 1) * COUNT);

    private final long[] delays = new long[(rounds + 1) * COUNT];
    private final int[] next = new int[COUNT];
    private int received;

    private Subscribers() throws IOException {}

    static void run(Rig rig) throws Exception {
        new Subscribers().measure(rig);
    }

    private void measure(Rig rig) throws Exception {
        Topics topics = rig.topics(rig.broker());
        topics.create("counts", Ingest.PARTITIONS);
        IntStream.range(0, COUNT).forEach(id -> topics.send("counts", "" + id, "{\"n\":0}"));
        topics.flush();
        RiffleProcess server = rig.server("1g");
        server.client().sql("CREATE TABLE t (id int PRIMARY KEY, n int) WITH (topic = 'counts')");
        Rig.timeView(server.client(), "v", "SELECT * FROM t");
        long start = System.nanoTime();
        for (int id = 0; id < COUNT; id++) {
            SocketChannel channel = SocketChannel.open(new InetSocketAddress(
                    InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort()));
            channel.write(UTF_8.encode("GET /v1/views/v/changes?id=" + id + " HTTP/1.1\r\nHost: localhost\r\n\r\n"));
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, new StringBuilder());
            readUntil(id - 50);
        }
        readUntil(COUNT);
        Rig.report(
                "%d subscribers have their content after %.1f s; the server has %d threads",
                COUNT, (System.nanoTime() - start) / 1e9, Rig.threads(server));
        Thread sender = new Thread(() -> send(topics));
        sender.setDaemon(true);
        sender.start();
        readUntil(delays.length);
        Rig.report(
                "%d changes a second: %s",
                RATE, UnderLoad.percentiles(LongStream.of(delays).skip((long) COUNT + (long) WARM_UP_SECONDS * RATE)));
        Rig.report("%s MB of the heap are live", Rig.liveMegabytes(server));
    }

    private void send(Topics topics) {
        try (KafkaProducer<String, String> producer = topics.producer(Map.of("linger.ms", 10))) {
            long start = System.nanoTime();
            for (int message = 0; message < rounds * COUNT; message++) {
                long due = start + message * 1_000_000_000L / RATE;
                if (due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(2_000_000);
                }
                sentAtNanos.set(COUNT + message, Math.min(due, System.nanoTime()));
                producer.send(
                        new ProducerRecord<>("counts", "" + message % COUNT, "{\"n\":" + (1 + message / COUNT) + "}"));
            }
        }
    }

    private void readUntil(int wanted) throws IOException {
        long giveUpAt = System.nanoTime() + TimeUnit.SECONDS.toNanos(60 + WARM_UP_SECONDS + SECONDS);
        while (received < wanted) {
            Rig.check(System.nanoTime() < giveUpAt, true);
            selector.select(1000);
            for (SelectionKey key : selector.selectedKeys()) {
                StringBuilder text = (StringBuilder) key.attachment();
                if (((SocketChannel) key.channel()).read(buffer.clear()) < 0
                        || text.append(UTF_8.decode(buffer.flip())).indexOf("\"code\"") >= 0) {
                    throw new IllegalStateException("a subscription has ended: " + text);
                }
                take(text);
            }
            selector.selectedKeys().clear();
        }
    }

    /** A change stands for all earlier ones of its key that an epoch has summed up. */
    private void take(StringBuilder text) {
        long now = System.nanoTime();
        for (Matcher change = CHANGE.matcher(text); change.find(); ) {
            int id = Integer.parseInt(change.group(1));
            for (; next[id] <= Integer.parseInt(change.group(2)); received++) {
                int place = next[id]++ * COUNT + id;
                delays[place] = now - sentAtNanos.get(place);
            }
        }
        text.delete(0, text.lastIndexOf("\n") + 1);
    }
}
