package io.riffle.app.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.riffle.app.harness.Client;
import io.riffle.app.harness.Programs;
import io.riffle.app.harness.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The alert rules and the dashboard in {@code monitoring/}, and the lag that Kafka's tools see, against a running demo. */
public abstract class MonitoringCases {
    private static final Path FILES = Path.of("../monitoring");

    private final Client client;
    private final String bootstrapServers;

    protected MonitoringCases(String url, String bootstrapServers) {
        this.client = new Client(url);
        this.bootstrapServers = bootstrapServers;
    }

    /** Without promtool on the PATH, the test is skipped. */
    private static void promtool(String... arguments) throws IOException, InterruptedException {
        List<String> command =
                new ArrayList<>(List.of(Programs.onPath("promtool").toString()));
        command.addAll(List.of(arguments));
        Process run = new ProcessBuilder(command)
                .directory(FILES.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(run.getInputStream().readAllBytes(), UTF_8);
        assertThat(run.waitFor()).as(output).isZero();
    }

    @Test
    void theAlertsFireAndClearAsTheirCasesSay() throws Exception {
        promtool("check", "rules", "alerts.yml");
        promtool("test", "rules", "alerts.test.yml");
    }

    @Test
    void theDashboardsQueriesAreValid(@TempDir Path directory) throws Exception {
        List<String> queries =
                Client.JSON.readTree(FILES.resolve("grafana.json")).findValuesAsString("expr");
        List<Map<String, String>> rules = queries.stream()
                .map(query -> Map.of(
                        "record", "panel_" + queries.indexOf(query), "expr", query.replace("$__rate_interval", "1m")))
                .toList();
        Path file = directory.resolve("panels.yml");
        Client.JSON.writeValue(file, Map.of("groups", List.of(Map.of("name", "panels", "rules", rules))));

        assertThat(rules).isNotEmpty();
        promtool("check", "rules", file.toString());
    }

    @Test
    void everyMetricThatTheyNameIsThere() throws IOException {
        String files = Files.readString(FILES.resolve("alerts.yml")).replaceAll("summary: .*", "")
                + Files.readString(FILES.resolve("grafana.json"));
        List<String> named = Pattern.compile("\\b(riffle|jvm|process)_\\w+")
                .matcher(files)
                .results()
                .map(MatchResult::group)
                .toList();
        client.sql(
                "CREATE VIEW regions AS SELECT region FROM customers; CREATE SINK watched FROM regions WITH (topic = 'watched', partitions = 1)");
        try {
            assertThat(named).contains("riffle_sink_unacknowledged_errors");
            await().untilAsserted(() -> assertThat(
                            client.text("/actuator/prometheus").lines().map(line -> line.split("[{ ]")[0]))
                    .containsAll(named));
        } finally {
            client.sql("DROP VIEW regions CASCADE");
        }
    }

    @Test
    void aViewIsAConsumerGroupToKafkasTools() {
        try (Topics topics = new Topics(bootstrapServers)) {
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(topics.admin()
                                    .listConsumerGroupOffsets("_riffle-lag-totals")
                                    .partitionsToOffsetAndMetadata()
                                    .get())
                            .anySatisfy((partition, committed) -> {
                                assertThat(partition.topic()).isEqualTo("shop-orders");
                                assertThat(committed.offset()).isPositive();
                            }));
        }
    }
}
