package io.riffle.engine;

import static java.util.Objects.requireNonNull;

import io.riffle.core.error.SqlState;
import io.riffle.core.plan.Plan;
import io.riffle.engine.catalog.Catalog;
import io.riffle.engine.catalog.Entry;
import io.riffle.engine.sink.SinkSpec;
import io.riffle.sql.Command;
import io.riffle.sql.SqlStatement;
import io.riffle.sql.bind.Parameters;
import io.riffle.sql.bind.SinkOptions;
import io.riffle.sql.schema.Relation;
import io.riffle.sql.syntax.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Carries out CREATE, ALTER and DROP on the catalog. The caller holds it exclusively. */
record Definitions(Catalog catalog, Replacements replacements, Indexes indexes, PoolDefinitions pools) {

    /** For a statement with no parameters. */
    static Command compile(SqlStatement statement, CatalogSchema schema, Engine.Settings settings) {
        return statement.compile(
                schema,
                new Parameters(
                        List.of(), List.of(), 1000 * schema.cluster().time().wallMillis()),
                settings.topKForm());
    }

    /**
     * Returns the statement's tag.
     *
     * @param joins whether something new that reads a definition which is still being built may be built with that. Otherwise only a
     *     replacement is
     */
    String define(SqlStatement statement, boolean joins) {
        boolean isTaken = !statement.replaces()
                && statement.created().flatMap(catalog::find).isPresent();
        Optional<Statement.ObjectKind> kind = statement.createdKind().filter(any -> !isTaken);
        Set<String> joined = (joins || statement.replaces())
                        && kind.filter(each -> each != Statement.ObjectKind.TABLE)
                                .isPresent()
                ? replacements.groupsAround(statement)
                : Set.of();
        if (statement.alteredTable().isPresent()
                || (kind.isPresent() && !(statement.createsIndex() && joined.isEmpty()))) {
            replacements.begin(statement, joined);
            return statement.tag();
        }
        Command command = compile(statement, replacements.schema(), replacements.settings());
        if (command instanceof Command.Rename rename) {
            new Renames(replacements).rename(rename.renaming(), statement);
        } else if (command instanceof Command.RenamePool rename) {
            new Renames(replacements).renamePool(rename.name(), rename.newName());
        } else {
            return apply(command);
        }
        return statement.tag();
    }

    String apply(Command command) {
        if (command instanceof Command.Comment comment) {
            catalog.put(List.of(Comments.set(
                    catalog.findById(comment.relation().id()).orElseThrow(), comment.column(), comment.text())));
            return "COMMENT";
        } else if (command instanceof Command.ReleaseTransaction release) {
            Entry table = catalog.findById(release.table().id()).orElseThrow();
            catalog.put(List.of(
                    Releases.add(table, release.id(), replacements.pools().latestCuts())));
            return "ALTER TABLE";

        } else if (command instanceof Command.CreateIndex create) {
            indexes.create(create.index());
            return "CREATE INDEX";

        } else if (command instanceof Command.AlterSink alter) {
            alterSink(alter);
            return "ALTER SINK";
        } else if (command instanceof Command.Drop drop) {
            if (drop.relations().stream().anyMatch(Relation::isIndex)) {
                indexes.drop(drop.relations());
            } else {
                new Drops(catalog, replacements.plans(), replacements).drop(drop);
            }
            return drop.tag();
        } else if (command instanceof Command.Pause pause) {
            Entry entry = catalog.findById(pause.relation().id()).orElseThrow();
            catalog.put(entry.isPaused() == pause.pauses() ? List.of() : List.of(entry.paused(pause.pauses())));
            return pause.tag();
        } else if (command instanceof Command.Acknowledge seen) {
            catalog.put(replacements.schema().monitor().acknowledging(seen.relation()));
            return seen.tag();
        } else if (command instanceof Command.SetPool set) {
            pools.set(set);
            return set.tag();
        } else if (command instanceof Command.StartPoolOver start) {
            pools.startOver(start.name());
            return "ALTER POOL";
        } else if (command instanceof Command.DropPool drop) {
            pools.drop(drop.name());
            return "DROP POOL";
        }
        return ((Command.Nothing) command).tag();
    }

    private void alterSink(Command.AlterSink alter) {
        Entry old = catalog.findById(alter.sink().id()).orElseThrow();
        Entry sink = old.with(alter.options())
                .withRelation(alter.sink())
                .formerly(old.formerly().isEmpty() ? old.relation().sql() : old.formerly());
        catalog.find(old.name(), Entry.Role.BUILDING).ifPresent(building -> {
            throw Replacements.stillCatchingUp(building);
        });
        Plan own = sink.relation().plan();
        SinkSpec spec = SinkSpec.of(
                sink,
                own != null
                        ? own
                        : requireNonNull(catalog.find(SinkSpec.viewOf(sink))
                                .orElseThrow()
                                .relation()
                                .plan()));
        if (spec.writesTopic() && alter.options().containsKey(SinkOptions.SORT_BY)) {
            throw SqlState.INVALID_PARAMETER_VALUE.error("a sink to a topic has no %s", SinkOptions.SORT_BY);
        }
        replacements.targets().check(spec);
        catalog.put(List.of(sink));
    }
}
