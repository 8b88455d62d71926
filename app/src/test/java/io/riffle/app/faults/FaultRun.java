package io.riffle.app.faults;

import io.riffle.app.harness.Brokers;
import io.riffle.app.harness.Client;
import io.riffle.app.harness.RiffleProcess;
import io.riffle.app.harness.Topics;
import io.riffle.compaction.catalog.Catalogs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.utils.Utils;
import tools.jackson.databind.JsonNode;

/**
 * Instances and brokers as real processes on loopback, under the {@link Bank}'s load and its {@link Customers}, to which
 * faults are done, alone or a few at once.
 */
public final class FaultRun implements AutoCloseable {
    /** What can be done to the cluster. Each leaves it with as many instances as it had. */
    public enum Fault {
        /** An instance is killed, and started again at once. */
        CRASH,
        /** An instance is killed, and started again when the others have taken over. */
        DEATH,
        /** An instance is stopped until the others have taken over, and then goes on. */
        PAUSE,
        /** An instance is killed, and started again with an empty data directory. */
        WIPE,
        /** A new instance is added, and then an old one stops in good order. */
        JOIN,
        /** A broker is killed and started again: the only one at once, and one of several when the others have taken over. */
        BROKER,
        /** An instance is started again with its clock seven minutes off. This needs libfaketime. */
        CLOCK,
        /** A view that has sinks gets a new definition, and an instance is killed around the switch. */
        REPLACE
    }

    private static final Duration RECOVERY = Duration.ofMinutes(3);
    private static final List<String> JAVA_OPTIONS = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g");

    private final Path directory;
    private final Random random;
    private final int standbys;
    private final Consumer<String> report;
    private final RiffleProcess broker;
    private Brokers brokers;
    private String bootstrapServers;
    private final List<RiffleProcess> instances = new CopyOnWriteArrayList<>();
    private final Map<RiffleProcess, Customers> customers = new ConcurrentHashMap<>();
    private final Customers.Tally tally = new Customers.Tally();
    /** The instances to which nothing is being done. */
    private volatile List<RiffleProcess> spared = List.of();

    /** Why fresh reads have failed when they were last tried. */
    private volatile List<JsonNode> refusals = List.of();

    private Topics topics;
    private Bank bank;
    private int launched;
    private int versions;
    private int passing;

    /** An even seed gives each bucket a standby. */
    public FaultRun(Path directory, long seed, Consumer<String> report) {
        this.standbys = seed % 2 == 0 ? 1 : 0;
        this.directory = directory;
        this.random = new Random(seed);
        this.report = report;
        this.broker = new RiffleProcess(directory.resolve("broker"), JAVA_OPTIONS, "serve", "--riffle.prefix=_broker");
    }

    /** A single broker is the embedded one. With several, views also come and go. */
    public void start(int count, int brokerCount) throws Exception {
        brokers = brokerCount == 1 ? null : new Brokers(directory.resolve("brokers"), brokerCount);
        bootstrapServers = brokers == null ? broker.start().bootstrapServers() : brokers.bootstrapServers();
        topics = new Topics(bootstrapServers);
        await(
                "all brokers",
                () -> topics.admin()
                        .describeCluster()
                        .nodes()
                        .toCompletionStage()
                        .handle((nodes, failure) -> nodes != null && nodes.size() == brokerCount)
                        .toCompletableFuture()
                        .join());
        bank = new Bank(topics, random.nextLong());
        for (int each = 0; each < count; each++) {
            launch();
        }
        for (RiffleProcess instance : instances) {
            instance.awaitReady();
        }
        instances.get(0).client().sql(Bank.DEFINITIONS);
        awaitAll();
        bank.start();
        instances.forEach(this::visit);
    }

    public List<Client> clients() {
        return instances.stream().map(RiffleProcess::client).toList();
    }

    private synchronized RiffleProcess launch() throws IOException {
        Path lake = Files.createDirectories(Catalogs.defaultDatabase(directory).getParent());
        RiffleProcess instance = new RiffleProcess(
                directory.resolve("instance-" + launched++),
                JAVA_OPTIONS,
                "serve",
                "--bootstrap-servers=" + bootstrapServers,
                "--riffle.threads=1",
                "--riffle.standby-replicas=" + standbys,
                "--riffle.read-timeout=20s",
                "--riffle.iceberg.catalog.uri=jdbc:sqlite:" + Catalogs.defaultDatabase(directory),
                "--riffle.iceberg.catalog.jdbc.schema-version=V1",
                "--riffle.iceberg.catalog.warehouse=" + lake.resolve("warehouse"));
        instances.add(instance);
        return instance.launch();
    }

