package io.riffle.compaction.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.riffle.compaction.catalog.Catalogs;
import io.riffle.compaction.error.LakeException;
import io.riffle.compaction.error.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTCatalogProperties.SnapshotMode;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.ConfigResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Iceberg's REST client against Iceberg's own request handlers, served on loopback. */
class RestCatalogTest extends SinkTest {
    private static final TableIdentifier NAME = Catalogs.tableName(REVENUE.table());

    private final ObjectMapper json = new ObjectMapper()
            .setVisibility(PropertyAccessor.FIELD, Visibility.ANY)
            .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
    private HttpServer server;
    private SinkTable sink;
    private Catalog rest;
    private volatile boolean losesAnswers;

    /** Whether the next commit is applied and then answered with 503, upon which Iceberg's client sends it again. */
    private volatile boolean isBusyOnce;

    /** A commit that is answered with 409, but is still on its way. */
    private volatile CompletableFuture<UpdateTableRequest> heldBack;

    @BeforeEach
    void serve() throws IOException {
        RESTSerializers.registerAll(json);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/v1/", this::answer);
        server.start();
        String uri = "http://127.0.0.1:" + server.getAddress().getPort();
        rest = Catalogs.open("remote", Map.of("uri", uri, "rest-metrics-reporting-enabled", "false"), directory);
        sink = SinkTable.create(rest, REVENUE);
        with(sink.replacement(space, MEMORY_BYTES), "1 north|1", "1 south|2").commit(1);
    }

    @AfterEach
    void stop() {
        Catalogs.close(rest);
        server.stop(0);
    }

    @Test
    void theSinkAndTheWorkerGoThroughIt() {
        changes(sink, 1, "-1 north|1", "1 north|3").commit(2);
        sink.sortBy("total");
        compactAll(sink.load(), TINY);

        assertThat(content(sink)).containsExactly("south|2", "north|3");
        assertThat(sink.committedEpoch()).hasValue(2);
        assertThat(path(sink.metadataLocation())).isRegularFile();
    }

    @Test
    void aCommitWhoseAnswerIsLostKeepsItsFilesAndIsNotMadeTwice() {
        SinkTransaction transaction = changes(sink, 1, "-1 north|1", "1 north|3");
        losesAnswers = true;

        assertThatThrownBy(() -> transaction.commit(2))
                .isInstanceOfSatisfying(
                        LakeException.class,
                        failure -> assertThat(failure.reason()).isEqualTo(Reason.COMMIT_UNKNOWN));

        assertThat(transaction.commit(2)).isFalse();
        assertThat(content(sink)).containsExactlyInAnyOrder("south|2", "north|3");
    }

    @Test
    void aCommitThatIsAppliedAndThenRefusedAsARepeatKeepsItsFiles() {
        isBusyOnce = true;
        assertThat(changes(sink, 1, "-1 north|1", "1 north|3").commit(2)).isTrue();
        assertThat(content(sink)).containsExactlyInAnyOrder("south|2", "north|3");

        isBusyOnce = true;
        assertThat(compactAll(sink.load(), TINY)).hasSize(1);
        assertThat(content(sink)).containsExactlyInAnyOrder("south|2", "north|3");
    }

    @Test
    void aRefusalThatTheTableDoesNotBearOutDeletesNothing() {
        CompletableFuture<UpdateTableRequest> late = new CompletableFuture<>();
        heldBack = late;
        try (SinkTransaction transaction = changes(sink, 1, "1 west|3")) {
            assertThatThrownBy(() -> transaction.commit(2))
                    .isInstanceOfSatisfying(
                            LakeException.class,
                            failure -> assertThat(failure.reason()).isEqualTo(Reason.COMMIT_UNKNOWN));
        }

        CatalogHandlers.updateTable(catalog, NAME, late.join());

        assertThat(content(sink)).containsExactlyInAnyOrder("north|1", "south|2", "west|3");
    }

    private void answer(HttpExchange exchange) throws IOException {
        Object body;
        try {
            body = route(exchange);
        } catch (NoSuchTableException | NoSuchNamespaceException missing) {
            body = error(404, missing.getClass().getSimpleName());
        } catch (CommitFailedException conflict) {
            body = error(409, "CommitFailedException");
        }
        byte[] bytes = json.writeValueAsBytes(body);
        exchange.sendResponseHeaders(body instanceof ErrorResponse error ? error.code() : 200, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    private Object route(HttpExchange exchange) throws IOException {
        SupportsNamespaces namespaces = (SupportsNamespaces) catalog;
        Namespace namespace = NAME.namespace();
        byte[] request = exchange.getRequestBody().readAllBytes();
        return switch (exchange.getRequestMethod() + " "
                + exchange.getRequestURI().getPath()) {
            case "GET /v1/config" -> ConfigResponse.builder().build();
            case "GET /v1/namespaces/shop" -> CatalogHandlers.loadNamespace(namespaces, namespace);
            case "POST /v1/namespaces" ->
                CatalogHandlers.createNamespace(namespaces, json.readValue(request, CreateNamespaceRequest.class));
            case "POST /v1/namespaces/shop/tables" ->
                CatalogHandlers.createTable(catalog, namespace, json.readValue(request, CreateTableRequest.class));
            case "GET /v1/namespaces/shop/tables/revenue" -> CatalogHandlers.loadTable(catalog, NAME, SnapshotMode.ALL);
            case "POST /v1/namespaces/shop/tables/revenue" -> {
                UpdateTableRequest update = json.readValue(request, UpdateTableRequest.class);
                if (heldBack != null) {
                    heldBack.complete(update);
                    yield error(409, "CommitFailedException");
                }
                Object done = CatalogHandlers.updateTable(catalog, NAME, update);
                if (isBusyOnce) {
                    isBusyOnce = false;
                    exchange.getResponseHeaders().add("Retry-After", "1");
                    yield error(503, "ServiceUnavailableException");
                }
                // The writer looks once for its snapshot before it gives up, so that look fails too.
                yield losesAnswers ? failOnceMore() : done;
            }
            default -> error(400, "BadRequestException");
        };
    }

    private ErrorResponse failOnceMore() {
        losesAnswers = false;
        server.createContext("/v1/namespaces/", exchange -> {
            server.removeContext("/v1/namespaces/");
            exchange.sendResponseHeaders(400, -1);
            exchange.close();
        });
        return error(500, "ServiceFailureException");
    }

    private static ErrorResponse error(int code, String type) {
        return ErrorResponse.builder()
                .responseCode(code)
                .withType(type)
                .withMessage(type)
                .build();
    }
}
