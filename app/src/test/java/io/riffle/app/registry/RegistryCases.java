package io.riffle.app.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.riffle.app.harness.Client;
import io.riffle.core.time.SystemTime;
import io.riffle.kafka.KafkaCluster;
import io.riffle.serdes.protobuf.ProtoFiles;
import io.riffle.serdes.registry.Registry;
import io.riffle.serdes.registry.RegistryClient;
import io.riffle.serdes.registry.RegistryConnection;
import io.riffle.serdes.registry.SchemaId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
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
                        reference("Money", "money", 1))
                .ok();
        Registry remote = remote(url);

        assertThat(remote.latest("paid-value").orElseThrow().dependencies())
                .containsExactly(new Registry.Dependency("Money", money));
        assertThat(remote.latest("nope")).isEmpty();
        assertThat(remote.find(Set.of(SchemaId.of("paid-value", 9999)))).isEmpty();
        assertThatThrownBy(() -> remote.register("money", "AVRO", "\"int\""))
                .hasMessageContaining("refuses the schema for subject \"money\"");
    }

    /** As in Confluent's, the first reference of a name counts. */
    public void anOrderAndItsLineMayUseTwoVersionsOfOneType(String url) {
        String second = record("Sum", "{'name':'cents','type':'long'},{'name':'unit','type':'string','default':''}");
        post("/subjects/sum/versions", record("Sum", "{'name':'cents','type':'long'}"))
                .ok();
        post("/subjects/sum/versions", second).ok();
        post("/subjects/line/versions", record("Line", "{'name':'price','type':'Sum'}"), reference("Sum", "sum", 1))
                .ok();
        post(
                        "/subjects/order-value/versions",
                        record("Order", "{'name':'total','type':'Sum'},{'name':'line','type':'Line'}"),
                        reference("Sum", "sum", 2),
                        reference("Line", "line", 1))
                .ok();

        assertThat(remote(url).latest("order-value").orElseThrow().dependencies())
                .map(Registry.Dependency::text)
                .hasSize(2)
                .startsWith(second);
    }

    public void protobufIsCheckedAndGivenInTheFormThatIsAskedFor(String url) {
        Registry remote = remote(url);
        remote.register("pay/unit.proto", "PROTOBUF", "syntax = 'proto3'; enum Unit { EUR = 0; }");
        Function<String, Client.Answer> register = fields -> client.post(
                "/registry/subjects/proto-value/versions",
                TYPE,
                Client.JSON.writeValueAsString(Map.of(
                        "schemaType",
                        "PROTOBUF",
                        "schema",
                        "syntax = 'proto3'; import 'pay/unit.proto'; message M { " + fields + " }",
                        "references",
                        List.of(reference("pay/unit.proto", "pay/unit.proto", 1)))));
        SchemaId guid = SchemaId.of(UUID.fromString(
                register.apply("Unit unit = 1;").ok().get("guid").asString()));
        register.apply("int32 code = 1; string note = 2;").ok();

        assertRefused(register.apply("double code = 1;"), 409, 409);
        assertRefused(register.apply("Nope code = 1;"), 422, 42201);
        Registry.Registered first = remote.find(Set.of(guid)).get(guid);
        String serialized = client.get("/registry/schemas/guids/" + guid + "?format=serialized")
                .get("schema")
                .asString();
        assertThat(first.text()).contains("Unit unit = 1;");
        assertThat(serialized).isBase64();
        assertThat(ProtoFiles.parse(serialized, first.dependencies()).toProto())
                .isEqualTo(ProtoFiles.parse(first.text(), first.dependencies()).toProto());
    }

    private static Map<String, Object> reference(String name, String subject, int version) {
        return Map.of("name", name, "subject", subject, "version", version);
    }

    private static Registry remote(String url) {
        return new RegistryClient(
                new RegistryConnection(List.of(url + "/registry"), null, null, Duration.ofSeconds(30)));
    }

    public void instancesNeverGiveOneIdToTwoSchemas(String bootstrapServers) {
        try (SystemTime time = new SystemTime();
                KafkaCluster cluster =
                        new KafkaCluster(Map.of("bootstrap.servers", bootstrapServers), Optional.empty(), time);
                EmbeddedRegistry other = new EmbeddedRegistry(new SchemaLog(cluster, "_riffle-schemas"))) {
            IntFunction<String> schema = number -> record("Raced" + number, "");
            CompletableFuture<List<Integer>> theirs = CompletableFuture.supplyAsync(() -> IntStream.range(0, 4)
                    .mapToObj(number -> other.register("raced" + number, "AVRO", schema.apply(number)))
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
                assertThat(other.find(Set.of(SchemaId.of("s", id)))
                                .get(SchemaId.of("s", id))
                                .text())
                        .isEqualTo(schema.apply(number));
            }
        }
    }
}
