package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.type.TextForm;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.engine.sink.SinkTargets;
import io.riffle.engine.status.Acknowledged;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.schema.Schema;
import io.riffle.sql.syntax.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Drafts sinks, and makes their targets. */
record SinkDefinitions(Rebuild rebuild, SinkTargets targets) {

    private CatalogSchema schema() {
        return rebuild.schema();
    }

    /** Whether a statement names the topic or the table that a sink writes. */
    static boolean hasTarget(Entry sink, SqlStatement statement) {
        return sink.options().entrySet().containsAll(statement.sinkTarget().entrySet());
    }

    /** Returns what makes its target. One that a crash leaves without its sink is empty, and the next sink takes it over. */
    Runnable define(Command.CreateSink create, SqlStatement statement, @Nullable Entry standing) {
        Plan own = create.plan().equals(create.view().plan()) ? null : create.plan();
        Entry view = schema().lineage().findById(create.view().id()).orElseThrow();
        Entry sink = schema().draft(
                        new Relation(
                                schema().newId(),
                                Statement.ObjectKind.SINK,
                                create.name(),
                                create.sql(),
                                null,
                                own,
                                Map.of()),
                        Set.of(),
                        create.view().isMaterializedView() ? schema().poolOf(create.view()) : Schema.MAIN_POOL)
                .from(view)
                .with(create.options())
                .with(Map.of(SinkSpec.VIEW, create.view().name()));
        SinkSpec spec = SinkSpec.of(sink, create.plan());
        if (standing != null && hasTarget(standing, statement)) {
            amend(standing, sink, spec);
            return () -> targets.check(spec);
        }
        rebuild.putIndexes(create.indexes());
        if (own != null && !spec.allowsTruncated()) {
            schema().expiredInput().refuseLoss(sink, own);
        }
        refuseIfTaken(spec);
        rebuild.amend(sink, "it writes somewhere else");
        return () -> {
            targets.create(spec.reading(withoutCompacted(own != null ? sink : view, schema().lineage())));
            Map<String, String> topicIds = new HashMap<>(sink.topicIds());
            if (spec.writesTopic()) {
                topicIds.put(spec.topic(), new Starts(schema().cluster()).topicId(spec.topic()));
            }
            rebuild.put(schema().lineage().find(sink.name()).orElseThrow().reading(sink.starts(), topicIds));
        };
    }

    /** A sink that goes on with its target can take only what ALTER SINK can change. */
    private void amend(Entry standing, Entry draft, SinkSpec wanted) {
        Map<String, String> before = SinkSpec.of(standing.without(Acknowledged.OPTION), wanted.plan())
                .options();
        Entry changed = standing.withRelation(
                        standing.relation().withSql(draft.relation().sql()))
                .formerly("");
        for (String option : Stream.concat(before.keySet().stream(), wanted.options().keySet().stream())
                .distinct()
                .toList()) {
            String value = wanted.options().get(option);
            if (!Objects.equals(value, before.get(option))
                    && !SinkOptions.ALTERABLE.contains(option)
                    && !option.equals(SinkOptions.ALLOW_TRUNCATED)) {
                throw SqlState.FEATURE_NOT_SUPPORTED.error(
                        "sink \"%s\" cannot change its %s and go on with what it has written; give it another %s",
                        standing.name(),
                        option.equals(SinkSpec.VIEW) ? "view" : "option " + option,
                        wanted.writesTopic() ? "topic" : "table");
            }
            changed = value == null ? changed.without(option) : changed.with(Map.of(option, value));
        }
        rebuild.reach(standing);
        rebuild.amend(changed, "its words have changed");
    }

    /** Throws if the target of a sink cannot take the columns that its view is to get. */
    void checkFollowers() {
        Lineage lineage = schema().lineage();
        for (Entry sink : rebuild.staying(lineage.contents().entries(Entry.Role.STANDING))) {
            if (sink.isSink() && sink.relation().plan() == null) {
                lineage.successorOf(SinkSpec.viewOf(sink))
                        .filter(view -> !view.plan()
                                .view()
                                .fields()
                                .equals(lineage.contents()
                                        .find(view.name())
                                        .orElseThrow()
                                        .plan()
                                        .view()
                                        .fields()))
                        .ifPresent(view -> targets.check(SinkSpec.of(sink, view.plan())));
            }
        }
    }

    /**
     * Compaction takes rows from a table with no primary key, and leaves its topic's id and start as they were. Without
     * that id, an entry does not pass for one that has all the rows which an earlier sink wrote.
     */
    private Entry withoutCompacted(Entry source, Lineage lineage) {
        Entry flat = lineage.flattened(source);
        Map<String, String> ids = new HashMap<>(flat.topicIds());
        lineage.family(source).stream()
                .flatMap(each -> each.plan().sources().stream())
                .map(Node.Source::table)
                .filter(table -> !table.isUpserted()
                        && schema().cluster().retention(table.topic()).isCompacted())
                .forEach(table -> ids.remove(table.topic()));
        return flat.reading(flat.starts(), ids);
    }

    private void refuseIfTaken(SinkSpec spec) {
        Stream.of(SinkOptions.TOPIC, SinkOptions.TRANSACTION_TOPIC)
                .map(spec.options()::get)
                .filter(topic -> topic != null && schema().names().isInternal(topic))
                .forEach(topic -> {
                    throw SqlState.INVALID_PARAMETER_VALUE.error("topic %s is internal", TextForm.quote(topic));
                });
        String option = spec.writesTopic() ? SinkOptions.TOPIC : SinkOptions.TABLE;
        String target = requireNonNull(spec.options().get(option));
        for (Entry other : schema().lineage().standing()) {
            if (other.name().equals(spec.name())) {
                continue;
            }
            if (other.relation().kind() == Statement.ObjectKind.SINK
                    && (marksAmongRows(spec.options(), other.options())
                            || marksAmongRows(other.options(), spec.options()))) {
                throw SqlState.DUPLICATE_TABLE.error(
                        "this sink and \"%s\" would write rows and markers to one topic", other.name());
            }
            // Rows that are only ever added can come from several sinks.
            if (target.equals(other.options().get(option)) && !(appends(other.options()) && appends(spec.options()))) {
                throw SqlState.DUPLICATE_TABLE.error(
                        "sink \"%s\" already writes the %s %s",
                        other.name(), spec.writesTopic() ? "topic" : "Iceberg table", target);
            }
        }
    }

    private static boolean marksAmongRows(Map<String, String> marking, Map<String, String> writing) {
        String markers = marking.get(SinkOptions.TRANSACTION_TOPIC);
        return markers != null && markers.equals(writing.get(SinkOptions.TOPIC));
    }

    private static boolean appends(Map<String, String> options) {
        return SinkOptions.APPEND.equals(options.get(SinkOptions.ENVELOPE)) || SinkSpec.writesErrors(options);
    }
}
