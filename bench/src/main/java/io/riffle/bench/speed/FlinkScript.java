package io.riffle.bench.speed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * A workload as statements and settings for Flink.
 *
 * @param isBounded whether the job ends where the topics do when it starts
 */
record FlinkScript(Workload workload, String broker, String output, boolean isBounded) {
    private static final String TIMES = "json.timestamp-format.standard' = 'ISO-8601'";
    private static final String APPENDS = "'connector' = 'kafka', 'format' = 'json', '" + TIMES;
    private static final String EVENTS = "'connector' = 'kafka', 'format' = 'debezium-json'";
    private static final String UPSERTS =
            "'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json', 'value." + TIMES;

    /** What {@code java} takes to run it on an engine such as {@code flink-hashmap-1s}. */
    List<String> arguments(String engine, Path directory) throws IOException {
        String[] variant = engine.split("-");
        List<String> arguments = new ArrayList<>(List.of(
                "-cp",
                "bench/flink/target/classes:"
                        + Files.readString(Path.of("bench/flink/target/classpath"))
                                .strip(),
                "io.riffle.bench.flink.FlinkJob",
                Files.writeString(directory.resolve("job.sql"), statements()).toString()));
        arguments.addAll(settings(variant[1], Integer.parseInt(variant[2].replace("s", "")), directory));
        return arguments;
    }

    private String statements() {
        StringJoiner script = new StringJoiner(";\n");
        for (Workload.Input input : workload.inputs()) {
            boolean isUpserted = !input.key().isEmpty() && !input.isDebezium();
            String options = (isUpserted ? UPSERTS : input.isDebezium() ? EVENTS : APPENDS)
                    + ", 'properties.max.poll.records' = '10000'"
                    + (isBounded ? ", 'scan.bounded.mode' = 'latest-offset'" : "")
                    + (isUpserted ? "" : ", 'scan.startup.mode' = 'earliest-offset'");
            script.add(table(
                    input.name(),
                    input.flinkColumns() + workload.watermarkOf(input),
                    input.key(),
                    input.topic(),
                    options));
        }
        script.add(table("written", workload.columns(), workload.key(), output, """
                %s, 'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '%s',
                'properties.transaction.timeout.ms' = '600000', 'properties.compression.type' = 'lz4',
                'properties.batch.size' = '262144', 'properties.linger.ms' = '100'""".formatted(
                        workload.key().isEmpty() ? APPENDS : UPSERTS, output)));
        return script.add("INSERT INTO written " + workload.flinkQuery()).toString();
    }

    private String table(String name, String columns, String key, String topic, String options) {
        return "CREATE TABLE %s (%s%s) WITH ('topic' = '%s', 'properties.bootstrap.servers' = '%s', %s)"
                .formatted(
                        name,
                        columns.replace("double precision", "double").replace(" text", " string"),
                        key.isEmpty() ? "" : ", PRIMARY KEY (" + key + ") NOT ENFORCED",
                        topic,
                        broker,
                        options);
    }

    private List<String> settings(String backend, int checkpointSeconds, Path directory) {
        return List.of(
                "parallelism.default=2",
                "execution.runtime-mode=STREAMING",
                "restart-strategy.type=none",
                "pipeline.object-reuse=true",
                "state.backend.type=" + backend,
                "state.backend.rocksdb.use-bloom-filter=true",
                "execution.checkpointing.interval=" + checkpointSeconds + "s",
                "execution.checkpointing.incremental=true",
                "execution.checkpointing.dir="
                        + directory.resolve("checkpoints").toUri(),
                "io.tmp.dirs=" + directory,
                "taskmanager.memory.managed.size=2g",
                "table.exec.mini-batch.enabled=true",
                "table.exec.mini-batch.allow-latency=1s",
                "table.exec.mini-batch.size=100000",
                // Where every row has a key of its own, a first phase has nothing to sum.
                "table.optimizer.agg-phase-strategy="
                        + (workload.name().equals("accumulate") ? "ONE_PHASE" : "TWO_PHASE"),
                "table.exec.sink.upsert-materialize=NONE",
                "rest.bind-address=127.0.0.1",
                "rest.address=127.0.0.1",
                "jobmanager.bind-host=127.0.0.1",
                "taskmanager.bind-host=127.0.0.1");
    }
}
