package io.riffle.starter.sink;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Relation;
import io.riffle.starter.catalog.Entry;
import java.time.Duration;
import java.util.Map;

/** A sink as the catalog has it, with the columns of its view. */
public record SinkSpec(String id, String name, String sql, Map<String, String> options, Node.View view) {
    /** The option under which the catalog keeps the name of a sink's view. */
    public static final String VIEW = "from";

    public static SinkSpec of(Entry sink, Relation view) {
        return new SinkSpec(
                sink.id(),
                sink.name(),
                sink.relation().sql(),
                sink.options(),
                requireNonNull(view.plan()).view());
    }

    public static String viewOf(Entry sink) {
        return requireNonNull(sink.options().get(VIEW));
    }

    public String table() {
        return requireNonNull(options.get(SinkOptions.TABLE));
    }

    public String sortBy() {
        return options.getOrDefault(SinkOptions.SORT_BY, "");
    }

    public String partitionBy() {
        return options.getOrDefault(SinkOptions.PARTITION_BY, "");
    }

    public Duration commitInterval() {
        return SinkOptions.duration(options.getOrDefault(SinkOptions.COMMIT_INTERVAL, "60s"));
    }
}
