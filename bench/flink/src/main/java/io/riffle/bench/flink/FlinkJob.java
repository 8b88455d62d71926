package io.riffle.bench.flink;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * Runs a file of statements, of which the last is an INSERT from bounded sources, as a streaming job in a MiniCluster. It
 * prints the seconds from when the job runs until its last checkpoint is committed. Further arguments are settings, as
 * KEY=VALUE.
 */
public final class FlinkJob {
    private FlinkJob() {}

    public static void main(String[] arguments) throws Exception {
        Map<String, String> settings = new HashMap<>();
        for (int index = 1; index < arguments.length; index++) {
            String[] setting = arguments[index].split("=", 2);
            settings.put(setting[0], setting[1]);
        }
        StreamTableEnvironment tables = StreamTableEnvironment.create(
                StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(settings)));
        settings.forEach(tables.getConfig()::set);
        TableResult last = null;
        for (String statement : Files.readString(Path.of(arguments[0])).split(";\\s*\n")) {
            last = tables.executeSql(statement);
        }
        JobClient job = last.getJobClient().orElseThrow();
        while (job.getJobStatus().get().ordinal() < JobStatus.RUNNING.ordinal()) {
            Thread.sleep(5);
        }
        long start = System.nanoTime();
        job.getJobExecutionResult().get();
        System.out.println((System.nanoTime() - start) / 1e9);
        System.exit(0);
    }
}
