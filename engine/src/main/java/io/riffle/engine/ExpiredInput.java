package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.core.topic.TopicSet;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.registry.Registry;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A new plan reads its topics from where they begin now. This refuses one that would thereby lack rows: those that a
 * view which it replaces or reads still holds, and those on which later messages build.
 */
record ExpiredInput(Lineage lineage, Cluster cluster, Registry registry) {
    /** Under this option a stored table says what its topic had lost when it was first read. */
    static final String TRUNCATED = "truncated";

    /** A source, with the entry whose plan has it, and where that reads it from. */
    private record Reader(Entry entry, Node.Source source, boolean isNew) {
        Table table() {
            return source.table();
        }

        List<Long> starts() {
            return requireNonNull(entry.starts().get(table().topic()));
        }
    }

    /** Takes the entry that the plan is for. It is not in the catalog yet, so its name is still that of what it replaces. */
    void refuseLoss(Entry entry, Plan plan) {
        for (Reader reader : readers(entry, plan)) {
            Table table = reader.table();
            Optional<String> loss = allows(reader)
                    ? Optional.empty()
                    : heldElsewhere(entry, plan, reader, true).or(() -> lostBeginning(entry, plan, reader));
            if (loss.isPresent()) {
                throw SqlState.DATA_EXCEPTION.error(
                        "\"%s\" would miss rows of table \"%s\": %s. To accept this, %srun ALTER TABLE %s SET (allow_truncated = true)",
                        entry.name(),
                        table.name(),
                        loss.get(),
                        entry.isSink()
                                ? "give the sink the option allow_truncated = true, or "
                                : entry.relation().table() != null
                                        ? ""
                                        : "write WITH (allow_truncated = true) before AS, or ",
                        table.name());
            }
        }
    }

    /** For a plan that is to take a view's place unasked, so that no consent to a loss counts. Nor does the topic's
     * retention, since messages can be deleted before their time. */
    void refuseAnyLoss(Entry entry, Plan plan) {
        for (Reader reader : readers(entry, plan)) {
            heldElsewhere(entry, plan, reader, false).ifPresent(loss -> {
                throw SqlState.DATA_EXCEPTION.error("%s", loss);
            });
        }
    }

    /** The sources of users' topics on which a plan rests. */
    private List<Reader> readers(Entry entry, Plan plan) {
        Entry own = entry.relation().plan() == null ? new Starts(cluster).fix(entry.withPlan(plan), plan) : entry;
        return lineage.family(own).stream()
                .flatMap(each -> each.plan().sources().stream()
                        .filter(source -> source.table().envelope() != Table.Envelope.BATCHES)
                        .map(source -> new Reader(each, source, each == own)))
                .toList();
    }

    private boolean allows(Reader reader) {
        return lineage.find(reader.table().name())
                .map(table -> table.relation().table())
                .orElse(reader.table())
                .reading()
                .allowsTruncated();
    }

    /** What a table lacks whose messages build on earlier ones. A view in between has accepted that already. */
    private Optional<String> lostBeginning(Entry entry, Plan plan, Reader reader) {
        if (entry.relation().plan() == null) {
            return Optional.empty();
        }
        return reader.isNew()
                ? new Starts(cluster).lostBeginning(reader.table(), reader.starts())
                : Optional.ofNullable(reader.entry().options().get(TRUNCATED))
                        .filter(loss ->
                                plan.importedNames().contains(reader.entry().name()));
    }

    /** Looks at what the entry replaces or takes in, with all that is below that, unless the plan imports it. */
    private Optional<String> heldElsewhere(Entry entry, Plan plan, Reader reader, boolean trustsRetention) {
        Set<String> imported = lineage.below(plan).stream().map(Entry::id).collect(Collectors.toSet());
        return Stream.concat(
                        Stream.of(entry.name()),
                        entry.uses().stream()
                                .filter(name -> !plan.importedNames().contains(name)))
                .flatMap(name -> lineage.contents().find(name).stream())
                .filter(standing -> standing.relation().plan() != null)
                .flatMap(standing -> lineage.family(standing).stream())
                .filter(holder -> !imported.contains(holder.id()))
                .flatMap(holder -> heldOnlyBy(holder, reader, trustsRetention).stream())
                .findFirst();
    }

    /** Says which messages a reader lacks, if something that stands still has their rows. */
    private Optional<String> heldOnlyBy(Entry holder, Reader reader, boolean trustsRetention) {
        Table table = reader.table();
        String topic = table.topic();
        List<Long> before = holder.starts().get(topic);
        if (before == null) {
            return Optional.empty();
        }
        Plan held = holder.plan();
        List<Long> starts = reader.starts();
        Optional<String> why;
        if (!Objects.equals(
                reader.entry().topicIds().get(topic), holder.topicIds().get(topic))) {
            why = Optional.of(TopicSet.describeLoss(topic));
        } else if (!table.isUpserted()
                && (reader.isNew() || reader.entry().createdAtMillis() > holder.createdAtMillis())
                && cluster.retention(topic).isCompacted()) {
            why = Optional.of("topic \"%s\" is compacted, and may have lost messages".formatted(topic));
        } else {
            List<Integer> cut = new Starts(cluster).cut(table, starts, before);
            Predicate<Node.Source> holdsLost =
                    each -> each.table().topic().equals(topic) && needsLost(held, each, cut, trustsRetention);
            why = cut.stream()
                    .findFirst()
                    .filter(partition -> needsLost(reader.entry().plan(), reader.source(), cut, trustsRetention)
                            && held.sources().stream().anyMatch(holdsLost))
                    .map(partition -> Starts.describeCut(table, starts, partition));
        }
        return why.map(loss -> "%s, which only %s \"%s\" still accounts for"
                .formatted(loss, holder.relation().table() == null ? "view" : "table", holder.name()));
    }

    /** Whether the messages that some partitions have lost may still bear on a plan's view. */
    private boolean needsLost(Plan plan, Node.Source source, List<Integer> cut, boolean trustsRetention) {
        Table table = source.table();
        return table.envelope() != Table.Envelope.APPEND
                || plan.rememberedSources().contains(source)
                || !new BoundedSource(plan, source, registry)
                        .canDoWithoutLost(
                                new Starts(cluster).oldestMessages(table.topic(), new Starts(cluster).of(table)),
                                cut,
                                trustsRetention
                                        ? cluster.retention(table.topic()).age()
                                        : Optional.empty(),
                                Instant.ofEpochMilli(cluster.time().wallMillis()));
    }
}
