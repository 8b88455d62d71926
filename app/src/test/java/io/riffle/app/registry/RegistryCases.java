package io.riffle.app.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.app.harness.Client;
import io.riffle.core.time.SystemTime;
import io.riffle.kafka.KafkaCluster;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.RegistryClient;
import io.riffle.serdes.registry.RegistryConnection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The registry's rules, through its routes and with other instances beside the server's. */
public final class RegistryCases {
    private static final String TYPE = "application/vnd.schemaregistry.v1+json";

    private final Client client;

    public RegistryCases(Client client) {
        this.client = client;
    }

    private static String record(String name, String fields) {
        return ("{'type':'record','name':'" + name + "','fields':[" + fields + "]}").replace('\'', '"');
    }

    private Client.Answer post(String path, String schema, Object... references) {
        return client.post(
                "/registry" + path,
                TYPE,
                Client.JSON.writeValueAsString(Map.of("schema", schema, "references", references)));
    }

    private static void assertRefused(Client.Answer answer, int status, int code) {
        assertThat(List.of(answer.status(), answer.body().path("error_code").asInt()))
                .containsExactly(status, code);
    }

    public void subjectsEvolveOnlyCompatibly() {
        String first = record("R", "{'name':'a','type':'int'}");
        String second = record("R", "{'name':'a','type':'long'},{'name':'b','type':'string','default':''}");
        int id = post("/subjects/s-value/versions", first).ok().get("id").asInt();

        assertThat(post("/subjects/other/versions", first.replace(",", " , "))
                        .ok()
                        .get("id")
                        .asInt())
                .isEqualTo(id);
        assertThat(post("/subjects/s-value/versions?normalize=False", second)
                        .ok()
                        .get("version")
                        .asInt())
                .isEqualTo(2);
        assertThat(post("/subjects/s-value", first).ok().get("version").asInt()).isEqualTo(1);
        assertThat(client.get("/registry/subjects/s-value/versions/latest")
                        .get("schema")
                        .asString())
                .isEqualTo(second);
        assertThat(post("/compatibility/subjects/s-value/versions/latest", first)
                        .ok()
                        .get("is_compatible")
                        .asBoolean())
                .isFalse();
        assertRefused(post("/subjects/s-value/versions", record("R", "{'name':'c','type':'int'}")), 409, 409);
        assertRefused(post("/subjects/s-value/versions", record("R", "{'name':'c','type':'Nope'}")), 422, 42201);
        assertRefused(client.tryGet("/registry/subjects/nope/versions"), 404, 40401);
        assertRefused(client.tryGet("/registry/subjects/s-value/versions/3"), 404, 40402);
        assertRefused(client.tryGet("/registry/schemas/ids/9999"), 404, 40403);
        assertRefused(client.tryGet("/registry/associations/resources/-/s?resourceType=topic"), 404, 404);
    }

    public void riffleOwnClientFollowsReferences(String url) {
        String money = record("Money", "{'name':'cents','type':'long'}");
        post("/subjects/money/versions", money).ok();
        post(
                        "/subjects/paid-value/versions",
                        record("Paid", "{'name':'sum','type':'Money'}"),
                        Map.of("name", "Money", "subject", "money", "version", 1))
                .ok();
        Registry remote = new RegistryClient(
                new RegistryConnection(List.of(url + "/registry"), null, null, Duration.ofSeconds(30)));

        assertThat(remote.latest("paid-value").orElseThrow().dependencies()).containsExactly(money);
        assertThat(remote.latest("nope")).isEmpty();
        assertThat(remote.find(Set.of(9999))).isEmpty();
        assertThatThrownBy(() -> remote.register("money", "\"int\""))
                .hasMessageContaining("refuses the schema for subject \"money\"");
    }

    public void instancesNeverGiveOneIdToTwoSchemas(String bootstrapServers) {
        try (SystemTime time = new SystemTime();
                KafkaCluster cluster =
                        new KafkaCluster(Map.of("bootstrap.servers", bootstrapServers), Optional.empty(), time);
                EmbeddedRegistry other = new EmbeddedRegistry(new SchemaLog(cluster, "_riffle-schemas"))) {
            IntFunction<String> schema = number -> record("Raced" + number, "");
            CompletableFuture<List<Integer>> theirs = CompletableFuture.supplyAsync(() -> IntStream.range(0, 4)
                    .mapToObj(number -> other.register("raced" + number, schema.apply(number)))
                    .toList());
            List<Integer> ours = IntStream.range(4, 8)
                    .mapToObj(number -> post("/subjects/raced" + number + "/versions", schema.apply(number))
                            .ok()
                            .get("id")
                            .asInt())
                    .toList();
            List<Integer> ids =
                    Stream.concat(theirs.join().stream(), ours.stream()).toList();

            for (int number = 0; number < ids.size(); number++) {
                int id = ids.get(number);
                assertThat(client.get("/registry/schemas/ids/" + id)
                                .get("schema")
                                .asString())
                        .isEqualTo(schema.apply(number));
                assertThat(other.find(Set.of(id)).get(id).text()).isEqualTo(schema.apply(number));
            }
        }
    }
}
