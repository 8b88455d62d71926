package io.riffle.starter.engine;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.core.plan.Table;
import io.riffle.starter.catalog.Catalog;
import io.riffle.starter.catalog.Entry;
import io.riffle.topology.streams.Cluster;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A new plan reads its topics from where they begin now. This refuses one that would thereby lack rows: those that a
 * view which it replaces or reads still holds, and those on which later messages build.
 */
record ExpiredInput(Catalog catalog, Cluster cluster) {
    /** Takes the entry that the plan is for. It is not in the catalog yet, so its name is still that of what it replaces. */
    void refuseLoss(Entry entry, Plan plan) {
        List<Entry> holders = Stream.concat(Stream.of(entry.name()), entry.uses().stream())
                .flatMap(name -> catalog.find(name).stream())
                .filter(standing -> standing.relation().isMaterializedView())
                .toList();
        Set<Node.Source> remembered = plan.rememberedSources();
        for (Node.Source source : plan.sources()) {
            Table table = source.table();
            if (table.envelope() == Table.Envelope.BATCHES || table.reading().allowsTruncated()) {
                continue;
            }
            List<Long> starts = new Starts(cluster).of(table);
            Optional<String> loss = holders.stream()
                    .filter(holder -> remembered.contains(source))
                    .flatMap(holder -> heldOnlyBy(holder, table, starts).stream())
                    .findFirst()
                    .or(() -> entry.relation().plan() == null ? Optional.empty() : lostBeginning(table, starts));
            if (loss.isPresent()) {
                throw SqlState.DATA_EXCEPTION.error(
                        "\"%s\" would miss rows of table \"%s\": %s. To accept this, %srun ALTER TABLE %s SET"
                                + " (allow_truncated = true)",
                        entry.name(),
                        table.name(),
                        loss.get(),
                        entry.isSink() ? "" : "write WITH (allow_truncated = true) before AS, or ",
                        table.name());
            }
        }
    }

    /** For a plan that is to take a view's place unasked, so that no consent to a loss counts. */
    void refuseAnyLoss(Entry view, Plan plan) {
        for (Node.Source source : plan.rememberedSources()) {
            Table table = source.table();
            if (table.envelope() != Table.Envelope.BATCHES) {
                heldOnlyBy(view, table, new Starts(cluster).of(table)).ifPresent(loss -> {
                    throw SqlState.DATA_EXCEPTION.error("%s", loss);
                });
            }
        }
    }

    private Optional<String> heldOnlyBy(Entry holder, Table table, List<Long> starts) {
        String topic = table.topic();
        List<Long> before = holder.starts().get(topic);
        Plan plan = holder.relation().plan();
        if (before == null
                || plan == null
                || plan.rememberedSources().stream()
                        .noneMatch(source -> source.table().topic().equals(topic))) {
            return Optional.empty();
        }
        Optional<String> why;
        if (!new Starts(cluster).topicId(topic).equals(holder.topicIds().get(topic))) {
            why = Optional.of("topic \"%s\" was deleted and made again".formatted(topic));
        } else if (!table.isUpserted() && cluster.isCompacted(topic)) {
            why = Optional.of("topic \"%s\" is compacted, and may have lost messages".formatted(topic));
        } else {
            why = cut(table, starts, before);
        }
        return why.map(loss -> "%s, which only view \"%s\" still accounts for".formatted(loss, holder.name()));
    }

    /** Where messages build on earlier ones, no view can do without those. */
    private Optional<String> lostBeginning(Table table, List<Long> starts) {
        return table.envelope() == Table.Envelope.APPEND
                ? Optional.empty()
                : cut(table, starts, starts.stream().map(start -> 0L).toList());
    }

    /** Says where a table now starts later than at some offsets, unless compaction alone did that. */
    private Optional<String> cut(Table table, List<Long> starts, List<Long> before) {
        return IntStream.range(0, Math.min(starts.size(), before.size()))
                .filter(partition -> starts.get(partition)
                        > Math.max(
                                before.get(partition), table.reading().start().offset(partition)))
                .boxed()
                .findFirst()
                .filter(partition -> !table.isUpserted() || !cluster.isCompactedOnly(table.topic()))
                .map(partition -> "partition %s of topic \"%s\" has lost the messages before offset %s"
                        .formatted(partition, table.topic(), starts.get(partition)));
    }
}
