package io.riffle.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.kafka.Cluster;
import io.riffle.serdes.registry.Registry;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A new plan reads its topics from where they begin now. This refuses one that would thereby lack rows: those that a
 * view which it replaces or reads still holds, and those on which later messages build.
 */
record ExpiredInput(Catalog catalog, Cluster cluster, Registry registry) {
    /** Takes the entry that the plan is for. It is not in the catalog yet, so its name is still that of what it replaces. */
    void refuseLoss(Entry entry, Plan plan) {
        List<Entry> holders = Stream.concat(Stream.of(entry.name()), entry.uses().stream())
                .flatMap(name -> catalog.find(name).stream())
                .filter(standing -> standing.relation().isMaterializedView())
                .toList();
        for (Node.Source source : plan.sources()) {
            Table table = source.table();
            if (table.envelope() == Table.Envelope.BATCHES || table.reading().allowsTruncated()) {
                continue;
            }
            List<Long> starts = new Starts(cluster).of(table);
            Optional<String> loss = holders.stream()
                    .flatMap(holder -> heldOnlyBy(holder, plan, source, starts).stream())
                    .findFirst()
                    .or(() -> entry.relation().plan() == null
                            ? Optional.empty()
                            : new Starts(cluster).lostBeginning(table, starts));
            if (loss.isPresent()) {
                throw SqlState.DATA_EXCEPTION.error(
                        "\"%s\" would miss rows of table \"%s\": %s. To accept this, %s, or run ALTER TABLE %s SET"
                                + " (allow_truncated = true)",
                        entry.name(),
                        table.name(),
                        loss.get(),
                        entry.isSink()
                                ? "give the sink the option allow_truncated = true"
                                : "write WITH (allow_truncated = true) before AS",
                        table.name());
            }
        }
    }

    /** For a plan that is to take a view's place unasked, so that no consent to a loss counts. */
    void refuseAnyLoss(Entry view, Plan plan) {
        for (Node.Source source : plan.sources()) {
            Table table = source.table();
            if (table.envelope() != Table.Envelope.BATCHES) {
                heldOnlyBy(view, plan, source, new Starts(cluster).of(table)).ifPresent(loss -> {
                    throw SqlState.DATA_EXCEPTION.error("%s", loss);
                });
            }
        }
    }

    /** Says which messages a source of a plan would lack, if a view that stands still has their rows. */
    private Optional<String> heldOnlyBy(Entry holder, Plan plan, Node.Source source, List<Long> starts) {
        Table table = source.table();
        String topic = table.topic();
        List<Long> before = holder.starts().get(topic);
        Plan held = holder.relation().plan();
        if (before == null || held == null) {
            return Optional.empty();
        }
        Optional<String> why;
        if (!new Starts(cluster).topicId(topic).equals(holder.topicIds().get(topic))) {
            why = Optional.of("topic \"%s\" was deleted and made again".formatted(topic));
        } else if (!table.isUpserted() && cluster.retention(topic).isCompacted()) {
            why = Optional.of("topic \"%s\" is compacted, and may have lost messages".formatted(topic));
        } else {
            List<Integer> cut = new Starts(cluster).cut(table, starts, before);
            Predicate<Node.Source> holdsLost =
                    each -> each.table().topic().equals(topic) && needsLost(held, each, starts, cut);
            why = cut.stream()
                    .findFirst()
                    .filter(partition -> needsLost(plan, source, starts, cut)
                            && held.sources().stream().anyMatch(holdsLost))
                    .map(partition -> Starts.describeCut(table, starts, partition));
        }
        return why.map(loss -> "%s, which only view \"%s\" still accounts for".formatted(loss, holder.name()));
    }

    /** Whether the messages that some partitions have lost may still bear on a plan's view. */
    private boolean needsLost(Plan plan, Node.Source source, List<Long> starts, List<Integer> cut) {
        Table table = source.table();
        return table.envelope() != Table.Envelope.APPEND
                || plan.rememberedSources().contains(source)
                || !new BoundedSource(plan, source, registry)
                        .canDoWithoutLost(
                                new Starts(cluster).oldestMessages(table.topic(), starts),
                                cut,
                                cluster.retention(table.topic()).age(),
                                Instant.ofEpochMilli(cluster.time().wallMillis()));
    }
}
