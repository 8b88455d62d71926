package io.riffle.bench.speed;

import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;

/** A workload as statements and settings for Flink. */
record FlinkScript(Workload workload, String broker, String output) {
    String statements() {
        StringJoiner script = new StringJoiner(";\n");
        for (Workload.Input input : workload.inputs()) {
            String options = "'scan.bounded.mode' = 'latest-offset', 'properties.max.poll.records' = '10000'"
                    + (input.key().isEmpty() ? ", 'scan.startup.mode' = 'earliest-offset'" : "");
            script.add(table(
                    input.name(), input.columns() + workload.watermarkOf(input), input.key(), input.topic(), options));
        }
        script.add(table("written", workload.columns(), workload.key(), output, """
                'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '%s',
                'properties.transaction.timeout.ms' = '600000', 'properties.compression.type' = 'lz4',
                'properties.batch.size' = '262144', 'properties.linger.ms' = '100'""".formatted(output)));
        return script.add("INSERT INTO written " + workload.flinkQuery()).toString();
    }

    private String table(String name, String columns, String key, String topic, String options) {
        return "CREATE TABLE %s (%s%s) WITH ('topic' = '%s', 'properties.bootstrap.servers' = '%s', %s, %s)"
                .formatted(
                        name,
                        columns.replace("double precision", "double").replace(" text", " string"),
                        key.isEmpty() ? "" : ", PRIMARY KEY (" + key + ") NOT ENFORCED",
                        topic,
                        broker,
                        key.isEmpty()
                                ? "'connector' = 'kafka', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'"
                                : "'connector' = 'upsert-kafka', 'key.format' = 'json', 'value.format' = 'json',"
                                        + " 'value.json.timestamp-format.standard' = 'ISO-8601'",
                        options);
    }

    List<String> settings(String backend, int checkpointSeconds, Path directory) {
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
