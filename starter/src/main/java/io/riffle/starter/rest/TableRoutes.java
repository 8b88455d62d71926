package io.riffle.starter.rest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.engine.Engine;
import io.riffle.engine.Running;
import io.riffle.engine.status.Status;
import io.riffle.kafka.Cluster;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.operator.Dataflow;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonNaming;

/** The state of tables. */
@RestController
public class TableRoutes {
    /**
     * What is said of a table. One that is stored has rows and a state, and one over a user's topic has messages.
     *
     * @param messageCount the offsets between the topic's start and its end
     */
    @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record TableStatus(
            String name,
            String sql,
            List<ViewStatus.Shown> columns,
            @Nullable String topic,
            @Nullable Long messageCount,
            @Nullable String state,
            @Nullable String failure,
            @Nullable String waitingFor,
            @Nullable Long rowCount,
            @Nullable Long lagMessages,
            @Nullable Long stateBytes,
            @Nullable List<Dataflow.Usage> arrangements) {}

    private final Engine engine;
    private final Permissions permissions;

    TableRoutes(Engine engine, Optional<Permissions> permissions) {
        this.engine = engine;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @ModelAttribute
    void checkCaller() {
        permissions.requireWhole();
    }

    @GetMapping("/v1/tables")
    List<TableStatus> tables() {
        Function<Running, Status.Run> look = engine.statuses().look();
        return engine.tables().stream().map(table -> status(table, look)).toList();
    }

    private TableStatus status(Relation relation, Function<Running, Status.Run> look) {
        Table table = requireNonNull(relation.table());
        List<ViewStatus.Shown> columns = ViewStatus.Shown.of(table.fields());
        Optional<ViewStatus> rows = engine.rowsOf(relation).map(stored -> ViewStatus.of(stored, engine, look));
        return new TableStatus(
                table.name(),
                relation.sql(),
                columns,
                relation.isOwnTable() ? null : TopicSet.plainName(table.topic()),
                relation.isOwnTable() ? null : messages(table),
                rows.map(ViewStatus::state).orElse(null),
                rows.map(ViewStatus::failure).orElse(null),
                engine.waitsFor(table).orElse(null),
                rows.map(ViewStatus::rowCount).orElse(null),
                rows.map(ViewStatus::lagMessages).orElse(null),
                rows.map(ViewStatus::stateBytes).orElse(null),
                rows.map(ViewStatus::arrangements).orElse(null));
    }

    private @Nullable Long messages(Table table) {
        return sum(table, Cluster.Bound.START)
                .flatMap(start -> sum(table, Cluster.Bound.END).map(end -> end - start))
                .orElse(null);
    }

    private Optional<Long> sum(Table table, Cluster.Bound bound) {
        return engine.cluster()
                .peek(engine.cluster().knownPartitions(table.topic(), table.partitions()), bound)
                .map(offsets -> offsets.stream().mapToLong(Long::longValue).sum());
    }
}
