package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.kafka.Cluster;
import io.riffle.sql.schema.Relation;
import io.riffle.topology.streams.Resources;
import io.riffle.topology.streams.ViewRunner;
import io.riffle.topology.streams.ViewSpec;
import java.time.Duration;
import java.util.Map;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** The plan of a view, a table or a sink, as it runs in this process. */
public final class Running {
    private final Entry entry;
    private final ViewSpec spec;
    private final ViewRunner runner;
    private final Cluster cluster;
    private final @Nullable TableWriter writer;
    private boolean hasTopic;
    private long term;

    Running(Entry entry, Names names, Resources resources, String instanceId, Duration readTimeout) {
        this.entry = entry;
        this.cluster = resources.cluster();
        Plan plan = requireNonNull(entry.relation().plan());
        this.spec = new ViewSpec(
                names.applicationId(entry.id()),
                entry.name(),
                plan,
                entry.starts(),
                entry.topicIds(),
                entry.life().epochBase());
        this.runner = new ViewRunner(spec, resources, instanceId);
        if (SinkSpec.isForgetful(entry)) {
            runner.state().passRowsOn();
        }
        Table table = entry.relation().table();
        this.writer = table == null ? null : new TableWriter(entry.relation(), runner, cluster, readTimeout);
    }

    Entry entry() {
        return entry;
    }

    public Relation relation() {
        return entry.relation();
    }

    public Node.View view() {
        return requireNonNull(entry.relation().plan()).view();
    }

    public ViewRunner runner() {
        return runner;
    }

    TableWriter writer() {
        return requireNonNull(writer);
    }

    synchronized void ensureRunning(IntSupplier views) {
        Table table = entry.relation().table();
        if (table != null && !hasTopic) {
            // The exchange topic is made after the table's. If it is there, a missing table topic is lost and
            // not new, and the runner says so.
            if (cluster.describe(spec.exchangeTopic()).isEmpty()) {
                cluster.createTopic(table.topic(), table.partitions(), Map.of());
            }
            hasTopic = true;
        }
        runner.ensureRunning(views);
    }

    /** Whether the table's writing has come to this instance since this was last asked. */
    synchronized boolean hasBecomeWriter() {
        long before = term;
        term = runner.state().term();
        return writer != null && term != 0 && term != before;
    }

    void stop() {
        runner.stop();
        if (writer != null) {
            writer.close();
        }
    }

    synchronized void destroy() {
        hasTopic = true;
        runner.destroy();
        if (writer != null) {
            writer.close();
            cluster.deleteTopic(requireNonNull(entry.relation().table()).topic());
        }
    }
}