    private synchronized void visit(RiffleProcess instance) {
        Customers own = new Customers(instance.client(), tally);
        customers.put(instance, brokers == null ? own : own.defining("passing_" + ++passing));
    }

    /**
     * Does some faults within a few seconds of each other, each to another process, and returns once every instance gives fresh answers
     * again. They must be of different kinds, and spare an instance.
     */
    public void inflict(Fault... faults) throws Exception {
        Thread.sleep(1000 + random.nextInt(2000));
        List<RiffleProcess> left = new ArrayList<>(instances);
        Collections.shuffle(left, random);
        long start = System.nanoTime();
        List<FutureTask<String>> all = new ArrayList<>();
        for (Fault fault : faults) {
            RiffleProcess victim = fault == Fault.BROKER ? broker : left.remove(0);
            long delayMillis = all.isEmpty() ? 0 : random.nextInt(4000);
            all.add(new FutureTask<>(() -> {
                Thread.sleep(delayMillis);
                inflict(fault, victim);
                return fault + " of " + victim.dataDir().getFileName();
            }));
        }
        spared = left;
        all.forEach(each -> new Thread(each).start());
        List<String> done = new ArrayList<>();
        for (FutureTask<String> each : all) {
            done.add(each.get());
        }
        awaitAll();
        report.accept("%s: all answer again after %.1f s".formatted(String.join(", ", done), seconds(start)));
    }

    private void inflict(Fault fault, RiffleProcess victim) throws Exception {
        long start = System.nanoTime();
        switch (fault) {
            case CRASH -> restart(victim);
            case DEATH -> {
                Outage outage = outage();
                victim.kill();
                awaitOthers(start);
                report.accept("  /rows was away for %.1f s".formatted(outage.end()));
                victim.start();
            }
            case PAUSE -> {
                victim.signal("STOP");
                awaitOthers(start);
                Thread.sleep(Math.max(0, 16_000 - (System.nanoTime() - start) / 1_000_000));
                victim.signal("CONT");
            }
            case WIPE -> {
                victim.kill();
                Utils.delete(victim.dataDir().resolve("state").toFile());
                victim.start();
            }
            case JOIN -> replaceInstance(victim);
            case BROKER -> restartBroker();
            case CLOCK -> {
                victim.environment().putAll(wrongClock(random.nextBoolean() ? "+7m" : "-7m"));
                restart(victim);
            }
            case REPLACE -> replaceView(victim);
        }
    }

    private static void restart(RiffleProcess process) throws IOException, InterruptedException {
        process.kill();
        process.start();
    }

    private void restartBroker() throws Exception {
        if (brokers == null) {
            restart(broker);
            return;
        }
        int node = random.nextInt(brokers.size());
        brokers.kill(node);
        Thread.sleep(2000);
        awaitFresh(spared);
        brokers.start(node);
        await(
                "all replicas",
                () -> topics.admin()
                        .listTopics(new ListTopicsOptions().listInternal(true))
                        .names()
                        .toCompletionStage()
                        .thenCompose(names -> topics.admin()
                                .describeTopics(names)
                                .allTopicNames()
                                .toCompletionStage())
                        .handle((all, failure) -> all != null
                                && all.values().stream()
                                        .flatMap(topic -> topic.partitions().stream())
                                        .allMatch(partition -> partition.isr().size()
                                                == partition.replicas().size()))
                        .toCompletableFuture()
                        .join());
    }

    private Outage outage() {
        return new Outage(spared.stream().map(RiffleProcess::client).toList());
    }

    private void replaceInstance(RiffleProcess old) throws Exception {
        RiffleProcess added = launch().awaitReady();
        visit(added);
        awaitFresh(List.of(added));
        // A new instance needs some time to copy the tasks that it stands by for.
        Thread.sleep(standbys * 10_000L);
        Outage outage = outage();
        Check.that(old.stop(), "an instance must stop when asked", old.log());
        instances.remove(old);
        awaitFresh(spared);
        report.accept("  /rows was away for %.1f s".formatted(outage.end()));
        customers.remove(old).close();
    }

    private void replaceView(RiffleProcess victim) throws Exception {
        Client other = spared.get(0).client();
        String definition = Bank.balancesAgain(++versions);
        CompletableFuture<Client.Answer> statement = CompletableFuture.supplyAsync(() -> other.trySql(definition));
        Thread.sleep(1000 + random.nextInt(6000));
        restart(victim);
        statement.get().ok();
        await(
                "the new definition",
                () -> other.get("/v1/views/balances").get("sql").asString().equals(definition.strip()));
    }

