package io.riffle.bench.speed;

import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.bench.engine.Rig;
import io.riffle.core.batch.Hashing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * The processor time of an engine and the broker for each change of a random key, once the view of {@code accumulate} has caught up and the JVM
 * is warm. Both engines commit their output once a second. The rows that the changes lead to are checked in the engine's topic.
 */
final class Steady {
    private static final long KEYS = Long.getLong("keys", 1_000_000);
    private static final int WARM_UP_SECONDS = Integer.getInteger("warm-up", 90);
    private static final int SECONDS = Integer.getInteger("seconds", 15);
    private static final List<Integer> RATES = List.of(10_000, 1000);
    private static final Workload VIEW = Workloads.ALL.get(0);
    private static final String INPUT = VIEW.topics().get(0);

    /** An engine rests once it has taken less than a quarter of a core for so long. */
    private static final Duration REST = Duration.ofSeconds(5);

    private static final int MOST_SECONDS_TO_REST = 600;

    /** State that is larger than this gets a small heap. */
    private static final long MANY_KEYS = 10_000_000;

    /** Microseconds. The JVMs' compilers go on for many minutes at these rates, so their time is told apart. */
    private record Cost(double engine, double broker, double compilers) {
        double total() {
            return engine + broker + compilers;
        }

        Cost since(Cost before, int changes) {
            return new Cost(
                    (engine - before.engine) / changes,
                    (broker - before.broker) / changes,
                    (compilers - before.compilers) / changes);
        }
    }

    private final Rig rig;
    private final Topics topics;
    private final SplittableRandom random = new SplittableRandom(8);

    /** For the keys that have changed, how often they have been sent. */
    private final Map<Long, Integer> counts = new HashMap<>();

    private final Set<Long> changedInThisRun = new HashSet<>();

    Steady(Rig rig, Topics topics) {
        this.rig = rig;
        this.topics = topics;
    }

    /** The terms of a key's first, second or later message. */
    private static long[] terms(long key, int number) {
        SplittableRandom values = new SplittableRandom(Hashing.combine(key, number));
        return new long[] {
            1,
            values.nextInt(1_000_000),
            values.nextLong(1_000_000_000_000L),
            values.nextInt(1000),
            values.nextInt(400_000)
        };
    }

    private static String message(long key, int number) {
        long[] terms = terms(key, number);
        return "{\"k\":" + key + ",\"a\":" + terms[1] + ",\"b\":" + terms[2] + ",\"c\":" + terms[3] + ",\"d\":"
                + terms[4] / 4.0 + "}";
    }

    void run(List<String> engines, int rounds) throws Exception {
        topics.create(INPUT, Speed.PARTITIONS);
        LongStream.range(0, KEYS).forEach(row -> topics.send(INPUT, null, message(row * Workloads.SHUFFLE % KEYS, 0)));
        topics.flush();
        int runs = 0;
        for (String engine : engines) {
            if (engine.endsWith("-1s") || Speed.isRiffle(engine)) {
                String output = "steady-" + runs++;
                topics.create(output, Speed.PARTITIONS);
                if (Speed.isRiffle(engine)) {
                    riffle(engine, output, rounds);
                } else {
                    flink(engine, output, rounds);
                }
            }
        }
        topics.admin().deleteTopics(List.of(INPUT)).all().get();
    }

    private void riffle(String engine, String output, int rounds) throws Exception {
        rig.useJar(Optional.of(engine).filter(Rig.otherJars()::contains));
        try (RiffleProcess server = rig.server(KEYS > MANY_KEYS ? "512m" : "4g")) {
            Speed.createTables(server.client(), VIEW, true, false);
            server.client()
                    .sql(
                            "CREATE MATERIALIZED VIEW v AS %s; CREATE SINK s FROM v WITH (topic = '%s', key = 'k', commit_interval = '1s')"
                                    .formatted(VIEW.query(), output));
            measure(engine, server.handle(), output, rounds);
            Rig.report("  peak RSS %d MB", Rig.peakMegabytes(server));
        }
    }

    private void flink(String engine, String output, int rounds) throws Exception {
        Path directory = Files.createDirectory(rig.directory().resolve(output));
        Process job = Speed.start(
                new FlinkScript(VIEW, rig.broker(), output, false).arguments(engine, directory),
                directory.resolve("errors.log"));
        try {
            measure(engine, job.toHandle(), output, rounds);
        } finally {
            job.destroyForcibly().waitFor();
        }
    }

