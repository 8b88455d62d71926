package io.riffle.engine;

import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.engine.catalog.Contents;
import io.riffle.engine.catalog.Entry;
import io.riffle.sql.schema.Stored;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The importers of a definition that is replaced. Those that can go on with the new one take the difference, and keep their state. */
final class Followers {
    /** A retired entry lists them under this option, and under the next the epoch that they must pass. */
    private static final String IDS = "followers";

    private static final String UNTIL = "until";

    private Followers() {}

    /**
     * Whether a plan stays right if it imports some drafts in the place of what stands.
     *
     * @param again what its text comes to on those
     */
    static boolean canFollow(Entry importer, Plan again, Lineage lineage) {
        Plan plan = importer.plan();
        boolean factsHold = true;
        List<String> ids = new ArrayList<>();
        for (int from = 0; from < plan.imports().size(); from++) {
            Imported imported = plan.imports().get(from);
            Entry old = lineage.findById(imported.id()).orElseThrow();
            Entry next = lineage.successorOf(old.name()).orElse(old);
            ids.add(next.id());
            Entry owner = lineage.successorOf(imported.relation()).orElse(null);
            if (owner != null) {
                if (next == old || !canSupply(importer, imported, old, next) || reliesOnPast(plan, from)) {
                    return false;
                }
                Stored ownerBefore = new Stored(lineage.contents()
                        .find(imported.relation())
                        .orElseThrow()
                        .relation());
                Stored before = new Stored(old.relation());
                Stored after = new Stored(next.relation());
                factsHold &= after.offersAllOf(before)
                        && after.startsAs(before, probedWidth(plan, from))
                        && new Stored(owner.relation()).offersAllOf(ownerBefore);
            }
        }
        return factsHold
                || (again.nodes().equals(plan.nodes())
                        && again.slots().equals(plan.slots())
                        && again.placements().containsAll(plan.placements())
                        && again.imports().stream().map(Imported::id).toList().equals(ids));
    }

    /** Whether a plan has forgotten, or given for good, what it made of an import's earlier rows, and so cannot take those back. */
    private static boolean reliesOnPast(Plan plan, int from) {
        return !plan.imports().get(from).frontiers().isEmpty()
                || plan.upstream(plan.enrichments().stream().mapToInt(Node.Enrich::left)).stream()
                        .anyMatch(node -> node instanceof Node.Import rows && rows.from() == from);
    }

    private static boolean canSupply(Entry importer, Imported imported, Entry old, Entry next) {
        return next.relation().plan() != null
                && Objects.equals(next.pool(), importer.pool())
                && importer.plan().slots().containsAll(next.plan().slots())
                && new Stored(old.relation())
                        .columns().stream()
                                .filter(column -> imported.used().contains(column.name()))
                                .allMatch(new Stored(next.relation()).columns()::contains);
    }

    private static int probedWidth(Plan plan, int from) {
        Predicate<Integer> isProbed =
                input -> plan.nodes().get(input) instanceof Node.Import rows && rows.probed() && rows.from() == from;
        return plan.nodes().stream()
                .mapToInt(node -> node instanceof Node.Binary join
                                && join.inputs().stream().anyMatch(isProbed)
                        ? join.keyWidth()
                        : 0)
                .max()
                .orElse(0);
    }

    /**
     * Adds to some changed entries all whose imports must change with them.
     *
     * @param successors by the id of each entry that is replaced, the id that takes its place
     */
    static List<Entry> with(Contents contents, List<Entry> changed, Map<String, String> successors) {
        Map<String, Entry> all = new LinkedHashMap<>();
        Stream.concat(changed.stream(), contents.entries().stream())
                .forEach(entry -> all.putIfAbsent(entry.id(), entry));
        Set<String> done = new HashSet<>();
        List.copyOf(all.keySet()).forEach(id -> refresh(id, all, successors, done));
        return all.values().stream()
                .filter(entry -> contents.findById(entry.id()).orElse(null) != entry)
                .toList();
    }

    private static void refresh(String id, Map<String, Entry> all, Map<String, String> successors, Set<String> done) {
        Entry entry = all.get(id);
        if (entry == null
                || !done.add(id)
                || !entry.isLive()
                || entry.relation().plan() == null) {
            return;
        }
        List<Imported> imports = new ArrayList<>();
        for (Imported imported : entry.plan().imports()) {
            String next =
                    entry.relation().isIndex() ? imported.id() : successors.getOrDefault(imported.id(), imported.id());
            refresh(next, all, successors, done);
            Entry exporter = all.get(next);
            imports.add(
                    exporter == null
                            ? imported
                            : new Imported(
                                    next,
                                    imported.relation(),
                                    exporter.relation().isIndex() ? exporter.name() : "",
                                    imported.used(),
                                    exporter.plan().onlyInserts(),
                                    imported.frontiers()));
        }
        if (!imports.equals(entry.plan().imports())) {
            all.put(id, entry.withPlan(entry.plan().withImports(imports)));
        }
    }

    /** An entry as it is kept once replaced. Takes the base of its successor's epochs. */
    static Entry retire(Entry old, Lineage lineage, long base) {
        String ids = lineage.importersOf(old.id()).stream().map(Entry::id).collect(Collectors.joining(","));
        return old.as(Entry.Role.RETIRED).with(Map.of(IDS, ids, UNTIL, Long.toString(base)));
    }

    /** The importers of a retired entry that are not known to have taken the difference, or to have gone. */
    static List<String> lagging(Entry retired, Contents contents, Plans plans) {
        long until = Long.parseLong(retired.options().getOrDefault(UNTIL, "0"));
        return Stream.of(retired.options().getOrDefault(IDS, "").split(","))
                .filter(id -> !id.isEmpty() && !contents.wasDropped(id))
                .filter(id -> plans.find(id)
                        .map(Running::state)
                        .filter(state -> state.isRetired() || state.epoch() > until)
                        .isEmpty())
                .toList();
    }
}