    private static Map<String, String> wrongClock(String offset) throws IOException {
        try (Stream<Path> found =
                Files.find(Path.of("/usr/lib"), 3, (path, attributes) -> path.endsWith("libfaketimeMT.so.1"))) {
            Path library =
                    found.findFirst().orElseThrow(() -> new IllegalStateException("libfaketime is not installed"));
            return Map.of(
                    "LD_PRELOAD",
                    library.toString(),
                    "FAKETIME",
                    offset,
                    "FAKETIME_DONT_FAKE_MONOTONIC",
                    "1",
                    "FAKETIME_FORCE_MONOTONIC_FIX",
                    "0");
        }
    }

    private void awaitOthers(long start) throws InterruptedException {
        awaitFresh(spared);
        report.accept("  the others have taken over after %.1f s".formatted(seconds(start)));
    }

    private void awaitAll() throws InterruptedException {
        awaitFresh(instances);
    }

    private void awaitFresh(List<RiffleProcess> some) throws InterruptedException {
        await("a fresh answer of every view", () -> {
            List<CompletableFuture<Client.Answer>> reads = new ArrayList<>();
            for (RiffleProcess instance : some) {
                Client client = instance.client();
                Customers.VIEWS.forEach(view -> reads.add(CompletableFuture.supplyAsync(
                        () -> client.tryGet("/v1/views/" + view + "/rows?_fresh=true&_limit=1"),
                        work -> new Thread(work).start())));
            }
            List<JsonNode> refused = reads.stream()
                    .map(CompletableFuture::join)
                    .filter(answer -> answer.status() != 200)
                    .map(Client.Answer::body)
                    .toList();
            refusals = refused;
            return refused.isEmpty();
        });
    }

    private void await(String what, BooleanSupplier condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(RECOVERY);
        while (!condition.getAsBoolean()) {
            rethrow();
            Check.that(Instant.now().isBefore(deadline), what + " must come in time", refusals);
            Thread.sleep(100);
        }
        rethrow();
    }

    private void rethrow() {
        if (!tally.failures.isEmpty()) {
            throw new AssertionError("a customer saw what cannot be", tally.failures.peek());
        }
    }

    private static double seconds(long sinceNanos) {
        return (System.nanoTime() - sinceNanos) / 1e9;
    }

    /** Ends the load, and compares the views at every instance and all sinks with recomputation. */
    public void audit() throws Exception {
        for (Customers each : customers.values()) {
            each.close();
        }
        Bank.Books books = bank.closeBooks();
        awaitAll();
        for (Client client : clients()) {
            Check.equal("balances", rows(client, "balances"), books.balances());
            Check.equal("regions", rows(client, "regions"), books.regions());
            Check.equal("leaders", rows(client, "leaders"), books.leaders());
        }
        Client client = clients().get(0);
        long counted = client.sql("SELECT n FROM counter").at("/rows/0/0").asLong() - tally.increments.sum();
        Check.that(
                counted >= 0 && counted <= tally.doubtfulIncrements.sum(), "no update may be lost or doubled", counted);
        client.awaitSink("diffs", "balances");
        client.awaitSink("lake", "balances");
        client.awaitSink("board", "leaders");
        await(
                "the last alert",
                () -> topics.messages("alerts").size() >= books.large().size());
        Audit audit = new Audit(topics, books);
        audit.upserts();
        audit.appends();
        Check.that(
                tally.reads.sum() > 0
                        && tally.jointReads.sum() > 0
                        && tally.epochs.sum() > 0
                        && tally.increments.sum() > 0,
                "customers must be served",
                "none");
        report.accept(
                "All is right: %d transfers, %d reads and %d of several views (%d put off), %d epochs streamed, %d updates, %d epochs of diffs, %d snapshots"
                        .formatted(
                                books.transfers(),
                                tally.reads.sum(),
                                tally.jointReads.sum(),
                                tally.refusals.sum(),
                                tally.epochs.sum(),
                                tally.increments.sum(),
                                audit.diffs(),
                                audit.lake(directory)));
    }

    private static Set<List<Long>> rows(Client client, String view) {
        List<List<Long>> rows = client.sql("SELECT * FROM " + view)
                .get("rows")
                .valueStream()
                .map(Check::row)
                .toList();
        Check.state(view, rows);
        return Set.copyOf(rows);
    }

    @Override
    public void close() throws InterruptedException {
        for (RiffleProcess instance : instances) {
            instance.close();
        }
        for (Customers each : customers.values()) {
            each.close();
        }
        if (bank != null) {
            bank.close();
            topics.close();
        }
        broker.close();
        if (brokers != null) {
            brokers.close();
        }
    }
}
