package io.riffle.starter.rest;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlException;
import io.riffle.core.type.Field;
import io.riffle.engine.Engine;
import io.riffle.engine.status.Row;
import io.riffle.engine.status.Status;
import io.riffle.kafka.KafkaCluster;
import io.riffle.sql.schema.Relation;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** How everything is doing, in one answer that is small enough to ask for every second. */
@RestController
@RequestMapping("/v1/status")
public class StatusRoutes {
    private final Engine engine;
    private final KafkaCluster cluster;
    private final Permissions permissions;

    StatusRoutes(Engine engine, KafkaCluster cluster, Optional<Permissions> permissions) {
        this.engine = engine;
        this.cluster = cluster;
        this.permissions = permissions.orElse(Permissions.ALL);
    }

    @ModelAttribute
    void checkCaller() {
        permissions.requireWhole();
    }

    @GetMapping
    Map<String, Object> all() {
        return new Row()
                .with("instances", engine.peers().addresses().size() + 1)
                .with(
                        "kafka_failure",
                        cluster.absence().map(SqlException::detail).orElse(null))
                .with(
                        "relations",
                        engine.statuses().all().stream()
                                .map(status -> summary(status).values())
                                .toList())
                .values();
    }

    @GetMapping("/{name}")
    Map<String, Object> one(@PathVariable String name) {
        Relation relation = engine.statuses().relation(name);
        Status status = engine.statuses().of(name);
        List<Field> columns = relation.table() != null
                ? requireNonNull(relation.table()).fields()
                : relation.plan() != null
                        ? requireNonNull(relation.plan()).view().fields()
                        : List.of();
        return summary(status)
                .with("sql", relation.sql())
                .with("columns", ViewStatus.Shown.of(columns))
                .with("partitions", status.lagRows())
                .with("operators", engine.statuses().operators(relation))
                .values();
    }

    private static Row summary(Status status) {
        Optional<Status.Run> run = Optional.ofNullable(status.run());
        return new Row(status.columns())
                .with("reads", status.reads())
                .with("topic", status.topic())
                .with(
                        "messages_in",
                        run.map(each -> each.partitions().stream()
                                        .mapToLong(Status.Lag::offset)
                                        .sum())
                                .orElse(null))
                .with("rows_out", run.map(Status.Run::rowsOut).orElse(null));
    }
}
