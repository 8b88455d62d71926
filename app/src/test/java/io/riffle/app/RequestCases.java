package io.riffle.app;

import static org.assertj.core.api.Assertions.assertThat;

import io.riffle.app.harness.Client;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What routes do with the parameters and properties of a request, on a server that is running. */
abstract class RequestCases {
    private static final String JSON = "application/json";

    private final Client client;

    RequestCases(Client client) {
        this.client = client;
    }

    private static void assertRefused(Client.Answer answer, String detail) {
        assertThat(answer.status()).as(answer.body().toString()).isEqualTo(400);
        assertThat(answer.body().toString()).contains(detail);
    }

    private static String changes(Iterator<JsonNode> events) {
        return events.next().get("changes").toString().replace("\"", "");
    }

    @Test
    void aSubscriberGetsOnlyTheRowsOfItsFilterAlsoFromANewDefinition() {
        client.sql("""
                CREATE TABLE bills (customer_id int, n int) WITH (partitions = 2);
                INSERT INTO bills VALUES (5, 1), (6, 2), (NULL, 3), (0, 4);
                CREATE MATERIALIZED VIEW owed AS SELECT sum(n) AS total, customer_id FROM bills GROUP BY customer_id;
                SELECT * FROM owed""");
        try (Stream<JsonNode> byKey = client.subscribe("owed", "customer_id=5");
                Stream<JsonNode> byValue = client.subscribe("owed", "total=2")) {
            Iterator<JsonNode> ofCustomer = byKey.iterator();
            Iterator<JsonNode> ofTotal = byValue.iterator();
            assertThat(changes(ofCustomer)).isEqualTo("[{diff:1,row:{total:1,customer_id:5}}]");
            assertThat(changes(ofTotal)).isEqualTo("[{diff:1,row:{total:2,customer_id:6}}]");

            client.sql("INSERT INTO bills VALUES (6, 10); SELECT * FROM owed; INSERT INTO bills VALUES (5, 20)");
            assertThat(changes(ofCustomer))
                    .isEqualTo("[{diff:-1,row:{total:1,customer_id:5}},{diff:1,row:{total:21,customer_id:5}}]");
            assertThat(changes(ofTotal)).isEqualTo("[{diff:-1,row:{total:2,customer_id:6}}]");

            client.sql("""
                    CREATE OR REPLACE MATERIALIZED VIEW owed AS
                    SELECT sum(-n) AS total, customer_id FROM bills GROUP BY customer_id ORDER BY total""");
            assertThat(changes(ofCustomer))
                    .isEqualTo("[{diff:-1,row:{total:21,customer_id:5}},{diff:1,row:{total:-21,customer_id:5}}]");
        }
        assertThat(client.get("/v1/views/owed/rows?customer_id=0").get("rows")).hasSize(1);
        assertRefused(client.tryGet("/v1/views/owed/changes?customer=5"), "does not exist");
        assertRefused(client.tryGet("/v1/views/owed/changes?total=1&total=2"), "more than once");
        client.sql("DROP TABLE bills CASCADE");
    }

    @Test
    void aCursorTakesNoFilterButItsOwn() {
        client.sql("""
                CREATE TABLE letters (owner int, n int) WITH (partitions = 1);
                INSERT INTO letters VALUES (1, 1), (1, 2), (2, 3);
                CREATE MATERIALIZED VIEW inbox AS SELECT * FROM letters""");
        String next = "/v1/views/inbox/rows?_cursor="
                + client.get("/v1/views/inbox/rows?_fresh=true&_limit=1&owner=1")
                        .get("next")
                        .asString();

        assertThat(client.get(next + "&owner=1").get("rows")).hasToString("[{\"owner\":1,\"n\":2}]");
        assertRefused(client.tryGet(next + "&owner=2"), "other filters");
        client.sql("DROP TABLE letters CASCADE");
    }

    @Test
    void whatARouteDoesNotKnowIsRefused() {
        for (String path : List.of(
                "/v1/views",
                "/v1/views/v",
                "/v1/views/v/errors",
                "/v1/tables",
                "/v1/sinks",
                "/v3/api-docs",
                "/registry/subjects")) {
            assertRefused(client.tryGet(path + "?tenant=5"), "unknown parameter \\\"tenant");
        }
        assertRefused(client.post("/v1/sql?dry_run=true", JSON, "{\"sql\": \"SELECT 1\"}"), "dry_run");
        assertRefused(client.post("/v1/tables/t/rows?upsert=true", "application/x-ndjson", "{}"), "upsert");
        assertRefused(client.post("/v1/sql", JSON, "{\"sql\": \"SELECT 1\", \"params\": [1]}"), "params");
        assertRefused(
                client.post("/registry/subjects/s/versions", JSON, "{\"schema\": \"{}\", \"type\": \"JSON\"}"),
                "unknown property");
    }

    @Test
    void theRegistryTakesWhatConfluentsClientsSend() {
        String schema = """
                {"schema": "\\"int\\"", "schemaType": "AVRO", "references": [], "version": -1, "metadata": null, "ruleSet": {}}""";
        for (String subject : List.of("sent-a", "sent-b", "unsent")) {
            client.post("/registry/subjects/" + subject + "/versions?normalize=False", JSON, schema)
                    .ok();
        }
        JsonNode found = client.post("/registry/subjects/sent-a?normalize=false&deleted=true", JSON, schema)
                .ok();
        client.post("/registry/compatibility/subjects/sent-a/versions/1?normalize=False&verbose=True", JSON, schema)
                .ok();
        client.get("/registry/schemas/ids/" + found.get("id") + "?fetchMaxId=false&subject=sent-a&format=serialized");

        assertThat(client.get("/registry/subjects?subjectPrefix=sent&deleted=false"))
                .hasToString("[\"sent-a\",\"sent-b\"]");
        assertThat(client.get("/registry/subjects?subject=sent&deleted_only=false&offset=1&limit=-1"))
                .hasToString("[\"sent-b\"]");
        assertThat(client.get("/registry/subjects/sent-a/versions?deletedOnly=true"))
                .isEmpty();
        assertThat(client.post(
                                "/registry/subjects/sent-a/versions",
                                JSON,
                                schema.replace("{}", "{\"domainRules\": [{\"name\": \"encrypt\"}]}"))
                        .body()
                        .toString())
                .contains("keeps no rules");
    }
}