    private void measure(String engine, ProcessHandle process, String output, int rounds) throws Exception {
        long start = System.nanoTime();
        long filled = Output.lastGrowthNanos(
                topics.admin(), output, Duration.ofSeconds(5), written -> written >= KEYS || !process.isAlive());
        Rig.report("  the backfill took %.0f s", (filled - start) / 1e9);
        forget(output);
        awaitRest(process);
        changedInThisRun.clear();
        send(RATES.get(0), WARM_UP_SECONDS);
        Map<Integer, List<Cost>> costs = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            for (int rate : RATES) {
                send(rate, 2);
                Cost before = costSoFar(process);
                send(rate, SECONDS);
                costs.computeIfAbsent(rate, unused -> new ArrayList<>())
                        .add(costSoFar(process).since(before, rate * SECONDS));
            }
        }
        long sentAt = System.nanoTime();
        long doneAt = Output.lastGrowthNanos(topics.admin(), output, Duration.ofSeconds(4), written -> true);
        check(output);
        costs.forEach((rate, all) -> {
            all.sort(Comparator.comparingDouble(Cost::total));
            Cost median = all.get(all.size() / 2);
            Rig.report(
                    "steady on %s, %d keys, %d changes/s: %.0f microseconds a change: the engine %.0f, the broker %.0f, and their compilers %.0f",
                    engine, KEYS, rate, median.total(), median.engine(), median.broker(), median.compilers());
        });
        Rig.report("  the last change was written after %.1f s", (doneAt - sentAt) / 1e9);
    }

    /** What an engine still merges of its backfill is no cost of the changes. */
    private static void awaitRest(ProcessHandle engine) throws InterruptedException {
        Duration before;
        Duration now = engine.info().totalCpuDuration().orElseThrow();
        long waited = 0;
        do {
            Thread.sleep(REST.toMillis());
            before = now;
            now = engine.info().totalCpuDuration().orElseThrow();
            waited += REST.toSeconds();
        } while (now.minus(before).compareTo(REST.dividedBy(4)) > 0 && waited < MOST_SECONDS_TO_REST);
        Rig.report("  it was busy for %d s more after its backfill", waited - REST.toSeconds());
    }

    private Cost costSoFar(ProcessHandle engine) throws IOException {
        Duration ofEngine = Rig.compilerTime(engine);
        Duration ofBroker = Rig.compilerTime(rig.brokerProcess());
        return new Cost(
                engine.info().totalCpuDuration().orElseThrow().minus(ofEngine).toNanos() / 1e3,
                rig.brokerTime().minus(ofBroker).toNanos() / 1e3,
                ofEngine.plus(ofBroker).toNanos() / 1e3);
    }

    private void forget(String topic) throws Exception {
        Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
        for (int partition = 0; partition < Speed.PARTITIONS; partition++) {
            latest.put(new TopicPartition(topic, partition), OffsetSpec.latest());
        }
        Map<TopicPartition, RecordsToDelete> all = new HashMap<>();
        topics.admin()
                .listOffsets(latest)
                .all()
                .get()
                .forEach((partition, end) -> all.put(partition, RecordsToDelete.beforeOffset(end.offset())));
        topics.admin().deleteRecords(all).all().get();
    }

    private void send(int perSecond, int seconds) {
        try (KafkaProducer<String, String> producer =
                topics.producer(Map.of("linger.ms", 10, "batch.size", 256 << 10, "compression.type", "lz4"))) {
            long start = System.nanoTime();
            for (int sent = 0; sent < perSecond * seconds; sent++) {
                while (System.nanoTime() < start + sent * 1_000_000_000L / perSecond) {
                    LockSupport.parkNanos(2_000_000);
                }
                long key = random.nextLong(KEYS);
                int number = counts.merge(key, 2, (before, unused) -> before + 1) - 1;
                changedInThisRun.add(key);
                producer.send(new ProducerRecord<>(INPUT, sent % Speed.PARTITIONS, null, message(key, number)));
            }
        }
    }

    private void check(String output) {
        Digest expected = new Digest();
        for (long key : changedInThisRun) {
            long[] sums = new long[5];
            for (int number = 0; number < counts.getOrDefault(key, 0); number++) {
                long[] terms = terms(key, number);
                for (int term = 0; term < sums.length; term++) {
                    sums[term] += terms[term];
                }
            }
            expected.add(key, sums[0], sums[1], sums[2], sums[3], sums[4] / 4.0);
        }
        Rig.check(Digest.ofTopic(topics, output), expected);
    }
}
