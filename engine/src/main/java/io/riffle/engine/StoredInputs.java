package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.batch.Batch;
import io.riffle.core.expr.Expr;
import io.riffle.core.expr.HostFunctions;
import io.riffle.core.plan.Excerpt;
import io.riffle.core.plan.Imported;
import io.riffle.core.plan.Node;
import io.riffle.core.plan.Plan;
import io.riffle.sql.bind.Change;
import io.riffle.sql.schema.Access;
import io.riffle.state.Runs;
import io.riffle.state.Scratch;
import io.riffle.state.Sizes;
import io.riffle.state.Slice;
import io.riffle.topology.local.LookupReader;
import io.riffle.topology.operator.ImportedColumns;
import io.riffle.topology.operator.Imports;
import io.riffle.topology.read.Lease;
import io.riffle.topology.read.RetiredException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The arrangements that a one-off query reads, at the epochs that it has leased.
 *
 * @param leases by the id of what keeps each
 * @param recent writes to lay over the table that they are of
 * @param uncommitted by the id of their table, the diffs of the query's own transaction
 */
record StoredInputs(
        Plan plan,
        Map<String, Lease> leases,
        @Nullable RecentWrites recent,
        Map<String, Scratch> uncommitted,
        Access access)
        implements Imports {
    private Imports.Version version(int from) {
        Imported imported = plan.imports().get(from);
        Imports.Version version = version(requireNonNull(leases.get(imported.id())), uncommitted);
        for (String label : imported.used()) {
            if (version.view().placeOf(label) < 0) {
                // The column has been renamed since the query was planned.
                throw new RetiredException(imported.relation());
            }
        }
        return version;
    }

    static Imports.Version version(Lease lease, Map<String, Scratch> uncommitted) {
        Imports.Version stored = lease.version();
        Scratch diffs = uncommitted.get(stored.id());
        return diffs == null
                ? stored
                : new Imports.Version(
                        stored.id(),
                        stored.view(),
                        stored.epoch(),
                        stored.rows().map(runs -> runs.plus(diffs.runs())),
                        stored.errors());
    }

    /** The query's own errors fail it, so it is shown none of these; they are {@linkplain #errors counted apart}. */
    @Override
    public Change of(int from) {
        Imports.Version whole = version(from);
        Runs none = whole.errors().map(errors -> errors.after(whole.epoch()));
        return new Change(null, new Imports.Version(whole.id(), whole.view(), whole.epoch(), whole.rows(), none));
    }

    void read(Node.Lookup lookup, Consumer<Batch> sink) {
        Imported imported = plan.imports().get(lookup.from());
        RecentWrites writes = recent != null && recent.tableId().equals(imported.id()) ? recent : null;
        Imports.Version version = version(lookup.from());
        Node.View view = version.view();
        // The plan has this condition too, but might first evaluate another, whose failure would show the row.
        Expr allowed = access.condition(
                imported.relation(),
                name -> Optional.of(view.placeOf(name))
                        .filter(place -> place >= 0)
                        .map(place ->
                                new Expr.Ref(place, view.stored().get(place).type())));
        LookupReader reader = new LookupReader(
                lookup,
                imported,
                version,
                writes != null
                        ? writes::notReplaced
                        : access.isLimited()
                                ? rows -> Excerpt.keep(allowed, rows, HostFunctions.NONE)
                                : UnaryOperator.identity(),
                sink);
        reader.read();
        if (writes != null) {
            reader.give(writes.rowsOf(reader.keys()));
        }
    }

    /** Takes what says of a relation's name whether its errors count. Throws if a table has errors and no row, which would pass for empty. */
    InputErrors errors(Predicate<String> counts) {
        InputErrors all = InputErrors.NONE;
        for (int from = 0; from < plan.imports().size(); from++) {
            Imported imported = plan.imports().get(from);
            if (plan.takesErrorsOf(from) && counts.test(imported.relation())) {
                Imports.Version version = version(from);
                all = all.plus(
                        version.view().faults() == null
                                ? version.errors().read(InputErrors::of)
                                : ofTable(imported, version));
            }
        }
        return all;
    }

    private static InputErrors ofTable(Imported table, Imports.Version version) {
        InputErrors errors =
                version.errors().read(listed -> InputErrors.of(listed, ImportedColumns.used(version.view(), table)));
        if (errors.count() > 0 && !hasRow(table, version)) {
            throw OneRun.unreadable(table.relation(), errors.sample(), 0);
        }
        return errors;
    }

    private static boolean hasRow(Imported table, Imports.Version version) {
        ImportedColumns columns = new ImportedColumns(version.view(), table, List.of(), 0, false);
        Batch after = null;
        do {
            Batch from = after;
            Slice slice = version.rows().read(runs -> runs.scan(from, Sizes.DEFAULT.chunkRows()));
            if (!slice.rows().isEmpty() && columns.of(slice.rows()).diffs().total() > 0) {
                return true;
            }
            after = slice.resumeAfter();
        } while (after != null);
        return false;
    }
}
