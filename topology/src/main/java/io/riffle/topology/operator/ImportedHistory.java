package io.riffle.topology.operator;

import io.riffle.core.batch.Batch;
import io.riffle.core.batch.RowOrder;
import io.riffle.core.plan.ErrorRows;
import io.riffle.core.plan.Faults;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.state.RunSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The rows or the errors of an import.
 *
 * @param part gives those of one version
 * @param sumsDefinitions whether two definitions that show the same columns also store them alike
 */
record ImportedHistory(Supplier<Imports.Change> change, Function<Imports.Version, Part> part, boolean sumsDefinitions)
        implements History {
    /** Takes the width of the key of the join that probes them, or 0. */
    static ImportedHistory ofRows(Plan plan, Node.Import node, int keyWidth, Imports imports) {
        Imported imported = plan.imports().get(node.from());
        boolean keepsFaults = plan.view().faults() != null;
        Map<String, ImportedColumns> ofDefinition = new HashMap<>();
        // A function could give any number of rows for one that has long been deleted.
        boolean mustSum = plan.nodes().stream().anyMatch(Node.Expand.class::isInstance);
        return new ImportedHistory(
                () -> imports.of(node.from()),
                version -> {
                    ImportedColumns columns = ofDefinition.computeIfAbsent(
                            version.id(),
                            id -> new ImportedColumns(version.view(), imported, node.columns(), keyWidth, keepsFaults));
                    return new Part(
                            version.rows(),
                            new RowOrder(version.view().order()),
                            columns::of,
                            mustSum ? Optional.empty() : Optional.of(columns::reads));
                },
                true);
    }

    /** An index keeps its table's errors as they are listed there. Any other importer takes those that concern it. */
    static ImportedHistory ofErrors(Plan plan, int from, Imports imports) {
        return new ImportedHistory(
                () -> imports.of(from),
                version -> {
                    boolean picks =
                            version.view().faults() != null && plan.view().faults() == null;
                    return new Part(
                            version.errors(),
                            RowOrder.ASCENDING,
                            errors -> picks
                                    ? Faults.errorsOf(
                                            errors,
                                            ImportedColumns.used(
                                                    version.view(),
                                                    plan.imports().get(from)))
                                    : ErrorRows.widened(errors));
                },
                false);
    }

    @Override
    public Optional<Part> before(long epoch) {
        return Optional.ofNullable(change.get().before()).map(part);
    }

    @Override
    public Optional<Part> now(long epoch) {
        return Optional.ofNullable(change.get().now()).map(part);
    }

    @Override
    public Optional<Part> gained(long epoch) {
        Imports.Version before = change.get().before();
        Imports.Version now = change.get().now();
        if (before == null || now == null || !areAlike(before, now)) {
            return now(epoch);
        }
        Part all = part.apply(now);
        if (before.id().equals(now.id())) {
            return Optional.of(new Part(
                    all.runs().map(runs -> runs.after(before.epoch())), all.order(), all.shape(), all.needs()));
        }
        RunSet taken = part.apply(before).runs().read(old -> old.recounted(Batch::negate));
        return Optional.of(new Part(all.runs().map(runs -> runs.plus(taken)), all.order(), all.shape()));
    }

    @Override
    public Optional<Part> lost(long epoch) {
        Imports.Version before = change.get().before();
        Imports.Version now = change.get().now();
        return before == null || (now != null && areAlike(before, now))
                ? Optional.empty()
                : Optional.of(part.apply(before).negated());
    }

    private boolean areAlike(Imports.Version one, Imports.Version other) {
        return one.id().equals(other.id())
                || (sumsDefinitions && one.view().over(0).equals(other.view().over(0)));
    }
}
