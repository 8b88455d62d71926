package io.riffle.bench.engine;

import io.riffle.bench.speed.Speed;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.openjdk.jmh.Main;

/** Runs the benchmark that its first argument names. */
public final class Benchmarks {
    @FunctionalInterface
    private interface Benchmark {
        void run(Rig rig) throws Exception;
    }

    private static final Map<String, Benchmark> ALL = new TreeMap<>(Map.<String, Benchmark>ofEntries(
            Map.entry("many-views", ManyViews::run),
            Map.entry("figures", FigureCost::run),
            Map.entry("neighbours", Neighbours::run),
            Map.entry("shared-table", Sharing::table),
            Map.entry("indexes", Sharing::indexes),
            Map.entry("chain", Sharing::chain),
            Map.entry("upgrade", Upgrade::run),
            Map.entry("budgets", Budgets::run),
            Map.entry("soak", Soak::run),
            Map.entry("start", Start::run),
            Map.entry("sink-writes", SinkWrites::run),
            Map.entry("new-sink", NewSink::run),
            Map.entry("messages", rig -> MessageCounts.run()),
            Map.entry("space", Aggregates::space),
            Map.entry("many-groups", Aggregates::manyGroups),
            Map.entry("freshness", UnderLoad::freshness),
            Map.entry("look-ups", LookUps::run),
            Map.entry("subscribers", Subscribers::run),
            Map.entry("inserts", OwnTables::inserts),
            Map.entry("updates", OwnTables::updates),
            Map.entry("small-transactions", SourceTransactions::small),
            Map.entry("large-transaction", SourceTransactions::large),
            Map.entry("large-state", UnderLoad::largeState),
            Map.entry("iam-login", IamLogin::run),
            Map.entry("idle", Liveness::idle),
            Map.entry("distinct-on", DistinctOn::run),
            Map.entry("pre-hashed", Exchanges::preHashed),
            Map.entry("rows-per-message", Exchanges::rowsPerMessage),
            Map.entry("leader", rig -> LeaderDeletes.run()),
            Map.entry("expiry", Recipes::run),
            Map.entry("expiry-by-now", Expiry::run),
            Map.entry("percentiles", rig -> PercentileChanges.run()),
            Map.entry("window-appends", rig -> WindowAppends.run())));

    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {
        String name = arguments.length == 0 ? "" : arguments[0];
        if (name.equals("jmh")) {
            Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
            return;
        }
        if (name.equals("speed")) {
            Speed.run(List.of(arguments).subList(1, arguments.length));
            return;
        }
        if (name.equals("simulate")) {
            Simulations.run(
                    arguments.length > 2 ? Long.parseLong(arguments[2]) : 0,
                    arguments.length > 1 ? Integer.parseInt(arguments[1]) : 5000);
            return;
        }
        if (name.equals("fuzz")) {
            Fuzzing.run(
                    arguments.length > 1 ? Integer.parseInt(arguments[1]) : 600,
                    List.of(arguments).subList(Math.min(2, arguments.length), arguments.length));
            return;
        }
        if (name.equals("faults")) {
            Faults.run(
                    arguments.length > 1 ? Long.parseLong(arguments[1]) : 1,
                    arguments.length > 2 ? Integer.parseInt(arguments[2]) : 32);
            return;
        }
        Benchmark benchmark = ALL.get(name);
        if (benchmark == null) {
            System.err.println("Benchmarks: " + String.join(", ", ALL.keySet())
                    + ", console, jmh, speed [WORKLOAD...] [ENGINE...] [ROUNDS], faults [SEED [COUNT]], simulate [SEEDS [FIRST]],"
                    + " fuzz [SECONDS [TARGET...]]. Further arguments are options for the server's JVM.");
            System.exit(2);
            return;
        }
        try (Rig rig = new Rig(List.of(arguments).subList(1, arguments.length))) {
            benchmark.run(rig);
        }
    }
}
